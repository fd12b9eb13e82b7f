"""Which of the prints in a frame is the number, and whether the others belong there."""

from collections.abc import Sequence

import numpy as np

from inspector.vision.finding.detection import CLEAR, Detection
from inspector.vision.print_model import Search

CROWDED = "Two numbers are in view."
ALONE = "The scans show two numbers, and this frame only one."


def sound_ones(prints: Sequence[Detection], search: Search) -> list[Detection]:
    """Those that are surely text of the taught form."""
    return [one for one in prints if one.fit >= CLEAR * search.usual_fit]


def choose(prints: Sequence[Detection], search: Search) -> tuple[Detection, str]:
    """The number among prints that come best first, and what is wrong with the others, or nothing."""
    best, taught = prints[0], search.second_number
    sound = sound_ones(prints, search)
    if len(sound) < 2 or sound[0] is not best:
        return best, ALONE * any(taught.tolist())
    if not taught.any():
        return best, CROWDED
    # Where the scans show two, the number is the one that has the second on the taught side.
    return min(sound, key=lambda one: float(np.dot(one.poses[0, :2], taught))), ""
