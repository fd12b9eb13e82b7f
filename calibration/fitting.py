"""One print's layout, shapes and search, from where its characters stand in some scans."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.geometry import cell_scales, fit_layout, fit_search
from calibration.glyphs import OWN, fit_glyphs, mean_shapes
from calibration.scans import Scan, alphabet_of, classes_of
from calibration.spacing import inks_of
from inspector.vision.finding.detection import Detection
from inspector.vision.finding.strip import cut_strip
from inspector.vision.print_model import (
    CELL_TOP,
    CELL_WIDTH,
    INK_HEIGHT,
    STRIP_HEIGHT,
    Glyphs,
    Layout,
    Search,
)

SHORT = 8  # characters too few to hold each other in place
_FINDS_ITS_TILT = 3  # characters. Alignment does not turn fewer, so each correction would overshoot the last.


class Design(NamedTuple):
    """What one print has in common in all scans: enough to locate it, and to name the shapes."""

    alphabet: str
    search: Search
    layout: Layout
    glyphs: Glyphs


class Seen(NamedTuple):
    """A design aligned on one scan."""

    scan: Scan
    detection: Detection
    likeness: float  # with the search's profile; NaN if the search had no part in it
    agrees: NDArray[np.bool_]  # for each character: its shape is its label's, or that has not been taught yet
    agreement: float  # among the taught characters


def refit(
    design: Design, seen: Sequence[Seen], jitter: float, even: bool = True, fixed: bool = False
) -> Design:
    """An `even` print has one exact pitch within each group, and a `fixed` one is not proportional."""
    poses = np.array([one.detection.poses for one in seen])
    own = np.array([one.detection.own for one in seen])
    # A shift that all of a character's cells share belongs in its shape. An untaught one stays with its row.
    classes = classes_of([one.scan for one in seen], design.alphabet)
    for k in np.unique(classes) if not len(design.layout.advances) else ():
        shift = np.median(own[classes == k], axis=0, keepdims=True) if k >= 0 else own[classes == k]
        poses[classes == k, :2] -= (
            shift[:, :1] * poses[classes == k, 2:4] + shift[:, 1:] * poses[classes == k, 4:]
        )
    if _FINDS_ITS_TILT <= classes.shape[1] <= SHORT:
        along = design.layout.centres[:, 0]
        tilt = np.polyfit(along, _off_baseline(design)[classes].mean(axis=0), 1)[0]
        poses[..., :2] += tilt * along[:, None] * poses[..., 4:]
        poses[..., 2:4] += tilt * poses[..., 4:]
    poses = _recentred(poses, design)
    shown = ["".join(design.alphabet[k] for k in one.detection.shapes) for one in seen]
    poses[..., 2:4] /= cell_scales(design.layout, shown)[..., None]
    agrees = np.array([one.agrees for one in seen])
    inks = inks_of(mean_shapes(design.glyphs)[:, OWN], design.alphabet, design.layout.advances)
    scans = [one.scan for one in seen]
    layout, poses = fit_layout(
        poses, design.layout.row_starts, [scan.number for scan in scans], jitter, inks, even, fixed
    )
    return _fit_laid(scans, poses, agrees, layout, design.search.polarity)


def fit(
    scans: Sequence[Scan],
    poses: NDArray[Any],
    row_starts: NDArray[np.int64],
    polarity: float,
    jitter: float,
    fixed: bool = False,
) -> Design:
    layout, poses = fit_layout(poses, row_starts, [scan.number for scan in scans], jitter, fixed=fixed)
    return _fit_laid(scans, poses, None, layout, polarity)


def _fit_laid(
    scans: Sequence[Scan], poses: NDArray[Any], agrees: NDArray[Any] | None, layout: Layout, polarity: float
) -> Design:
    alphabet = alphabet_of(scans)
    classes = classes_of(scans, alphabet)
    frames = [scan.load() for scan in scans]
    strips = np.array(
        [cut_strip(frame, pose, layout, polarity, False) for frame, pose in zip(frames, poses, strict=True)]
    )
    if agrees is not None:
        # A character whose cells mostly disagree has a poor shape so far, and needs them all.
        share = np.bincount(classes.ravel(), agrees.ravel()) / np.bincount(classes.ravel())
        agrees = agrees | (share[classes] < 0.7)
    glyphs = fit_glyphs(strips, classes, layout, alphabet, agrees)
    search = fit_search(frames, poses, layout, polarity, _digit_shapes(alphabet, glyphs).mean(axis=0))
    return Design(alphabet, search, layout, glyphs)


def _digit_shapes(alphabet: str, glyphs: Glyphs) -> NDArray[Any]:
    return mean_shapes(glyphs)[: max(sum(map(str.isdigit, alphabet)), 1), OWN]


def _off_baseline(design: Design) -> NDArray[Any]:
    """How much lower each digit stands in its cell than the others, and then 0 for an untaught character.

    A few characters that hardly change fit a row of any tilt, if their shapes stand off their cells to suit.
    """
    profiles = abs(mean_shapes(design.glyphs)[:, OWN]).max(axis=1)
    fine, digits = np.linspace(0, STRIP_HEIGHT - 1, 301), np.array([*map(str.isdigit, design.alphabet)])
    middles = np.zeros(len(profiles))
    for k, profile in enumerate(profiles):
        level = np.median(profile[CELL_TOP + 1 : -CELL_TOP - 1]) / 2
        middles[k] = fine[np.interp(fine, np.arange(STRIP_HEIGHT), profile) >= level][[0, -1]].mean()
    off = np.clip(middles - np.median(middles[digits] if digits.any() else 0), -1, 1) * digits
    return np.append(off, 0)


def _recentred(poses: NDArray[Any], design: Design) -> NDArray[Any]:
    """Poses that put the digits in the middle of their cells, at the standard height, and upright."""
    shapes = np.maximum(_digit_shapes(design.alphabet, design.glyphs), 0)
    across = shapes.max(axis=2).mean(axis=0)
    shift = np.angle(
        across @ np.exp(2j * np.pi * (np.arange(CELL_WIDTH) - (CELL_WIDTH - 1) / 2) / CELL_WIDTH)
    )
    fine = np.linspace(0, STRIP_HEIGHT - 1, 301)
    down = np.interp(fine, np.arange(STRIP_HEIGHT), shapes.max(axis=1).mean(axis=0))
    # A neighbouring row's ink begins where the profile rises again.
    upper, lower = np.array_split(down / down.max(), 2)
    top, bottom = fine[len(upper) - 1 - _ink_end(upper[::-1])], fine[len(upper) + _ink_end(lower)]
    along, below = poses[..., 2:4], poses[..., 4:]
    centres = (
        poses[..., :2]
        + shift * CELL_WIDTH / (2 * np.pi) * along
        + (top + bottom + 1 - STRIP_HEIGHT) / 2 * below
    )
    slant = np.mean((along * below).sum(axis=-1) / (along * along).sum(axis=-1))
    stretch = np.clip((bottom - top) / INK_HEIGHT, 0.8, 1.25)
    return np.concatenate([centres, along, (below - slant * along) * stretch], axis=-1)


def _ink_end(outwards: NDArray[Any]) -> int:
    """Where a profile that starts in the middle of the digits falls halfway to the gap beyond them."""
    beyond = len(outwards) // 3
    gap = beyond + int(outwards[beyond:].argmin())
    inked = outwards[: gap + 1] >= 0.45 + 0.55 * outwards[gap]
    return int(np.flatnonzero(inked).max(initial=beyond))
