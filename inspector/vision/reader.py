"""Reading one print of a frame. The line, replay and teaching all come through here."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.vision.finding.choice import choose, is_clear
from inspector.vision.finding.detection import Detection
from inspector.vision.finding.locate import NOWHERE, find_prints
from inspector.vision.finding.near import find_near
from inspector.vision.finding.pattern import pack, pattern_of
from inspector.vision.grading.grade import clearance, examine, explain
from inspector.vision.grading.measures import Limits
from inspector.vision.kernels.aligned import aligned_copy
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.packing import Packed, packing
from inspector.vision.print_model import EitherClassifier, Glyphs, Layout, PrintModel
from inspector.vision.print_reading import Reading
from inspector.vision.reading.second_look import second_look
from inspector.vision.reading.surface import on_plain_stock, without_dust
from inspector.vision.reason import Reason

Letters = Annotated[NDArray[np.uint8], "uint8", 1]

_UNREADABLE = ord("?")
_UPSIDE_DOWN = Reading(Reason.NOT_FOUND, message="The card is upside down: its number is turned half round.")
_BETTER_TURNED = 0.04  # of the usual fit. Several digits look like digits either way up.
_PLAIN = 0.68  # a confidence from which a character needs no second look
_PLAIN_MISFIT, _NEGLIGIBLE_MISFIT = 2.0, 0.05  # times the middling character's, and on top of that
_MOSTLY = 0.5  # with this share of the characters unreadable, the print may be another product's


class _Parts(NamedTuple):
    layout: Layout
    glyphs: Glyphs
    classifiers: EitherClassifier
    limits: Limits
    letters: Letters


_pack, _unpack = packing(_Parts)


@compiled
def _examine(
    frame: Frame, detection: Detection, packed: Packed
) -> tuple[Letters, Floats2, int, tuple[float, float, float], bool, bool]:
    """The text, scores and faults; the focus, contrast and glare; if it is wholly in view, and plain."""
    layout, glyphs, classifiers, limits, letters = _unpack(packed)
    grades = examine(detection, layout, glyphs, classifiers, limits)
    text, plain = np.empty(len(grades.classes), np.uint8), not grades.faults
    least_fit = 1 - _PLAIN_MISFIT * (1 - detection.fit) - _NEGLIGIBLE_MISFIT
    for i, read in enumerate(grades.classes):
        text[i] = _UNREADABLE if grades.scores[0, i] < 0.5 else letters[read]
        plain &= grades.scores[0, i] >= _PLAIN and detection.fits[i] >= least_fit
    whole = clearance(detection.poses, layout, *frame.shape) >= limits.clearance
    return text, grades.scores, grades.faults, (grades.focus, grades.contrast, grades.glare), whole, plain


class Reader:
    """Reads one print of frames, without knowing what it should say."""

    def __init__(self, model: PrintModel) -> None:
        self._model = model
        glyphs = Glyphs(*map(aligned_copy, model.glyphs))
        letters = np.frombuffer(model.alphabet.encode(), np.uint8)
        self._pattern = pattern = pattern_of(model)
        self._packed = pack(pattern)
        self._turned_round = pack(pattern._replace(search=model.search._replace(axes=-model.search.axes)))
        self._parts = _pack(_Parts(model.layout, glyphs, model.classifiers, model.limits, letters))

    def __reduce__(self) -> tuple[type["Reader"], tuple[PrintModel]]:
        """For pickle, as what is packed points into this process's memory."""
        return Reader, (self._model,)

    def read(self, frame: Frame) -> Reading:
        """The print, wherever it stands. Other text of its form fails it, unless the scans have that too."""
        if not (prints := self.find_all(frame)):
            return self.not_found(frame)
        number, fault = choose(prints, self._model.search)
        reading = self.examine(frame, number)
        if reading.reason is not Reason.OK and self.is_upside_down(frame, number):
            return _UPSIDE_DOWN
        return reading._replace(reason=Reason.UNREADABLE, message=fault) if fault else reading

    def read_near(self, frame: Frame, poses: Floats2) -> Reading:
        """The print within a character height and a half, and 7°, of where `poses` put its characters."""
        if poses.shape != (self._model.length, 6):
            raise ValueError("there must be one pose for each character")
        found = find_near(frame, np.ascontiguousarray(poses, np.float32), self._packed)
        if not found.fit:
            return Reading(Reason.NOT_FOUND, message="No print like the taught one stands near its place.")
        return self.examine(frame, found)

    def find_all(self, frame: Frame, ignored: Floats = NOWHERE) -> list[Detection]:
        """Every separate print of this form, the best fit first, but for further ones in the ignored box."""
        return find_prints(frame, self._packed, True, ignored)

    def examine(self, frame: Frame, found: Detection) -> Reading:
        """Read a print that has been found in this frame, and check it."""
        model = self._model
        if model.dusty:
            frame, found = without_dust(frame, found, self._pattern)
        stock = model.layout, model.glyphs, model.backdrop
        letters, scores, faults, picture, whole, plain = _examine(
            frame, on_plain_stock(found, *stock), self._parts
        )
        if model.reseats and not plain:
            found = second_look(frame, found, self._pattern, model.glyphs, model.backdrop)
            letters, scores, faults, picture, whole, plain = _examine(
                frame, on_plain_stock(found, *stock), self._parts
            )
        text, reason, message = letters.tobytes().decode(), Reason.OK, ""
        if not whole:
            reason, message = Reason.UNREADABLE, "The number runs to the edge of the frame."
        elif faults:
            reason, message = explain(faults)
        if message and text.count("?") >= _MOSTLY * len(text):
            message += _set_up_hint(frame, self._model)
        return Reading(reason, text, message, scores, found.poses, model.layout.widths, *picture, whole)

    def is_upside_down(self, frame: Frame, upright: Detection | None = None) -> bool:
        """Whether the frame shows the print turned half round, fitting better than this upright one."""
        usual = self._model.search.usual_fit
        mean_fit = float(upright.fits.mean()) if upright else 0.0
        if mean_fit > (1 - _BETTER_TURNED) * usual:
            return False
        return any(
            is_clear(turned, self._model.search) and turned.fits.mean() > mean_fit + _BETTER_TURNED * usual
            for turned in find_prints(frame, self._turned_round, thorough=False)[:1]
        )

    def not_found(self, frame: Frame) -> Reading:
        """The reading of a frame in which the search finds no print."""
        if self.is_upside_down(frame):
            return _UPSIDE_DOWN
        hint = _set_up_hint(frame, self._model)
        return Reading(Reason.NOT_FOUND, message="No number like the taught one." + hint)


def _set_up_hint(frame: Frame, model: PrintModel) -> str:
    """One frame cannot tell a bad card from another set-up, except by its size."""
    if frame.shape == model.frame_shape:
        return ""
    (height, width), (taught_height, taught_width) = frame.shape, model.frame_shape
    return (
        f" The frame is {width}×{height} and the model was taught on {taught_width}×{taught_height},"
        " so it may come from another set-up; if so, teach it again."
    )
