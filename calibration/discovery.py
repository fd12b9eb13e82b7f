"""Finding the layout: try drafts from one scan on the others, then refine the best on all of them."""

from collections.abc import Callable, Sequence
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.drafts import Region, drafts_in
from calibration.geometry import fit_layout, fit_search
from calibration.glyphs import OWN, fit_glyphs, mean_shapes
from calibration.scans import Scan, alphabet_of, classes_of, spread_sample
from inspector.errors import InputError
from inspector.vision.finding.locate import Detection, align, locate
from inspector.vision.finding.register import NEAR, register
from inspector.vision.finding.search import find_lines
from inspector.vision.finding.strip import cut_strip
from inspector.vision.kernels.arrays import Floats
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT, STRIP_HEIGHT, Glyphs, Layout, Search
from inspector.vision.soundness import MAX_PIXEL_PX, MIN_PIXEL_PX

_SEED_SCANS, _DRAFTS_TRIED, _TRIAL_SCANS = 8, 10, 12
_CONVINCING, _USABLE = 0.9, 0.6  # shares of the characters that agree with their labels
_MAX_GAPS = (2.3, 2.3, 6.0)  # heights; every third seed allows for groups that stand far apart
_ROUNDS = 5
_WIDE_TILT, _WIDE_ZOOM, _WIDE_JITTER = 0.3, 0.25, 1.2  # while the scans' range is still unknown
_LEAST_JITTER, _MOST_JITTER = 0.25, 2.0


class Design(NamedTuple):
    """What the scans have in common: enough to locate the number, and to name the shapes."""

    alphabet: str
    search: Search
    layout: Layout
    glyphs: Glyphs


class _Seen(NamedTuple):
    scan: Scan
    detection: Detection
    likeness: float
    agrees: NDArray[np.bool_]  # for each character: its shape is its label's, or that has not been taught yet
    agreement: float  # among the taught characters


def discover(scans: Sequence[Scan], region: Region | None, progress: Callable[[int, int], None]) -> Design:
    trial = spread_sample(scans, _TRIAL_SCANS)
    # A label that repeats characters tells most about which line of text is the number.
    seeds = sorted(
        trial, key=lambda scan: -min(len(set(scan.number)), len(scan.number) - len(set(scan.number)))
    )
    if region:
        _check_region(region, trial)
    best: tuple[float, Design] | None = None
    for done, (seed, max_gap) in enumerate(zip(seeds[:_SEED_SCANS], cycle(_MAX_GAPS))):
        progress(done, _SEED_SCANS)
        for draft in drafts_in(seed.load(), seed.number, region, max_gap)[:_DRAFTS_TRIED]:
            pixel_px = np.hypot(*draft.poses[0, 2:].reshape(2, 2).T)
            if pixel_px.min() < 1.2 * MIN_PIXEL_PX or pixel_px.max() > MAX_PIXEL_PX / 1.2:
                continue
            row_starts = np.cumsum([0, *draft.row_lengths])
            design = _fit([seed], draft.poses[None], None, row_starts, draft.polarity, _WIDE_JITTER)
            score, design = _try_out(design, trial)
            if best is None or score > best[0]:
                best = score, design
            if score >= _CONVINCING:
                return _refine(design, scans)
    if best is None or best[0] < _USABLE:
        advice = (
            "and that --region holds the whole number" if region else "or point at the number with --region"
        )
        raise InputError(
            "no line of text in the scans matches their numbers. Check that each label belongs to its scan"
            f" and that the characters are at least 7 pixels tall and not mirrored, {advice}"
        )
    return _refine(best[1], scans)


def _check_region(region: Region, scans: Sequence[Scan]) -> None:
    height, width = np.max([scan.load().shape for scan in scans], axis=0)
    if region[0] >= width or region[1] >= height:
        raise InputError(f"--region starts outside the scans, which are {width}×{height} pixels")


