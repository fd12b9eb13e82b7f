"""Cards and real prints that do not come from the simulator, taught with no option."""

import csv

import cv2
import numpy as np
import pytest

from calibration.held_out import METHODS
from inspector.records.images import load_grey
from inspector.records.scans import labelled_scans
from inspector.vision.print_model import CELL_PIXELS
from inspector.vision.reading.classify import classify_by_pixels
from tests.vision.taught import inspector_of, taught_on


def inspected(folder):
    """For each method, each frame's result by its name."""
    line = [(path.name, load_grey(path), number) for path, number in labelled_scans(folder / "line")]
    for method in METHODS:
        inspector = inspector_of(taught_on(folder / "scans"), method)
        yield method, {name: inspector.inspect(frame, number) for name, frame, number in line}


@pytest.mark.parametrize("name", ["cards-ocrb", "cards-ocrb-hard", "cards-two-rows", "cards-inkjet"])
def test_no_bad_card_passes_and_at_most_one_good_card_fails(shared_data, name):
    with (shared_data / name / "line" / "truth.csv").open() as file:
        truth = list(csv.DictReader(file))
    for method, results in inspected(shared_data / name):
        escapes = [row for row in truth if row["verdict"] == "fail" and results[row["file"]].passed]
        rejects = [row for row in truth if row["verdict"] == "pass" and not results[row["file"]].passed]
        assert not escapes, method
        assert len(rejects) <= 1, method


@pytest.mark.parametrize(("name", "least"), [("tickets", 29), ("cheques", 39)])
def test_real_prints_pass_and_none_is_read_as_another_number(shared_data, name, least):
    for method, results in inspected(shared_data / name):
        assert sum(result.passed for result in results.values()) >= least, method
        assert not [result for result in results.values() if result.reason == "mismatch"], method


def repainted(frame, box, picture):
    return np.where(
        cv2.fillConvexPoly(np.zeros_like(frame), np.rint(box).astype(np.int32), 1), picture, frame
    )


def tampered(frame, number, boxes, rng):
    """The frame with one digit replaced by another of its own, and with each half of one erased."""
    digits = [i for i, character in enumerate(number) if character.isdigit()]
    for at in rng.choice(digits, 4, replace=False):
        other = rng.choice([i for i in digits if number[i] != number[at]])
        move = cv2.getAffineTransform(boxes[other, :3], boxes[at, :3])
        moved = cv2.warpAffine(frame, move, frame.shape[::-1])
        yield f"{at + 1} replaced by {other + 1}", repainted(frame, boxes[at], moved)
    background = cv2.medianBlur(cv2.dilate(frame, np.ones((9, 9), np.uint8)), 9)
    for side, at in zip(("top", "bottom"), rng.choice(digits, 2), strict=True):
        corners = boxes[at]
        middle = (corners[:2] + corners[:1:-1]) / 2
        half = np.vstack([corners[:2], middle[::-1]] if side == "top" else [middle, corners[2:]])
        yield f"{side} of {at + 1} erased", repainted(frame, half, background)


@pytest.mark.parametrize("method", METHODS)
def test_a_ticket_with_a_replaced_or_half_erased_character_never_passes(shared_data, method):
    inspector, rng = (
        inspector_of(taught_on(shared_data / "tickets" / "scans"), method),
        np.random.default_rng(0),
    )
    passed = {}
    for path, number in labelled_scans(shared_data / "tickets" / "line"):
        frame = load_grey(path)
        if len(boxes := inspector.inspect(frame).boxes):
            for how, picture in tampered(frame, number, boxes, rng):
                passed[path.name, how] = inspector.inspect(picture, number).passed
    assert len(passed) > 160
    assert [case for case in passed if passed[case]] == []


def test_about_21_pixels_are_selected_and_no_other_changes_the_classifiers_output(shared_data):
    training = taught_on(shared_data / "cards-ocrb" / "scans")
    model = training.lessons[0].using("pixels")
    classifier, unusual = model.classifier, model.glyphs.unusual
    assert 14 <= len(classifier.pixels) <= 28
    rng, seen = np.random.default_rng(0), set()
    for _ in range(100):
        cells, changed = rng.normal(0, 2, (2, len(unusual), CELL_PIXELS)).astype(np.float32)
        changed[:, classifier.pixels] = cells[:, classifier.pixels]
        classes = classify_by_pixels(cells, classifier, unusual).tolist()
        assert classify_by_pixels(changed, classifier, unusual).tolist() == classes
        seen.update(classes)
    assert seen == set(range(10))
