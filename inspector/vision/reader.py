"""One frame in, one reading out. The line, replay and teaching all come through here."""

from typing import Annotated, NamedTuple

import numpy as np
from numba.typed import List
from numpy.typing import NDArray

from inspector.vision.finding.locate import locate
from inspector.vision.grading.grade import clearance, examine, explain
from inspector.vision.grading.measures import MEASURE_COUNT, Limits
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.memory import borrow
from inspector.vision.print_model import EitherClassifier, Glyphs, Layout, PrintModel, Search
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason

Letters = Annotated[NDArray[np.uint8], "uint8", 1]

# Faults of the frame, as further bits. The first that applies gives the reason, before any of the print.
_CROWDED, _ALONE, _CUT_OFF = (1 << MEASURE_COUNT + bit for bit in range(3))
_FAULTS = (
    (_CROWDED, "Two numbers are in view."),
    (_ALONE, "The scans show two numbers, and this frame only one."),
    (_CUT_OFF, "The number runs to the edge of the frame."),
)
_UNREADABLE = ord("?")
_MOSTLY = 0.5  # with this share of the characters unreadable, the print may be another product's


class _Parts(NamedTuple):
    search: Search
    layout: Layout
    glyphs: Glyphs
    classifiers: EitherClassifier
    limits: Limits
    letters: Letters


@compiled
def _pack(parts: _Parts) -> list[_Parts]:
    """Numba takes a list of its own as it is, where it would unwrap each array of a tuple at every call."""
    shapes, products, matchers, probes, unusual, artwork, trust = parts.glyphs
    # A kernel's copy starts on a cache line.
    glyphs = Glyphs(
        shapes.copy(), products, matchers.copy(), probes.copy(), unusual, artwork.copy(), trust.copy()
    )
    packed: list[_Parts] = List()
    packed.append(_Parts(parts.search, parts.layout, glyphs, parts.classifiers, parts.limits, parts.letters))
    return packed


@compiled
def _read(
    frame: GreyImage, packed: list[_Parts]
) -> tuple[Floats2, Floats2, Letters, int, float, float, float]:
    """The poses, scores, text, faults, focus, contrast and glare. One call, as each costs."""
    search, layout, glyphs, classifiers, limits, letters = borrow(packed[0])
    detection, second_number = locate(borrow(frame), search, layout, glyphs)
    text = np.empty(len(detection.poses), np.uint8)
    if not detection.fit:
        return detection.poses, detection.poses, text, 0, 0.0, 0.0, 0.0
    classes, scores, found, focus, contrast, glare = examine(detection, layout, glyphs, classifiers, limits)
    if clearance(detection.poses, layout, *frame.shape) < limits.clearance:
        found |= _CUT_OFF
    if second_number.any() != search.second_number.any():
        found |= _CROWDED if second_number.any() else _ALONE
    for i, read in enumerate(classes):
        text[i] = _UNREADABLE if scores[0, i] < 0.5 else letters[read]
    return detection.poses, scores, text, found, focus, contrast, glare


class Reader:
    """Reads frames with one model, without knowing what they should say."""

    def __init__(self, model: PrintModel) -> None:
        self._model = model
        letters = np.frombuffer(model.alphabet.encode(), np.uint8)
        self._packed = _pack(
            _Parts(model.search, model.layout, model.glyphs, model.classifiers, model.limits, letters)
        )

    def __reduce__(self) -> tuple[type["Reader"], tuple[PrintModel]]:
        """For pickle, which cannot take Numba's list."""
        return Reader, (self._model,)

    def read(self, frame: GreyImage) -> Reading:
        """The frame is grey and C-contiguous."""
        poses, scores, letters, found, focus, contrast, glare = _read(frame, self._packed)
        text, reason, message = letters.tobytes().decode(), Reason.OK, ""
        if not text:
            hint = _set_up_hint(frame, self._model)
            return Reading(Reason.NOT_FOUND, message="No number like the taught one." + hint)
        if found:
            reason, message = next(
                ((Reason.UNREADABLE, words) for bit, words in _FAULTS if found & bit), explain(found)
            )
            if text.count("?") >= _MOSTLY * len(text):
                message += _set_up_hint(frame, self._model)
        widths, whole = self._model.layout.widths, not found & _CUT_OFF
        return Reading(reason, text, message, scores, poses, widths, focus, contrast, glare, whole)


def _set_up_hint(frame: GreyImage, model: PrintModel) -> str:
    if frame.shape == model.frame_shape:
        return " If good cards fail so, they come from another set-up than the model's: teach it again."
    (height, width), (taught_height, taught_width) = frame.shape, model.frame_shape
    return (
        f" The frame is {width}×{height} and the model was taught on {taught_width}×{taught_height},"
        " so it may come from another set-up."
    )
