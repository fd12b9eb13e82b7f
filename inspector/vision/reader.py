"""Reading one print of a frame. The line, replay and teaching all come through here."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.jit import step
from inspector.vision.finding.choice import choose, is_clear
from inspector.vision.finding.detection import Detection
from inspector.vision.finding.locate import NOWHERE, find_prints
from inspector.vision.finding.near import find_near
from inspector.vision.finding.pattern import pack, pattern_of, unpack
from inspector.vision.grading.grade import Grades, clearance, examine, explain
from inspector.vision.grading.measures import Limits
from inspector.vision.kernels.aligned import aligned_copy
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.frames import Frame
from inspector.vision.kernels.packing import Packed, packing
from inspector.vision.print_model import Backdrop, EitherClassifier, Glyphs, Layout, PrintModel
from inspector.vision.print_reading import Reading
from inspector.vision.reading.second_look import second_look
from inspector.vision.reading.surface import on_plain_stock, without_dust
from inspector.vision.reason import Reason

Letters = Annotated[NDArray[np.uint8], "uint8", 1]

_UNREADABLE = ord("?")
_UPSIDE_DOWN = Reading(Reason.NOT_FOUND, message="The card is upside down: its number is turned half round.")
_NOT_NEAR = Reading(Reason.NOT_FOUND, message="No print like the taught one stands near its place.")
_BETTER_TURNED = 0.04  # of the usual fit. Several digits look like digits either way up.
_PLAIN = 0.68  # a confidence from which a character needs no second look
_PLAIN_MISFIT, _NEGLIGIBLE_MISFIT = 2.0, 0.05  # times the middling character's, and on top of that
_MOSTLY = 0.5  # with this share of the characters unreadable, the print may be another product's


class _Parts(NamedTuple):
    layout: Layout
    glyphs: Glyphs
    backdrop: Backdrop
    classifiers: EitherClassifier
    limits: Limits
    letters: Letters
    reseats: bool


_pack, _unpack = packing(_Parts)


# The text, scores and poses; the faults; the focus, contrast and glare; and if it is wholly in view.
_Examined = tuple[Letters, Floats2, Floats2, int, float, float, float, bool]


@step
def _grades_of(found: Detection, parts: _Parts) -> Grades:
    plain = on_plain_stock(found, parts.layout, parts.glyphs, parts.backdrop)
    return examine(plain, parts.layout, parts.glyphs, parts.classifiers, parts.limits)


@step
def _is_plain(grades: Grades, found: Detection) -> bool:
    plain, least_fit = not grades.faults, 1 - _PLAIN_MISFIT * (1 - found.fit) - _NEGLIGIBLE_MISFIT
    for i, fit in enumerate(found.fits):
        plain &= grades.scores[0, i] >= _PLAIN and fit >= least_fit
    return plain


@compiled
def _examine(frame: Frame, found: Detection, pattern: Packed, packed: Packed) -> _Examined:
    parts = _unpack(packed)
    grades, poses = _grades_of(found, parts), found.poses
    if parts.reseats and not _is_plain(grades, found):
        seated = second_look(frame, found, unpack(pattern), parts.glyphs, parts.backdrop)
        grades, poses = _grades_of(seated, parts), seated.poses
    text = np.empty(len(poses), np.uint8)
    for i, read in enumerate(grades.classes):
        text[i] = _UNREADABLE if grades.scores[0, i] < 0.5 else parts.letters[read]
    whole = clearance(poses, parts.layout, *frame.shape) >= parts.limits.clearance
    return text, grades.scores, poses, grades.faults, grades.focus, grades.contrast, grades.glare, whole


@compiled
def _examine_near(frame: Frame, poses: Floats2, pattern: Packed, packed: Packed) -> _Examined | None:
    """In one call, as a detection is slow to pass through Python."""
    found = find_near(frame, poses, pattern)
    return _examine(frame, found, pattern, packed) if found.fit else None


class Reader:
    """Reads one print of frames, without knowing what it should say."""

    def __init__(self, model: PrintModel) -> None:
        self._model = model
        glyphs = Glyphs(*map(aligned_copy, model.glyphs))
        letters = np.frombuffer(model.alphabet.encode(), np.uint8)
        self._pattern = pattern = pattern_of(model)
        self._packed = pack(pattern)
        self._turned_round = pack(pattern._replace(search=model.search._replace(axes=-model.search.axes)))
        self._parts = _pack(
            _Parts(
                model.layout, glyphs, model.backdrop, model.classifiers, model.limits, letters, model.reseats
            )
        )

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
        poses = np.ascontiguousarray(poses, np.float32)
        if self._model.dusty:
            found = find_near(frame, poses, self._packed)
            return self.examine(frame, found) if found.fit else _NOT_NEAR
        examined = _examine_near(frame, poses, self._packed, self._parts)
        return self._reading(frame, examined) if examined else _NOT_NEAR

    def find_all(self, frame: Frame, ignored: Floats = NOWHERE) -> list[Detection]:
        """Every separate print of this form, the best fit first, but for further ones in the ignored box."""
        return find_prints(frame, self._packed, True, ignored)

    def examine(self, frame: Frame, found: Detection) -> Reading:
        """Read a print that has been found in this frame, and check it."""
        if self._model.dusty:
            frame, found = without_dust(frame, found, self._pattern)
        return self._reading(frame, _examine(frame, found, self._packed, self._parts))

    def _reading(self, frame: Frame, examined: _Examined) -> Reading:
        letters, scores, poses, faults, focus, contrast, glare, whole = examined
        text, reason, message = letters.tobytes().decode(), Reason.OK, ""
        if not whole:
            reason, message = Reason.UNREADABLE, "The number runs to the edge of the frame."
        elif faults:
            reason, message = explain(faults)
        if message and text.count("?") >= _MOSTLY * len(text):
            message += _set_up_hint(frame, self._model)
        return Reading(
            reason, text, message, scores, poses, self._model.layout.widths, focus, contrast, glare, whole
        )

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
