"""A real line runs a job, and QA asks about it afterwards."""

import csv
import json
import shutil
import subprocess
import sys

import cv2
import pytest

from inspector.errors import InputError
from inspector.jobs.lists import read_list
from inspector.protocol.verdict import Verdict
from inspector.qa import history
from inspector.qa.changes import Period
from inspector.records.journal import Journal
from inspector.records.journal_reader import JournalReader
from inspector.simulator.belt import Belt
from inspector.simulator.setup import Setup
from tests.console.rig import chromium
from tests.line.rig import Line, write_frames, write_numbers
from tests.line.station.test_ledger import Bench
from tests.qa.commands import replay_folder, run
from tests.support import WINDOWS

MARKUP = "=1+1<img src=x onerror=alert(1)>{{7}}"
NAMED = "card_3=1+1&lt;{{7}}.bmp" if WINDOWS else f"card_3{MARKUP}.bmp"  # Windows allows no < in a name


def test_qa_after_a_job(tmp_path, cards):
    """One test, since starting a line takes most of its time."""
    job = {"file": "job.csv", "name": MARKUP}
    line = Line(tmp_path / "line", cards, job=job, recording={"min_free_mb": 0})
    (line.folder / "frames" / "card_3.bmp").rename(line.folder / "frames" / NAMED)
    with line:
        verdicts = line.verdicts(10)
        line.ask("void", number=cards[0].expected)
    data = line.config.data
    journal = (data / "journal.sqlite").read_bytes()

    moved = shutil.copytree(data / "recording", tmp_path / "elsewhere")
    replayed = json.loads(run("replay", moved, "--json").stdout)
    assert (replayed["cards"], replayed["changed"]) == (10, 0)  # the first passes are the sample

    found = run("find", data, *cards[2].expected.partition("0"), "--pictures", tmp_path, "--json")
    (sighting,) = json.loads(found.stdout)
    assert (sighting["seq"], sighting["reason"], sighting["model"]) == (3, "mismatch", verdicts[0].model)
    assert cv2.imread(sighting["picture"]).shape[:2] == cards[2].frame.shape
    assert cv2.imread(str(tmp_path / "card_3_marked.jpg")).std(axis=2).max() > 50
    assert "voided" in run("find", data, cards[0].expected[-8:]).stdout
    assert "No card" in run("find", data, "ABCD").stdout

    with JournalReader(data) as reader:
        assert Period(verdicts[2].time, verdicts[6].time).seqs(reader) == range(3, 7)
        voided = reader.events(kind="void")[0].time
    run("report", data, "--since", voided.isoformat(), "--out", tmp_path / "shift.html")
    shift = (tmp_path / "shift.html").read_text()
    assert "<td>void</td><td>local user" in shift and "load job" not in shift and "mismatch" not in shift

    run("export", data, "--job", "last", "--out", tmp_path / "verdicts.csv")
    rows = list(csv.DictReader((tmp_path / "verdicts.csv").read_text().splitlines()))
    assert [(row["expected"], row["job"]) for row in rows] == [
        (card.expected, f"'{MARKUP}") for card in cards
    ]
    run("export", data, "--reprint", "--out", tmp_path / "reprint.xlsx")
    assert read_list(tmp_path / "reprint.xlsx").numbers == [cards[index].expected for index in (0, 2, 4, 7)]
    with pytest.raises(InputError, match="would be overwritten"):
        run("export", data, "--reprint", "--out", line.folder / "job.csv")
    with pytest.raises(InputError, match="no job '9'"):
        run("report", data, "--job", 9, "--out", tmp_path / "job.html")

    run("report", data, "--job", MARKUP, "--out", tmp_path / "job.html")
    text, marks, pictures = shown(tmp_path / "job.html")
    assert f"Job 1: {MARKUP}" in text
    assert NAMED in text
    assert cards[2].printed[cards[2].positions[0] - 1] in marks
    assert pictures == 4 + 4
    assert (data / "journal.sqlite").read_bytes() == journal


def test_a_large_job_is_reconciled_in_a_worker_to_the_same_report(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    bench.load()
    bench.reasons(1, 2, 4)
    with bench.ledger.journal:
        usual = history.job_report(tmp_path, 1)
        monkeypatch.setattr(history, "_WORTH_A_WORKER", 2)
        assert history.job_report(tmp_path, 1) == usual


def test_the_journals_commands_load_no_kernel():
    code = "import sys, inspector.qa.history, inspector.qa.report; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_interrupted_export_leaves_the_earlier_one(tmp_path, monkeypatch):
    def interrupted(*_):
        yield Verdict(seq=1, verdict="pass", reason="ok")
        raise KeyboardInterrupt

    with Journal(tmp_path):
        run("export", tmp_path, "--out", out := tmp_path / "results" / "verdicts.csv")
        earlier = out.read_bytes()
        monkeypatch.setattr(JournalReader, "verdicts", interrupted)
        assert run("export", tmp_path, "--out", out).exit_code == 130
    assert (list(out.parent.iterdir()), out.read_bytes()) == ([out], earlier)


def test_a_replays_report_shows_escapes_and_the_gate(frames, tmp_path):
    (frames / "truth.csv").write_text(f"file,verdict,defect\ncard_0001.png,fail,{MARKUP}\n")
    replay_folder(
        frames, "--truth", frames / "truth.csv", "--max-escapes", 0, "--report", tmp_path / "r.html"
    )
    text, _, pictures = shown(tmp_path / "r.html")
    assert "Gates missed: escapes: 1 of 1" in text
    assert MARKUP in text
    assert pictures == 4 + 1 + 4


def shown(report):
    """The text, the marked characters and the number of pictures of a page that needs nothing else."""
    with chromium() as browser:
        page, requests = browser.new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page.inner_text("body"), page.locator("mark").all_inner_texts(), page.locator("img").count()


def test_a_free_running_line_replays_from_all_its_views(tmp_path):
    belt = Belt(Setup(), 3, seed=1, bad=0.5, defects=["wrong"], stops=0)
    write_frames(tmp_path / "frames", belt)
    write_numbers(tmp_path / "job.csv", [truth.expected for truth in belt.truth])
    recording = {"frames": "all", "min_free_mb": 0}
    with Line(tmp_path, camera={"trigger": "free"}, job={"file": "job.csv"}, recording=recording) as line:
        passed = sum(verdict.passed for verdict in line.verdicts(3))
    replayed = json.loads(run("replay", line.config.data, "--json").stdout)
    assert (replayed["cards"], replayed["passed"], replayed["changed"]) == (3, passed, 0)
    assert passed
