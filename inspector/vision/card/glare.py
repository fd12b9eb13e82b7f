"""A second look at a card that may have a highlight, which is too small for the fit of the light.

Glare adds light, and adds it smoothly. So in grey levels it leaves the artwork's detail alone, and has none
of its own. A stain has an edge, and a part that is missing takes its detail with it.
"""

import cv2
import numpy as np

from inspector.vision.card.design import Artwork
from inspector.vision.card.pyramid import DARK
from inspector.vision.kernels.arrays import Floats2

_SMOOTH_MM = 3.0  # the deviation of a blur that follows the smallest highlight
_LIGHT_MM = 25.0  # the light's strength is fitted over this distance
_LIGHTS = 0.5, 1.5  # times the scans'
_CLIPPED = 251 + DARK
_FAINT = 1e-4  # the weight of what varies from card to card, which must only keep the blur defined


def beyond_glare(seen: Floats2, rest: Floats2, artwork: Artwork) -> Floats2:
    """What no glare explains, as a difference in brightness. At the rim and beyond, it is `rest`."""
    usual, pitch_mm, in_view = artwork.appearance, artwork.grid[0, 0], np.isfinite(seen)
    weights = (usual.weights + _FAINT * artwork.face) * in_view + _FAINT**2

    def blurred(values: Floats2) -> Floats2:
        return np.asarray(cv2.GaussianBlur(values, (0, 0), _SMOOTH_MM / pitch_mm))

    def detail(values: Floats2) -> Floats2:
        for _ in range(2):  # one blur would leave a highlight's peak
            values = values - blurred(values * weights) / total
        return values

    total, levels = blurred(weights), np.exp(np.where(in_view, seen, usual.brightness))
    own, golden, shown = detail(levels), detail(np.exp(usual.brightness)), in_view & (levels < _CLIPPED)
    window = (round(_LIGHT_MM / pitch_mm) | 1,) * 2
    both, alone = (cv2.blur(weights * shown * golden * one, window) + 1 for one in (own, golden))
    left_over = (own - np.clip(both / alone, *_LIGHTS) * golden) / levels * shown
    return np.asarray(np.where(usual.belt > 0, rest, left_over), np.float32)
