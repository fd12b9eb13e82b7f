"""No secret leaves a line. `tests/benchmarks/secrecy.py` does the same with every set, card and picture."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from inspector.api import Inspector
from inspector.judging.judge import judge
from inspector.judging.pictures import cover_frame
from inspector.records.images import load_image
from inspector.records.model_file import read_model
from inspector.vision.card.places import transform
from tests.secrecy.leaks import Search
from tests.secrecy.whole_job import WholeJob

KINDS = [("", ""), ("next-record", "pin"), ("misplaced", "pin"), ("two-cards", ""), ("other-value", "")]

pytestmark = pytest.mark.timeout(1200)


@pytest.fixture(scope="module")
def job(shared_data, tmp_path_factory):
    def one_of_each(truth):
        return [next(row for row in truth if (row["defect"], row["field"]) == kind) for kind in KINDS]

    folder, search = tmp_path_factory.mktemp("job"), partial(Search, width_px=640)
    return WholeJob(folder, shared_data / "whole-prepaid", search, one_of_each, thorough=False).run()


@pytest.fixture(scope="module")
def good(job):
    """The model that the job taught, a good card and its record."""
    model = read_model(next(job.line.config.data.glob("models/*.model")))
    return model, load_image(job.folder / "frames/card_0.jpg"), job.records[0]


def leaks(job, picture):
    before = len(job.search.found)
    job.search.picture("a picture", picture)
    found, job.search.found[before:] = job.search.found[before:], []
    return found


def test_a_whole_job_shows_no_secret_and_a_wrong_pin_still_fails(job):
    assert job.search.found == []
    assert [card["verdict"] for card in job.verdicts] == [row["verdict"] for row in job.truth]
    assert (job.verdicts[1]["reason"], job.verdicts[1]["field"]) == ("mismatch", "pin")
    assert (job.voided["seq"], job.remade["verdict"], len(job.found)) == (1, "pass", 2)
    assert (job.replay["changed"], job.replay["unjudged"]["pin"]) == (0, len(job.verdicts) + 1)
    data = job.line.config.data
    assert not list(data.glob("jobs/*.table"))
    assert not [path for path in (data, *data.rglob("*")) if path.stat().st_mode & 0o077]


def test_the_search_finds_a_secret_that_is_there(job, good):
    _, frame, record = good
    assert leaks(job, frame)
    search = Search({"0417", record["pin"]}, [])
    search.add("a row", b"8999,0417\n")
    search.add("a page", f"<b>{record['pin']}</b>".encode())
    assert len(search.found) == 2


@pytest.mark.parametrize("taught_pin", [True, False])
def test_a_pin_in_the_serials_place_is_neither_told_nor_shown(job, good, taught_pin):
    model, frame, record = good
    pose = Inspector(model).inspect(frame).reading.pose
    boxes = [cv2.boundingRect(transform(outline, pose)) for outline in model.outlines[:2]]
    serial, pin = (
        np.s_[y - 10 : y + boxes[0][3] + 10, x - 10 : x + boxes[0][2] + 10] for x, y, _, _ in boxes
    )
    swapped = frame.copy()
    swapped[serial], swapped[pin] = frame[pin], frame[serial]
    if not taught_pin:
        unclaimed = {"unclaimed": model.outlines[1:2], "lookalikes": (model.prints[1].poses,)}
        model = replace(model, names=model.names[:1], prints=model.prints[:1], **unclaimed)

    inspector = Inspector(model)
    judged = judge(inspector, [swapped], record)
    verdict = judged.verdict(seq=1)
    assert sum(map(str.__eq__, judged.result.read, record["pin"])) > 8
    assert (verdict.passed, verdict.read, verdict.positions) == (False, "*" * 16, ())
    assert not leaks(job, cover_frame(swapped, inspector, record).image)


def test_a_second_card_in_view_is_illegible(job, good):
    model, frame, record = good
    assert not leaks(job, cover_frame(np.vstack([frame, frame]), Inspector(model), record).image)
