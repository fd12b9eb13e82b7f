"""Teaching random designs of one number at the first try: python -m tests.benchmarks.any_print.

Each design is taught from 15 consecutive cards, by labels and by its job. Its models meet good cards, and
cards with each character in turn erased or replaced. Then it is taught without one digit, and meets cards
that bear that digit.
"""

import random
from collections import Counter, defaultdict
from functools import partial
from itertools import product

from inspector.simulator.cards import FIRST_SCAN, card, number, scans
from inspector.simulator.random_designs import random_design
from tests.benchmarks import designs
from tests.benchmarks.designs import STRIDE, keep_picture, rate
from tests.benchmarks.tables import print_table

SCANS = 15
MOST_REJECTS = 0.003
SPOILERS = ("missing", "wrong", "lookalike")
LEAST_SPOILT = 60  # cards; a short number has each character spoilt several times
UNTAUGHT_CARDS = 40  # for each digit kept out


def trial(options, seed):
    """Counts for each way of teaching and method."""
    design = random_design(seed, designs.pool(options))
    taught_on = list(scans(design, SCANS, seed))
    ways = {
        "labels": partial(designs.by_labels, taught_on),
        "job": partial(designs.by_job, design, seed, taught_on),
    }
    counts, inspectors, remarks = defaultdict(Counter), {}, []
    for way in options.by:
        models, remark = designs.taught(ways[way], options)
        inspectors |= {(way, method): inspector for method, inspector in models.items()}
        remarks += [f"by {way} {remark}"] * bool(remark)
        if not models:
            keep_picture(options, seed, f"refused {way}", taught_on[0])
    for made in line(design, seed, options.cards) if inspectors else ():
        group = "bad" if made.defect else "good"
        for column, inspector in inspectors.items():
            result = inspector.inspect(made.frame, made.expected)
            counts[column][group] += 1
            if result.passed == bool(made.defect):
                failure = "escaped" if result.passed else "rejected"
                counts[column][failure] += 1
                keep_picture(options, seed, f"{failure} {column[0]}", made, result)
    for turn in range(options.digits):
        digit = str((seed * options.digits + turn) % 10)
        remarks += without_digit(options, design, seed, digit, counts)
    figures = "; ".join(f"{' '.join(column)} {brief(some)}" for column, some in counts.items())
    print(f"{seed}: {design}: {figures or 'not taught'}", *remarks, sep="\n    ", flush=True)
    return dict(counts)


def line(design, seed, good):
    yield from (card(design, seed, index * STRIDE) for index in range(good))
    each = list(product(range(1, design.fields[0].length + 1), SPOILERS))
    for index, (position, defect) in enumerate(each * -(-LEAST_SPOILT // len(each)), good):
        yield card(design, seed, index * STRIDE, defect, position=position)


def without_digit(options, design, seed, digit, counts):
    """Count the cards with one untaught digit that would pass for some other number. Returns remarks."""

    def lacking(index):
        return number(design, seed, index).replace(digit, str((int(digit) + 1) % 10))

    indices = range(FIRST_SCAN, FIRST_SCAN + SCANS)
    taught_on = [card(design, seed, index, expected=lacking(index)) for index in indices]
    inspectors, remark = designs.taught(partial(designs.by_labels, taught_on), options)
    rng = random.Random(f"{seed} {digit}")
    for index in range(UNTAUGHT_CARDS if inspectors else 0):
        text = list(lacking(index * STRIDE))
        text[rng.randrange(len(text))] = digit
        made = card(design, seed, index, expected="".join(text))
        for method, inspector in inspectors.items():
            result = inspector.inspect(made.frame)
            count = counts["a digit out", method]
            count["taught"] += index == 0
            count["bad"] += 1
            if result.read != made.printed and result.against(result.read).passed:
                count["escaped"] += 1
                keep_picture(options, seed, f"untaught {digit}", made, result)
    return [f"without {digit} {remark}"] * bool(remark)


def brief(count):
    rejected = f"rejected {count['rejected']}/{count['good']}, " * bool(count["good"])
    return f"{rejected}passed {count['escaped']}/{count['bad']} bad"


def teaching_rows(done, options):
    for column in product(options.by, designs.methods(options)):
        taught = [counts[column] for counts in done if column in counts]
        total = sum(taught, Counter())
        sound = sum(one["rejected"] <= MOST_REJECTS * one["good"] and not one["escaped"] for one in taught)
        yield {
            "taught by": column[0],
            "method": column[1],
            "designs taught": f"{len(taught)} of {len(done)}",
            f"with no escape and at most {MOST_REJECTS:.1%} rejected": sound,
            "good cards rejected": rate(total["rejected"], total["good"]),
            "erased or replaced, and passed": rate(total["escaped"], total["bad"]),
        }


def untaught_rows(done, options):
    for method in designs.methods(options):
        total = sum((counts.get(("a digit out", method), Counter()) for counts in done), Counter())
        yield {
            "method": method,
            "taught": f"{total['taught']} of {len(done) * options.digits}",
            "passed as another number": rate(total["escaped"], total["bad"]),
        }


def main():
    parser = designs.parser(__doc__, 100, 400, "good cards of each design", "auto")
    parser.add_argument("--by", nargs="*", choices=("labels", "job"), default=["labels", "job"])
    parser.add_argument("--digits", type=int, default=1, help="kept out of each design, in turn; up to 10")
    options = parser.parse_args()
    done = designs.each_design(trial, options)
    title = f"{options.designs} simulated designs ({designs.pool(options)}), with exact one-sided 95% bounds"
    print()
    print_table(title, teaching_rows(done, options))
    if options.digits:
        print_table("Cards that bear a digit kept out of teaching", untaught_rows(done, options))


if __name__ == "__main__":
    main()
