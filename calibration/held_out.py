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
from inspector.vision.grading.measures import Limits
from inspector.vision.grading.print_check import Measured, measure_print
from inspector.vision.kernels.arrays import Floats
from inspector.vision.print_model import PrintModel
from inspector.vision.reading.classify import classify, cut_cells
from inspector.vision.reading.levels import Levels, fit_levels

METHODS = ("pixels", "qr")
_FOLDS = 4
_BATCHES, _TRIAL_BATCHES = 15, 4  # a trial model is taught more quickly, which makes it slightly worse
_NO_LIMITS = Limits()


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
    levels: Levels

    def measure(self, limits: Limits) -> Measured:
        """The print, taken as its label says, with all its roughness allowed for."""
        model = self.taught.model
        limits = limits._replace(roughness=np.inf)
        return measure_print(self.levels, self.labels, model.layout, model.glyphs, limits)

    @property
    def glare(self) -> Floats:
        return self.measure(Limits()).density.glare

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
            detection, layout, glyphs = located[i].detection, design.layout, taught.model.glyphs
            levels = fit_levels(detection.strip, detection.shapes, layout, glyphs)
            cells = cut_cells(levels.ink, layout.first_columns)
            read = {name: classify(cells, one.classifiers, glyphs.unusual) for name, one in models.items()}
            trials[i] = Trial(located[i], taught, classes[i], thin[i] | only_here[i], read, levels)
    return [trials[i] for i in range(len(scans))]
