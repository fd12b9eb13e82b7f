"""What was read of one print."""

from typing import NamedTuple

import numpy as np

from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.reason import Reason


class Reading(NamedTuple):
    """Everything that the frame alone decides. Its reason is `OK` for clean print, whatever it says."""

    reason: Reason
    text: str = ""
    message: str = ""
    scores: Floats2 = np.empty((2, 0), np.float32)  # confidence and quality
    poses: Floats2 = np.empty((0, 6), np.float32)
    widths: Floats = np.empty(0, np.float32)
    focus: float = 0.0
    contrast: float = 0.0
    glare: float = 0.0
    whole: bool = False
