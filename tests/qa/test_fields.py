import csv
import json
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from inspector.cli import check
from inspector.errors import InputError
from inspector.jobs.tables import read_bytes
from inspector.judging.views import judge_views
from inspector.vision.card.card_reading import CardFault, CardReading, PrintReading
from inspector.vision.drawing import Overlay
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason
from inspector.vision.result import Result
from tests.line.rig import good_cards, write_frames
from tests.qa.commands import run
from tests.support import DEMO_MODEL
from tests.two_fields import KI, altered, two_field_model, write_records


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder, cards = tmp_path_factory.mktemp("fields"), good_cards(3)
    write_frames(folder / "frames", [card.frame for card in cards])
    listed = write_records(folder / "job.csv", cards, wrong=[1, 2])
    options = folder / "frames", "--model", two_field_model(folder), "--expected", listed
    return SimpleNamespace(folder=folder, cards=cards, model=options[2], options=options)


def test_a_replay_names_the_field_at_fault_and_scores_it(job, tmp_path):
    (tmp_path / "truth").write_text("verdict,field\npass,\nfail,PIN\nfail,iccid\n")
    outputs = "--out", tmp_path / "out.csv", "--report", tmp_path / "report.html"
    said = run("replay", *job.options, "--truth", tmp_path / "truth", *outputs).stdout
    assert "At fault: pin 2" in said
    assert "Wrong field: card 3" in said
    assert "Wrong field: card 2" not in said
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["field"] for row in rows] == ["", "pin", "pin"]
    assert (rows[1]["fields"], rows[1]["positions"]) == ("iccid: ok; pin: mismatch", "")
    report = (tmp_path / "report.html").read_text()
    assert "mismatch in pin" in report
    assert KI not in report + said


def test_a_model_of_one_field_is_compared_on_the_records_key(job):
    found = json.loads(run("compare", *job.options, "--against", DEMO_MODEL, "--json").stdout)
    changes = [(change["before"], change["after"], change["field"]) for change in found["changes"]]
    assert changes == [("ok", "mismatch", "pin")] * 2


def test_check_takes_each_field_by_name(job):
    def checked(*expected):
        options = [word for value in expected for word in ("--expect", value)]
        arguments = [str(job.folder / "frames/card_1.bmp"), "--model", str(job.model), *options]
        return CliRunner().invoke(check.app, arguments, catch_exceptions=False).stdout

    number = job.cards[0].expected
    assert checked(f"ICCID={number}", f"pin={number}").startswith("PASS")
    assert checked(number, f"pin={altered(number)}").startswith("FAIL mismatch in pin")
    assert checked(number).endswith("--expect pin=VALUE\n")
    with pytest.raises(InputError, match="fields are iccid, pin"):
        checked(number, "puk=1234")


def view(key="ok", pin="ok", read="0417", fault=None):
    prints = [
        PrintReading(name, Reading(Reason(reason), text, scores=np.ones((2, 4)), focus=1, whole=True))
        for name, reason, text in (("iccid", key, "1234"), ("pin", pin, read))
    ]
    return Result(CardReading(tuple(prints), fault), None, ("iccid", "pin"))


@pytest.mark.parametrize(
    ("third", "reason", "field"),
    [
        (view(), "ok", None),
        (view(read="0418"), "mismatch", "pin"),
        (view(pin="misplaced"), "misplaced", "pin"),
        (view(key="unreadable", pin="print_defect"), "unreadable", "iccid"),
        (view(fault=CardFault(Reason.WRONG_DESIGN, "No chip.")), "wrong_design", None),
    ],
)
def test_one_sharp_view_against_any_field_fails_a_free_running_card(third, reason, field):
    inspector = SimpleNamespace(inspect=[view(), third, view()].__getitem__)
    result, _ = judge_views(inspector, range(3), {"iccid": "1234", "pin": "0417"})
    assert (result.reason, result.field) == (reason, field)


def test_a_fault_away_from_the_number_is_outlined_and_is_what_the_crop_shows():
    square = np.array([[[0, 0], [1, 0], [1, 1], [0, 1]]], np.float32)
    overlay = Overlay(boxes=20 * square + 50, faults=30 * square + (400, 300))
    frame = np.full((480, 640), 128, np.uint8)
    frame[300:330, 400:430] = 0
    rows, columns = np.nonzero(overlay.drawn_on(frame)[..., 2] > 200)
    assert (columns.mean(), rows.mean()) == pytest.approx((415, 315), abs=2)
    crop = overlay.drawn_on(frame, crop=True)
    assert (crop == 0).all(axis=2).sum() == 30 * 30
    assert crop.size < frame.size


def test_false_rejects_become_scans_with_all_their_fields_and_no_other_column(job, tmp_path):
    (tmp_path / "truth").write_text("verdict\npass\npass\nfail\n")
    run("replay", *job.options, "--truth", tmp_path / "truth", "--false-rejects-to", tmp_path / "scans")
    run(
        "add-scans",
        job.folder / "frames",
        1,
        "--expected",
        job.folder / "job.csv",
        "--to",
        tmp_path / "scans",
    )
    header, *rows = csv.reader(read_bytes(tmp_path / "scans/labels.csv").decode().splitlines())
    first, second = (card.expected for card in job.cards[:2])
    assert header == ["file", "iccid", "pin"]
    assert [row[1:] for row in rows] == [[second, altered(second)], [first, first]]
