"""The training report: one self-contained page."""

from itertools import combinations
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.glyphs import OWN, mean_shapes
from calibration.planted import DEFECTS
from calibration.scans import scan_counts
from calibration.trainer import Training
from inspector.records import pages
from inspector.records.model_file import model_hash
from inspector.vision.drawing import annotate
from inspector.vision.print_model import CELL_HEIGHT, CELL_PIXELS, CELL_TOP, CELL_WIDTH
from inspector.vision.reader import Reader
from inspector.vision.reading.classify import standardise
from inspector.vision.result import Result

_CLOSEST_PAIRS = 6
_SCAN_WIDTH_PX = 900


def render_report(training: Training, name: str) -> str:
    model, selector = training.model, training.classifiers.selector
    frame = training.used[0].scan.load()
    boxes = Result(Reader(model).read(frame), None).boxes
    whole = annotate(frame, boxes, (), outline=True)
    shrink = min(_SCAN_WIDTH_PX / max(frame.shape), 1)
    cells = mean_shapes(model.glyphs)[:, OWN, CELL_TOP:-CELL_TOP].swapaxes(1, 2)
    counts = scan_counts([one.scan for one in training.used])
    return pages.render(
        "calibration",
        "training.html",
        name=name,
        hash=model_hash(model),
        training=training,
        model=model,
        defects=DEFECTS,
        scan=pages.picture(
            cv2.resize(whole, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), ".jpg"
        ),
        number=pages.picture(annotate(frame, boxes, (), crop=True, outline=True)),
        cells=[
            (character, counts[character], pages.picture((255 * (1 - np.clip(cell, 0, 1))).astype(np.uint8)))
            for character, cell in zip(model.alphabet, cells, strict=True)
        ],
        information=_pixel_map(selector.information_, "bits"),
        contribution=_pixel_map(selector.contribution_, "share of the total"),
        selected=_selection_map(cells.mean(axis=0), selector.selected_),
        curve=_curve(selector.joint_contribution_, training.threshold),
        pairs=_closest_pairs(training, cells),
    )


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


def _closest_pairs(training: Training, cells: NDArray[Any]) -> list[tuple[str, str, int, float]]:
    """The two characters, the selected pixels that tell them apart, and their correlation."""
    classifier, alphabet = training.classifiers.pixels, training.model.alphabet
    flat = np.array(cells.reshape(-1, CELL_PIXELS), np.float32, order="C")
    standardise(flat)
    inked = (flat > classifier.thresholds)[:, classifier.pixels]
    pairs = [
        (alphabet[a], alphabet[b], int((inked[a] != inked[b]).sum()), float(flat[a] @ flat[b]) / CELL_PIXELS)
        for a, b in combinations(range(len(alphabet)), 2)
    ]
    return sorted(pairs, key=lambda pair: (pair[2], -pair[3]))[:_CLOSEST_PAIRS]
