"""The artwork behind a print, from scans in which it lies a little otherwise each time.

Its picture and its place in each scan are found in turn, starting from one scan's.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from calibration.fitting import Design
from calibration.glyphs import fit_glyphs
from inspector.vision.finding.detection import Detection
from inspector.vision.print_model import BACKDROP_HEIGHT, STRIP_HEIGHT, Backdrop, Glyphs, Layout
from inspector.vision.reading.backdrop import REACH, place_backdrop, unshifted
from inspector.vision.reading.levels import draw
from inspector.vision.reading.surface import without_backdrop

_ROUNDS = 3
_PASSES = 3  # towards the least-squares picture. The first leaves it blurred by interpolation.
_OPACITY = 0.75  # of opaque ink, whose strokes blur has paled; taken where the scans cannot tell
_SPARE = 4  # columns beyond the reach of the search
# A character that every scan shows in one place must not sink into the artwork. So pixels on strokes count
# for next to nothing, and where little else is known the picture is filled in from around.
_STROKE, _ON_STROKES = 0.6, 0.03
_KNOWN = 0.05  # share of the scans that must show a pixel bare
_FILL_PX = 1.2


class Overlaid(NamedTuple):
    """Scans laid over each other by their artwork. Arrays have a strip for each scan."""

    places: NDArray[Any]  # (scans, columns, 2) in the picture
    behind: NDArray[Any]  # what the strips show besides the print, in ink
    drawn: NDArray[Any]
    opacity: float
    size: int  # columns of the picture
    glyphs: Glyphs

    def backdrop(self, scans: Any = slice(None)) -> Backdrop:
        """From these of the scans."""
        sampling = _sampling(self.places[scans], self.size)
        behind, drawn = self.behind[scans].ravel(), self.drawn[scans].ravel()
        shown = 1 - self.opacity * np.minimum(drawn, 1)
        weight = shown * np.maximum(1 - abs(drawn) / _STROKE, _ON_STROKES)
        known = (sampling.T @ (weight * shown)).reshape(self.size, -1)
        least, picture = _KNOWN * len(self.places[scans]), np.zeros(known.shape)
        for _ in range(_PASSES):
            left = behind - shown * (sampling @ picture.ravel())
            picture += (sampling.T @ (weight * left)).reshape(known.shape) / (known + least / 4)
        around, near = (ndimage.gaussian_filter(one, _FILL_PX) for one in (picture * known, known))
        own = np.minimum(known / (2 * least), 1)
        return Backdrop((own * picture + (1 - own) * around / (near + 1e-5)).astype(np.float32), self.opacity)


def overlay(found: Sequence[Detection], design: Design) -> Overlaid:
    """The detections' shapes must be their labels."""
    layout, classes = design.layout, np.array([one.shapes for one in found])
    reach = int(abs(layout.centres[layout.owners, 0] + layout.offsets).max()) + REACH + _SPARE
    size = 2 * reach * (len(layout.row_starts) - 1)
    home = np.array([unshifted(one.own, layout, size)[0] for one in found])
    strips = np.array([one.strip for one in found])
    glyphs, places, artwork, opacity = _bare(design.glyphs), home, np.zeros(strips.shape), _OPACITY
    for done in range(_ROUNDS + 1):
        drawn = np.array([draw(glyphs.shapes, row, layout) for row in classes])
        behind = _behind(strips, drawn, artwork * (1 - opacity * drawn), layout)
        opacity = _opacity(behind, artwork, drawn)
        overlaid = Overlaid(places, behind, drawn, opacity, size, glyphs)
        if done == _ROUNDS:
            break
        typical = ((behind - behind.mean(axis=0)) ** 2).sum(axis=(1, 2)).argmin()
        backdrop = overlaid.backdrop(slice(None) if done else [typical])
        placed = [
            place_backdrop(one.strip, ink, one.own, layout, backdrop)
            for one, ink in zip(found, drawn, strict=True)
        ]
        artwork, places = map(np.array, zip(*placed, strict=True))
        places -= np.percentile((places - home).mean(axis=1), [10, 90], axis=0).mean(axis=0)
        if done:
            plain = np.array([without_backdrop(one, layout, glyphs, backdrop) for one in found])
            glyphs = _bare(fit_glyphs(plain, classes, layout, design.alphabet))
    return overlaid


def _bare(glyphs: Glyphs) -> Glyphs:
    return glyphs._replace(artwork=np.zeros_like(glyphs.artwork))


def _sampling(places: NDArray[Any], size: int) -> Any:
    """The matrix that takes strips from a picture, as `place_backdrop` does."""
    x = np.clip(places[..., :1], 0, size - 2)
    y = np.clip(places[..., 1:], 0, BACKDROP_HEIGHT - STRIP_HEIGHT - 1)
    first, x, y = x.astype(int) * BACKDROP_HEIGHT + y.astype(int) + np.arange(STRIP_HEIGHT), x % 1, y % 1
    shares = np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y], axis=-1)
    taken = first[..., None] + (0, 1, BACKDROP_HEIGHT, BACKDROP_HEIGHT + 1)
    return sparse.csr_array(
        (np.broadcast_to(shares, taken.shape).ravel(), taken.ravel(), np.arange(0, taken.size + 1, 4)),
        shape=(first.size, size * BACKDROP_HEIGHT),
    )


def _behind(strips: NDArray[Any], drawn: NDArray[Any], artwork: NDArray[Any], layout: Layout) -> NDArray[Any]:
    """The strips less their print and their light, which may slope evenly, in ink."""
    where = layout.centres[layout.owners] + layout.offsets[:, None] * (1, 0)
    light = np.repeat(np.column_stack([np.ones(len(where)), where / len(where)]), STRIP_HEIGHT, axis=0)
    behind = np.empty(strips.shape)
    for i, strip in enumerate(strips):
        terms = np.column_stack([light, drawn[i].ravel(), artwork[i].ravel()])
        *slope, gain, _ = np.linalg.lstsq(terms.T @ terms, terms.T @ strip.ravel(), rcond=1e-8)[0]
        behind[i] = (strip - (light @ slope).reshape(strip.shape)) / max(gain, 1) - drawn[i]
    return behind


def _opacity(behind: NDArray[Any], artwork: NDArray[Any], drawn: NDArray[Any]) -> float:
    terms = np.stack([artwork.ravel(), -(artwork * drawn).ravel()])
    shown, hidden = np.linalg.solve(terms @ terms.T + np.eye(2), terms @ behind.ravel() + (1, _OPACITY))
    return float(np.clip(hidden / shown, 0, 1))
