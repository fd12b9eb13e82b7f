import csv

import cv2
import numpy as np
import pytest

from inspector.jobs.lists import read_list
from inspector.records.images import list_images, load_image
from inspector.records.scans import labelled_scans
from inspector.simulator.belt import Belt
from inspector.simulator.cards import line_cards
from inspector.simulator.setup import Setup
from tests.support import inspector


def test_it_writes_scans_and_a_line_with_its_truth(tmp_path):
    options = ["--cards", 6, "--scans", 3, "--seed", 4, "--bad", 0.5, "--rows", 2, "--frame", "800x600"]
    assert inspector("simulate", tmp_path, *options).returncode == 0
    cards = list(line_cards(Setup(rows=2, frame_size=(800, 600), char_px=12.5), 6, 4, 0.5))
    assert len(labelled_scans(tmp_path / "scans")) == 3
    assert read_list(tmp_path / "line/expected.csv").numbers == [card.expected for card in cards]
    rows = csv.DictReader((tmp_path / "line/truth.csv").read_text().splitlines())
    for card, path, row in zip(cards, list_images(tmp_path / "line"), rows, strict=True):
        assert row == {
            "file": path.name,
            "verdict": card.verdict,
            "defect": card.defect,
            "printed": card.printed,
        }
        assert np.array_equal(load_image(path), card.frame)


def test_a_whole_card_has_a_column_for_each_field_and_its_truth_names_one(tmp_path):
    options = ["--setup", "whole-card", "--cards", 1, "--scans", 1, "--bad", 1, "--defect", "damaged"]
    assert inspector("simulate", tmp_path, *options).returncode == 0
    for name in ("scans/labels.csv", "line/expected.csv"):
        (row,) = csv.DictReader((tmp_path / name).read_text().splitlines())
        assert {column: len(text) for column, text in row.items()} == {"file": 13, "eid": 32, "batch": 6}
    truth = (tmp_path / "line/truth.csv").read_text().splitlines()
    assert truth == ["file,verdict,defect,field", "card_0001.png,fail,damaged,eid"]


def test_a_belt_is_written_as_lossless_video(tmp_path):
    assert inspector("simulate", tmp_path, "--cards", 1, "--scans", 1, "--belt", "video").returncode == 0
    belt = Belt(Setup(), 1)
    video = cv2.VideoCapture(str(tmp_path / "line/belt.mkv"))
    assert all(np.array_equal(video.read()[1][..., 0], frame) for frame in belt)
    assert not video.read()[0]
    assert read_list(tmp_path / "line/expected.csv").numbers == [belt.truth[0].expected]


def test_a_folder_in_use_is_left_as_it_is(tmp_path):
    mine = tmp_path / "line/card_0001.png"
    mine.parent.mkdir()
    mine.write_text("mine")
    done = inspector("simulate", tmp_path)
    assert (done.returncode, "is not empty" in done.stderr) == (2, True)
    assert sorted(tmp_path.rglob("*")) == [mine.parent, mine]
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--frame", "big"], "1280x960"),
        (["--defect", "smudge"], "choose from"),
        (["--design", "whole", "--rows", "2"], "--rows cannot"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(tmp_path, options, message):
    done = inspector("simulate", tmp_path, *options)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert not any(tmp_path.iterdir())
