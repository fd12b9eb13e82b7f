"""A free-running belt: cards pass through the view over many frames, with no trigger."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from inspector.simulator.camera import (
    HALF_TURN,
    Matrix,
    corners,
    illuminate,
    photograph,
    project,
    random_pose,
    shift,
)
from inspector.simulator.cards import PRINT_DEFECTS, plan_defects, print_card
from inspector.simulator.design import Design
from inspector.simulator.face import face
from inspector.simulator.personalised import Personalised
from inspector.simulator.setup import Setup
from inspector.simulator.truth import Truth
from inspector.simulator.typefaces import Pixels
from inspector.simulator.values import record

# A repeat is a well-printed card that has the number of the card before it.
BELT_DEFECTS = (*PRINT_DEFECTS, "upside-down", "repeat")
NOT_ON_A_BELT = ("half-visible", "two-cards", "card-under", "no-card")
STOP_FRAMES = (5, 60)
EMPTY_FRAMES = 10  # before the first card and after the last


@dataclass(frozen=True)
class Belt:
    """Iterate for the frames, which are made as they are needed. Lengths are in card widths."""

    setup: Setup | Design
    cards: int
    seed: int = 0
    bad: float = 0.2
    defects: Sequence[str] = BELT_DEFECTS
    frames_per_card: float = 10  # while the belt moves: 6 cards/s at 60 frames/s
    gaps: tuple[float, float] = (0.15, 0.7)
    stops: float = 0.05  # the share of cards at which the belt stops, anywhere in the view
    lulls: float = 0.03  # the share of cards that come after a stretch of empty belt

    @cached_property
    def truth(self) -> list[Truth]:
        """The cards, in the order in which they pass."""
        return [truth for _, truth in self._prints()]

    def __len__(self) -> int:
        return len(self._motion[1])

    def __iter__(self) -> Iterator[Pixels]:
        places, travel = self._motion
        rng = np.random.default_rng([self.seed, 2])
        coming = enumerate(self._prints())
        in_view: deque[tuple[float, Pixels, Matrix]] = deque()
        entered = 0
        for moved in travel:
            while entered < self.cards and places[entered] - moved < self._reach_px:
                index, (printed, truth) = next(coming)
                pose = random_pose(self._design, rng)
                pose = shift(-project(pose, corners(face(self._design.stock).picture))[:, 0].mean(), 0) @ pose
                if truth.defect == "upside-down":
                    pose = HALF_TURN @ pose
                in_view.append((places[index], illuminate(self._design, printed.picture(rng), rng), pose))
                entered += 1
            while in_view and moved - in_view[0][0] > self._reach_px:
                in_view.popleft()
            posed = [(picture, shift(moved - place, 0) @ pose) for place, picture, pose in in_view]
            yield photograph(self._design, posed, rng)

    @property
    def _design(self) -> Design:
        return self.setup.design

    @property
    def _reach_px(self) -> float:
        """A card whose centre is this far from the frame's is out of sight."""
        return self._design.view_size[0] / 2 + 0.6 * self._design.stock.size_px[0]

    @cached_property
    def _motion(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each card's place on the belt, and how far the belt has moved at each frame, in pixels."""
        rng = np.random.default_rng([self.seed, 1])
        width, reach = self._design.stock.size_px[0], self._reach_px
        speed = width * (1 + sum(self.gaps) / 2) / self.frames_per_card
        lulls = (rng.random(self.cards) < self.lulls) * rng.uniform(2, 4, self.cards) * reach
        places = np.cumsum(width * (1 + rng.uniform(*self.gaps, self.cards)) + lulls)
        places += reach + EMPTY_FRAMES * speed - places[:1]
        travel = np.arange(0, places.max(initial=0) + reach + EMPTY_FRAMES * speed, speed, dtype=float)
        stopping = places[rng.random(self.cards) < self.stops]
        stopping += rng.uniform(-0.5, 0.5, len(stopping)) * self._design.view_size[0]
        repeats = np.ones(len(travel), int)
        repeats[np.searchsorted(travel, stopping)] = rng.integers(*STOP_FRAMES, len(stopping))
        return places, travel.repeat(repeats)

    def _prints(self) -> Iterator[tuple[Personalised, Truth]]:
        previous = -1
        for index, defect in enumerate(plan_defects(self.cards, self.seed, self.bad, self.defects)):
            rng = np.random.default_rng([self.seed, 3, index])
            if defect == "repeat":
                printed, truth = print_card(self._design, self.seed, previous, "", rng)
                due = record(self._design, self.seed, index)
                yield printed, replace(truth, expected=next(iter(due.values())), record=due, defect=defect)
            else:
                yield print_card(self._design, self.seed, index, defect, rng)
                previous = index
