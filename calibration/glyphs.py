"""How each character looks, and what surrounds the number, from labelled strips."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from inspector.vision.finding.align import MATCHED
from inspector.vision.finding.sampler import BELOW_MIDDLE
from inspector.vision.print_model import (
    CELL_TOP,
    CELL_WIDTH,
    GLYPH,
    GLYPH_WIDTH,
    MODES,
    PATCH,
    SPILL,
    STRIP_HEIGHT,
    Glyphs,
    Layout,
)
from inspector.vision.reading.levels import fit_levels

OWN = slice(SPILL, SPILL + CELL_WIDTH)  # a glyph's own columns
_MATCHED_ROWS = MATCHED[:STRIP_HEIGHT]
_BARE_ROWS = [1, 2, -3, -2]  # a cell's palest pixels will not do: those of embossed print are its shadows
_STIFFNESS = (
    0.25  # over the square of the length: focus and weight must not explain away a short print's defect
)
_SPILL_PRIOR = 2.0  # as many cells with no spill as are added to the evidence
_MAX_ARTWORK = 0.3  # of ink, inside a cell: more would let a label that is always wrong hide its character
_QUIET = 0.04  # of ink; surroundings that vary less are trusted fully
_TEXT_VARIES = 0.2  # of its own ink
_LEAST_CELL_TRUST = 0.85  # whatever moves behind a character, a quarter of its ink must still show
# For each of `Signs`, so that 1 is as likely a second impression as not: python -m tests.benchmarks.smear.
SMEAR_WEIGHTS = np.array([10.29, 0, 0, 2.89, 0, 4.52, 3.35, -1.63, 11.02, 3.15], np.float32)
_SHARED = 0.3  # of a cell's error, by all scans that show the same character at its position
_CARD_STIFFNESS = 0.01
_EVENNESS = 0.3  # as many cells say that a position or a shape has just the usual ink
_STRENGTHS = (0.6, 1.5)
_SHADOW = 0.35  # of ink: print that dips further below its background is in relief
_MIN_FOR_ARTWORK = 5  # scans
_BARE = 0.15  # of ink: a pixel with less shows the card
_BARE_REACH, _LEVEL_REACH = 1.5, CELL_WIDTH  # cell pixels


def cell_columns(layout: Layout) -> NDArray[np.int64]:
    """Of shape (characters, 8)."""
    return layout.first_columns[:, None] + np.arange(CELL_WIDTH)


def mean_shapes(glyphs: Glyphs) -> NDArray[Any]:
    """Of shape (classes, 12, 16)."""
    return glyphs.shapes[:, 0].reshape(-1, GLYPH_WIDTH, STRIP_HEIGHT)


def in_relief(glyphs: Glyphs) -> bool:
    return bool(np.median(-glyphs.shapes[:, 0].min(axis=1)) > _SHADOW)


def inks_of(strips: NDArray[Any], classes: NDArray[Any], layout: Layout, glyphs: Glyphs) -> NDArray[Any]:
    return np.array(
        [fit_levels(strip, row, layout, glyphs).ink for strip, row in zip(strips, classes, strict=True)]
    )


def fit_glyphs(
    strips: NDArray[Any],
    classes: NDArray[Any],
    layout: Layout,
    alphabet: str,
    usable: NDArray[Any] | None = None,
    final: bool = False,
) -> Glyphs:
    """From strips of shape (scans, columns, 16) and their classes. Only `usable` cells teach their class.

    A character that the scans show at one place only would take the artwork there into its shape, and one
    that a single scan shows, that card's focus and stroke weight. `final` shapes are freed of both.
    """
    usable = np.ones(classes.shape, bool) if usable is None else usable
    columns = cell_columns(layout)
    cells = strips[:, columns][..., CELL_TOP:-CELL_TOP]
    background = np.median(strips[:, columns][..., _BARE_ROWS], axis=(2, 3))
    depths = cells.max(axis=(2, 3)) - background
    gain = np.maximum(np.median(depths, axis=1), 1)[:, None, None]
    strengths = np.ones(classes.shape[1], np.float32)
    if final:
        strengths = ndimage.median_filter(_strengths(depths), 3, mode="nearest")
        gain = gain * strengths[layout.owners, None]
    ink = (strips - background[:, layout.owners, None]) / gain
    relief = np.median(background - cells.min(axis=(2, 3))) > _SHADOW * np.median(depths)
    strokes, ink = _lift(strips, ink, gain, relief) if final else (ink, ink)

    design = _design(classes, layout, len(alphabet))
    in_cell = np.isin(np.arange(strips.shape[1]), columns)
    repeats = np.eye(len(alphabet))[classes].sum(axis=0)[np.arange(classes.shape[1]), classes] if final else 1
    weights = np.where(in_cell, (usable / (1 + _SHARED * (repeats - 1)))[:, layout.owners], 1).ravel()
    unusual, counts = (
        unusual_classes(classes, alphabet),
        np.bincount(classes[usable], minlength=len(alphabet)),
    )
    for last in (False, False, True):
        shapes = _solve_shapes(design, strokes.reshape(-1, STRIP_HEIGHT), weights)
        residual = ink - _drawn(design, shapes, ink.shape)
        artwork, trust = _surroundings(residual, in_cell)
        glyphs = _derive(shapes, unusual, artwork, trust, trust[in_cell].mean(axis=0))._replace(
            strengths=strengths
        )
        if not last:
            strokes = inks_of(strips, classes, layout, glyphs)
            if final:
                further = _further_strengths(strokes[:, columns], shapes[classes][:, :, OWN], classes)
                strengths, strokes = strengths * further, strokes / further[layout.owners, None]
                # A shape that this scan alone has taught says nothing of it.
                say = (1 - 1 / np.maximum(counts, 1))[classes][:, layout.owners, None] * trust
                strokes -= _card_effects(design, shapes, strokes, say)
            ink = strokes + artwork
    squares = ((residual - artwork)[:, columns] ** 2 * _MATCHED_ROWS).sum(axis=(2, 3))[usable]
    noise = np.median(squares[counts[classes[usable]] > 1]) if counts.max() > 1 else 0
    return glyphs._replace(errors=(noise / np.maximum(counts, 1)).astype(np.float32))


def _further_strengths(
    inks: NDArray[Any], shapes: NDArray[Any], classes: NDArray[Any]
) -> NDArray[np.float32]:
    """How much more ink each position has than its cells' shapes, whichever characters it shows."""
    shares = (inks * shapes).sum(axis=(2, 3)) / np.maximum((shapes**2).sum(axis=(2, 3)), 1e-6)
    position = np.indices(classes.shape)[1].ravel()
    terms = np.hstack([np.eye(classes.shape[1])[position], np.eye(classes.max() + 1)[classes.ravel()]])
    logs = np.log(np.clip(shares, *_STRENGTHS))
    logs = (logs - logs.mean(axis=1, keepdims=True)).ravel()
    effects = np.linalg.solve(terms.T @ terms + _EVENNESS * np.eye(terms.shape[1]), terms.T @ logs)
    return np.asarray(np.exp(effects[: classes.shape[1]]), np.float32)


