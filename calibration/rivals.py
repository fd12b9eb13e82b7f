"""Keeping a character that was never taught from passing as a taught one that it resembles.

An 8 differs from a 9 by less ink than a blot that may pass. But it differs in a known place, so each taught
character gets a probe for each of its nearest rivals, as common typefaces draw them.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from calibration.glyphs import OWN, mean_shapes, slopes
from calibration.noise import Noise
from calibration.typefaces import likest_typefaces
from inspector.simulator.typefaces import ALPHABET
from inspector.vision.finding.sampler import BELOW_MIDDLE
from inspector.vision.kernels.arrays import Floats3
from inspector.vision.print_model import PATCH, Glyphs

_TYPEFACES = 3  # that fit the print best
_DIGIT_RIVALS, _LETTER_RIVALS, _TAUGHT_RIVALS = 9, 9, 2  # for each class
_SHIFTS = np.linspace(-1.5, 1.5, 7)  # cell pixels
_STRETCHES = 0.92, 1.08
_PART_WAY = 0.35  # towards a rival, from which a character fails. The print's own rival will differ a little.
_MOST_WAY, _DIGIT_WAY = 0.45, 0.3  # however noisy the print: towards any rival, and an untaught digit
_SPECK, _SPECK_PX = 0.033, 0.5  # one that should pass: its share of a character's ink, and its blur
_DEVIATIONS, _LEAST_DEVIATIONS = 6.0, 5.5
_MARGIN = 1.5  # over the worst scan
_OF_FEW_CELLS = 0.15  # the share of a cell's noise that stays in a shape drawn towards a typeface


def fit_keys(glyphs: Glyphs, noise: Noise) -> Floats3:
    """What the taught characters are told apart by."""
    keys = np.zeros_like(mean_shapes(glyphs))
    patches = mean_shapes(glyphs)[:, OWN]
    keys[:, OWN] = (patches.reshape(-1, PATCH) @ noise.whitener @ noise.whitener).reshape(patches.shape)
    return keys.reshape(len(keys), 1, -1)


def fit_rivals(alphabet: str, glyphs: Glyphs, noise: Noise) -> Floats3:
    untaught = [i for i, character in enumerate(ALPHABET) if character not in alphabet]
    shapes = mean_shapes(glyphs)
    fits = likest_typefaces(alphabet, shapes)
    guesses = [
        (fit.shifts, fit.shapes()[:, :, OWN].reshape(-1, len(ALPHABET), PATCH)) for fit in fits[:_TYPEFACES]
    ]
    rivals = []
    for k, (character, to_taught) in enumerate(zip(alphabet, _ways_between(shapes, noise), strict=True)):
        placed = [guessed[shifts[k]] for shifts, guessed in guesses]
        to_untaught = np.concatenate([one[untaught] - one[ALPHABET.index(character)] for one in placed])
        to_untaught = _beyond_alignment(to_untaught, shapes[k], noise)
        guessed_names = [ALPHABET[i] for i in untaught] * len(placed)
        taught = [rival for rival in zip(alphabet, to_taught, strict=True) if rival[0] != character]
        guessed = list(zip(guessed_names, to_untaught, strict=True))
        # Digits have places of their own, or the many letters would crowd them out.
        names, ways = zip(
            *_nearest([rival for rival in guessed if rival[0].isdigit()], _DIGIT_RIVALS),
            *_nearest([rival for rival in guessed if rival[0].isalpha()], _LETTER_RIVALS),
            *_nearest(taught, _TAUGHT_RIVALS),
            strict=True,
        )
        lengths = np.maximum(np.linalg.norm(ways, axis=1), 1e-6)
        probes = ways / lengths[:, None]
        speck, deviations, worst = _harmless(probes, shapes[k], noise, k)
        limits = np.max([_PART_WAY * lengths, _DEVIATIONS * deviations, worst, speck], axis=0)
        # A letter may look just like a digit, and must not make it fail.
        least = np.max([_LEAST_DEVIATIONS * deviations, worst, speck * character.isdigit()], axis=0)
        least *= [name.isalpha() != character.isalpha() for name in names]
        most = np.where([name.isdigit() and name not in alphabet for name in names], _DIGIT_WAY, _MOST_WAY)
        limits = np.minimum(limits, np.maximum(most * lengths, least))
        rivals.append(probes / limits[:, None] @ noise.whitener)
    return np.array(rivals, np.float32)


def _nearest(rivals: Iterable[tuple[str, NDArray[Any]]], count: int) -> list[tuple[str, NDArray[Any]]]:
    return sorted(rivals, key=lambda rival: float(np.linalg.norm(rival[1])))[:count]


def _harmless(probes: NDArray[Any], shape: NDArray[Any], noise: Noise, k: int) -> NDArray[Any]:
    """How far a speck, a deviation of the noise, and the worst scan move class `k` along white probes."""
    cells = noise.differences[noise.classes == k]
    plain = (probes @ noise.whitener).reshape(-1, *shape[OWN].shape)
    blurred = ndimage.gaussian_filter(plain, _SPECK_PX, mode="constant", axes=(1, 2))
    speck = _SPECK * abs(shape).sum() * blurred.max(axis=(1, 2))
    # A shape from a few cells has their noise too.
    deviations = (noise.differences @ probes.T).std(axis=(0, 1)) * np.sqrt(1 + 1 / max(len(cells), 1))
    return np.array([speck, deviations, _MARGIN * (cells @ probes.T).max(axis=0, initial=0)])


def least_apart(alphabet: str, glyphs: Glyphs, noise: Noise) -> tuple[float, str]:
    """How many deviations apart the two characters are that noise is likeliest to mix up, and those two."""
    counts, nearest = np.bincount(noise.classes.ravel(), minlength=len(alphabet)), (np.inf, "")
    for k, ways in enumerate(_ways_between(mean_shapes(glyphs), noise)):
        for other, way in enumerate(ways[:k]):
            if alphabet[other].isdigit() == alphabet[k].isdigit() and counts[[k, other]].all():
                length = max(float(np.linalg.norm(way)), 1e-6)
                spread = (noise.differences @ way).std() / length
                spread *= np.sqrt(1 + _OF_FEW_CELLS * (1 / counts[[k, other]]).sum())
                true = np.sqrt(max(length**2 - glyphs.errors[[k, other]].sum(), length**2 / 2))
                nearest = min(nearest, (float(true / max(spread, 1e-6)), alphabet[other] + alphabet[k]))
    return nearest


def _ways_between(shapes: NDArray[Any], noise: Noise) -> Iterator[NDArray[Any]]:
    """From each shape, the white ways to all of them where they are most like it.

    Alignment puts them there once it has mistaken them, and the doubt looks for them in their own place.
    """
    moved = np.array([ndimage.shift(shapes, (0, shift, 0), mode="nearest") for shift in _SHIFTS])
    for shape in shapes:
        ways = _beyond_alignment((moved - shape)[:, :, OWN].reshape(len(_SHIFTS), -1, PATCH), shape, noise)
        yield ways[np.linalg.norm(ways, axis=2).argmin(axis=0), range(len(shapes))]


def _stretched(shape: NDArray[Any], scale: float) -> NDArray[Any]:
    """Resampled, as a thin stroke's slopes say too little of it."""
    offset = (1 - scale) * (len(shape) - 1) / 2, 0
    return np.asarray(ndimage.affine_transform(shape, (scale, 1), offset, mode="nearest"))


def _beyond_alignment(ways: NDArray[Any], shape: NDArray[Any], noise: Noise) -> NDArray[Any]:
    """Whitened, and without what the pose, the ink's density or the background would also change."""
    along, down = slopes(shape)
    effects = (
        shape,
        along,
        down,
        *(_stretched(shape, scale) for scale in _STRETCHES),
        along * BELOW_MIDDLE,
        down * BELOW_MIDDLE,
        np.ones_like(shape),
    )
    basis = np.linalg.qr(noise.whitener @ np.array([one[OWN].ravel() for one in effects]).T)[0]
    white = ways @ noise.whitener
    return np.asarray(white - white @ basis @ basis.T)
