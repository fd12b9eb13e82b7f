"""Finding the card: one print gives a rough pose, and the artwork refines it."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from inspector.vision.card.design import BANDS, Artwork, CardPose
from inspector.vision.card.places import inverse, pose_between, transform
from inspector.vision.card.registration import Pyramid
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3
from inspector.vision.kernels.compiled import compiled
from inspector.vision.model import TextPrint
from inspector.vision.print_model import CELL_HEIGHT, DOWN_X, DOWN_Y, X, Y

_NEAR = 1.5 * CELL_HEIGHT  # cell pixels from its place, within which a line is the one that belongs there
_INSIDE_MM = 4.0  # from the card's edge: more than a print may stray, and than its pose is out so far away
_MOST_TRIED = 3  # of the lines found
_STARTS_MM = 0, -8, 8  # from the usual pose; registration finds a card that is half this far off


class Located(NamedTuple):
    pose: CardPose | None  # None if no card was found
    registered: bool = False  # whether its artwork is like the design


@compiled
def is_at(line: Floats2, place: Floats2, pose: CardPose) -> bool:
    """Whether a line that was found is the one that belongs at this place in the design."""
    found, own = line[len(line) // 2], transform(place, pose)[len(place) // 2]
    return math.hypot(found[X] - own[X], found[Y] - own[Y]) < _NEAR * math.hypot(own[DOWN_X], own[DOWN_Y])


def is_on(artwork: Artwork, poses: Floats2, pose: CardPose) -> bool:
    """Whether a line in the frame lies within the artwork's grid."""
    points = transform(poses, inverse(pose @ artwork.grid))[:, :2]
    return bool(((points >= 0) & (points < artwork.face.shape[::-1])).all())


def face_around(first: TextPrint, artwork: Artwork) -> Floats:
    """A box well within the card: left, top, right and bottom, in cell pixels from this print's middle."""
    left, top, width, height = cv2.boundingRect(artwork.face.astype(np.uint8))
    corners = transform(np.array([[left, top], [left + width, top + height]], np.float32), artwork.grid)
    x, y, along, _, _, down = first.poses.mean(axis=0)  # the design's axes are the first print's
    inner = corners + np.array([[_INSIDE_MM], [-_INSIDE_MM]])
    return np.asarray(
        (inner - (x, y)) / (along, down) + first.model.layout.centres.mean(axis=0), np.float32
    ).ravel()


@compiled
def strays(lines: Floats3, places: Floats3, pose: CardPose) -> list[int]:
    """Which lines are at none of the design's places."""
    found = [0][:0]
    for i in range(len(lines)):
        belongs = False
        for k in range(len(places)):
            belongs = belongs or is_at(lines[i], places[k], pose)
        if not belongs:
            found.append(i)
    return found


@compiled
def rough_poses(lines: Floats3, places: Floats3) -> list[CardPose]:
    """Any line found may be the one at any of the places. The pose that explains most lines comes first."""
    poses, counts = [np.empty((3, 3))][:0], [0][:0]
    for i in range(min(len(lines), _MOST_TRIED)):
        for k in range(len(places)):
            pose = pose_between(places[k], lines[i])
            count, rank = len(strays(lines, places, pose)), 0
            for other in counts:
                rank += other <= count
            poses.insert(rank, pose)
            counts.append(count)
    return poses


def register_card(pyramid: Pyramid, rough: Sequence[CardPose], artwork: Artwork) -> Located:
    """The last try is where cards usually are. One of another design keeps the pose of its print."""
    best, most = None, artwork.least_likeness
    for pose, first_band, wary in _tries(pyramid, rough, artwork):
        refined, likeness = pyramid.register(pose, artwork.landmarks, first_band, wary)
        if likeness > most:
            best, most = refined, likeness
        if likeness > artwork.usual_likeness:
            break
    return Located(best, True) if best is not None else Located(rough[0] if rough else None)


def _tries(
    pyramid: Pyramid, rough: Sequence[CardPose], artwork: Artwork
) -> Iterator[tuple[CardPose, int, bool]]:
    """Each start, its first band, and whether to be wary.

    On a belt as bright as the card, light can mislead the coarse bands, and the card's edge the fine one.
    Wariness is no first choice, as it may keep the pose that suits the die cut.
    """
    for way, pose in product([(0, False), (len(BANDS) - 1, False), (0, True)], rough):
        yield pose, *way
    starts = (
        artwork.usual_pose @ np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])
        for x, y in product(_STARTS_MM, repeat=2)
    )
    tried = [pyramid.register(pose, artwork.landmarks[:1]) for pose in starts]
    yield max(tried, key=lambda found: found[1])[0], 0, False
