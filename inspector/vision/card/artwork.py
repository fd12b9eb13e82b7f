"""Judging a registered card's artwork: its brightness, its detail and its colours."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.vision.card.card_reading import CardFault
from inspector.vision.card.design import BLOCK, Appearance, Artwork, CardPose, Colours, Mirror
from inspector.vision.card.difference import beyond_tolerance, difference, fine_detail, weighted_likeness
from inspector.vision.card.glare import beyond_glare
from inspector.vision.card.outline import check_outline
from inspector.vision.card.places import transform
from inspector.vision.card.registration import Pyramid
from inspector.vision.card.spot_sums import spot_sums
from inspector.vision.card.tints import colour_shares, tint
from inspector.vision.kernels.arrays import Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.kernels.lanes import FLOATS, load, reals
from inspector.vision.reason import Reason

SPOT = 5  # points of the grid, each way, over which an excess is summed
MOST_TINT = 0.006  # of a colour's share beyond its tolerance, on average over 3×3 blocks
_WIDESPREAD = 0.05  # of the card: more than a print off its place can cover
_SHIFTS = np.mgrid[-1:2, -1:2].reshape(2, -1).T / 2  # points, by which a chip may be set off its place
_OFF_PLACE = 0.8  # what its likeness counts for there, as among several tries bare artwork fits better too
_MOST_MARKED = 8
CUT_OFF = CardFault(Reason.UNREADABLE, "Too much of the card is outside the frame.", overall=False)


class Measures(NamedTuple):
    excess: Floats2  # for each point of the grid
    most: float  # of that
    mirrors: list[float]  # the likeness of each
    unseen: float


def measure(seen: Floats2, artwork: Artwork) -> Measures:
    """`seen` is the card's brightness on the grid."""
    usual, area = artwork.appearance, artwork.grid.item(0) ** 2
    excess, most, cut = _plain_excess(seen, usual, artwork.glares, area)
    if artwork.glares and most > artwork.most_excess / 2:
        rest = beyond_glare(seen, difference(seen, usual, artwork.glares), artwork)
        excess = np.minimum(excess, spot_sums(beyond_tolerance(rest, usual), SPOT, area))
        most = _most(excess)
    unseen = float(artwork.face[np.isnan(seen)].sum() / artwork.face.sum()) if cut else 0.0
    return Measures(excess, most, [mirror_likeness(seen, mirror) for mirror in artwork.mirrors], unseen)


@compiled
def _plain_excess(seen: Floats2, usual: Appearance, glares: bool, area: float) -> tuple[Floats2, float, bool]:
    """With its largest value, and whether the frame cuts the grid. A corner leaves the frame first."""
    excess = spot_sums(beyond_tolerance(difference(seen, usual, glares), usual), SPOT, area)
    most = reals(0)
    for at in range(0, excess.size, FLOATS):  # a block has as many points
        most = max(most, load(excess, (0, at)))
    return excess, float(max(most)), math.isnan(seen[0, 0] + seen[0, -1] + seen[-1, 0] + seen[-1, -1])


def _most(excess: Floats2) -> float:
    return cv2.norm(excess, cv2.NORM_INF)


def detail_of(brightness: Floats2) -> Floats2:
    """Outside the frame there is none."""
    return fine_detail(np.ascontiguousarray(brightness, np.float32))


def mirror_likeness(seen: Floats2, mirror: Mirror) -> float:
    """The correlation with its lines, whether they look dark or light. A chip may be set a little off."""
    detail = detail_of(seen[_span(mirror)])
    if (likeness := weighted_likeness(detail, mirror.detail, mirror.weights)) > _OFF_PLACE:
        return likeness
    size = detail.shape[::-1]
    for middle in (np.subtract(size, 1) / 2 + _SHIFTS).tolist():
        shifted = np.asarray(cv2.getRectSubPix(detail, size, middle), np.float32)
        likeness = max(likeness, _OFF_PLACE * weighted_likeness(shifted, mirror.detail, mirror.weights))
    return likeness


def _span(mirror: Mirror) -> tuple[slice, slice]:
    rows, columns = mirror.detail.shape
    return np.s_[mirror.row : mirror.row + rows, mirror.column : mirror.column + columns]


def tint_excess(shares: Floats3, colours: Colours) -> Floats2:
    return spot_sums(tint(shares, colours.shares) - colours.tolerance, 3, 1 / 9)


def check_artwork(
    pyramid: Pyramid, frame: NDArray[np.uint8], pose: CardPose, artwork: Artwork
) -> CardFault | None:
    """`frame` has the camera's own colours."""
    grid, shape = pose.dot(artwork.grid), artwork.face.shape
    measures = measure(pyramid.sample(grid, shape), artwork)
    if measures.unseen > artwork.most_unseen:
        return CUT_OFF
    if artwork.outline and (fault := check_outline(pyramid, pose, artwork.outline)):
        return fault
    if measures.most > artwork.most_excess:
        spots, message = measures.excess > artwork.most_excess, "The artwork differs from the design."
    elif lacking := [
        mirror
        for mirror, likeness in zip(artwork.mirrors, measures.mirrors, strict=True)
        if likeness < mirror.least_likeness
    ]:
        spots, message = np.zeros(shape, bool), "The chip, or another part of the design, is missing."
        spots[_span(lacking[0])] = True
    elif (
        artwork.colours
        and _most(tinted := tint_excess(colour_shares(frame, grid, shape), artwork.colours)) > MOST_TINT
    ):
        grey = "The frame is grey, and the model was taught in colour."
        spots, message = (
            _on_grid(tinted > MOST_TINT),
            grey if frame.ndim == 2 else "The colours differ from the design.",
        )
    else:
        return None
    return _fault_at(spots, message, grid, artwork)


def _on_grid(blocks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return blocks.repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)


def _fault_at(spots: NDArray[np.bool_], message: str, grid: CardPose, artwork: Artwork) -> CardFault:
    """With the largest groups of spots outlined. A group that reaches a print may be that print's doing."""
    grouped = cv2.dilate(spots.astype(np.uint8), np.ones((3, 3), np.uint8))
    count, groups, stats, _ = cv2.connectedComponentsWithStats(grouped)
    by_prints = np.count_nonzero(np.bincount(groups[artwork.aloof == 0], minlength=1)[1:])
    overall = by_prints < count - 1 or artwork.aloof[spots].sum() > _WIDESPREAD * artwork.face.sum()
    stats = stats[1:]
    largest = stats[np.argsort(-stats[:, cv2.CC_STAT_AREA], kind="stable")[:_MOST_MARKED]]
    corners = largest[:, None, :2] - 0.5 + largest[:, None, 2:4] * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    outlines = transform(corners.reshape(-1, 2).astype(np.float32), grid).reshape(-1, 4, 2)
    return CardFault(Reason.WRONG_DESIGN, message, outlines, bool(overall))
