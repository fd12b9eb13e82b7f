"""Every scan measured against shapes that were taught without it."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.classifiers import Classifiers, fit_classifiers
from calibration.fitting import Design
from calibration.glyphs import OWN, cell_columns, fit_glyphs, in_relief, inks_of, mean_shapes
from calibration.noise import fit_noise
from calibration.rivals import fit_keys, fit_rivals, least_apart
from calibration.scans import THIN, Scan, classes_of, scan_counts
from calibration.spots import BLOT, VOID, fit_spots
from calibration.surface import Seater, Surface, lay_over
from calibration.typefaces import towards_typeface
from inspector.vision.finding.detection import Detection
from inspector.vision.finding.pattern import pattern_of
from inspector.vision.grading.grade import clearance
from inspector.vision.grading.measures import MEASURES, ROW, WHOLE, Limits
from inspector.vision.grading.print_check import Measured, measure_print
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.print_model import PATCH, Backdrop, Glyphs, PrintModel
from inspector.vision.reading.classify import cut_cells
from inspector.vision.reading.levels import Levels, fit_levels
from inspector.vision.reading.surface import without_dust

METHODS = ("pixels", "qr")
_FOLDS = 4
_OUTSHINES, _NO_WORSE = 1.35, 0.03  # a pixel with so much ink is dust; and a strain
_FAINT, _WHITE = 0.35, 255  # a share of the grey levels that lie beyond the card's; and the highest
_WORTH_TRYING, _WORTHWHILE = 0.25, 0.05  # a strain, and by how much taking out artwork must lower it
_SEATINGS = 2
_STAND_INS = 12  # cells that each character is made up to


class Located(NamedTuple):
    scan: Scan
    detection: Detection
    frame_shape: tuple[int, int]
    near: bool = False  # the line will look for this print only near its place


class Taught(NamedTuple):
    """Glyphs and both classifiers; the limits come later."""

    model: PrintModel
    classifiers: Classifiers
    least_apart: float  # in deviations of the scans' noise,
    likest: str  # of these two characters

    def using(self, method: str, limits: Limits) -> PrintModel:
        return replace(self.model, classifier=getattr(self.classifiers, method), limits=limits)


class Trial(NamedTuple):
    """One scan, and what shapes that have not seen it make of it."""

    located: Located
    design: Design  # with those shapes
    labels: NDArray[np.int64]
    thin: NDArray[np.bool_]  # characters too rare to hold out
    levels: Levels
    found: Detection  # without the dust, if the scans are dusty
    surface: Surface
    backdrop: Backdrop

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


def teach(trials: Sequence[Trial], threshold: float) -> Taught:
    """From all the scans, with their surface taken out as their trials showed to be best."""
    alphabet, search, layout, _ = design = trials[0].design
    found, classes = [trial.found for trial in trials], np.array([trial.labels for trial in trials])
    surface = trials[0].surface
    surface = surface._replace(overlaid=surface.overlaid and lay_over(found, classes, design))
    backdrop = surface.backdrop()
    strips = surface.plain_strips(found, design, backdrop)
    glyphs = _as_aligned(_shapes(strips, classes, design, classes >= 0), design)
    differences = np.array([trial.measure(Limits()).difference[cell_columns(layout)] for trial in trials])
    noise = fit_noise(differences.reshape(*classes.shape, PATCH), classes, glyphs)
    glyphs = glyphs._replace(
        rivals=fit_rivals(alphabet, glyphs, noise),
        blots=fit_spots(glyphs, noise, BLOT),
        voids=fit_spots(glyphs, noise, VOID),
        keys=fit_keys(glyphs, noise),
    )
    inks = inks_of(strips, classes, layout, glyphs)
    patches = np.concatenate(inks[:, cell_columns(layout)])
    classifiers = fit_classifiers(*_with_stand_ins(patches, classes.ravel(), glyphs), threshold)
    frame_shape = mode(trial.located.frame_shape for trial in trials)
    parts = alphabet, frame_shape, search, layout, glyphs, classifiers.pixels, Limits(), backdrop
    model = PrintModel(*parts, dusty=surface.dusty, reseats=True)
    return Taught(model, classifiers, *least_apart(alphabet, glyphs, noise))


def _with_stand_ins(patches: NDArray[Any], classes: NDArray[Any], glyphs: Glyphs) -> tuple[Any, Any]:
    """A borrowed or rare character has few cells, so it gets its shape with the others' irregularities."""
    shapes = mean_shapes(glyphs)[:, OWN]
    lacking = np.maximum(_STAND_INS - np.bincount(classes, minlength=len(shapes)), 0)
    borrowed = np.arange(len(shapes)).repeat(lacking)
    like = np.arange(len(borrowed)) % len(classes)
    stand_ins = shapes[borrowed] + patches[like] - shapes[classes[like]]
    return np.concatenate([patches, stand_ins]), np.concatenate([classes, borrowed])


