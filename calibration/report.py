"""The training report: one self-contained page."""

from itertools import combinations
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.glyphs import OWN, mean_shapes
from calibration.planted import DEFECTS
from calibration.refusal import cells_picture
from calibration.scans import scan_counts
from calibration.trainer import Lesson, Training
from inspector.records import pages
from inspector.records.model_file import model_hash
from inspector.vision.card.field_result import cell_boxes
from inspector.vision.drawing import annotate
from inspector.vision.print_model import CELL_HEIGHT, CELL_PIXELS, CELL_TOP, CELL_WIDTH
from inspector.vision.reading.classify import standardise

_CLOSEST_PAIRS = 6
_SCAN_WIDTH_PX = 900
_MEAN_SCANS = 30


def render_report(training: Training, name: str) -> str:
    model = training.model
    return pages.render(
        "calibration",
        "training.html",
        name=name,
        hash=model_hash(model),
        training=training,
        model=model,
        defects=DEFECTS,
        design=pages.picture(_shrunk(training.picture), ".jpg"),
        prints=[
            _print_part(lesson, training.threshold, lesson.field in model.secrecy.secrets)
            for lesson in training.lessons
        ],
    )


def _boxes(lesson: Lesson, index: int = 0) -> NDArray[Any]:
    return cell_boxes(lesson.located[index].detection.poses, lesson.taught.model.layout.widths)


def _shrunk(picture: NDArray[np.uint8]) -> NDArray[Any]:
    shrink = min(_SCAN_WIDTH_PX / max(picture.shape), 1)
    return cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)


def _print_part(lesson: Lesson, threshold: float, secret: bool) -> dict[str, Any]:
    model, selector = lesson.taught.model, lesson.taught.classifiers.selector
    cells = mean_shapes(model.glyphs)[:, OWN, CELL_TOP:-CELL_TOP].swapaxes(1, 2)
    first = lesson.located[0].scan
    counts = dict[str, int]() if secret else scan_counts([one.scan for one in lesson.located])
    return {
        "lesson": lesson,
        "number": pages.picture(_close_up(lesson, secret)),
        "caption": "It is secret" if secret else first.number if first.is_key else "The mean of the scans",
        "cells": [
            (
                character,
                counts.get(character),
                pages.picture((255 * (1 - np.clip(cell, 0, 1))).astype(np.uint8)),
            )
            for character, cell in zip(model.alphabet, cells, strict=True)
        ],
        "information": _pixel_map(selector.information_, "bits"),
        "contribution": _pixel_map(selector.contribution_, "share of the total"),
        "selected": _selection_map(cells.mean(axis=0), selector.selected_),
        "curve": _curve(selector.joint_contribution_, threshold),
        "pairs": _closest_pairs(lesson, cells),
    }


def _close_up(lesson: Lesson, secret: bool) -> NDArray[np.uint8]:
    """The cells on the first scan if they are the key's or a secret's, and otherwise on the scans' mean."""
    if secret or lesson.located[0].scan.is_key:
        return cells_picture(lesson.located[0], lesson.taught.model.layout)
    boxes, (height, width) = _boxes(lesson), lesson.located[0].frame_shape
    total = np.zeros((height, width), np.float32)
    for index, one in enumerate(some := lesson.located[:_MEAN_SCANS]):
        move = cv2.estimateAffine2D(_boxes(lesson, index).reshape(-1, 2), boxes.reshape(-1, 2))[0]
        total += cv2.warpAffine(one.scan.load(), move, (width, height))
    return annotate((total / len(some)).astype(np.uint8), boxes, (), crop=True, outline=True)


def _cell_axes() -> tuple[Any, Any]:
    figure = pages.figure(3.4, 3.3)
    axes = figure.subplots()
    axes.set(xticks=[], yticks=[])
    return figure, axes


def _pixel_map(values: NDArray[Any], unit: str) -> str:
    figure, axes = _cell_axes()
    figure.colorbar(axes.imshow(values.reshape(CELL_HEIGHT, CELL_WIDTH), cmap="Blues", vmin=0), label=unit)
    return pages.chart(figure)


def _selection_map(mean_cell: NDArray[Any], selected: NDArray[Any]) -> str:
    figure, axes = _cell_axes()
    axes.imshow(mean_cell, cmap="Greys", vmin=0, vmax=2)
    rows, columns = np.divmod(selected, CELL_WIDTH)
    axes.scatter(columns, rows, s=330, marker="s", color=pages.BLUE)
    for order, (column, row) in enumerate(zip(columns, rows, strict=True), 1):
        axes.text(column, row, str(order), color="white", ha="center", va="center")
    return pages.chart(figure)


def _curve(joint: NDArray[Any], threshold: float) -> str:
    figure = pages.figure(3.4, 3.3)
    axes = figure.subplots()
    axes.plot(np.arange(1, len(joint) + 1), joint, "o-", color=pages.BLUE, markersize=3)
    axes.axhline(threshold, color=pages.AMBER, linestyle="--", label=f"threshold {threshold:g}")
    axes.set(xlabel="pixels selected", ylim=(0, 1.02), xlim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="lower right")
    return pages.chart(figure)


def _closest_pairs(lesson: Lesson, cells: NDArray[Any]) -> list[tuple[str, str, int, float]]:
    """The two characters, the selected pixels that tell them apart, and their correlation."""
    classifier, alphabet = lesson.taught.classifiers.pixels, lesson.taught.model.alphabet
    flat = np.array(cells.reshape(-1, CELL_PIXELS), np.float32, order="C")
    standardise(flat)
    inked = (flat > classifier.thresholds)[:, classifier.pixels]
    pairs = [
        (alphabet[a], alphabet[b], int((inked[a] != inked[b]).sum()), float(flat[a] @ flat[b]) / CELL_PIXELS)
        for a, b in combinations(range(len(alphabet)), 2)
    ]
    return sorted(pairs, key=lambda pair: (pair[2], -pair[3]))[:_CLOSEST_PAIRS]
