"""Making a frame fit to keep or show.

It starts from a picture in which nothing is legible, and gets back only what is known to be no secret: the
card's face if the design says where everything is, and the prints that were read as public fields.
"""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.secrecy.aliases import SHOWN_DIGITS
from inspector.vision.card.card_reading import TEXT
from inspector.vision.card.design import CardPose
from inspector.vision.card.field_result import PrintResult, outline_around
from inspector.vision.card.places import transform
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.model import Model
from inspector.vision.print_model import CELL_HEIGHT
from inspector.vision.reason import Reason
from inspector.vision.result import Result
from inspector.vision.secrecy import resembles

Image = NDArray[np.uint8]

_ROWS_A_FRAME = 20  # no character is taken to be taller than this share of a frame, unless a model says so
_SAMPLES_A_CHARACTER, _MEDIAN_OF = 3, 7  # so that each grey is the middle of more than two characters
_GREY_STEP = 8  # what is left of how much ink a character has is rounded away
# Margins, in heights of a character.
_AROUND_PUBLIC, _AROUND_SECRET, _TIGHT = 0.6, 0.6, 0.15
_AROUND_UNCLAIMED_MM, _AROUND_STRAYING_MM, _AROUND_FAULT_MM = 2.0, 5.0, 1.5
_HATCH_PX, _HATCH_GREYS = 10, 30


class Covered(NamedTuple):
    image: Image
    fields: tuple[str, ...] = ()  # those with a print that can no longer be read
    design: bool = False  # the artwork cannot be judged either
    outlines: tuple[Floats2, ...] = ()  # of the covers on the artwork, if it can be


def cover(frame: Image, result: Result | None, model: Model | None) -> Covered:
    """`result` is the frame's. The frame itself comes back if the model's cards have nothing to hide."""
    if model and not model.conceals:
        return Covered(frame)
    veil = illegible(frame, model)
    if not (result and model):
        return Covered(veil, model.names if model else (), design=True)
    prints = [one for field in result.fields.values() for one in field.prints]
    secret = [one for one in prints if one.seen.field in result.secrecy.secrets or result.is_doubtful(one)]
    all_found = all(map(_is_pinned_down, secret))
    picture, height_px, pose = veil.copy(), _character_px(model), result.reading.pose
    placed, covers, zones = all_found and _is_registered(result, model), [], []
    if placed and pose is not None:
        covers = _show_face(picture, frame, veil, result, model, pose)
        zones = [transform(one, pose) for one in _secret_places(model)]
    zones += [outline for one in secret if (outline := one.outline) is not None and one.read]

    wide = [_grown(zone, _AROUND_SECRET * height_px) for zone in zones]
    _hatch(picture, veil, wide)
    # A secret that is not where it belongs may lie over another print, and be what spoils it.
    public = [one for one in prints if one not in secret and (all_found or _is_clean(one))]
    shown = {one: outline for one in public if (outline := one.outline) is not None and (placed or one.read)}
    _paste(picture, frame, (_grown(outline, _AROUND_PUBLIC * height_px) for outline in shown.values()))
    tight = [_grown(zone, _TIGHT * height_px) for zone in zones]
    _hatch(picture, veil, tight)
    if result.secrecy.payment:
        _paste(picture, frame, _last_digits(result, model))

    legible = [one for one, outline in shown.items() if not any(_overlap(outline, zone) for zone in tight)]
    hidden = dict.fromkeys(one.seen.field for one in prints if one not in legible)
    return Covered(picture, tuple(hidden), not placed, (*covers, *wide) if placed else ())


def illegible(frame: Image, model: Model | None = None) -> Image:
    """It still shows where the card lies, its colours and its larger shapes."""
    height_px = max(max(frame.shape) / _ROWS_A_FRAME, _character_px(model) if model else 0)
    rows, columns = frame.shape[:2]
    small = [max(1, round(side * _SAMPLES_A_CHARACTER / height_px)) for side in (columns, rows)]
    greys = cv2.medianBlur(cv2.resize(frame, small, interpolation=cv2.INTER_AREA), _MEDIAN_OF)
    rounded = np.asarray(greys, np.uint8) // _GREY_STEP * _GREY_STEP + _GREY_STEP // 2
    return np.asarray(cv2.resize(rounded, (columns, rows)), np.uint8).reshape(frame.shape)


