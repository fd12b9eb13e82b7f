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
from inspector.secrecy.illegible import GREY_STEP, Image, coarse, illegible
from inspector.vision.card.card_reading import TEXT
from inspector.vision.card.design import CardPose
from inspector.vision.card.field_result import PrintResult, outline_around
from inspector.vision.card.places import inverse, transform
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.model import Model
from inspector.vision.print_model import CELL_HEIGHT
from inspector.vision.reason import Reason
from inspector.vision.result import Result
from inspector.vision.secrecy import resembles

# Margins, in heights of a character.
_AROUND_PUBLIC, _AROUND_SECRET, _TIGHT = 0.6, 0.6, 0.15
_AROUND_UNCLAIMED_MM, _AROUND_STRAYING_MM, _AROUND_FACE_MM = 2.0, 5.0, 1.5
_WANDER_MM = 1.0
_SPILL = 5  # points of the grid, over which an edge shows
_MOST_SPOTS, _MOST_FAULTY = 3, 0.06  # of the face; more than such stains may be another card's edge
_HATCH_PX, _HATCH_GREYS = 10, 30


class Covered(NamedTuple):
    image: Image
    fields: tuple[str, ...] = ()  # those with a print that can no longer be read
    design: bool = False  # the artwork cannot be judged either
    precaution: bool = False  # the model has no secret field, so the frame may also be kept sealed


def cover(frame: Image, result: Result | None, model: Model | None) -> Covered:
    """`result` is the frame's. The frame itself comes back if the model's cards have nothing to hide."""
    if model and not model.conceals:
        return Covered(frame)
    height_px = _character_px(model) if model else 0
    veil, precaution = illegible(frame, height_px), bool(model and not model.secrecy.secrets)
    if not (result and model):
        return Covered(veil, model.names if model else (), True, precaution)
    prints = [one for field in result.fields.values() for one in field.prints]
    secret = [one for one in prints if one.seen.field in result.secrecy.secrets or result.is_doubtful(one)]
    all_found = all(map(_is_pinned_down, secret))
    picture, pose, fault = veil.copy(), result.reading.pose, result.reading.fault
    face, zones, unclaimed = _face(result, model) if all_found else None, list[Floats2](), list[Floats2]()
    placed = face is not None
    if face is not None and pose is not None:
        _paste(picture, frame, [face])
        zones, unclaimed = _places(result, model, pose)
        if fault:  # what the design lacks could be a secret that was printed twice
            _paste(picture, coarse(frame, height_px), (_grown(one, height_px) for one in fault.outlines))
    zones += [outline for one in secret if (outline := one.outline) is not None and one.read]

    wide = [*unclaimed, *(_grown(zone, _AROUND_SECRET * height_px) for zone in zones)]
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
    steady = [one for one in legible if _is_pinned_down(one) or not one.read]  # the rest may read otherwise
    hidden = dict.fromkeys(one.seen.field for one in prints if one not in steady)
    return Covered(picture, tuple(hidden), not placed, precaution)


def covered_points(model: Model) -> NDArray[np.bool_]:
    """Those of the artwork's grid that a cover may reach, on a card whose prints are in their places."""
    assert model.artwork
    character_mm = max(CELL_HEIGHT * float(np.hypot(*one.poses[0, 4:])) for one in model.prints)
    wander_mm = max([_WANDER_MM, *(one.place.tolerance_mm for one in model.prints if one.place)])
    zones = [_grown(one, _AROUND_SECRET * character_mm + wander_mm) for one in model.secret_outlines]
    zones += [_grown(one, _AROUND_UNCLAIMED_MM) for one in (*model.unclaimed, *model.varying)]
    points = np.asarray(model.artwork.face == 0, np.uint8)
    _paste(points, np.ones_like(points), (transform(zone, inverse(model.artwork.grid)) for zone in zones))
    return np.asarray(cv2.dilate(points, np.ones((_SPILL, _SPILL), np.uint8)) > 0)


def _character_px(model: Model) -> float:
    return max(CELL_HEIGHT * float(np.hypot(*one.model.search.axes[2:])) for one in model.prints)


def _is_clean(one: PrintResult) -> bool:
    return one.seen.reading.reason is Reason.OK


def _is_pinned_down(one: PrintResult) -> bool:
    """A print that reads poorly, and not as its value, may have been fitted beside the real one."""
    if one.kind != TEXT:
        return bool(one.read)
    return _is_clean(one) or resembles(one.read, one.expected)


def _face(result: Result, model: Model) -> Floats2 | None:
    """The card's outline in the frame, if the artwork gave its pose and no second card may lie on it."""
    artwork, pose, fault = model.artwork, result.reading.pose, result.reading.fault
    if artwork is None or pose is None:
        return None
    points = cv2.findNonZero(artwork.face.astype(np.uint8)).astype(np.float32)
    face = transform(_grown(transform(outline_around(points), artwork.grid), _AROUND_FACE_MM), pose)
    if fault is None:
        return face
    faulty = sum(map(cv2.contourArea, fault.outlines)) / cv2.contourArea(face)
    return face if 0 < len(fault.outlines) <= _MOST_SPOTS and faulty < _MOST_FAULTY else None


def _places(result: Result, model: Model, pose: CardPose) -> tuple[list[Floats2], list[Floats2]]:
    """In the frame: where the secret prints belong, and where print that is no field's may be."""
    margin_mm = _AROUND_STRAYING_MM if result.reading.fault else _AROUND_UNCLAIMED_MM
    unclaimed = (_grown(one, margin_mm) for one in (*model.unclaimed, *model.varying))
    return [transform(one, pose) for one in model.secret_outlines], [
        transform(one, pose) for one in unclaimed
    ]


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


def _part(picture: Image, outline: Floats2) -> tuple[tuple[slice, slice], Image]:
    """The rows and columns around an outline, and its mask there."""
    corners = np.rint(outline).astype(np.int32)
    x, y, width, height = cv2.boundingRect(corners)
    part = np.s_[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    mask = np.zeros(picture[part].shape[:2], np.uint8)
    if mask.size:
        cv2.fillConvexPoly(mask, corners - np.array([max(x, 0), max(y, 0)], np.int32), (1,))
    return part, mask


def _paste(picture: Image, source: Image, outlines: Iterable[Floats2]) -> None:
    for part, mask in (_part(picture, outline) for outline in outlines):
        if mask.size:
            cv2.copyTo(source[part], mask, picture[part])


def _hatch(picture: Image, veil: Image, outlines: Iterable[Floats2]) -> None:
    """In one colour, so that nothing of a secret is left, and striped, so that it is not taken for blank."""
    for part, mask in (_part(picture, outline) for outline in outlines):
        if mask.size:
            grey = np.array(cv2.mean(veil[part], mask)[: picture[0, 0].size]) // GREY_STEP * GREY_STEP
            stripe = grey + (_HATCH_GREYS if grey.mean() < 128 else -_HATCH_GREYS)
            colours = np.array([grey, stripe]).clip(0, 255).astype(np.uint8)
            rows = (np.arange(len(mask)) + part[0].start) % _HATCH_PX == 0
            cv2.copyTo(colours[rows.astype(int), None].repeat(mask.shape[1], axis=1), mask, picture[part])