def _try_out(design: Design, scans: Sequence[Scan]) -> tuple[float, Design]:
    """How well a design from one scan explains the others, once it has learned from those that it fits."""
    for _ in range(3):
        seen = _look(_widened(design), scans)
        convincing = [one for one in seen if one.agreement >= _USABLE]
        if len(convincing) < 2:
            return 0.0, design
        design = _refit(design, convincing, _WIDE_JITTER)
    agreements = [one.agreement for one in _look(_widened(design), scans)] + [0.0] * len(scans)
    # The worst quarter may be mislabelled or foreign.
    return float(np.mean(sorted(agreements, reverse=True)[: -(-3 * len(scans) // 4)])), design


def _refine(design: Design, scans: Sequence[Scan]) -> Design:
    jitter = _WIDE_JITTER
    for done in range(_ROUNDS):
        seen = [one for one in _look(_widened(design), scans) if one.agreement >= _USABLE]
        if not seen:
            raise InputError("the scans agree on no layout. Check that each label belongs to its scan")
        if done == _ROUNDS - 2:
            own = np.concatenate([abs(one.detection.own[one.agrees]).max(axis=1) for one in seen])
            jitter = float(np.clip(1.5 * np.percentile(own, 95), _LEAST_JITTER, _MOST_JITTER))
        design = _refit(design, seen, jitter)
    search = design.search._replace(
        usual_likeness=float(np.percentile([one.likeness for one in seen], 10)),
        usual_fit=float(np.median([one.detection.fit for one in seen])),
    )
    design = design._replace(search=search)
    return design._replace(search=search._replace(second_number=_second_number(design, seen)))


def _second_number(design: Design, seen: Sequence[_Seen]) -> Floats:
    """The way from the labelled number to a second one of the same form, if most scans have one."""
    ways = []
    for one in seen:
        detection, way = locate(one.scan.load(), design.search, design.layout, design.glyphs)
        if way.any():
            apart = np.hypot(*(detection.poses[0, :2] - one.detection.poses[0, :2]))
            ways.append(way if apart < np.hypot(*way) / 2 else -way)
    if 2 * len(ways) <= len(seen):
        return design.search.second_number
    # Where one number is printed twice, either may have been taken; the commoner choice stands.
    signs = np.sign(np.array(ways) @ ways[0])
    return np.array(np.median(signs[:, None] * ways, axis=0) * (1 if signs.sum() >= 0 else -1), np.float32)


def _widened(design: Design) -> Design:
    return design._replace(search=design.search._replace(max_tilt=_WIDE_TILT, max_zoom=_WIDE_ZOOM))


def _look(design: Design, scans: Sequence[Scan]) -> list[_Seen]:
    """In each scan, the line of text that agrees best with the label."""
    seen = []
    _, search, layout, glyphs = design
    for scan, classes in zip(scans, classes_of(scans, design.alphabet), strict=True):
        frame, taught, options = scan.load(), classes >= 0, []
        for (x, y, tilt, _), reach in product(
            find_lines(frame, search).tolist(), (NEAR, len(search.profile))
        ):
            poses = np.empty((len(classes), 6), np.float32)
            likeness = register(frame, x, y, tilt, search, layout, poses, reach)
            detection = align(frame, poses, search, layout, glyphs)
            same = detection.shapes == classes
            options.append(
                _Seen(scan, detection, likeness, same | ~taught, float(same.sum() / max(taught.sum(), 2)))
            )
        if options:
            seen.append(max(options, key=lambda one: (one.agreement, one.detection.fit)))
    return seen


def _refit(design: Design, seen: Sequence[_Seen], jitter: float) -> Design:
    poses, own = (
        np.array([one.detection.poses for one in seen]),
        np.array([one.detection.own for one in seen]),
    )
    # A shift that all of a character's cells share belongs in its shape. An untaught one stays with its row.
    classes = classes_of([one.scan for one in seen], design.alphabet)
    for k in np.unique(classes):
        shift = np.median(own[classes == k], axis=0, keepdims=True) if k >= 0 else own[classes == k]
        poses[classes == k, :2] -= (
            shift[:, :1] * poses[classes == k, 2:4] + shift[:, 1:] * poses[classes == k, 4:]
        )
    poses = _recentred(poses, design)
    agrees = np.array([one.agrees for one in seen])
    return _fit(
        [one.scan for one in seen], poses, agrees, design.layout.row_starts, design.search.polarity, jitter
    )


def _fit(
    scans: Sequence[Scan],
    poses: NDArray[Any],
    agrees: NDArray[Any] | None,
    row_starts: NDArray[np.int64],
    polarity: float,
    jitter: float,
) -> Design:
    alphabet = alphabet_of(scans)
    classes = classes_of(scans, alphabet)
    lettered = np.char.isalpha(np.array(list(alphabet)))[classes]
    only_letters = lettered.all(axis=0) & (lettered.any(axis=0) == lettered.all(axis=0)).all()
    layout, poses = fit_layout(poses, row_starts, only_letters, jitter)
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


def _recentred(poses: NDArray[Any], design: Design) -> NDArray[Any]:
    """Poses that put the digits in the middle of their cells, at the standard height, and upright."""
    shapes = np.maximum(_digit_shapes(design.alphabet, design.glyphs), 0)
    across = shapes.max(axis=2).mean(axis=0)
    shift = np.angle(
        across @ np.exp(2j * np.pi * (np.arange(CELL_WIDTH) - (CELL_WIDTH - 1) / 2) / CELL_WIDTH)
    )
    fine = np.linspace(0, STRIP_HEIGHT - 1, 301)
    down = np.interp(fine, np.arange(STRIP_HEIGHT), shapes.max(axis=1).mean(axis=0))
    top, bottom = fine[down >= 0.45 * down.max()][[0, -1]]
    along, below = poses[..., 2:4], poses[..., 4:]
    centres = (
        poses[..., :2]
        + shift * CELL_WIDTH / (2 * np.pi) * along
        + (top + bottom + 1 - STRIP_HEIGHT) / 2 * below
    )
    slant = np.mean((along * below).sum(axis=-1) / (along * along).sum(axis=-1))
    stretch = np.clip((bottom - top) / INK_HEIGHT, 0.8, 1.25)
    return np.concatenate([centres, along, (below - slant * along) * stretch], axis=-1)
