"""Scans drawn in the design's own coordinates, at the camera's resolution."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.design.overlay import Box
from inspector.vision.card.design import CardPose


class Straightened(NamedTuple):
    box: Box
    pixel_mm: float

    @property
    def to_design(self) -> CardPose:
        return np.array([[self.pixel_mm, 0, self.box[0]], [0, self.pixel_mm, self.box[1]], [0, 0, 1]])

    @property
    def size(self) -> list[int]:
        """Its width and height in pixels."""
        return [math.ceil((self.box[k + 2] - self.box[k]) / self.pixel_mm) for k in (0, 1)]

    def picture(self, frame: NDArray[np.uint8], pose: CardPose) -> NDArray[np.uint8]:
        matrix, flags = pose @ self.to_design, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        if (step_px := np.hypot(*matrix[:2, 0])) > 1.5:  # or thin strokes would fall between the samples
            frame = np.asarray(cv2.blur(frame, (int(step_px) | 1,) * 2), np.uint8)
        picture = cv2.warpPerspective(frame, matrix, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(picture, np.uint8)
