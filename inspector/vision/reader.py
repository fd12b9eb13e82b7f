"""One frame in, one reading out. The line, replay and teaching all come through here."""

from typing import NamedTuple

import numpy as np

from inspector.vision import grade as faults
from inspector.vision.classify import classify_by_pixels, classify_by_projection, cut_cells
from inspector.vision.grade import clearance, grade
from inspector.vision.levels import to_ink
from inspector.vision.locate import Sighting, locate
from inspector.vision.model import Floats2, Frame, Ints, Model, PixelClassifier
from inspector.vision.print_check import measure_print
from inspector.vision.reason import Reason
from inspector.vision.result import Reading

# The first that applies gives the reason.
_FAULTS = (
    (faults.CROWDED, Reason.UNREADABLE, "Two numbers are in view."),
    (faults.ALONE, Reason.UNREADABLE, "The scans show two numbers, and this frame only one."),
    (faults.CUT_OFF, Reason.UNREADABLE, "The number runs to the edge of the frame."),
    (faults.FAINT, Reason.PRINT_DEFECT, "The print is faint."),
    (faults.GHOSTED, Reason.PRINT_DEFECT, "The print is doubled, smeared or too heavy."),
    (faults.STREAKED, Reason.PRINT_DEFECT, "A streak runs along the number."),
    (faults.BLOT, Reason.PRINT_DEFECT, "A character has extra ink."),
    (faults.VOID, Reason.PRINT_DEFECT, "A character lacks ink."),
    (faults.IN_DOUBT, Reason.UNREADABLE, "A character is missing or in doubt."),
    (faults.STRAY_INK, Reason.PRINT_DEFECT, "There is ink or an extra character beside the number."),
)
_MOSTLY = 0.5  # with this share of the characters unreadable, the print may be another product's


class Examination(NamedTuple):
    """A sighting read and measured, before any limit applies."""

    cells: Floats2
    classes: Ints
    measures: Floats2


def classify(cells: Floats2, model: Model) -> Ints:
    if isinstance(model.classifier, PixelClassifier):
        return classify_by_pixels(cells, model.classifier, model.glyphs.unusual)
    return classify_by_projection(cells, model.classifier, model.glyphs.unusual)


def examine(sighting: Sighting, model: Model, labels: Ints | None = None) -> Examination:
    """Teaching gives `labels`, to measure a scan's print against what it is said to show."""
    layout, glyphs = model.layout, model.glyphs
    ink, levels = to_ink(sighting.strip, sighting.shapes, layout, glyphs)
    cells = cut_cells(ink, layout.first_columns)
    classes = classify(cells, model) if labels is None else labels
    return Examination(cells, classes, measure_print(sighting.strip, ink, levels, classes, layout, glyphs))


def read_frame(frame: Frame, model: Model) -> Reading:
    """Read a grey, C-contiguous frame without knowing what it should say."""
    sighting, twin = locate(frame, model.search, model.layout, model.glyphs)
    if not sighting.fit:
        return Reading(
            Reason.NOT_FOUND, message="No number like the taught one." + _set_up_hint(frame, model)
        )
    _, classes, measures = examine(sighting, model)
    marks, found, focus, contrast, glare = grade(measures, sighting.fits, model.limits)
    whole = clearance(sighting.poses, model.layout, *frame.shape) >= model.limits.clearance
    found |= faults.CUT_OFF * (not whole)
    seen, taught = any(twin.tolist()), any(model.search.twin.tolist())
    found |= faults.CROWDED * (seen and not taught) | faults.ALONE * (taught and not seen)

    alphabet = model.alphabet
    characters = [alphabet[k] for k in classes.tolist()]
    reason, message = Reason.OK, ""
    if found:
        reason, message = next((reason, message) for bit, reason, message in _FAULTS if found & bit)
        for i in np.flatnonzero(marks[0] < 0.5):
            characters[i] = "?"
        if characters.count("?") >= _MOSTLY * len(characters):
            message += _set_up_hint(frame, model)
    text = "".join(characters)
    return Reading(
        reason, text, message, marks, sighting.poses, model.layout.widths, focus, contrast, glare, whole
    )


def _set_up_hint(frame: Frame, model: Model) -> str:
    if frame.shape == model.frame_shape:
        return " If good cards fail so, they come from another set-up than the model's: teach it again."
    (height, width), (taught_height, taught_width) = frame.shape, model.frame_shape
    return (
        f" The frame is {width}×{height} and the model was taught on {taught_width}×{taught_height},"
        " so it may come from another set-up."
    )
