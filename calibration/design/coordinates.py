"""The design's coordinates: first those of its first print, and then those of the card itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from calibration.design.appearance import broad_changes
from calibration.design.mirrors import mirroring_areas
from calibration.design.outline import CARD_MM, find_outline
from calibration.design.overlay import (
    Array,
    Box,
    Overlay,
    all_but_odd,
    lay_over,
    median_of,
    refined,
    scale_of,
)
from calibration.design.placing import TOLERANCE_MM, in_design, usual_rows
from inspector.errors import InputError
from inspector.vision.card.design import CardPose
from inspector.vision.card.field_result import cell_boxes, outline_around
from inspector.vision.card.places import offset_of, pose_between, transform
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.print_model import INK_HEIGHT

CHARACTER_MM = 2.5  # the height of most print on cards, for want of a true scale
_LEAST_MM, _MOST_MM = 0.3, 20.0  # beyond these heights of its characters, a scale that is given is a slip
_REACH_MM = 150.0  # from the first print: a card lies within it, whatever the size of its characters
_AROUND_MM = 4.0  # beyond the outline, where a second card would show
_ALIKE = 0.8  # the correlation with their median that most scans have, if they share a design
_MOST = 20  # the percentile
# A print that strays further is not tied to what registration has followed. With no outline, half is allowed.
_MOST_MOVED_MM, _MOST_TURNED_DEG = 3.5, 4.0


class Coordinates(NamedTuple):
    poses: list[CardPose]  # for each scan
    box: Box  # of the card, or else of what the scans show
    overlay: Overlay
    registered: (
        bool  # whether the poses come from a design that the scans share, or else from the first print
    )
    face: Array  # the card's points on the overlay's grid
    to_scale: bool

    @property
    def px_per_mm(self) -> float:
        return scale_of(self.poses)


def first_coordinates(first: Array, px_per_mm: float | None) -> list[CardPose]:
    """Each scan's pose, with the first print's middle as the origin. `first` is its poses in each scan."""
    along, down = first[0, :, 2:4].mean(axis=0), np.median(np.hypot(first[..., 4], first[..., 5]))
    if px_per_mm and not _LEAST_MM <= (height_mm := down * INK_HEIGHT / px_per_mm) <= _MOST_MM:
        raise InputError(
            f"at {px_per_mm:g} pixels a millimetre the characters would be {height_mm:.2g} mm tall;"
            " check --px-per-mm"
        )
    cos, sin = along / np.hypot(*along) * (px_per_mm or down * INK_HEIGHT / CHARACTER_MM)
    x, y = first[0, :, :2].mean(axis=0)
    poses = [np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]], np.float64)]
    usual = in_design([first[0]], poses)[0]
    return [pose_between(usual, np.ascontiguousarray(one, np.float32)) for one in first]


def on_the_card(
    frames: Sequence[GreyImage], prints: Sequence[Array], codes: Sequence[Array], px_per_mm: float | None
) -> Coordinates:
    """`prints` are each text print's poses in each scan, and `codes` each code's outline in each scan."""
    poses = first_coordinates(prints[0], px_per_mm)
    box, outlines = _in_view(frames, poses), _outlines(prints, codes, poses)
    overlay, corners = lay_over(frames, poses, box, outlines), np.concatenate(outlines[: len(prints)])
    edges = find_outline(overlay, (*corners.min(axis=0), *corners.max(axis=0)))
    if edges and (card := _within(edges, frames, overlay, (prints, codes), px_per_mm)):
        return card
    alike = np.percentile(overlay.likeness, _MOST) > _ALIKE
    registered = bool(alike and _follows(prints[0], overlay.poses, _MOST_MOVED_MM / 2))
    everywhere = np.ones(overlay.shape, bool)
    return Coordinates(
        overlay.poses if registered else poses, box, overlay, registered, everywhere, bool(px_per_mm)
    )


def _within(
    edges: Box,
    frames: Sequence[GreyImage],
    rough: Overlay,
    varying: tuple[Sequence[Array], Sequence[Array]],
    px_per_mm: float | None,
) -> Coordinates | None:
    """Those of the card with these edges. None if the print does not keep to them, as on a round can."""
    size, middle = np.subtract(edges[2:], edges[:2]), np.add(edges[2:], edges[:2]) / 2
    unit = 1 if px_per_mm else float(size.sum()) / sum(CARD_MM)
    poses = [pose @ [[unit, 0, middle[0]], [0, unit, middle[1]], [0, 0, 1]] for pose in rough.poses]
    right, bottom = (size / unit / 2).tolist()
    card = np.array([[-right, -bottom], [right, -bottom], [right, bottom], [-right, bottom]])
    around = -right - _AROUND_MM, -bottom - _AROUND_MM, right + _AROUND_MM, bottom + _AROUND_MM
    outlines = _outlines(*varying, poses)
    overlay = lay_over(frames, poses, around, outlines, card)
    if mirrors := _mirrors(overlay, outlines, card):
        overlay = refined(overlay, [*outlines, *mirrors], card)
    if not _follows(varying[0][0], overlay.poses, _MOST_MOVED_MM):
        return None
    return Coordinates(
        overlay.poses, (-right, -bottom, right, bottom), overlay, True, overlay.mask([card], 0), True
    )


def _mirrors(overlay: Overlay, prints: Sequence[Array], card: Array) -> list[Array]:
    """Their outlines. They tell no pose: a chip's lines may be dark in every scan, and light later."""
    stack = overlay.stack()
    face = overlay.mask([card], 0) & np.isfinite(median_of(stack))
    checked = face & ~overlay.mask(prints, TOLERANCE_MM)
    areas = mirroring_areas(broad_changes(stack, checked, face, overlay.pitch_mm), checked)
    points = (np.argwhere(area)[:, ::-1].astype(np.float32) for area in areas)
    return [transform(outline_around(one), overlay.grid) for one in points]


def _follows(first: Array, poses: Sequence[CardPose], most_mm: float) -> bool:
    """Whether the first print keeps its place in the design, in all but a few scans."""
    seen = in_design(list(first), poses)
    x, y, turns_deg = np.array([offset_of(one, usual_rows(seen)) for one in seen]).T
    return all_but_odd(np.hypot(x, y)) < most_mm and all_but_odd(abs(turns_deg)) < _MOST_TURNED_DEG


def _in_view(frames: Sequence[GreyImage], poses: Sequence[CardPose]) -> Box:
    corners = [np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * frame.shape[::-1] for frame in frames]
    seen = np.clip(in_design(corners, poses), -_REACH_MM, _REACH_MM)
    (left, top), (right, bottom) = np.median(seen.min(axis=1), axis=0), np.median(seen.max(axis=1), axis=0)
    return float(left), float(top), float(right), float(bottom)


def _outlines(prints: Sequence[Array], codes: Sequence[Array], poses: Sequence[CardPose]) -> list[Array]:
    texts = [outline_around(cell_boxes(usual_rows(in_design(list(one), poses)))) for one in prints]
    return texts + [usual_rows(in_design(list(one), poses)) for one in codes]
