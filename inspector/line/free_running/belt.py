"""Where the belt is covered by cards, judged on a thumbnail from their bodies and never from their print."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.cameras.camera import Image
from inspector.records.images import to_grey8

SIDE = 160  # of the square thumbnail; a gap must be about two of its pixels wide to be seen
MIN_CONTRAST = 12  # grey levels between a card and a smooth belt
GRAIN_MARGIN = 4  # on a grainy belt, this many times its usual step from place to place
MIN_COVER = 0.08  # the share of the view, across the belt, that something must cover to be a card
PLAIN_SHARE = 0.02  # of the view's middle; more edges than this is a card, not a belt
ADAPTATION = 0.05  # for each frame, towards the bare belt's present brightness


class Span(NamedTuple):
    """A stretch along the belt, in shares of the view."""

    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    def covers_middle(self, slack: float = 0.0) -> bool:
        return self.start - slack <= 0.5 < self.end + slack

    def likeness(self, other: "Span") -> float:
        """Intersection over union; negative if they are apart."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared / (max(self.end, other.end) - min(self.start, other.start))


class BeltView:
    """Learns the bare belt from the first frame, and the axis of travel from the motion."""

    def __init__(self, first: Image) -> None:
        thumb = _thumbnail(first)
        steps = np.abs(thumb[4:, 4:] - thumb[:-4, :-4])
        self._contrast = max(MIN_CONTRAST, GRAIN_MARGIN * float(np.median(steps)))
        if (_middle(steps) > self._contrast).mean() > PLAIN_SHARE:  # the belt shows only round a card
            thumb[:] = np.median([thumb[0], thumb[-1], thumb[:, 0], thumb[:, -1]])
        self._belt = thumb
        self._cover = _cover(cv2.absdiff(_thumbnail(first), thumb) > self._contrast)
        self._motion = np.zeros(2)
        self.axis = 1
        """The frame's axis along which cards travel: 0 for up or down, 1 for left or right."""

    def spans(self, image: Image) -> list[Span]:
        thumb = _thumbnail(image)
        changed = cv2.absdiff(thumb, self._belt) > self._contrast
        # Where a card lay in the first frame, the belt has changed but is still bare.
        covered = changed & (np.abs(thumb - float(_middle(self._belt).mean())) > self._contrast)
        if covered.mean() > 1 - MIN_COVER and self._cover.max() < MIN_COVER:
            self._belt = thumb  # no card arrives everywhere at once: the light has changed
            return []
        taken = self._cover_along_travel(covered) > MIN_COVER
        if taken.any() and not self._motion.any():
            return []  # a card has lain here from the start, and which way it will go is not yet known
        bare = np.broadcast_to(np.expand_dims(~taken, 1 - self.axis), thumb.shape)
        np.copyto(self._belt, thumb, where=bare & changed & ~covered)
        cv2.accumulateWeighted(thumb, self._belt, ADAPTATION, (bare & ~covered).view(np.uint8))
        edges = np.flatnonzero(np.diff(taken, prepend=False, append=False)) / SIDE
        return [Span(start, end) for start, end in edges.reshape(-1, 2).tolist()]

    def only(self, image: Image, own: Span, spans: list[Span]) -> Image:
        """The frame with the other cards painted out, so that no card is judged by a neighbour's number."""
        if len(spans) == 1:
            return image
        length = image.shape[self.axis]
        start = max(((span.end + own.start) / 2 for span in spans if span < own), default=0)
        end = min(((own.end + span.start) / 2 for span in spans if span > own), default=1)
        alone = image.copy()
        along = alone.swapaxes(0, self.axis)
        along[: round(start * length)] = along[round(end * length) :] = _middle(self._belt).mean()
        return alone

    def _cover_along_travel(self, covered: NDArray[np.bool_]) -> NDArray[np.float64]:
        """A moving edge changes a few places along the belt by much, and many places across it by little."""
        cover = _cover(covered)
        change = np.abs(cover - self._cover)
        self._motion += np.square(change * (change > MIN_COVER / 2)).sum(axis=1)  # less is noise
        self.axis = int(self._motion[1] >= self._motion[0])
        self._cover = cover
        return np.asarray(cover[self.axis])


def _cover(covered: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The covered share of each row, and of each column."""
    return np.array([covered.mean(axis=1), covered.mean(axis=0)])


def _thumbnail(image: Image) -> NDArray[np.float32]:
    samples = cv2.resize(image, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(to_grey8(samples), (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)


def _middle(picture: NDArray[np.float32]) -> NDArray[np.float32]:
    return picture[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]
