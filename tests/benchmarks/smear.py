"""Fit `calibration.glyphs.SMEAR_WEIGHTS` on simulated cards: python -m tests.benchmarks.smear.

A logistic regression tells the weakest second impressions from good cards, among them some with bolder,
thinner and sharpened strokes. Half are in hard conditions.
Each sign counts from its middling value in the design's scans.
"""

from itertools import cycle, islice

import numpy as np
from sklearn.linear_model import LogisticRegression

from inspector.errors import InputError
from inspector.records.images import to_grey8
from inspector.simulator.cards import card, scans
from inspector.simulator.random_designs import random_design
from inspector.simulator.setup import random_setup
from inspector.vision.grading.print_check import measure_print
from inspector.vision.grading.whole_print import Signs
from inspector.vision.reader import Reader
from inspector.vision.reading.levels import fit_levels
from inspector.vision.reading.surface import without_backdrop
from tests.benchmarks import designs
from tests.benchmarks.tables import print_table
from tests.benchmarks.untaught import CHANGES, SCANS

WEAKEST_GHOST = 0.45
UNUSED = ("more_ink", "softness", "other_weight")  # they answer to stroke weight; format 2 models use them


def signs_of(found, classes, model):
    parts, shifting = (model.layout, model.glyphs), len(model.backdrop.picture)
    strip = without_backdrop(found, *parts, model.backdrop) if shifting else found.strip
    return measure_print(fit_levels(strip, found.shapes, *parts), classes, *parts, model.limits).signs


def trial(options, seed):
    """The signs of each card, and whether it has a second impression."""
    design = random_setup(seed, "tuning", "hard") if seed % 2 else random_design(seed, "tuning")
    try:
        lesson = designs.by_labels(list(scans(design, SCANS, seed)), "qr").lessons[0]
    except InputError:
        return []
    model, rows = lesson.using("qr"), []
    reader, usual = (
        Reader(model),
        np.median([one.measure(model.limits).signs for one in lesson.trials], axis=0),
    )
    kinds = [(change(design), "") for change in CHANGES.values()] + [(design, "ghost")]
    for index, (printer, defect) in enumerate(islice(cycle(kinds), options.cards)):
        made = card(printer, seed, index * designs.STRIDE, defect, share=WEAKEST_GHOST if defect else None)
        frame, classes = to_grey8(made.frame), np.array([model.alphabet.find(one) for one in made.expected])
        for found in reader.find_all(frame):
            if classes.min() >= 0 and (found.shapes == classes).mean() >= (0.5 if defect else 1):
                rows.append((signs_of(found, classes, model) - usual, bool(defect)))
    return rows


if __name__ == "__main__":
    options = designs.parser(__doc__, 24, 150, "for each design", "qr").parse_args()
    rows = [row for some in designs.each_design(trial, options) for row in some]
    signs, ghosts = map(np.array, zip(*rows, strict=True))
    scales = ~np.isin(Signs._fields, UNUSED) / signs.std(axis=0)
    odds = LogisticRegression(C=3, max_iter=1000).fit(signs * scales, ghosts)
    weights = (odds.coef_[0] * scales / -odds.intercept_[0]).round(2)
    print("SMEAR_WEIGHTS:", weights.tolist())
    sums = signs @ weights
    table = (
        {
            "limit": limit,
            "second impressions under it": f"{(sums[ghosts] < limit).sum()} of {ghosts.sum()}",
            "good cards over it": f"{(sums[~ghosts] > limit).sum()} of {(~ghosts).sum()}",
        }
        for limit in (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
    )
    print_table("By this measure alone", table)
