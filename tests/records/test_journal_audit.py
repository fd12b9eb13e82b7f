import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from inspector.errors import InputError
from inspector.protocol.requests import Void
from inspector.qa.history import job_report
from inspector.records.journal_audit import audit
from inspector.records.journal_migration import chain_rows
from tests.line.station.test_ledger import Bench
from tests.support import inspector


@pytest.fixture
def data(tmp_path):
    """The events start and load_job, verdicts 1 to 3, the void of 2 as event 3, and verdicts 4 and 5."""
    bench = Bench(tmp_path)
    bench.load()
    bench.reasons(1, 2, None)
    bench.ledger.void(Void(seq=2))
    bench.card(4, overdue=iter([False, True]).__next__), bench.card(5)
    bench.ledger.journal.close()
    return tmp_path


def tamper(data, script):
    with closing(sqlite3.connect(data / "journal.sqlite")) as database:
        database.executescript(script)


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("", ""),
        ("UPDATE verdicts SET json = replace(json, 'fail', 'pass')", "verdict 3 was changed"),
        ("UPDATE verdicts SET expected = '7' WHERE seq = 2", "verdict 2 was changed"),
        ("UPDATE verdicts SET read = x'ff' WHERE seq = 2", "verdict 2 was changed"),
        ("UPDATE verdicts SET voided = 1 WHERE seq = 1", "verdict 1 was changed: it is marked"),
        ("UPDATE verdicts SET voided = 0", "verdict 2 was changed: it was voided"),
        ("UPDATE events SET by = 'Ada' WHERE id = 3", "event 3 was changed"),
        ("DELETE FROM verdicts WHERE seq IN (3, 5)", "verdict 3 was removed"),
        ("DELETE FROM events WHERE id = 2", "event 2 was removed"),
        ("DELETE FROM verdicts WHERE seq = 3; DELETE FROM chain WHERE seq = 3", "the row after verdict 2"),
        ("DELETE FROM verdicts WHERE seq = 5; DELETE FROM chain WHERE seq = 5", "the rows after verdict 4"),
        ("INSERT INTO verdicts VALUES (6, 1, 'ok', '9', '9', 0, '{}')", "verdict 6 was inserted"),
        (
            "INSERT INTO events VALUES (9, '', 1, '', '', ''); DELETE FROM verdicts WHERE seq = 4",
            "event 9 was in",
        ),
    ],
)
def test_the_first_row_that_was_touched_is_named(data, script, fault):
    tamper(data, script)
    found = audit(data).fault
    assert found.startswith(fault) and bool(found) == bool(fault)


def test_a_head_from_a_report_shows_a_chain_that_was_written_again(data):
    head = str(audit(data).head)
    assert head in job_report(data, 1)
    tamper(data, "UPDATE verdicts SET read = '1003' WHERE seq = 3; DELETE FROM chain")
    with closing(sqlite3.connect(data / "journal.sqlite")) as database, database:
        chain_rows(database)
    assert "rewritten" in audit(data).fault
    (data / "witness").unlink()
    assert not audit(data).fault
    done = inspector("audit", data, "--head", head)
    assert (done.returncode, "rewritten at or before verdict 5" in done.stdout) == (1, True)
    with pytest.raises(InputError, match="a head is"):
        audit(data, head[:20])


def test_a_link_is_made_as_the_manual_says(data):
    with closing(sqlite3.connect(data / "journal.sqlite")) as database:
        before, link = (link for (link,) in database.execute("SELECT link FROM chain WHERE place IN (2, 3)"))
        row = database.execute("SELECT scope, reason, expected, read, json FROM verdicts").fetchone()
    content = json.dumps([3, 1, None, *row], separators=(",", ":"))
    assert hashlib.sha256(before + content.encode()).digest() == link
