"""Guesses at where the number is in one scan, ranked by its label: equal characters must look alike."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.text_lines import TextLine, find_text_lines
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.print_model import CELL_HEIGHT, CELL_WIDTH, INK_HEIGHT, MAX_ROWS

Region = tuple[int, int, int, int]  # x, y, width, height

_HEIGHT = 18  # a line is straightened to characters this tall
_PITCHES = np.geomspace(0.42, 1.5, 44) * _HEIGHT
_PITCHES_TRIED = 3
_MAX_LINES = 24  # of each polarity and direction
_LEAST_TALL = 0.5  # of the height; a lower mark is a dash or a dot between groups
_MIN_ROW = 2  # characters
_ROW_REACH = (3.5, 8.0)  # heights from one row to the next: as a rule, and if no text is that near


class Draft(NamedTuple):
    score: float
    polarity: float
    poses: NDArray[Any]  # (characters, 6), as in the kernels
    row_lengths: tuple[int, ...]


class _Row(NamedTuple):
    """A line of text cut into characters."""

    poses: NDArray[Any]
    cells: NDArray[Any]  # (characters, 80), of unit length


def drafts_in(frame: GreyImage, number: str, region: Region | None, max_gap: float) -> list[Draft]:
    """Every way to lay the number on the frame's lines of text, the likeliest first."""
    x, y, width, height = region or (0, 0, frame.shape[1], frame.shape[0])
    drafts = []
    for polarity in (-1.0, 1.0):
        for upright in (False, True):
            view = frame[y : y + height, x : x + width]
            view = np.ascontiguousarray(np.rot90(view, int(upright)))
            # From the view's steps to the frame's, and where the view's first pixel lies.
            turn = np.array([[0.0, 1.0], [-1.0, 0.0]]) if upright else np.eye(2)
            origin = np.array([x + view.shape[0] - 1 if upright else x, y])
            for score, poses, lengths in _drafts_in_view(view if polarity > 0 else ~view, number, max_gap):
                steps = poses.reshape(-1, 3, 2) @ turn
                steps[:, 0] += origin
                drafts.append(Draft(score, polarity, steps.reshape(-1, 6).astype(np.float32), lengths))
    return sorted(drafts, key=lambda draft: -draft.score)


def _drafts_in_view(
    view: GreyImage, number: str, max_gap: float
) -> Iterator[tuple[float, NDArray[Any], tuple[int, ...]]]:
    lines = find_text_lines(view, max_gap)[:_MAX_LINES]
    straightened = [_Straightened(view, line) for line in lines]
    label = np.array(list(number))
    for stack in _stacks(lines):
        members = [straightened[i] for i in stack]
        if sum(member.line.length / member.line.height for member in members) < 0.4 * len(number):
            continue
        for pitch_px in _likely_pitches(members):
            rows = [member.cut(pitch_px) for member in members]
            lengths = [len(row.poses) for row in rows]
            poses, cells = (np.concatenate(part) for part in zip(*rows, strict=True))
            likeness, starts = cells @ cells.T, np.cumsum([0, *lengths[:-1]])
            for spans in _spans(lengths, len(number)):
                taken = np.concatenate([start + span for start, span in zip(starts, spans, strict=True)])
                alike, kept = likeness[np.ix_(taken, taken)], tuple(map(len, spans))
                # Other text may run on from the number, but mostly it stands alone.
                bonus = float(taken[0] == 0) + float(taken[-1] == len(cells) - 1)
                yield _agreement(alike, label) + bonus, poses[taken], kept
                upside_down = poses[taken][::-1] * (1, 1, -1, -1, -1, -1)
                yield _agreement(alike, label[::-1]) + bonus, upside_down, kept[::-1]