def _strengths(depths: NDArray[Any]) -> NDArray[np.float32]:
    """Each position's usual share of its card's middling depth."""
    shares = depths / np.maximum(np.median(depths, axis=1, keepdims=True), 1)
    return np.asarray(np.clip(np.median(shares, axis=0), *_STRENGTHS), np.float32)


def _drawn(design: Any, shapes: NDArray[Any], size: tuple[int, ...]) -> NDArray[Any]:
    return np.asarray(design @ shapes.reshape(-1, STRIP_HEIGHT)).reshape(size)


def _card_effects(design: Any, shapes: NDArray[Any], ink: NDArray[Any], trust: NDArray[Any]) -> NDArray[Any]:
    """What each scan's own focus and stroke weight add to it, beyond the average scan's."""
    modes, columns = np.stack(modes_of(shapes)), ink.shape[1]
    amounts = np.array(
        [  # one scan at a time, as all their modes together would take a megabyte for each
            _amounts(design[i * columns : (i + 1) * columns], modes, ink[i], trust[i])
            for i in range(len(ink))
        ]
    )
    beyond = (amounts - amounts.mean(axis=0)).T[..., None, None]
    return np.asarray(
        sum(more * _drawn(design, mode, ink.shape) for more, mode in zip(beyond, modes, strict=True))
    )


