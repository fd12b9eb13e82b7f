"""Marking a model's secret fields, and taking out of it what the scans' own secrets have left there."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from calibration.design.appearance import UNCHECKED
from calibration.held_out import Trial
from inspector.errors import InputError
from inspector.secrecy.aliases import are_payment_cards
from inspector.vision.card.design import Artwork
from inspector.vision.card.places import inverse, transform
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.model import Model
from inspector.vision.print_model import (
    CELL_TOP,
    CELL_WIDTH,
    GLYPH_WIDTH,
    Backdrop,
    Glyphs,
    Layout,
    PrintModel,
)
from inspector.vision.reading.backdrop import unshifted
from inspector.vision.reading.levels import fit_levels
from inspector.vision.secrecy import is_secret_name

Columns = Mapping[str, Sequence[str]]  # each one's values, the likeliest key first

_MARGIN = 2  # points of the grid around a print
_GHOST_PX = 3.0  # of blur, in cell pixels; nothing of a character's shape outlasts it
_CELL_ROWS = slice(CELL_TOP - 1, 1 - CELL_TOP)


def has_secret_key(columns: Columns, secret: Sequence[str]) -> bool:
    """Raises InputError if a `secret` name is no column, since a misspelt one would hide nothing."""
    if unknown := [name for name in secret if name not in columns]:
        raise InputError(f"--secret names {', '.join(unknown)}, and the columns are {', '.join(columns)}")
    key = next(iter(columns), "")
    return key in secret or is_secret_name(key) or are_payment_cards(key, columns.get(key, ()))


def concealed(model: Model, columns: Columns, secret: Sequence[str]) -> Model:
    """Its prints must have been through `concealed_print`."""
    key, *others = model.names
    paying = {name for name in model.names if are_payment_cards(name, columns[name])}
    named = [name for name in model.names if name in secret or (name in others and name in paying)]
    model = replace(model, secret=tuple(named), payment=key in paying)
    if model.artwork and (outlines := [*model.secret_outlines, *model.unclaimed]):
        model = replace(model, artwork=_without(model.artwork, outlines))
    return model


def shared_characters(field: str, values: Sequence[str], secret: Sequence[str]) -> NDArray[np.bool_]:
    """The positions at which most scans have one character of a secret. It must leave no outline behind."""
    is_secret = field in secret or is_secret_name(field) or are_payment_cards(field, values)
    return np.array(
        [is_secret and 2 * max(Counter(each).values()) > len(values) for each in zip(*values, strict=True)]
    )


def concealed_trial(trial: Trial, shared: NDArray[np.bool_]) -> Trial:
    """With the artwork that the model will hold, so that its limits allow for the blur."""
    if not shared.any():
        return trial
    design, found = trial.design, trial.found
    glyphs, backdrop = _without_ghosts(design.layout, design.glyphs, trial.backdrop, shared)
    (strip,) = trial.surface.plain_strips([found], design, backdrop)
    levels = fit_levels(strip, found.shapes, design.layout, glyphs)
    return trial._replace(design=design._replace(glyphs=glyphs), levels=levels, backdrop=backdrop)


def concealed_print(model: PrintModel, shared: NDArray[np.bool_]) -> PrintModel:
    glyphs, backdrop = _without_ghosts(model.layout, model.glyphs, model.backdrop, shared)
    return replace(model, glyphs=glyphs, backdrop=backdrop)


def _without_ghosts(
    layout: Layout, glyphs: Glyphs, backdrop: Backdrop, shared: NDArray[np.bool_]
) -> tuple[Glyphs, Backdrop]:
    """A character that most scans share leaves its outline in the background that was learned behind it."""
    behind = shared[layout.owners] & (abs(layout.offsets) <= GLYPH_WIDTH / 2 * layout.widths[layout.owners])
    artwork = glyphs.artwork.copy()
    artwork[behind, _CELL_ROWS] = ndimage.gaussian_filter(artwork, _GHOST_PX)[behind, _CELL_ROWS]
    if len(picture := backdrop.picture.copy()):
        # Elsewhere it stays sharp, or a panel's edge beside the print would count as ink.
        places, _ = unshifted(np.zeros((len(shared), 2), np.float32), layout, len(picture))
        cells = shared[layout.owners] & (abs(layout.offsets) <= CELL_WIDTH / 2 * layout.widths[layout.owners])
        columns = np.isin(np.arange(len(picture)), [np.floor(places[cells, 0]), np.ceil(places[cells, 0])])
        blur = partial(ndimage.gaussian_filter, sigma=_GHOST_PX)
        inside = np.outer(columns, np.ones(picture.shape[1]))
        picture[columns] = blur(picture * inside)[columns] / blur(inside)[columns]
        backdrop = backdrop._replace(picture=picture)
    return glyphs._replace(artwork=artwork), backdrop


def _without(artwork: Artwork, outlines: Sequence[Floats2]) -> Artwork:
    """The median of the scans shows the characters that they share. Nothing is checked there."""
    appearance = artwork.appearance
    brightness, to_grid = appearance.brightness.copy(), inverse(artwork.grid)
    for outline in outlines:
        inside = np.zeros(brightness.shape, np.uint8)
        cv2.fillConvexPoly(inside, np.rint(transform(outline, to_grid)).astype(np.int32), (1,))
        blank = ndimage.binary_dilation(inside, iterations=_MARGIN) & (appearance.lightest == UNCHECKED)
        if blank.any():
            brightness[blank] = np.median(brightness[ndimage.binary_dilation(blank) & ~blank])
    return artwork._replace(appearance=appearance._replace(brightness=brightness))