def _spans(lengths: Sequence[int], count: int) -> Iterator[tuple[range, ...]]:
    """Ways to take `count` characters from rows of these lengths, leaving text at the ends of the rows."""
    rows, spare = len(lengths), sum(lengths) - count
    inner = [0] * (rows - 1)
    # How many each row loses at its start and at its end: only around the whole number,
    cuts = [([before, *inner], [*inner, spare - before]) for before in range(spare + 1)]
    if spare % rows == 0:  # or the same in every row,
        cuts += [([before] * rows, [spare // rows - before] * rows) for before in range(spare // rows + 1)]
    if count % rows == 0:  # or what leaves equal rows.
        extra = [length - count // rows for length in lengths]
        cuts += [(extra, [0] * rows), ([0] * rows, extra)] * (min(extra) >= 0)
    ways = (tuple(map(range, before, np.subtract(lengths, after))) for before, after in cuts)
    return (spans for spans in dict.fromkeys(ways) if min(map(len, spans)) >= _MIN_ROW)


def _agreement(likeness: NDArray[Any], label: NDArray[Any]) -> float:
    """In standard deviations above chance, how much more alike the cells of equal characters are."""
    pairs = ~np.tri(len(label), dtype=bool)
    alike, equal = likeness[pairs], (label[:, None] == label)[pairs]
    if equal.all() or not equal.any():
        return 0.0
    covariance = (alike[equal].mean() - alike.mean()) * equal.mean()
    return float(covariance / max(alike.std() * equal.std(), 1e-6) * np.sqrt(len(alike)))


def _stacks(lines: Sequence[TextLine]) -> Iterator[list[int]]:
    """Each line alone, and with those that follow it as the next rows of one block."""

    def follows(upper: TextLine, lower: TextLine, reach: float) -> bool:
        (start, left), (end, right) = upper.place(lower.start), upper.place(lower.end)
        overlap = min(end, upper.length) - max(start, 0)
        return (
            0.75 < lower.height / upper.height < 1.33
            and upper.height < left < reach * upper.height
            and abs(left - right) < 0.3 * upper.height + 0.02 * lower.length
            and overlap > 0.5 * min(upper.length, lower.length)
        )

    stacks = [[i] for i in range(len(lines))]
    for stack in stacks:
        yield stack
        if len(stack) < MAX_ROWS and len(stacks) < 10 * _MAX_LINES:
            near, far = (
                [[*stack, i] for i, line in enumerate(lines) if follows(lines[stack[-1]], line, reach)]
                for reach in _ROW_REACH
            )
            stacks += near or far


def _likely_pitches(members: Sequence["_Straightened"]) -> list[float]:
    """In frame pixels: those at which the ink rises and falls most regularly."""
    pitches_px = _PITCHES * np.mean([member.step_px for member in members])
    strength = sum(member.rhythm(pitches_px) for member in members) + np.zeros(len(pitches_px))
    padded = np.pad(strength, 1)
    peaks = np.flatnonzero((strength >= padded[:-2]) & (strength > padded[2:]))
    return [float(pitch) for pitch in pitches_px[peaks[np.argsort(-strength[peaks])][:_PITCHES_TRIED]]]


class _Straightened:
    """One line of text, level and at a standard height, with its ink in each column."""

    def __init__(self, view: GreyImage, line: TextLine) -> None:
        self.line, self.step_px = line, line.height / _HEIGHT
        along = (line.end - line.start) / line.length * self.step_px
        self.axes = np.array([along, [-along[1], along[0]]])
        self.origin = line.start - np.array([2 * _HEIGHT, _HEIGHT]) @ self.axes
        fine = max(round(self.step_px), 1)  # sampled finer and then averaged, so that no stroke is skipped
        size = np.array([round(line.length / self.step_px) + 4 * _HEIGHT, 2 * _HEIGHT + 1])
        corner = self.origin - (fine - 1) / (2 * fine) * self.axes.sum(axis=0)
        matrix = np.column_stack([self.axes.T / fine, corner])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(
            view, matrix, (size * fine).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        picture = cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA).astype(np.float32)
        picture = cv2.GaussianBlur(picture, (0, 0), 0.8)
        self.ink = cv2.morphologyEx(picture, cv2.MORPH_TOPHAT, np.ones((_HEIGHT, _HEIGHT), np.uint8))
        band = self.ink[_HEIGHT // 2 : -_HEIGHT // 2]
        profile = band.mean(axis=0) + band.max(axis=0) / 2
        low, high = np.percentile(profile, [3, 80])
        self.profile = np.clip((profile - low) / max(high - low, 1e-3), 0, 1.2)

    def rhythm(self, pitches_px: NDArray[Any]) -> NDArray[Any]:
        """The profile's strength at each pitch, over stretches so short that gaps in the line spoil few."""
        columns, strengths = np.arange(len(self.profile)), []
        for pitch in pitches_px / self.step_px:
            wave = (self.profile - self.profile.mean()) * np.exp(2j * np.pi * columns / pitch)
            strengths.append(abs(np.convolve(wave, np.ones(round(4 * pitch)) / round(4 * pitch))).sum())
        return np.array(strengths)

    def cut(self, pitch_px: float) -> _Row:
        pitch = pitch_px / self.step_px
        centres = _place_characters(self.profile, pitch)
        size = round(pitch), _HEIGHT + 2
        patches = np.array([cv2.getRectSubPix(self.ink, size, (float(x), _HEIGHT)) for x in centres])
        darkest = patches.max(axis=2)
        tall = (darkest > 0.35 * darkest.max(axis=1, keepdims=True)).sum(axis=1) >= _LEAST_TALL * _HEIGHT
        centres, patches = centres[tall], patches[tall]
        points = self.origin + np.column_stack([centres, np.full(len(centres), _HEIGHT)]) @ self.axes
        steps = np.r_[self.axes[0] * pitch / CELL_WIDTH, self.axes[1] * _HEIGHT / INK_HEIGHT]
        cells = np.zeros((len(centres), CELL_HEIGHT * CELL_WIDTH))
        for cell, patch in zip(cells, patches, strict=True):
            cell[:] = cv2.resize(patch, (CELL_WIDTH, CELL_HEIGHT), interpolation=cv2.INTER_AREA).ravel()
            cell -= cell.mean()
            cell /= max(float(np.linalg.norm(cell)), 1e-6)
        return _Row(np.column_stack([points, np.tile(steps, (len(centres), 1))]), cells)


def _place_characters(profile: NDArray[Any], pitch: float) -> NDArray[Any]:
    """The centres that put ink inside the cells and none on their borders, at this pitch or with gaps."""
    columns = np.arange(len(profile))
    offsets = np.arange(-int(pitch / 2), int(pitch / 2) + 1)
    window = abs(np.cos(np.pi * offsets / pitch)) ** 0.5
    borders = sum(np.interp(columns + side * pitch / 2, columns, profile) for side in (-1, 1)) / 2
    worth = (np.convolve(profile, window / window.sum(), "same") - 0.6 * borders - 0.12).tolist()
    near = [
        (step, 0.1 * (step - pitch) ** 2 / pitch * 4)
        for step in range(round(0.88 * pitch), round(1.12 * pitch) + 1)
    ]
    gap_cost = 0.12
    totals, previous, leaders = [0.0] * len(worth), [-1] * len(worth), [0] * len(worth)
    for at in range(len(worth)):
        options = [(0.0, -1)] + [(totals[at - step] - cost, at - step) for step, cost in near if step <= at]
        if (before := at - near[-1][0] - 1) >= 0:
            options.append((totals[leaders[before]] - gap_cost, leaders[before]))
        best, previous[at] = max(options)
        totals[at] = best + worth[at]
        leaders[at] = at if at == 0 or totals[at] > totals[leaders[at - 1]] else leaders[at - 1]
    centres = [leaders[-1]]
    while previous[centres[-1]] >= 0:
        centres.append(previous[centres[-1]])
    return np.array(centres[::-1], np.float64)
