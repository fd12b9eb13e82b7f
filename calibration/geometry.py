"""The layout, and what the coarse search needs, from where the characters were seen."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from calibration.spacing import NO_INKS, Inks, Steps, fit_spacing
from inspector.vision.finding.register import CEILING
from inspector.vision.finding.strip import cut_strip
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.print_model import (
    CELL_TOP,
    CELL_WIDTH,
    CHARACTERS,
    INK_HEIGHT,
    SURROUND,
    Layout,
    Search,
)
from inspector.vision.soundness import MAX_ADVANCE, MAX_TILT, MAX_ZOOM, MIN_ADVANCE

_GUARD = 10  # columns checked beyond a row's end, plus a gap between groups: room for an extra character
_IN_STEP = 0.14  # of the pitch; characters whose spacing is off by less are in one group
_SPOTTED_JITTER = 1.0  # proportional characters are first laid to the nearest column
_LEAST_ROW_PITCH = 9.7  # cell pixels
_SHOWS_PITCH = 5  # steps of a row
_WIDEST_CELL = 1.15  # in character heights
_LEAST_TILT, _TILT_MARGIN = np.radians([10, 3])
_LEAST_ZOOM = 0.07
_CONTEXT = 12 * CELL_WIDTH  # how far beyond the row other text may prolong its line
_WORD_GAP = 13  # columns without ink that end a line of text


def fit_layout(
    poses: NDArray[Any],
    row_starts: NDArray[np.int64],
    numbers: Sequence[str],
    jitter: float,
    inks: Inks = NO_INKS,
    even: bool = True,
    fixed: bool = False,
) -> tuple[Layout, NDArray[Any]]:
    """The layout of poses of shape (scans, characters, 6), and those poses with the layout's units.

    The poses given have the same step along for every character; see `cell_scales`. Unless the print is
    `even`, each position keeps the place where it was seen. A `fixed` print is never taken for proportional.
    """
    axes = poses[..., 2:].reshape(*poses.shape[:2], 2, 2)
    # Each step from one character to the next is measured in its own units, which takes out perspective.
    between = np.linalg.inv((axes[:, 1:] + axes[:, :-1]) / 2)
    moves = np.einsum("sni,snij->snj", np.diff(poses[..., :2], axis=1), between)
    characters, rows = _indices(numbers), [slice(start, end) for start, end in pairwise(row_starts)]
    lettered = characters.min(axis=0) >= CHARACTERS.index("A")
    lone = np.concatenate([_lone(lettered[row]) for row in rows])
    lone &= ~np.isin(characters, characters[:, ~lone]).any(axis=0)  # a letter has one shape everywhere
    within = np.setdiff1d(np.arange(1, len(lone)), row_starts)
    pairs = np.stack([characters[:, within - 1], characters[:, within]], axis=-1)
    row_pitches = _row_pitches(np.median(moves[..., 0], axis=0), row_starts)
    steps = Steps(moves[:, within - 1, 0] / row_pitches[within], pairs, lone[within - 1] | lone[within])
    spacing = fit_spacing(steps, inks) if len(within) and not fixed else None
    surplus, offsets = (values[characters] for values in spacing or np.zeros((2, len(CHARACTERS))))
    moves[..., 0] -= np.diff(_drift(surplus, rows) + offsets, axis=1)

    centres = np.vstack([[0, 0], np.cumsum(np.median(moves, axis=0), axis=0)])
    groups, pitch = _regular_groups(centres[:, 0], rows, row_pitches)
    groups = groups if even else centres[:, 0]
    # Widely spaced characters get cells of their own width, and gaps between.
    lengths = np.linalg.norm(axes, axis=-1).mean(axis=(0, 1))
    pitch = min(pitch, _WIDEST_CELL * INK_HEIGHT * lengths[1] / lengths[0])
    centres[:, 0] = (groups + _drift(surplus, rows).mean(axis=0)) * CELL_WIDTH / pitch
    for row in rows:
        centres[row, 1] = np.median(centres[row, 1])
    # Where rows nearly touch, their ink is easily taken for taller than it is.
    height = np.clip(np.diff(centres[row_starts[:-1], 1]).min(initial=np.inf) / _LEAST_ROW_PITCH, 0.5, 1)
    centres[:, 1] /= height
    anchor = centres[rows[_anchor_row(centres, row_starts)]]
    centres -= (anchor[0] + anchor[-1]) / 2

    if spacing:
        advances = np.clip(1 + spacing.surplus / pitch, MIN_ADVANCE, MAX_ADVANCE).astype(np.float32)
        jitter = _SPOTTED_JITTER
        widths, shifts = advances[characters].mean(axis=0), -offsets * CELL_WIDTH / pitch
    else:
        advances = np.empty(0, np.float32)
        widths, shifts = np.concatenate([_letter_slots(centres[row, 0], lone[row]) for row in rows], axis=1)
        centres[:, 0] += shifts
    aspect = float(lengths[0] * pitch / CELL_WIDTH / (lengths[1] * height)) if spacing else 0.0
    layout = _lay_strip(centres, widths, row_starts, jitter)._replace(advances=advances, aspect=aspect)
    poses = poses * (1, 1, pitch / CELL_WIDTH, pitch / CELL_WIDTH, height, height)
    poses[..., :2] += shifts[..., None] * poses[..., 2:4]
    poses[..., 2:4] *= cell_scales(layout, numbers)[..., None]
    return layout, poses.astype(np.float32)


def cell_scales(layout: Layout, numbers: Sequence[str]) -> NDArray[Any]:
    """How much longer each character's step along is than its print's, in proportional print."""
    characters = _indices(numbers)
    return layout.advances[characters] / layout.widths if len(layout.advances) else np.ones(characters.shape)


def _indices(numbers: Sequence[str]) -> NDArray[np.int64]:
    return np.array([[*map(CHARACTERS.index, number)] for number in numbers])


def _drift(surplus: NDArray[Any], rows: Sequence[slice]) -> NDArray[Any]:
    """How far each character is moved by its own surplus of width, and by that of those before it."""
    return np.asarray(np.hstack([np.cumsum(surplus[:, row], axis=1) for row in rows]) - surplus / 2)


def _lone(lettered: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(lettered & ~np.r_[False, lettered[:-1]] & ~np.r_[lettered[1:], False])


def _letter_slots(places: NDArray[Any], lone: NDArray[np.bool_]) -> NDArray[Any]:
    """Each cell's width and shift. A lone letter may be wider than a digit, so it gets all its room."""
    spacing = np.diff(places)
    left, right = np.r_[spacing[0], spacing], np.r_[spacing, spacing[-1]]
    widths = (left + right) / CELL_WIDTH - 1
    wide = lone & (widths > 1 + _IN_STEP)
    return np.array(
        [np.where(wide, np.minimum(widths, MAX_ADVANCE), 1), np.where(wide, (right - left) / 2, 0)]
    )


