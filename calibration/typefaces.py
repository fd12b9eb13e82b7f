"""Guessing how characters look that the scans lack, from a typeface that is fitted to those they have."""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.glyphs import OWN, mean_shapes, modes_of, reshaped, slopes
from inspector.simulator.typefaces import ALPHABET, MASTER_PX, master
from inspector.vision.finding.align import MATCHED
from inspector.vision.finding.sampler import BELOW_MIDDLE
from inspector.vision.print_model import GLYPH_WIDTH, INK_HEIGHT, STRIP_HEIGHT, Glyphs

_COMMON = ("ocr-b", "ocr-a", "sans", "gothic", "mono-bold", "typewriter", "serif", "times", "dot-matrix")
_FINE = 4  # columns of a typeface's drawing to a cell pixel
_DIGIT_WIDTH, _WIDEST_LETTER = 6.0, 6.6  # cell pixels
_BLUR_PX = 0.5
_WIDTHS = np.array([0.72, 0.85, 1.0, 1.15, 1.3])
_SHIFTS = np.linspace(-1, 1, 5)  # cell pixels
_ROWS = MATCHED[:STRIP_HEIGHT] > 0
_STIFFNESS = 0.003  # keeps modes that a few characters cannot tell apart near zero
_SHOW_A_TYPEFACE = 5  # characters
_NOISY = 0.01  # of the shapes' squares: with a smaller error, no typeface would be the surer


class Typeface(NamedTuple):
    alphabet: str
    drawings: NDArray[Any]  # (characters, 48, 16): shapes with finer columns
    blur_px: float  # that they still lack along


class Fit(NamedTuple):
    """A typeface with the width, focus and stroke weight of a print."""

    typeface: Typeface
    width: float
    amounts: NDArray[Any]  # of each effect
    shifts: NDArray[Any]  # of each taught character in its cell, as indices
    error: float  # the share of the taught shapes' variance that it leaves

    def shapes(self) -> NDArray[Any]:
        """Of shape (shifts, the typeface's characters, 12, 16)."""
        drawn = [_coarse(self.typeface, self.width, shift) for shift in _SHIFTS]
        return np.array([_effects(one) @ self.amounts * _ROWS for one in drawn])


@cache
def common_typefaces() -> list[Typeface]:
    return [Typeface(ALPHABET, _drawings(name), _BLUR_PX) for name in _COMMON]


def typeface_of(alphabet: str, shapes: NDArray[Any]) -> Typeface:
    """Of another print's shapes, of shape (characters, 12, 16)."""
    size = STRIP_HEIGHT, GLYPH_WIDTH * _FINE
    fine = [cv2.resize(shape, size, interpolation=cv2.INTER_LANCZOS4) for shape in shapes]
    return Typeface(alphabet, np.array(fine), 1 / _FINE)


def fit_typeface(typeface: Typeface, alphabet: str, shapes: NDArray[Any]) -> Fit:
    """To the shapes of these characters, all of which it must have."""
    known = typeface._replace(drawings=typeface.drawings[[typeface.alphabet.index(one) for one in alphabet]])
    tried = [_explain(_effects(_coarse(known, width, 0)), shapes) for width in _WIDTHS]
    best = int(np.argmin([error for _, error in tried]))
    effects = np.array([_effects(_coarse(known, _WIDTHS[best], shift)) for shift in _SHIFTS])
    shifts = ((effects @ tried[best][0] - shapes)[:, :, OWN][..., _ROWS] ** 2).sum(axis=(2, 3)).argmin(axis=0)
    amounts, error = _explain(effects[shifts, np.arange(len(alphabet))], shapes)
    return Fit(typeface, _WIDTHS[best], amounts, shifts, error)


def likest_typefaces(alphabet: str, shapes: NDArray[Any]) -> list[Fit]:
    """The common typefaces, the one that explains these shapes best first."""
    return sorted(
        (fit_typeface(one, alphabet, shapes) for one in common_typefaces()), key=lambda fit: fit.error
    )


