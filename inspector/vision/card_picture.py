"""A whole card's result on its frame: everything that was checked, by name, and what failed."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.vision.card.card_reading import TEXT
from inspector.vision.card.field_result import PrintResult, outline_around
from inspector.vision.card.places import transform
from inspector.vision.drawing import BAD, GOOD, draw, in_colour, is_whole_number
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.model import Model
from inspector.vision.reason import Reason
from inspector.vision.result import Result

_COLOURS = {Reason.OK: GOOD, Reason.NO_EXPECTED: (130, 130, 130)}  # any other reason is BAD
_LINES = 40  # a label is as high as the picture's width over this
_FONT, _WHITE = cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255)


class _Mark(NamedTuple):
    name: str
    reason: Reason
    outline: Floats2
    cells: tuple[Floats2, ...] = ()  # at fault


def labelled(frame: NDArray[np.uint8], result: Result, model: Model) -> NDArray[np.uint8]:
    """A BGR picture in which each print and the artwork has an outline and a label. No value is written."""
    picture, line_px = in_colour(frame), max(max(frame.shape) / _LINES, 14)
    prints = list(_print_marks(result))
    marks = [*_artwork_marks(result, model), *prints]
    for mark in sorted(marks, key=lambda mark: mark.reason not in _COLOURS):  # faults lie on top
        colour, around = _COLOURS.get(mark.reason, BAD), _grown(mark.outline, line_px / 4)
        draw(picture, around, colour, line_px * (1 if mark.reason in _COLOURS else 2))
        for cell in mark.cells:
            _highlight(picture, _grown(cell, line_px / 12), line_px)
        _label(
            picture, mark, [_grown(one.outline, line_px / 4) for one in prints if one is not mark], line_px
        )
    return picture


def _artwork_marks(result: Result, model: Model) -> Iterator[_Mark]:
    artwork, pose, fault = model.artwork, result.reading.pose, result.reading.fault
    if fault and len(fault.outlines):
        yield from (_Mark("artwork", fault.reason, outline) for outline in fault.outlines)
    elif artwork and pose is not None:
        face = outline_around(cv2.findNonZero(artwork.face.astype(np.uint8)).astype(np.float32))
        outline = transform(transform(face, artwork.grid), pose)
        yield _Mark("card", fault.reason, outline) if fault else _Mark("artwork", Reason.OK, outline)


def _print_marks(result: Result) -> Iterator[_Mark]:
    for name, field in result.fields.items():
        for one in field.prints:
            if (outline := one.outline) is not None:
                title = name if one.kind == TEXT else f"{name} ({one.kind})"
                yield _Mark(title, one.reason, outline, _cells_at_fault(result, one))


def _cells_at_fault(result: Result, one: PrintResult) -> tuple[Floats2, ...]:
    """None of a secret, since which characters differ tells something of it."""
    hidden = result.withholds(one.seen.field) or result.is_doubtful(one)
    if hidden or one.kind != TEXT or is_whole_number(one.positions, len(one.read)):
        return ()
    return tuple(one.boxes[position - 1] for position in one.positions)


def _grown(outline: Floats2, margin_px: float) -> Floats2:
    centre, (width, height), angle = cv2.minAreaRect(outline.astype(np.float32))
    sides = width + 2 * margin_px, height + 2 * margin_px
    return np.asarray(cv2.boxPoints((centre, sides, angle)), np.float32)


def _highlight(picture: NDArray[np.uint8], cell: Floats2, line_px: float) -> None:
    tinted = cv2.fillConvexPoly(picture.copy(), np.rint(cell).astype(np.int32), BAD, cv2.LINE_AA)
    cv2.addWeighted(tinted, 0.3, picture, 0.7, 0, dst=picture)
    draw(picture, cell, BAD, 1.5 * line_px)


def _label(picture: NDArray[np.uint8], mark: _Mark, others: list[Floats2], line_px: float) -> None:
    """Under the outline's left end, or over it if the label would hide another print."""
    text, scale, pad = f"{mark.name}: {mark.reason}", line_px / 40, round(line_px / 4)
    pen = max(round(2 * scale), 1)
    size = np.array([cv2.getTextSize(text, _FONT, scale, pen)[0][0] + 2 * pad, line_px])
    outline = _grown(mark.outline, line_px / 4)
    under, over = outline[(outline @ (1, -1)).argmin()], outline[outline.sum(axis=1).argmin()] - (0, line_px)
    box = (under + size * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])).astype(np.float32)
    hides = any(cv2.intersectConvexConvex(box, other)[0] > 0 for other in others)
    corner = np.clip(over if hides else under, 0, np.maximum(picture.shape[1::-1] - size, 0))
    (left, top), (right, bottom) = np.rint([corner, corner + size]).astype(int).tolist()
    cv2.rectangle(picture, (left, top), (right, bottom), _COLOURS.get(mark.reason, BAD), cv2.FILLED)
    cv2.putText(picture, text, (left + pad, bottom - pad), _FONT, scale, _WHITE, pen, cv2.LINE_AA)
