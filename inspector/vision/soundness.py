"""The kernels check no index, so a model is checked once, before they see it."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.vision.grading.whole_print import Signs
from inspector.vision.lengths import MAX_LENGTH, MIN_FIELD_LENGTH
from inspector.vision.print_model import (
    BACKDROP_HEIGHT,
    CELL_PIXELS,
    CELL_WIDTH,
    CHARACTERS,
    GLYPH,
    MAX_OTHER_LINES,
    MAX_ROWS,
    MODES,
    PATCH,
    STRIP_HEIGHT,
    SURROUND,
    PixelClassifier,
    PrintModel,
)
from inspector.vision.reading.backdrop import REACH

MIN_PIXEL_PX, MAX_PIXEL_PX = 0.4, 64.0  # frame pixels to one cell pixel
MAX_TILT, MAX_ZOOM = 0.35, 0.3
MIN_ADVANCE, MAX_ADVANCE = 0.4, 2.0  # a character's width, in pitches
_MAX_JITTER = CELL_WIDTH
_MAX_COLUMNS = 4096
_MARGIN = CELL_WIDTH // 2  # columns beyond a cell that the kernels may read


def is_sound(model: PrintModel) -> bool:
    """Whether the arrays fit each other, and every index and size is in range."""
    parts = (model.search, model.layout, model.glyphs, model.classifier, model.limits, model.backdrop)
    return (
        all(np.isfinite(value).all() for part in parts for value in part)
        and re.fullmatch("[0-9A-Z]{1,36}", model.alphabet) is not None
        and _search_is_sound(model)
        and _layout_is_sound(model)
        and _shapes_agree(model)
        and not 0 < len(model.backdrop.picture) <= 2 * REACH
        and min(model.limits._replace(clearance=1)) > 0
    )


def _search_is_sound(model: PrintModel) -> bool:
    search = model.search
    if (search.axes.shape, search.second_number.shape) != ((4,), (2,)) or not 1 <= len(
        search.row_offsets
    ) <= MAX_ROWS:
        return False
    main = int(abs(search.axes[0]) < abs(search.axes[1]))
    return bool(
        all(MIN_PIXEL_PX <= abs(search.axes[k]) <= MAX_PIXEL_PX for k in (main, 3 - main))
        and search.polarity in (-1, 1)
        and 0 < search.stroke_contrast <= 255
        and 0 < search.max_tilt <= MAX_TILT
        and 0 < search.max_zoom <= MAX_ZOOM
        and -_MAX_COLUMNS < search.row_offsets[0] <= 0 <= search.row_offsets[-1] < _MAX_COLUMNS
        and -_MAX_COLUMNS < search.text_start < 0 < search.text_end < _MAX_COLUMNS
        and 2 * SURROUND + CELL_WIDTH <= len(search.profile) < _MAX_COLUMNS
        and search.usual_fit > 0
        and len(search.other_lines) <= MAX_OTHER_LINES
        and search.other_lines.shape[1] == 2
    )


def _layout_is_sound(model: PrintModel) -> bool:
    layout, count = model.layout, model.length
    rows, firsts, owners = layout.row_starts, layout.first_columns, layout.owners
    return bool(
        MIN_FIELD_LENGTH <= count <= MAX_LENGTH
        and 2 <= len(rows) <= MAX_ROWS + 1
        and (rows[0], rows[-1]) == (0, count)
        and (np.diff(rows) > 0).all()
        and len(owners) < _MAX_COLUMNS
        and ((owners >= 0) & (owners < count)).all()
        and ((firsts >= _MARGIN) & (firsts <= len(owners) - CELL_WIDTH - _MARGIN)).all()
        and 0 <= layout.jitter <= _MAX_JITTER
        and 0 <= layout.aspect <= MAX_PIXEL_PX / MIN_PIXEL_PX
        and len(layout.advances) in (0, len(CHARACTERS))
        and all(
            ((one >= MIN_ADVANCE) & (one <= MAX_ADVANCE)).all() for one in (layout.advances, layout.widths)
        )
        and (abs(layout.centres) < _MAX_COLUMNS).all()
        and all((np.diff(row[:, 0]) > 0).all() for row in np.split(layout.centres, rows[1:-1]))
    )


def _shapes_agree(model: PrintModel) -> bool:
    layout, glyphs, classifier = model.layout, model.glyphs, model.classifier
    count, classes, columns = model.length, len(model.alphabet), len(layout.owners)
    wanted: list[tuple[NDArray[Any], tuple[int, ...]]] = [
        (layout.centres, (count, 2)),
        (layout.widths, (count,)),
        (layout.first_columns, (count,)),
        (layout.offsets, (columns,)),
        (glyphs.shapes, (classes, MODES, GLYPH)),
        (glyphs.products, (classes, MODES + 1, MODES + 1)),
        (glyphs.matchers, (classes, PATCH)),
        (glyphs.probes, (classes, 5, PATCH)),
        (glyphs.unusual, (count, classes)),
        (glyphs.artwork, (columns, STRIP_HEIGHT)),
        (glyphs.trust, (columns, STRIP_HEIGHT)),
        *(
            (probes, (classes if probes.shape[1] else len(probes), probes.shape[1], PATCH))
            for probes in (glyphs.rivals, glyphs.blots, glyphs.voids)
        ),
        (glyphs.keys, (classes if len(glyphs.keys) else 0, 1, GLYPH)),
        (glyphs.smear_weights, (len(Signs._fields),)),
        (glyphs.errors[:classes], (classes,)),
        (glyphs.strengths[:count], (count,)),
        (model.backdrop.picture, (len(model.backdrop.picture), BACKDROP_HEIGHT)),
    ]
    if isinstance(classifier, PixelClassifier):
        if (
            not len(classifier.pixels)
            or not ((classifier.pixels >= 0) & (classifier.pixels < CELL_PIXELS)).all()
        ):
            return False
        wanted += [
            (classifier.thresholds, (CELL_PIXELS,)),
            (classifier.weights, (classes, len(classifier.pixels))),
            (classifier.bias, (classes,)),
        ]
    else:
        dimensions = len(classifier.vectors)
        wanted += [
            (classifier.vectors, (dimensions, CELL_PIXELS)),
            (classifier.centres, (classes, dimensions)),
        ]
    return all(array.shape == shape for array, shape in wanted)