def _character_px(model: Model) -> float:
    return max(CELL_HEIGHT * float(np.hypot(*one.model.search.axes[2:])) for one in model.prints)


def _is_clean(one: PrintResult) -> bool:
    return one.seen.reading.reason is Reason.OK


def _is_pinned_down(one: PrintResult) -> bool:
    """A print that reads poorly, and not as its value, may have been fitted beside the real one."""
    if one.kind != TEXT:
        return bool(one.read)
    return _is_clean(one) or resembles(one.read, one.expected)


def _is_registered(result: Result, model: Model) -> bool:
    """One card is in view, and the artwork gave its pose."""
    fault = result.reading.fault
    local = fault is None or (fault.reason is Reason.WRONG_DESIGN and len(fault.outlines) > 0)
    return model.artwork is not None and local


def _secret_places(model: Model) -> list[Floats2]:
    holds = [{one.field} for one in model.prints if len(one.poses)]
    holds += [{part.field for part in code.parts} for code in model.codes]
    return [
        outline for outline, own in zip(model.outlines, holds, strict=True) if own & model.secrecy.secrets
    ]


def _show_face(
    picture: Image, frame: Image, veil: Image, result: Result, model: Model, pose: CardPose
) -> list[Floats2]:
    """All but what varies, and what the design lacks: that could be a secret printed twice, or another card.

    Returns the outlines of what varies.
    """
    assert model.artwork
    face = cv2.findNonZero(model.artwork.face.astype(np.uint8)).astype(np.float32)
    outline = _grown(transform(outline_around(face), model.artwork.grid), _AROUND_FAULT_MM)
    _paste(picture, frame, [transform(outline, pose)])
    fault = result.reading.fault
    px_per_mm = float(np.sqrt(cv2.contourArea(transform(outline, pose)) / cv2.contourArea(outline)))
    margin_mm = _AROUND_STRAYING_MM if fault else _AROUND_UNCLAIMED_MM
    varying = [transform(_grown(one, margin_mm), pose) for one in (*model.unclaimed, *model.varying)]
    _paste(picture, veil, varying)
    if fault:
        _paste(picture, veil, (_grown(one, _AROUND_FAULT_MM * px_per_mm) for one in fault.outlines))
    return varying


def _last_digits(result: Result, model: Model) -> list[Floats2]:
    """Of each print of the key that is surely where it seems to be."""
    prints = (one for one in result.fields[model.names[0]].prints if not result.is_doubtful(one))
    sure = (one for one in prints if one.kind == TEXT and resembles(one.read, one.expected))
    return [outline_around(one.boxes[-SHOWN_DIGITS:]) for one in sure]


def _grown(outline: Floats2, margin: float) -> Floats2:
    centre, (width, height), angle = cv2.minAreaRect(outline)
    return np.asarray(cv2.boxPoints((centre, (width + 2 * margin, height + 2 * margin), angle)), np.float32)


def _overlap(one: Floats2, other: Floats2) -> bool:
    return bool(cv2.intersectConvexConvex(one, other)[0] > 0)


def _mask(picture: Image, outlines: Iterable[Floats2]) -> Image:
    mask = np.zeros(picture.shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(mask, np.rint(outline).astype(np.int32), (1,))
    return mask


def _paste(picture: Image, source: Image, outlines: Iterable[Floats2]) -> None:
    cv2.copyTo(source, _mask(picture, outlines), picture)


def _hatch(picture: Image, veil: Image, outlines: Iterable[Floats2]) -> None:
    """In one colour, so that nothing of a secret is left, and striped, so that it is not taken for blank."""
    for outline in outlines:
        mask = _mask(picture, [outline])
        rows, columns = np.nonzero(mask)
        colour = np.array(cv2.mean(veil, mask)[: picture[0, 0].size]) // _GREY_STEP * _GREY_STEP
        stripes = _HATCH_GREYS * ((rows + columns) % _HATCH_PX < 2) * (-1 if colour.mean() > 127 else 1)
        np.atleast_3d(picture)[rows, columns] = (colour + stripes[:, None]).clip(0, 255)
