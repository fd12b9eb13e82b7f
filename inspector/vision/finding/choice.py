"""Which of the prints in a frame is the number, and whether the others belong there."""

from collections.abc import Sequence

import numpy as np

from inspector.vision.finding.detection import CLEAR, Detection, is_sound
from inspector.vision.print_model import INK_HEIGHT, SURROUND, Search

CROWDED = "Two numbers are in view."
ALONE = "The scans show two numbers, and this frame only one."

_OFF_PLACE, _OFF_SHARE = 1.5 * INK_HEIGHT, 0.06  # cell pixels, and a share of the way, that a line may be off


def is_clear(found: Detection, search: Search) -> bool:
    return found.fit >= CLEAR * search.usual_fit


def way_between(number: Detection, other: Detection, search: Search) -> complex:
    """From one to the other as x + iy, in a frame where the card has its usual tilt and scale."""
    own, theirs = (one.poses.view(np.complex64).mean(axis=0) for one in (number, other))
    if not (own[1] and np.isfinite([own, theirs]).all()):  # such a pose leads to no taught place
        return complex("nan")
    return complex((theirs[0] - own[0]) * complex(*search.axes[:2]) / own[1])


def is_at(way: complex, taught: complex, search: Search, slide: float = 0.0) -> bool:
    """It may also be off by `slide` cell pixels along the text."""
    along = complex(*search.axes[:2])
    taught += along * min(max(((way - taught) / along).real, -slide), slide)
    room = _OFF_PLACE * abs(complex(*search.axes[2:])) + _OFF_SHARE * abs(way)
    return abs(way - taught) < room


def choose(prints: Sequence[Detection], search: Search) -> tuple[Detection, str]:
    """The number among prints that come best first, and what is wrong with the others, or nothing."""
    if len(prints) == 1:
        return prints[0], ALONE * any(search.second_number.tolist())
    judged = [(*_judge(number, prints, search), number) for number in prints]
    _, fault, number = max(judged, key=lambda one: one[0])
    return number, fault


def _judge(number: Detection, prints: Sequence[Detection], search: Search) -> tuple[int, str]:
    """Were this the number: how many other prints would stand where the scans have one, and the fault."""
    second, placed, seconds, foreign = complex(*search.second_number), 0, 0, 0
    for other in prints:
        if other is not number and is_clear(other, search):
            way, sound = way_between(number, other, search), is_sound(other.fits, search.usual_fit)
            slide = 0 if sound else len(search.profile) - 2 * SURROUND  # any piece of other text may be found
            if not seconds and second and is_at(way, second, search, slide):
                seconds += 1
            elif any(is_at(way, complex(*taught), search, slide) for taught in search.other_lines):
                placed += 1
            else:
                foreign += sound
    lacking = bool(second) and not seconds
    return 2 * seconds + placed, CROWDED if foreign else ALONE * lacking
