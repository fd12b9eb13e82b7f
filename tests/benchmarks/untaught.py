"""Characters and strokes that the scans never showed: python -m tests.benchmarks.untaught.

Each random design is taught without one digit, and the digits take turns. A card with that digit, or with a
letter like one of its own, must not pass as any number. Good cards with other strokes should pass.
"""

import random
from collections import Counter
from dataclasses import replace
from functools import partial
from string import digits

from inspector.simulator.cards import FIRST_SCAN, card, number
from inspector.simulator.random_designs import random_design
from tests.benchmarks import designs
from tests.benchmarks.tables import print_table

SCANS = 15
LIKE = dict(zip(digits, ("ODQ", "IL", "Z", "B", "A", "S", "G", "TZ", "B", "S"), strict=True))
CHANGES = {
    "as taught": lambda design: design,
    "0.05 mm bolder": lambda design: replace(design, bolder_mm=0.05),
    "0.05 mm thinner": lambda design: replace(design, bolder_mm=-0.05),
    "sharpened": lambda design: replace(design, sharpening=design.sharpening + 1),
}


def trial(options, seed):
    """How many cards of each kind there were, how many of them got a wrong verdict, and any remark."""
    design, rng, absent = random_design(seed, designs.pool(options)), random.Random(seed), digits[seed % 10]

    def lacking(index):
        return number(design, seed, index).replace(absent, digits[seed % 10 - 1])

    scans = [card(design, seed, FIRST_SCAN + i, expected=lacking(FIRST_SCAN + i)) for i in range(SCANS)]
    inspectors, remark = designs.taught(partial(designs.by_labels, scans), options)
    cards, wrong = Counter(), Counter()
    for index in range(options.cards):
        text = lacking(index * designs.STRIDE)
        at = rng.choice([i for i, character in enumerate(text) if character.isdigit()])
        untaught = {"untaught digit": absent, "untaught letter": rng.choice(LIKE[text[at]])}
        made = {kind: (design, text[:at] + one + text[at + 1 :]) for kind, one in untaught.items()}
        made |= {kind: (change(design), text) for kind, change in CHANGES.items()}
        for kind, (printer, printed) in made.items():
            one = card(printer, seed, index, expected=printed)
            for method, inspector in inspectors.items():
                if set(printed) <= set(inspector.model.alphabet) or kind in untaught:
                    result = inspector.inspect(one.frame, printed)
                    cards[method, kind] += 1
                    if result.reason == "mismatch" if kind in untaught else not result.passed:
                        wrong[method, kind] += 1
                        designs.keep_picture(options, seed, kind, one, result)
    return cards, wrong, f"Design {seed}: {remark}" if remark else ""


if __name__ == "__main__":
    options = designs.parser(__doc__, 50, 50, "of each kind, for each design", "both").parse_args()
    cards, wrong, remarks = zip(*designs.each_design(trial, options), strict=True)
    cards, wrong = sum(cards, Counter()), sum(wrong, Counter())
    rows = (
        {"method": key[0], "cards": key[1], "wrong": designs.rate(wrong[key], cards[key])}
        for key in sorted(cards)
    )
    print_table("Untaught characters that read as taught ones, and good cards rejected", rows)
    print(*filter(None, remarks), sep="\n")