def _row_pitches(steps: NDArray[Any], row_starts: NDArray[np.int64]) -> NDArray[Any]:
    """For each character, its row's pitch against the narrowest row's; 1 unless that is clearly wider."""
    rows = [steps[start : end - 1] for start, end in pairwise(row_starts)]
    pitches = np.array([np.percentile(row, 40) if len(row) >= _SHOWS_PITCH else np.nan for row in rows])
    ratios = pitches / np.nanmin([*pitches, np.inf])
    return np.repeat(np.where(ratios > 1 + _IN_STEP / 2, ratios, 1), np.diff(row_starts))


def _regular_groups(
    places: NDArray[Any], rows: Sequence[slice], row_pitches: NDArray[Any]
) -> tuple[NDArray[Any], float]:
    """Places along the rows with one exact pitch within every group, and that pitch.

    Otherwise a position that always shows the same digit would take on that digit's lopsidedness.
    """
    spacing = np.concatenate([np.diff(places[row], prepend=-np.inf) for row in rows]) / row_pitches
    usual = np.percentile(spacing[np.isfinite(spacing)], 40)
    groups = np.cumsum(abs(spacing - usual) > _IN_STEP * usual) - 1
    design = np.column_stack([np.cumsum(row_pitches), groups[:, None] == np.arange(groups.max() + 1)])
    design = np.vstack([design, np.eye(1, design.shape[1]) * 1e-3])  # keeps the pitch if no group has two
    solution = np.linalg.lstsq(design, np.r_[places, usual * 1e-3])[0]
    return design[:-1] @ solution, float(solution[0])


def _anchor_row(centres: NDArray[Any], row_starts: NDArray[np.int64]) -> int:
    """The longest row, and of equals the one nearest the middle."""
    counts = np.diff(row_starts)
    return int(np.argmax(counts - 0.1 * abs(np.arange(len(counts)) - (len(counts) - 1) / 2)))


