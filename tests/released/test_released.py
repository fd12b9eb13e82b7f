"""What release 0.1.0 stored opens whole, resumes and replays. Never make the files in `line1` again.

That release ran them with software triggers. The job first.csv had a pass, a pass that was then voided and a
mismatch, and was closed. The job job.csv is open after two passes, of which the second repeats a number of
first.csv, as that release allowed. The frames are simulated, with all but the number made plain.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inspector import Inspector
from inspector.records.images import load_image
from inspector.records.journal import Journal
from inspector.records.journal_audit import audit
from inspector.records.journal_reader import JournalReader
from tests.line.rig import Line
from tests.support import inspector

STORED = Path(__file__).parent / "line1"
FIRST, OPEN = ((STORED / name).read_text().split()[1:] for name in ("first.csv", "job.csv"))
REASONS = ["ok", "ok", "mismatch", "ok", "ok"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "XDG_STATE_HOME", str(tmp_path / "state")
    )  # or it is an old copy of another test's line
    return shutil.copytree(STORED, tmp_path / "line1")


def stored_verdicts():
    uri = f"{(STORED / 'data/journal.sqlite').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        return [text for (text,) in database.execute("SELECT json FROM verdicts")]


def assert_whole(data):
    with JournalReader(data) as journal:
        assert journal.page(0, 5) == stored_verdicts()
        assert [verdict.reason for verdict in journal.verdicts()][:5] == REASONS
        assert [journal.is_voided(seq) for seq in (1, 2)] == [False, True]
        kinds = [event.kind for event in reversed(journal.events())]
        assert kinds[:6] == ["start", "model", "load_job", "void", "close_job", "load_job"]
        assert [(job.name, bool(job.closed)) for job in journal.jobs()] == [
            ("job.csv", False),
            ("first.csv", True),
        ]
        account, reprint = journal.reconcile(1)
        assert (account.passed, account.rejected, account.never_seen, reprint) == (1, 2, 1, FIRST[1:])
        assert [verdict.seq for verdict in journal.search(FIRST[0])] == [5, 1]


def test_the_model_opens_and_tells_a_right_number_from_a_wrong_one():
    model, frame = Inspector.load(STORED / "line1.model"), load_image(STORED / "frames/1.png")
    assert [model.inspect(frame, number).reason for number in FIRST[:2]] == ["ok", "mismatch"]


def test_the_journal_is_read_whole_and_left_as_it_is(folder):
    assert_whole(folder / "data")
    assert (folder / "data/journal.sqlite").read_bytes() == (STORED / "data/journal.sqlite").read_bytes()


def test_the_open_job_resumes_with_its_passes(folder):
    tables = {"data": "data", "camera": {"trigger": "software"}, "job": {"file": "job.csv"}}
    with Line(folder, model="line1.model", **tables) as line:
        verdict = line.trigger()
        assert (verdict.seq, verdict.frame, verdict.record, verdict.reason) == (6, "6.png", 3, "ok")
        assert_whole(folder / "data")
        [product] = line.ask("products")["products"]
        assert [each["hash"] for each in product["models"]] == [product["model"]] == [verdict.model]
        account = line.ask("close_job")["reconciliation"]
    assert audit(folder / "data").fault == ""
    assert (account["ordered"], account["passed"], account["never_seen"]) == (4, 3, 1)
    assert Path(account["reprint_file"]).read_text().split() == OPEN[3:]


def test_a_job_that_was_left_in_a_reprint_list_finds_where_its_order_stood(folder):
    """That release kept only the reprint list's position. Here first.csv's list stands in for one."""
    with closing(sqlite3.connect(folder / "data/journal.sqlite")) as database:
        database.executescript("""
            UPDATE line SET progress = json_set(progress, '$.job.position', 1,
                '$.job.listing', json((SELECT json_extract(json, '$.order') FROM jobs WHERE id = 1)));
            INSERT INTO events SELECT NULL, time, 5, kind, 'job.csv continues with the reprint list r', by
                FROM events ORDER BY id DESC LIMIT 1""")
    with Journal(folder / "data") as journal:
        assert journal.progress().job.order_position == 3


def test_the_recording_replays_to_the_same_verdicts(folder):
    replayed = inspector("replay", folder / "data", "--out", folder / "replay.jsonl")
    assert replayed.returncode == 0, replayed.stderr

    def outline(texts):
        return [[card[name] for name in ("reason", "expected", "read")] for card in map(json.loads, texts)]

    assert outline((folder / "replay.jsonl").read_text().splitlines()) == outline(stored_verdicts())
