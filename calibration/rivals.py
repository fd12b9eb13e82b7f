"""Keeping a character that was never taught from passing as a taught one that it resembles.

An 8 differs from a 9 by less ink than a blot that may pass. But it differs in a known place, so each taught
character gets a probe for each of its nearest rivals, as common typefaces draw them.
"""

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
_RIVALS = 10  # for each class
_SHIFTS = np.linspace(-1.5, 1.5, 7)  # cell pixels
_PART_WAY = 0.35  # towards a rival, from which a character fails. The print's own rival will differ a little.
_MOST_WAY = 0.45, 0.55  # however noisy the print: towards an untaught character, and a taught one
_SPECK = 0.014  # what a speck that should pass adds to a probe, for each cell pixel of the character's ink
_DEVIATIONS, _LEAST_DEVIATIONS = 6.0, 4.0
_MARGIN = 1.3  # over the worst scan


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
    moved = _moved(shapes)
    rivals = np.zeros((len(alphabet), _RIVALS, PATCH), np.float32)
    for k, character in enumerate(alphabet):
        placed = [guessed[shifts[k]] for shifts, guessed in guesses]
        ways = np.concatenate([one[untaught] - one[ALPHABET.index(character)] for one in placed])
        ways = _beyond_alignment(np.concatenate([ways, _displaced(moved, shapes[k])]), shapes[k], noise)
        lengths = np.maximum(np.linalg.norm(ways, axis=1), 1e-6)
        probes, speck = ways / lengths[:, None], _SPECK * abs(shapes[k]).sum()
        speck *= np.linalg.norm(probes @ noise.whitener, axis=1)
        speck *= 1 + 1 / max((noise.classes == k).sum(), 1)  # a few cells' shape has their errors of pose
        deviations = noise.deviations(probes, k)
        worst = _MARGIN * (noise.differences[noise.classes == k] @ probes.T).max(axis=0, initial=0)
        limits = np.max([_PART_WAY * lengths, _DEVIATIONS * deviations, worst.clip(speck)], axis=0)
        most = np.where(np.arange(len(ways)) < len(placed) * len(untaught), *_MOST_WAY) * lengths
        # A letter may look just like a digit, and must not make it fail.
        kinds = [ALPHABET[i].isalpha() != character.isalpha() for i in untaught] * len(placed)
        least = np.maximum(_LEAST_DEVIATIONS * deviations, worst.clip(speck * character.isdigit()))
        most[: len(kinds)] = np.maximum(most[: len(kinds)], least[: len(kinds)] * kinds)
        limits = np.minimum(limits, most)
        nearest = np.argsort(lengths, kind="stable")[:_RIVALS]
        rivals[k, : len(nearest)] = (probes / limits[:, None])[nearest] @ noise.whitener
    return rivals


def least_apart(alphabet: str, glyphs: Glyphs, noise: Noise) -> tuple[float, str]:
    """How many deviations apart the two characters are that noise is likeliest to mix up, and those two."""
    counts = np.bincount(noise.classes.ravel(), minlength=len(alphabet))
    shapes, nearest = mean_shapes(glyphs), (np.inf, "")
    moved = _moved(shapes)
    for k, character in enumerate(alphabet):
        ways = _beyond_alignment((moved - shapes[k])[:, :, OWN].reshape(-1, PATCH), shapes[k], noise)
        ways = ways.reshape(len(_SHIFTS), -1, PATCH)
        for other in range(k):
            way = min(ways[:, other], key=np.linalg.norm)
            if alphabet[other].isdigit() == character.isdigit() and counts[[k, other]].all():
                length = max(float(np.linalg.norm(way)), 1e-6)
                spread = (noise.differences @ way).std() / length
                spread *= np.sqrt(1 + (1 / counts[[k, other]]).sum() / 2)
                true = np.sqrt(max(length**2 - glyphs.errors[[k, other]].sum(), length**2 / 2))
                nearest = min(nearest, (float(true / max(spread, 1e-6)), alphabet[other] + character))
    return nearest


def _moved(shapes: NDArray[Any]) -> NDArray[Any]:
    return np.array([ndimage.shift(shapes, (0, shift, 0), mode="nearest") for shift in _SHIFTS])


def _displaced(moved: NDArray[Any], shape: NDArray[Any]) -> NDArray[Any]:
    """The ways to the other taught shapes where they are most like this one, if that is not where they stand.

    Alignment puts them there once it has mistaken them, and the doubt looks for them in their own place.
    """
    ways = (moved - shape)[:, :, OWN].reshape(len(_SHIFTS), -1, PATCH)
    best = np.linalg.norm(ways, axis=2).argmin(axis=0)
    return np.asarray(ways[best, range(len(best))][_SHIFTS[best] != 0])


def _beyond_alignment(ways: NDArray[Any], shape: NDArray[Any], noise: Noise) -> NDArray[Any]:
    """Whitened, and without what the pose, the ink's density or the background would also change."""
    (along, down), right = slopes(shape), np.arange(len(shape))[:, None] - (len(shape) - 1) / 2
    effects = (
        shape,
        along,
        down,
        along * right,
        along * BELOW_MIDDLE,
        down * BELOW_MIDDLE,
        np.ones_like(shape),
    )
    basis = np.linalg.qr(noise.whitener @ np.array([one[OWN].ravel() for one in effects]).T)[0]
    white = ways @ noise.whitener
    return np.asarray(white - white @ basis @ basis.T)
