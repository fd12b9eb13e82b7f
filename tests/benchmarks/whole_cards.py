"""Escapes and false rejects on random whole cards: python -m tests.benchmarks.whole_cards.

A design that is not taught has all its good cards counted as rejected, and adds no bad cards.
"""

from collections import Counter
from functools import partial
from itertools import count, cycle, islice
from typing import NamedTuple

from inspector.simulator.cards import card, possible, scans
from inspector.simulator.random_designs import random_design
from tests.benchmarks import designs
from tests.benchmarks.designs import STRIDE, keep_picture, rate
from tests.benchmarks.tables import print_table

SCANS = 20


class Outcome(NamedTuple):
    method: str
    defect: str  # empty for a good card
    reason: str
    right_reason: bool
    agrees: bool

    @property
    def failure(self):
        if not self.defect:
            return "" if self.reason == "ok" else "rejected"
        return "escaped" if self.reason == "ok" else "" if self.agrees else "misnamed"


def trial(options, seed):
    design = random_design(seed, designs.pool(options), whole=True)
    taught_on = list(scans(design, SCANS, seed))
    teach = partial(designs.by_job, design, seed) if options.job else designs.by_labels
    inspectors, remark = designs.taught(partial(teach, taught_on), options)
    bad = -(-options.cards // options.designs)
    good = round(bad * options.good)
    outcomes = Counter()
    if not inspectors:
        keep_picture(options, seed, "refused", taught_on[0])
        outcomes.update(
            {Outcome(method, "", "not taught", False, False): good for method in designs.methods(options)}
        )
    for made in line(design, seed, good, bad) if inspectors else ():
        for method, inspector in inspectors.items():
            result = inspector.inspect(made.frame, made.record)
            reason = result.reason.value
            outcome = Outcome(
                method, made.defect, reason, reason in made.reasons, made.agrees(reason, result.field)
            )
            outcomes[outcome] += 1
            if outcome.failure:
                keep_picture(options, seed, f"{outcome.failure} {made.defect or 'good'}", made, result)
    figures = (
        f"{method} rejected {total(outcomes, method, failure='rejected')}/{good},"
        f" passed {total(outcomes, method, failure='escaped')}/{bad} bad,"
        f" misnamed {total(outcomes, method, failure='misnamed')}"
        for method in inspectors
    )
    print(f"{seed}: {design}", *figures, *[remark] * bool(remark), sep="\n    ", flush=True)
    return outcomes


def line(design, seed, good, bad):
    yield from (card(design, seed, index * STRIDE) for index in range(good))
    spoilt = (
        card(design, seed, i * STRIDE, defect) for i, defect in zip(count(good), cycle(possible(design)))
    )
    yield from islice((made for made in spoilt if made.verdict == "fail"), bad)


def total(outcomes, method, **wanted):
    return sum(
        cards
        for one, cards in outcomes.items()
        if one.method == method and all(getattr(one, name) == value for name, value in wanted.items())
    )


def summary(outcomes, methods):
    for method in methods:
        of = partial(total, outcomes, method)
        good, bad = of(defect=""), of() - of(defect="")
        agreed = bad - of(failure="escaped") - of(failure="misnamed")
        yield {
            "method": method,
            "bad cards passed": rate(of(failure="escaped"), bad),
            "good cards rejected": rate(of(failure="rejected"), good),
            "reason and field agree": f"{agreed:,} of {bad:,} = {agreed / max(bad, 1):.1%}",
        }


def by_defect(outcomes, methods):
    for defect in dict.fromkeys(one.defect for one in outcomes):
        row = {"defect": defect or "none", "cards": total(outcomes, methods[0], defect=defect)}
        for method in methods:
            wrong = Counter()
            for one, cards in outcomes.items():
                if (one.method, one.defect) == (method, defect) and one.failure:
                    wrong[one.reason + " in another field" * one.right_reason] += cards
            row[method] = ", ".join(f"{cards} {reason}" for reason, cards in wrong.most_common())
        yield row


def main():
    parser = designs.parser(__doc__, 20, 20_000, "bad cards of all designs together", "both")
    parser.add_argument("--good", type=float, default=0.5, help="good cards for each bad one")
    parser.add_argument("--job", action="store_true", help="teach by the job instead of labels")
    options = parser.parse_args()
    outcomes, methods = sum(designs.each_design(trial, options), Counter()), designs.methods(options)
    title = (
        f"{options.designs} simulated whole cards ({designs.pool(options)}), with exact one-sided 95% bounds"
    )
    print()
    print_table(title, summary(outcomes, methods))
    print_table("Wrong verdicts by defect; `ok` is an escape", by_defect(outcomes, methods))


if __name__ == "__main__":
    main()