def _amounts(design: Any, modes: NDArray[Any], ink: NDArray[Any], trust: NDArray[Any]) -> NDArray[Any]:
    """How much of each mode one scan has."""
    drawn = np.array([_drawn(design, mode, (-1,)) for mode in modes])
    trusted = drawn * trust.ravel()
    normal = trusted @ drawn.T
    normal += np.eye(MODES) * (_CARD_STIFFNESS * normal + 1e-6)
    return np.asarray(np.linalg.solve(normal, trusted @ (ink.ravel() - drawn[0])))


def _lift(
    strips: NDArray[Any], ink: NDArray[Any], gain: NDArray[Any], relief: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The ink above the card as it shows between the strokes, and above an even level."""
    blur = partial(ndimage.gaussian_filter, sigma=_BARE_REACH, axes=(1, 2))
    for _ in range(2):
        bare = ((abs(ink) if relief else ink) < _BARE) + 1e-4
        card = blur(strips * bare) / blur(bare)
        ink = (strips - card) / gain
    level = ndimage.gaussian_filter1d(card.mean(axis=2, keepdims=True), _LEVEL_REACH, axis=1)
    return ink, (strips - level) / gain


def unusual_classes(classes: NDArray[Any], alphabet: str) -> NDArray[Any]:
    """For each position, the letters if it only ever had digits, and the reverse."""
    letters = np.array([character.isalpha() for character in alphabet])
    seen = letters[classes]
    return np.asarray(np.where(letters, ~seen.any(axis=0)[:, None], seen.all(axis=0)[:, None]))


def with_shapes(glyphs: Glyphs, shapes: NDArray[Any], unusual: NDArray[Any], error: float) -> Glyphs:
    """With further classes, of these shapes, of whose square that share is wrong."""
    errors = np.append(glyphs.errors[: len(glyphs.shapes)], error * (shapes**2).sum(axis=(1, 2)))
    more = reshaped(glyphs._replace(unusual=unusual), np.concatenate([mean_shapes(glyphs), shapes]), errors)
    more.matchers[: len(glyphs.matchers)], more.probes[: len(glyphs.probes)] = glyphs.matchers, glyphs.probes
    return more


def reshaped(glyphs: Glyphs, shapes: NDArray[Any], errors: NDArray[Any]) -> Glyphs:
    other = _derive(shapes, glyphs.unusual, glyphs.artwork, glyphs.trust, _MATCHED_ROWS)
    return other._replace(errors=errors.astype(np.float32), strengths=glyphs.strengths)


def _design(classes: NDArray[Any], layout: Layout, count: int) -> Any:
    """Which columns of which shapes add up to each column of each strip."""
    columns = len(layout.owners)
    starts = np.arange(len(classes))[:, None] * columns + layout.first_columns - SPILL
    into = (starts[..., None] + np.arange(GLYPH_WIDTH)).ravel()
    taken = (classes[..., None] * GLYPH_WIDTH + np.arange(GLYPH_WIDTH)).ravel()
    return sparse.csr_array(
        (np.ones(len(into)), (into, taken)), shape=(len(classes) * columns, count * GLYPH_WIDTH)
    )


def _solve_shapes(design: Any, ink: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    prior = np.full(GLYPH_WIDTH, _SPILL_PRIOR)
    prior[OWN] = 1e-6
    weighted = design.T * weights
    normal = (weighted @ design).toarray() + np.diag(np.tile(prior, design.shape[1] // GLYPH_WIDTH))
    shapes = np.linalg.solve(normal, weighted @ ink).reshape(-1, GLYPH_WIDTH, STRIP_HEIGHT)
    return np.asarray(shapes * _MATCHED_ROWS)


def _surroundings(residual: NDArray[Any], in_cell: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The artwork, and how far each place can be trusted to show only that."""
    core = in_cell[:, None] & (abs(BELOW_MIDDLE) < STRIP_HEIGHT / 2 - CELL_TOP)
    if len(residual) < _MIN_FOR_ARTWORK:
        return np.zeros(core.shape), np.broadcast_to(_MATCHED_ROWS, core.shape)
    artwork = ndimage.gaussian_filter(np.median(residual, axis=0), 0.7)
    artwork = np.where(core, np.clip(artwork, -_MAX_ARTWORK, _MAX_ARTWORK), artwork)
    # The print check takes slow changes of the background out for itself.
    detail = ndimage.uniform_filter1d(residual - artwork, 3, axis=1) - ndimage.uniform_filter1d(
        residual - artwork, 11, axis=1
    )
    # Other text beside the number is never printed quite as darkly twice.
    text = np.where(core, 0, artwork - ndimage.grey_opening(artwork, (CELL_WIDTH + 1, 1)))
    spread = np.hypot(np.sqrt((detail**2).mean(axis=0)), _TEXT_VARIES * text)
    quiet = max(1.5 * float(np.median(spread[core])), _QUIET)
    trust = np.minimum(quiet / np.maximum(ndimage.maximum_filter(spread, (3, 1)), 1e-6), 1) ** 2
    trust[:, [0, 1, -2, -1]] *= (0, 0.5, 0.5, 0)  # the rows above and below may reach in
    return artwork, np.where(core, np.maximum(trust, _LEAST_CELL_TRUST), trust)


def slopes(shapes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Along and down, for arrays whose last axes are a strip's columns and rows."""
    along, down = (ndimage.correlate1d(shapes, [-0.5, 0, 0.5], axis, mode="nearest") for axis in (-2, -1))
    return along, down


def bends(shapes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The second derivatives along and down. Adding some of one blurs that way."""
    along, down = (ndimage.correlate1d(shapes, [1, -2, 1], axis, mode="nearest") for axis in (-2, -1))
    return along, down


def modes_of(shapes: NDArray[Any]) -> list[NDArray[Any]]:
    """The shapes, and how focus and stroke weight change them."""
    along, down = slopes(shapes)
    blur_along, blur_down = bends(shapes)
    haze = np.add(*bends(blur_along + blur_down))
    return [shapes, blur_along, blur_down, slopes(along)[1], haze, np.hypot(along, down), shapes**2]


def _derive(
    shapes: NDArray[Any],
    unusual: NDArray[Any],
    artwork: NDArray[Any],
    trust: NDArray[Any],
    row_trust: NDArray[Any],
) -> Glyphs:
    modes = np.stack(modes_of(shapes), axis=1)
    own = np.concatenate([modes[:, :, OWN], np.ones((len(shapes), 1, CELL_WIDTH, STRIP_HEIGHT))], axis=1)
    products = np.einsum("kaxy,kbxy,y->kab", own, own, row_trust)
    products[:, range(1, MODES), range(1, MODES)] *= 1 + _STIFFNESS / len(unusual) ** 2

    # Alignment sees the neighbours' spill too, so an average one is added on each side.
    seen = shapes.copy()
    seen[:, : 2 * SPILL] += shapes[:, -2 * SPILL :].mean(axis=0)
    seen[:, -2 * SPILL :] += shapes[:, : 2 * SPILL].mean(axis=0)
    patches = seen[:, OWN].reshape(-1, PATCH)
    matchers = MATCHED * (patches - np.average(patches, axis=1, weights=MATCHED)[:, None])
    matchers /= np.maximum(np.linalg.norm(matchers, axis=1, keepdims=True), 1e-6)

    # Plain differences understate a sharp stroke's slope, and every correction would overshoot.
    along, down = slopes(seen - sum(bends(seen)) / 4)
    flat = np.ones_like(seen)
    effects = [
        seen,
        -along,
        -down,
        -BELOW_MIDDLE * down,
        -BELOW_MIDDLE * along,
        flat,
        flat * BELOW_MIDDLE,
        *bends(seen),
    ]
    basis = np.stack([effect[:, OWN].reshape(-1, PATCH) for effect in effects], axis=2)
    probes = np.linalg.pinv(basis * MATCHED[:, None], rtol=1e-4)[:, :5]
    arrays = (modes.reshape(len(shapes), -1, GLYPH), products, matchers, probes, unusual, artwork, trust)
    glyphs = Glyphs(*(np.array(array, np.float32, order="C") for array in arrays))
    return glyphs._replace(smear_weights=SMEAR_WEIGHTS)
