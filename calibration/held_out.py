"""Every scan examined by a model that was taught without it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.classifiers import Classifiers, fit_classifiers
from calibration.discovery import Design
from calibration.glyphs import cell_columns, fit_glyphs, inks_of
from calibration.scans import THIN, Scan, classes_of, scan_counts
from inspector.vision.finding.locate import Detection
from inspector.vision.grading.grade import clearance
from inspector.vision.print_model import Limits, PrintModel
from inspector.vision.reader import examine

METHODS = ("pixels", "qr")
_FOLDS = 4
_BATCHES, _TRIAL_BATCHES = 15, 4  # a trial model is taught more quickly, which makes it slightly worse
_NO_LIMITS = Limits(*[1.0] * len(Limits._fields))


class Located(NamedTuple):
    scan: Scan
    detection: Detection
    frame_shape: tuple[int, int]


class Taught(NamedTuple):
    """Glyphs and both classifiers; the limits come later."""

    model: PrintModel
    classifiers: Classifiers

    def using(self, method: str, limits: Limits = _NO_LIMITS) -> PrintModel:
        return replace(self.model, classifier=getattr(self.classifiers, method), limits=limits)


class Trial(NamedTuple):
    """One scan, and what a model that has not seen it makes of it."""

    located: Located
    taught: Taught
    labels: NDArray[np.int64]
    thin: NDArray[np.bool_]  # characters too rare to hold out
    read: dict[str, NDArray[np.int64]]  # by each method
    measures: NDArray[Any]  # of the print, taken as its label says

    @property
    def clearance(self) -> float:
        return clearance(self.located.detection.poses, self.taught.model.layout, *self.located.frame_shape)


def teach(located: Sequence[Located], design: Design, threshold: float, usable: NDArray[Any]) -> Taught:
    """From the `usable` cells, of shape (scans, characters)."""
    alphabet, search, layout, _ = design
    classes = classes_of([one.scan for one in located], alphabet)
    some = usable.any(axis=1)
    strips = np.array([one.detection.strip for one in located])[some]
    classes, usable = classes[some], usable[some]
    glyphs = fit_glyphs(strips, classes, layout, alphabet, usable)
    # Alignment stays exactly as it was for these strips, whose every quirk the shapes have taken on.
    glyphs = glyphs._replace(matchers=design.glyphs.matchers, probes=design.glyphs.probes)
    patches = inks_of(strips, classes, layout, glyphs)[:, cell_columns(layout)]
    classifiers = fit_classifiers(
        patches[usable], classes[usable], threshold, _BATCHES if usable.all() else _TRIAL_BATCHES
    )
    shapes = [one.frame_shape for one in located]
    frame_shape = max(shapes, key=shapes.count)
    return Taught(
        PrintModel(alphabet, frame_shape, search, layout, glyphs, classifiers.pixels, _NO_LIMITS), classifiers
    )


def hold_out(
    located: Sequence[Located], design: Design, threshold: float, progress: Callable[[int, int], None]
) -> list[Trial]:
    scans = [one.scan for one in located]
    classes, counts = classes_of(scans, design.alphabet), scan_counts(scans)
    thin = np.array([counts[character] < THIN for character in design.alphabet])[classes]
    folds = np.arange(len(scans)) % _FOLDS
    trials: dict[int, Trial] = {}
    for fold in range(_FOLDS):
        progress(fold, _FOLDS)
        held = folds == fold
        # A character that only held-out scans show has to be taught from them.
        only_here = ~np.isin(classes, classes[~held])
        taught = teach(located, design, threshold, ~held[:, None] | only_here)
        models = {method: taught.using(method) for method in METHODS}
        for i in np.flatnonzero(held).tolist():
            read = {}
            for method, model in models.items():
                read[method], measures = examine(
                    located[i].detection, classes[i], model.layout, model.glyphs, model.classifiers, np.inf
                )
            trials[i] = Trial(located[i], taught, classes[i], thin[i] | only_here[i], read, measures)
    return [trials[i] for i in range(len(scans))]
