"""The kernels check no index, so a whole model is checked once, before they see it."""

import math

import numpy as np
import zxingcpp

from inspector.vision import soundness
from inspector.vision.card.design import BANDS, BLOCK, MAX_HALVINGS, POSE_TERMS, Artwork, Code, Place
from inspector.vision.card.outline import SIDES, STRETCHES
from inspector.vision.lengths import MAX_LENGTH
from inspector.vision.model import Model
from inspector.vision.print_model import CHARACTERS

MAX_PRINTS = 16  # of text, and as many codes
_MAX_CODE_PX = 16_384  # along a side


def is_sound(model: Model) -> bool:
    fields = {one.field for one in model.prints} | {part.field for code in model.codes for part in code.parts}
    if not (1 <= len(model.prints) <= MAX_PRINTS and len(model.codes) <= MAX_PRINTS):
        return False
    alone = len(model.prints) == 1 and not (model.codes or model.artwork or len(model.prints[0].poses))
    return (
        sorted(model.names) == sorted(fields)
        and all(soundness.is_sound(one.model) for one in model.prints)
        and (alone or all(_is_array(one.poses, (one.model.length, 6)) for one in model.prints))
        and all(_is_array(poses, model.prints[0].poses.shape) for poses in model.lookalikes)
        and all(_is_array(outline, (4, 2)) for outline in model.unclaimed + model.varying)
        and all(_place_is_sound(one.place, one.model.length) for one in model.prints if one.place)
        and all(map(_code_is_sound, model.codes))
        and (model.artwork is None or _artwork_is_sound(model.artwork))
    )


def _is_array(array: np.ndarray, shape: tuple[int, ...]) -> bool:
    return array.shape == shape and bool(np.isfinite(array).all())


def _are_finite(*limits: float) -> bool:
    """Nothing is beyond a limit that is NaN."""
    return all(map(math.isfinite, limits))


def _place_is_sound(place: Place, length: int) -> bool:
    return (
        _are_finite(place.tolerance_mm, place.tolerance_deg)
        and min(place.tolerance_mm, place.tolerance_deg) > 0
        and 0 <= place.pivot < length
        and _is_array(place.turns_deg, (length if len(place.turns_deg) else 0, len(CHARACTERS) + 1))
    )


def _code_is_sound(code: Code) -> bool:
    return (
        code.format in zxingcpp.BarcodeFormat.__members__
        and code.smoothing in (1, 3, 5)
        and _is_array(code.corners, (4, 2))
        and _are_finite(code.pixel_mm, code.usual_depth, code.usual_contrast, code.usual_lines)
        and (code.place is None or _place_is_sound(code.place, 1))
        and min(code.pixel_mm, code.usual_depth, code.usual_contrast, code.usual_lines) > 0
        and bool((abs(code.corners - np.roll(code.corners, 1, axis=0)).sum(axis=1) > 0).all())
        and (float(np.ptp(code.corners)) + 10) / code.pixel_mm < _MAX_CODE_PX
        and all(1 <= len(places) <= MAX_LENGTH for _, places in code.parts)
        and all(0 <= places.min() <= places.max() < len(code.template) for _, places in code.parts)
    )


def _artwork_is_sound(artwork: Artwork) -> bool:
    rows, columns = artwork.face.shape
    blocks = rows // BLOCK, columns // BLOCK
    wanted: list[tuple[np.ndarray, tuple[int, ...]]] = [
        (points, (rows, columns)) for points in (*artwork.appearance, artwork.face, artwork.aloof)
    ]
    wanted += [(artwork.grid, (3, 3)), (artwork.usual_pose, (3, 3))]
    for marks in artwork.landmarks:
        count = len(marks.values)
        wanted += [
            (marks.points, (count, 2)),
            (marks.weights, (count,)),
            (marks.steering, (count, POSE_TERMS)),
        ]
    for row, column, detail, weights, _ in artwork.mirrors:
        within = artwork.face[max(row, 0) :, max(column, 0) :][: len(detail), : detail.shape[1]]
        wanted += [(detail, within.shape), (weights, within.shape)]
    if artwork.colours:
        wanted += [(artwork.colours.shares, (*blocks, 3)), (artwork.colours.tolerance, blocks)]
    if outline := artwork.outline:
        wanted += [(outline.faintest, (SIDES,)), (outline.ways, (SIDES, STRETCHES))]
        wanted += [
            (np.array([outline.width_mm, outline.height_mm, outline.wider_mm, outline.taller_mm]), (4,))
        ]
    return (
        1 <= artwork.halvings <= MAX_HALVINGS
        and rows % BLOCK == columns % BLOCK == 0
        and all(min(mirror.row, mirror.column, mirror.detail.size - 1) >= 0 for mirror in artwork.mirrors)
        and _are_finite(
            artwork.usual_likeness, artwork.least_likeness, artwork.most_excess, artwork.most_unseen
        )
        and _are_finite(*(mirror.least_likeness for mirror in artwork.mirrors))
        and artwork.face.sum() > 0
        and len(artwork.landmarks) == len(BANDS)
        and all(_is_array(array, shape) for array, shape in wanted)
    )