def hold_out(located: Sequence[Located], design: Design) -> list[Trial]:
    """Dust and shifting artwork are taken out only where that pays, as each costs every card some time."""
    classes = classes_of([one.scan for one in located], design.alphabet)
    found = [one.detection for one in located]
    best = _trials(located, design, found, Surface())
    if _strain(best) > _WORTH_TRYING:
        other = _trials(located, design, found, Surface(lay_over(found, classes, design)))
        best = other if _strain(other) < _strain(best) - _WORTHWHILE else best
    if any(map(_has_dust, best)) or (_is_faint(best[0]) and not in_relief(design.glyphs)):
        pattern, dusty = pattern_of(design), best[0].surface._replace(dusty=True)
        dusted = [without_dust(one.scan.load(), one.detection, pattern)[1] for one in located]
        other = _trials(located, design, dusted, dusty)
        best = other if _strain(other) < _strain(best) + _NO_WORSE else best
    found, surface = [trial.found for trial in best], best[0].surface
    for _ in range(_SEATINGS):
        strips = surface.plain_strips(found, design, surface.backdrop())
        design = design._replace(glyphs=_shapes(strips, classes, design, classes >= 0))
        seat, scans = Seater(design, surface).seat, zip(located, classes, strict=True)
        found = [seat(one.scan.load(), one.detection, labels) for one, labels in scans]
    return _trials(located, design, found, surface)


def _has_dust(trial: Trial) -> bool:
    return bool((trial.levels.ink * trial.design.glyphs.trust).max() > _OUTSHINES)


def _is_faint(trial: Trial) -> bool:
    """Whether dust could outshine the ink, though these few scans may have none."""
    background = np.median(trial.levels.even_background)
    return bool(np.median(trial.levels.gains) < _FAINT * (_WHITE * (background > 0) - background))


def _strain(trials: Sequence[Trial]) -> float:
    """The share of its usual limit that the worst measure of a character takes, on average over the scans."""
    usual = {name: one.rule.usual for name, one in MEASURES.items() if one.rule and not one.does & WHOLE}
    values = np.array(
        [np.where(trial.thin, 0, trial.measure(Limits()).values).max(axis=1) for trial in trials]
    )
    shares = [values[:, getattr(ROW, name)] / limit for name, limit in usual.items()]
    return float(np.minimum(np.max(shares, axis=0), 2).mean())


def _trials(
    located: Sequence[Located], design: Design, found: Sequence[Detection], surface: Surface
) -> list[Trial]:
    scans, layout = [one.scan for one in located], design.layout
    classes, counts = classes_of(scans, design.alphabet), scan_counts(scans)
    thin = np.array([counts[character] < THIN for character in design.alphabet])[classes]
    folds = np.arange(len(scans)) % _FOLDS
    trials: dict[int, Trial] = {}
    for fold in np.unique(folds):
        held = folds == fold
        backdrop = surface.backdrop(~held)
        strips = surface.plain_strips(found, design, backdrop)
        # A character that only held-out scans show has to be taught from them.
        only_here = ~np.isin(classes, classes[~held])
        unseen = design._replace(
            glyphs=_as_aligned(_shapes(strips, classes, design, ~held[:, None] | only_here), design)
        )
        for i in np.flatnonzero(held).tolist():
            levels = fit_levels(strips[i], found[i].shapes, layout, unseen.glyphs)
            rare = thin[i] | only_here[i]
            trials[i] = Trial(located[i], unseen, classes[i], rare, levels, found[i], surface, backdrop)
    return [trials[i] for i in range(len(scans))]


def _shapes(strips: NDArray[Any], classes: NDArray[Any], design: Design, usable: NDArray[Any]) -> Glyphs:
    """From the `usable` cells, of shape (scans, characters)."""
    some = usable.any(axis=1)
    glyphs = fit_glyphs(strips[some], classes[some], design.layout, design.alphabet, usable[some], final=True)
    glyphs = towards_typeface(glyphs, design.alphabet, np.unique(classes))
    borrowed = ~np.isin(np.arange(len(design.alphabet)), classes)
    for name in ("shapes", "products", "matchers", "probes", "errors"):
        getattr(glyphs, name)[borrowed] = getattr(design.glyphs, name)[borrowed]
    return glyphs


def _as_aligned(glyphs: Glyphs, design: Design) -> Glyphs:
    """Alignment stays exactly as it was for the strips, whose every quirk the shapes have taken on."""
    return glyphs._replace(matchers=design.glyphs.matchers, probes=design.glyphs.probes)
