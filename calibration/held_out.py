"""Every scan measured against shapes that were taught without it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.classifiers import Classifiers, fit_classifiers
from calibration.fitting import Design
from calibration.glyphs import cell_columns, fit_glyphs, inks_of
from calibration.scans import THIN, Scan, classes_of, scan_counts
from inspector.vision.finding.locate import Detection
from inspector.vision.grading.grade import clearance
from inspector.vision.grading.measures import Limits
from inspector.vision.grading.print_check import Measured, measure_print
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.print_model import Glyphs, PrintModel
from inspector.vision.reading.classify import cut_cells
from inspector.vision.reading.levels import Levels, fit_levels

METHODS = ("pixels", "qr")
_FOLDS = 4


class Located(NamedTuple):
    scan: Scan
    detection: Detection
    frame_shape: tuple[int, int]


class Taught(NamedTuple):
    """Glyphs and both classifiers; the limits come later."""

    model: PrintModel
    classifiers: Classifiers

    def using(self, method: str, limits: Limits) -> PrintModel:
        return replace(self.model, classifier=getattr(self.classifiers, method), limits=limits)


class Trial(NamedTuple):
    """One scan, and what shapes that have not seen it make of it."""

    located: Located
    design: Design  # with those shapes
    labels: NDArray[np.int64]
    thin: NDArray[np.bool_]  # characters too rare to hold out
    levels: Levels

    def measure(self, limits: Limits) -> Measured:
        """The print, taken as its label says, with all its roughness allowed for."""
        limits = limits._replace(roughness=np.inf)
        return measure_print(self.levels, self.labels, self.design.layout, self.design.glyphs, limits)

    @property
    def cells(self) -> Floats2:
        return cut_cells(self.levels.ink, self.design.layout.first_columns)

    @property
    def shown(self) -> NDArray[np.int64]:
        """The class whose shape each character is most like."""
        patches = self.levels.ink[cell_columns(self.design.layout)].reshape(len(self.labels), -1)
        return np.asarray((patches @ self.design.glyphs.matchers.T).argmax(axis=1))

    @property
    def glare(self) -> Floats:
        return self.measure(Limits()).density.glare

    @property
    def clearance(self) -> float:
        return clearance(self.located.detection.poses, self.design.layout, *self.located.frame_shape)


def _shapes(located: Sequence[Located], design: Design, usable: NDArray[Any]) -> Glyphs:
    """From the `usable` cells, of shape (scans, characters)."""
    classes, some = classes_of([one.scan for one in located], design.alphabet), usable.any(axis=1)
    strips = np.array([one.detection.strip for one in located])
    glyphs = fit_glyphs(strips[some], classes[some], design.layout, design.alphabet, usable[some])
    # Alignment stays exactly as it was for these strips, whose every quirk the shapes have taken on.
    return glyphs._replace(matchers=design.glyphs.matchers, probes=design.glyphs.probes)


def teach(located: Sequence[Located], design: Design, threshold: float) -> Taught:
    alphabet, search, layout = design.alphabet, design.search, design.layout
    classes = classes_of([one.scan for one in located], alphabet)
    glyphs = _shapes(located, design, np.ones(classes.shape, bool))
    inks = inks_of(np.array([one.detection.strip for one in located]), classes, layout, glyphs)
    classifiers = fit_classifiers(np.concatenate(inks[:, cell_columns(layout)]), classes.ravel(), threshold)
    shapes = [one.frame_shape for one in located]
    frame_shape = max(shapes, key=shapes.count)
    return Taught(
        PrintModel(alphabet, frame_shape, search, layout, glyphs, classifiers.pixels, Limits()), classifiers
    )


def hold_out(located: Sequence[Located], design: Design) -> list[Trial]:
    scans = [one.scan for one in located]
    classes, counts = classes_of(scans, design.alphabet), scan_counts(scans)
    thin = np.array([counts[character] < THIN for character in design.alphabet])[classes]
    folds = np.arange(len(scans)) % _FOLDS
    trials: dict[int, Trial] = {}
    for fold in np.unique(folds):
        held = folds == fold
        # A character that only held-out scans show has to be taught from them.
        only_here = ~np.isin(classes, classes[~held])
        unseen = design._replace(glyphs=_shapes(located, design, ~held[:, None] | only_here))
        for i in np.flatnonzero(held).tolist():
            detection = located[i].detection
            levels = fit_levels(detection.strip, detection.shapes, design.layout, unseen.glyphs)
            trials[i] = Trial(located[i], unseen, classes[i], thin[i] | only_here[i], levels)
    return [trials[i] for i in range(len(scans))]