def towards_typeface(glyphs: Glyphs, alphabet: str, taught: NDArray[Any]) -> Glyphs:
    """A shape from a few noisy cells is drawn towards a common typeface's, as far as that is the surer.

    `taught` are the classes that have cells.
    """
    shapes, errors = mean_shapes(glyphs).copy(), glyphs.errors.copy()
    usual_square = (shapes[taught] ** 2).sum() / len(taught)
    if len(taught) < _SHOW_A_TYPEFACE or errors[taught].max() < _NOISY * usual_square:
        return glyphs
    fit = likest_typefaces("".join(alphabet[k] for k in taught), shapes[taught])[0]
    ways = fit.shapes()[fit.shifts, [ALPHABET.index(alphabet[k]) for k in taught]] - shapes[taught]
    squares = (ways[:, OWN] ** 2).sum(axis=(1, 2))
    # A character that is drawn quite otherwise, such as a slashed 0, keeps to its own shape.
    unlike = np.maximum(squares - errors[taught], np.median(abs(squares - errors[taught])))
    shares = errors[taught] / (errors[taught] + unlike)
    shapes[taught] += shares[:, None, None] * ways
    errors[taught] *= 1 - shares
    return reshaped(glyphs, shapes, errors)


def _drawings(name: str) -> NDArray[Any]:
    inks = [master(name, character) for character in ALPHABET]
    inks = [ink[:, left : left + width] for ink in inks for left, _, width, _ in [cv2.boundingRect(ink)]]
    scale, rows = _DIGIT_WIDTH / max(ink.shape[1] for ink in inks[:10]), np.arange(len(inks[0]))
    down = _sampling(BELOW_MIDDLE, (rows - rows.mean()) * INK_HEIGHT / MASTER_PX, _BLUR_PX)
    drawings = np.zeros((len(inks), GLYPH_WIDTH * _FINE, STRIP_HEIGHT), np.float32)
    for drawing, ink in zip(drawings, inks, strict=True):
        half = max(round(min(scale * ink.shape[1], _WIDEST_LETTER) * _FINE / 2), 1)
        narrow = cv2.resize(down @ ink, (2 * half, STRIP_HEIGHT), interpolation=cv2.INTER_AREA)
        drawing[len(drawing) // 2 - half : len(drawing) // 2 + half] = narrow.T / 255
    return drawings


def _sampling(at: NDArray[Any], points: NDArray[Any], blur_px: float) -> NDArray[Any]:
    """The matrix that takes blurred values `at` some places from those at evenly spaced `points`."""
    bell = np.exp(-(((at[:, None] - points) / blur_px) ** 2) / 2)
    return np.asarray(bell * (points[1] - points[0]) / (blur_px * np.sqrt(2 * np.pi)), np.float32)


def _coarse(typeface: Typeface, width: float, shift: float) -> NDArray[Any]:
    columns, fine = (np.arange(count) - (count - 1) / 2 for count in (GLYPH_WIDTH, GLYPH_WIDTH * _FINE))
    return np.asarray(_sampling(columns, fine / _FINE * width + shift, typeface.blur_px) @ typeface.drawings)


def _effects(shapes: NDArray[Any]) -> NDArray[Any]:
    """The modes, then shifts (which relief resembles), stretch, slant and a level, as a last axis."""
    along, down = slopes(shapes)
    moves = [along, down, BELOW_MIDDLE * down, BELOW_MIDDLE * along, np.ones_like(shapes)]
    return np.stack([*modes_of(shapes), *moves], axis=-1)


def _explain(effects: NDArray[Any], shapes: NDArray[Any]) -> tuple[NDArray[Any], float]:
    terms = effects[:, OWN][:, :, _ROWS].reshape(-1, effects.shape[-1]).astype(float)
    wanted, normal = shapes[:, OWN][:, :, _ROWS].ravel(), terms.T @ terms
    amounts = np.linalg.solve(normal + np.diag(_STIFFNESS * normal.diagonal() + 1e-6), terms.T @ wanted)
    return amounts.astype(np.float32), float(np.mean((terms @ amounts - wanted) ** 2) / wanted.var())
