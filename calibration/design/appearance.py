"""The golden image, and how far from it each point of a good card may be."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from calibration.design.overlay import Array, all_but_odd, median_of, spread_of
from inspector.vision.card.design import BLOCK, Appearance
from inspector.vision.card.difference import difference

UNCHECKED = 9.0  # a tolerance that no brightness exceeds
_AGREEING = 0.02  # the spread of brightness at which a point has half its weight
_LIGHT_MM = 30.0  # light changes over this distance, and a chip is far smaller
_LEAST_TOLERANCE, _SPREADS = 0.025, 2.0  # times the largest spread among a point's neighbours
_SAMPLING = (
    0.006,
    0.1,
)  # the most spread that fixed artwork has: beyond the noise, and a share of its contrast
_WANDER_MM = 0.5  # beyond the scans, of the die cut and of fixed text that is printed with the fields
_OF_CONTRAST = 0.1  # a thin line looks darker or paler as it falls on the pixels
_FURTHER = 1.5  # times the scans' differences: the light changes the card against its belt
_RIM_MM = 2.0  # on each side of the card's outline
# More tolerance, from so far inside the outline: for the card's shadow, the belt's dirt and its uneven light.
_SHADOW, _SHADOW_MM = 0.1, 1.4
_RAREST, _MOST_GLARE = 99.8, 0.1  # the percentile of a scan's differences in plain areas that is its glare


def broad_changes(stack: Array, checked: Array, face: Array, pitch_mm: float) -> Array:
    """Each scan's difference from their median within the card, with only broad light taken out."""
    brightness, inner = _median_brightness(stack, face), checked & face & ~_rim(face, pitch_mm)
    return np.asarray(
        np.array([_less_broad_light(seen - brightness, inner, pitch_mm) for seen in stack]) * inner
    )


def _rim(face: Array, pitch_mm: float) -> Array:
    return np.asarray(
        ndimage.morphological_gradient(face.view(np.uint8), 2 * round(_RIM_MM / pitch_mm) + 1) > 0
    )


def fit_appearance(
    stack: Array, checked: Array, face: Array, strays: Array, pitch_mm: float, glares: bool
) -> Appearance:
    """`strays` is how far a point may move with a print, in millimetres, if the scans show that it moves."""
    brightness, rim = _median_brightness(stack, face), _rim(face, pitch_mm)
    inner, belt = checked & face & ~rim, np.where(rim, 0.5, ~face).astype(np.float32)
    usual = Appearance(brightness, inner.astype(np.float32), brightness, brightness, belt)
    for _ in range(2):  # what varies must lose its weight before the light around it can be told
        rests = np.where(np.isnan(stack), np.nan, [difference(seen, usual, glares) for seen in stack])
        spread = spread_of(rests) * checked
        nearby = ndimage.maximum_filter(spread, 3)
        usual = usual._replace(weights=(inner * _AGREEING**2 / (_AGREEING**2 + nearby**2)).astype(np.float32))

    contrast = ndimage.morphological_gradient(brightness, 3)
    is_plain = inner & (contrast <= np.median(contrast[face]))
    noise = np.median([0, *spread[is_plain]])
    wanders = ndimage.uniform_filter(spread - _SAMPLING[1] * contrast, 3) > _SAMPLING[0] + noise
    wanders = ndimage.maximum_filter(wanders, 5) | rim
    plain = np.nan_to_num(rests[:, is_plain])
    reach = np.maximum(strays, _WANDER_MM) / pitch_mm
    shaded, bounds = ndimage.maximum_filter(~face, 2 * round(_SHADOW_MM / pitch_mm) + 1), []
    for side in -1, 1:
        glare = (
            min(all_but_odd(np.percentile(side * plain, _RAREST, axis=1)), _MOST_GLARE) if plain.size else 0
        )
        # What wanders may go a little further than in the scans, but for the one scan that goes furthest.
        furthest = side * brightness + _FURTHER * np.sort(np.nan_to_num(side * rests), axis=0)[-2]
        envelope = (
            _highest_within(furthest, reach) - side * brightness + _LEAST_TOLERANCE + _OF_CONTRAST * contrast
        )
        fixed = np.maximum(glare, _LEAST_TOLERANCE + _SPREADS * nearby)
        tolerance = np.where(wanders, max(_LEAST_TOLERANCE, glare) + envelope, fixed) + _SHADOW * shaded
        bounds.append(np.asarray(side * np.where(checked, tolerance, UNCHECKED), np.float32))
    return usual._replace(darkest=bounds[0], lightest=bounds[1])


def _median_brightness(stack: Array, face: Array) -> Array:
    """Beyond what the scans show, it stays as it is at their edge."""
    levels = np.array([np.nanmedian(seen[face]) for seen in stack])
    brightness = median_of(stack - (levels - np.median(levels))[:, None, None])
    nearest = ndimage.distance_transform_edt(
        np.isnan(brightness), return_distances=False, return_indices=True
    )
    return np.asarray(brightness[tuple(nearest)])


def _less_broad_light(change: Array, known: Array, pitch_mm: float) -> Array:
    """The light is the median of the known points far around."""
    blocks = np.where(known, change, np.nan)[BLOCK // 2 :: BLOCK, BLOCK // 2 :: BLOCK]
    reach = round(_LIGHT_MM / pitch_mm / BLOCK / 2)
    windows = sliding_window_view(np.pad(blocks, reach, constant_values=np.nan), (2 * reach + 1,) * 2)
    light = np.nan_to_num(median_of(windows.reshape(*blocks.shape, -1).transpose(2, 0, 1), 0))
    return np.asarray(change - cv2.resize(light, change.shape[::-1]))


def _highest_within(values: Array, reach: Array) -> Array:
    """Of each point's own distance, which need not be a whole number of points."""
    highest = values
    for step in range(int(np.ceil(reach.max()))):
        highest = highest + np.clip(reach - step, 0, 1) * (ndimage.maximum_filter(highest, 3) - highest)
    return highest
