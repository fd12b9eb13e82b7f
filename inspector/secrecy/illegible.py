"""Pictures in which no character can be read."""

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]

GREY_STEP = 8  # what is left of how much ink a character has is rounded away
_ROWS_A_FRAME = 20  # no character is taken to be taller than this share of a frame, unless it is known to be
_SAMPLES_A_CHARACTER, _MEDIAN_OF = 3, 7  # so that each grey is the middle of more than two characters


def illegible(frame: Image, character_px: float = 0) -> Image:
    """It still shows where the card lies, its colours and its larger shapes."""
    character_px = max(character_px, max(frame.shape) / _ROWS_A_FRAME)
    greys = cv2.medianBlur(_shrunk(frame, character_px / _SAMPLES_A_CHARACTER), _MEDIAN_OF)
    return _enlarged(np.asarray(greys, np.uint8), frame.shape)


def coarse(frame: Image, character_px: float) -> Image:
    """With one grey for each character's height. A stain still shows, which `illegible` would wipe out."""
    return _enlarged(_shrunk(frame, character_px), frame.shape)


def _shrunk(frame: Image, step_px: float) -> Image:
    size = [max(1, round(side / step_px)) for side in frame.shape[1::-1]]
    return np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), np.uint8)


def _enlarged(greys: Image, shape: tuple[int, ...]) -> Image:
    rounded = greys // GREY_STEP * GREY_STEP + GREY_STEP // 2
    return np.asarray(cv2.resize(rounded, shape[1::-1]), np.uint8).reshape(shape)