def _lay_strip(
    centres: NDArray[Any], widths: NDArray[Any], row_starts: NDArray[np.int64], jitter: float
) -> Layout:
    first_columns: list[int] = []
    owners: list[int] = []
    offsets: list[float] = []
    half = CELL_WIDTH * widths / 2
    for start, end in pairwise(row_starts):
        gaps = np.diff(centres[start:end, 0]) - half[start : end - 1] - half[start + 1 : end]
        gaps = np.maximum(np.rint(gaps), 0).astype(int)
        guard = _GUARD + min(gaps.max(initial=0), CELL_WIDTH)
        for i, before, after in zip(
            range(start, end), [guard, *(gaps // 2)], [*(gaps - gaps // 2), guard], strict=True
        ):
            first_columns.append(len(owners) + before)
            offsets += (-half[i] - np.arange(before)[::-1] - 0.5).tolist()
            offsets += ((np.arange(CELL_WIDTH) + 0.5) * widths[i] - half[i]).tolist()
            offsets += (half[i] + np.arange(after) + 0.5).tolist()
            owners += [i] * (before + CELL_WIDTH + after)
    return Layout(
        centres.astype(np.float32),
        widths.astype(np.float32),
        row_starts,
        np.array(first_columns, np.int64),
        np.array(owners, np.int64),
        np.array(offsets, np.float32),
        float(jitter),
    )


def fit_search(
    frames: Sequence[GreyImage], poses: NDArray[Any], layout: Layout, polarity: float, mean_shape: Floats2
) -> Search:
    """A search wider than these frames need. `mean_shape` is a patch of the average character."""
    steps = poses[..., 2:].mean(axis=1)
    along, down = steps[:, 0] + 1j * steps[:, 1], steps[:, 2] + 1j * steps[:, 3]
    tilts = np.angle(along / along.mean())
    middle = (tilts.max() + tilts.min()) / 2
    level = np.exp(-1j * (tilts - middle))
    scale = (abs(along).max() + abs(along).min()) / 2 / abs(along)
    usual_along, usual_down = (along * level * scale).mean(), (down * level * scale).mean()

    reach = round(abs(layout.centres[:, 0]).max() + CELL_WIDTH / 2) + _CONTEXT
    places = np.arange(-reach, reach) + 0.5
    rows = [
        _row_profile(frames, poses, layout, polarity, mean_shape, places, row)
        for row in pairwise(layout.row_starts)
    ]
    contrast = float(np.clip(np.median([contrast for _, _, contrast in rows]), 1, 255))
    profile = np.sum([np.minimum(ink, CEILING * contrast) for ink, _, _ in rows], axis=0)
    profile = profile[_CONTEXT - SURROUND : SURROUND - _CONTEXT]
    run = places[rows[_anchor_row(layout.centres, layout.row_starts)][1]]
    return Search(
        axes=np.array([usual_along.real, usual_along.imag, usual_down.real, usual_down.imag], np.float32),
        polarity=polarity,
        stroke_contrast=contrast,
        max_tilt=float(np.clip(np.ptp(tilts) / 2 + _TILT_MARGIN, _LEAST_TILT, MAX_TILT)),
        max_zoom=float(np.clip(1.5 * abs(scale - 1).max(), _LEAST_ZOOM, MAX_ZOOM)),
        row_offsets=np.ascontiguousarray(layout.centres[layout.row_starts[:-1], 1]),
        text_start=float(run[0]),
        text_end=float(run[-1]),
        profile=(profile - profile.mean()).astype(np.float32),
        second_number=np.zeros(2, np.float32),
        usual_likeness=0.0,
        usual_fit=1e-3,
    )


def _row_profile(
    frames: Sequence[GreyImage],
    poses: NDArray[Any],
    layout: Layout,
    polarity: float,
    mean_shape: Floats2,
    places: NDArray[Any],
    row: tuple[int, int],
) -> tuple[NDArray[Any], NDArray[np.bool_], float]:
    """At `places` along a row: the usual ink, and whether its text reaches there. Then its contrast."""
    nearest = row[0] + abs(places[:, None] - layout.centres[slice(*row), 0]).argmin(axis=1)
    line = layout._replace(owners=nearest, offsets=(places - layout.centres[nearest, 0]).astype(np.float32))
    bands = np.array(
        [cut_strip(frame, pose, line, polarity, False) for frame, pose in zip(frames, poses, strict=True)]
    )
    bands = bands[:, :, CELL_TOP:-CELL_TOP]
    ink = bands - ndimage.minimum_filter1d(bands.min(axis=2), CELL_WIDTH + 1)[..., None]
    within = line.offsets / layout.widths[nearest]
    inside = abs(within) <= CELL_WIDTH / 2
    contrast = float(np.median(np.percentile(ink[:, inside], 95, axis=(1, 2))))

    # Any character may stand at any position, so within the cells the profile is the average character's.
    profile, columns = np.median(ink.mean(axis=2), axis=0), np.arange(CELL_WIDTH) - (CELL_WIDTH - 1) / 2
    average = np.interp(within[inside], columns, mean_shape[:, CELL_TOP:-CELL_TOP].mean(axis=1))
    profile[inside] = average * profile[inside].mean() / max(average.mean(), 1e-6)
    strokes = np.median((ink - ndimage.grey_opening(ink, (1, 5, 1))).max(axis=2), axis=0) > 0.5 * contrast
    words = ndimage.label(ndimage.binary_closing(strokes | inside, np.ones(_WORD_GAP)) | inside)[0]
    return profile, (words >= words[inside].min()) & (words <= words[inside].max()), contrast
