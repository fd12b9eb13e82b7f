import json

import cv2
import pytest
from typer.testing import CliRunner

from inspector.cli.main import app
from inspector.errors import InputError
from inspector.records.images import save_image
from inspector.simulator.cards import card
from inspector.simulator.setup import Setup
from tests.support import inspector

NUMBER = card(Setup()).expected


@pytest.fixture
def check(tmp_path, demo_model, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(defect, *options):
        save_image(tmp_path / "card.png", card(Setup(), defect=defect).frame)
        arguments = ["check", "card.png", "--model", str(demo_model), *options]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return done.exit_code, done.stdout.splitlines()

    return run


def test_a_good_card_passes(check):
    status, lines = check("", "--expect", NUMBER)
    assert (status, lines[:3]) == (0, ["PASS", f"expected {NUMBER}", f"read     {NUMBER}"])


def test_without_a_number_it_reads_but_cannot_pass(check):
    status, lines = check("")
    assert (status, lines[:2]) == (1, ["FAIL no_expected", f"read     {NUMBER}"])
    assert "--expect" in lines[-1]


def test_a_wrong_digit_is_pointed_at_in_the_text_and_in_the_picture(check):
    bad = card(Setup(), defect="wrong")
    (position,) = bad.positions
    status, lines = check("wrong", "--expect", NUMBER, "--picture", "marked.png")
    assert (status, lines[0], lines[3]) == (1, "FAIL mismatch", f"at fault {'^':>{position}} {position}")
    picture = cv2.imread("marked.png")[: len(bad.frame)].astype(int)
    y, x = (picture[..., 2] > picture[..., 1] + 80).nonzero()
    assert (x.mean(), y.mean()) == pytest.approx(bad.boxes[position - 1].mean(axis=0), abs=2)


def test_a_number_that_is_all_at_fault_gets_no_list_of_positions(check):
    _, lines = check("", "--expect", "7" * 32, "--picture", "marked.png")
    assert lines[3] == "at fault the whole number"


def test_json_is_the_verdict_on_the_wire(check):
    status, (line,) = check("no-card", "--expect", NUMBER, "--json", "--picture", "marked.jpg")
    assert (status, json.loads(line)["reason"]) == (1, "not_found")


def test_the_picture_never_replaces_the_image(check):
    with pytest.raises(InputError, match="overwrite"):
        check("", "--picture", "./card.png")


def test_a_corrupt_image_gets_one_message(tmp_path, demo_model):
    (tmp_path / "card.png").write_bytes(cv2.imencode(".png", card(Setup()).frame)[1].tobytes()[:5000])
    done = inspector("check", tmp_path / "card.png", "--model", demo_model)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "card.png" in done.stderr
