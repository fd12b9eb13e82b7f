import sqlite3
from unittest.mock import Mock

import pytest

from inspector.errors import InputError
from inspector.jobs.progress import Progress
from inspector.protocol.verdict import Verdict
from inspector.records.journal import Journal
from inspector.records.journal_reader import JournalReader
from inspector.records.journal_schema import FILE, VERSION

LONG = "00860012345678901234567890123"


@pytest.fixture
def reader(tmp_path):
    """Twelve cards, of which every third bears the next card's number."""
    with Journal(tmp_path) as journal:
        for seq in range(1, 13):
            outcome = (
                {"verdict": "pass", "reason": "ok"} if seq % 3 else {"verdict": "fail", "reason": "mismatch"}
            )
            numbers = {"expected": f"{LONG}{seq:03}", "read": f"{LONG}{seq + (seq % 3 == 0):03}"}
            journal.add_verdict(Verdict(seq=seq, **outcome, **numbers), Progress())
    with JournalReader(tmp_path) as reader:
        yield reader


def seqs(verdicts):
    return [verdict.seq for verdict in verdicts]


def test_verdicts_come_back_in_pages(reader):
    assert seqs(map(Verdict.model_validate_json, reader.page(4, 3))) == [5, 6, 7]
    assert seqs(reader.verdicts(after=10)) == [11, 12]
    assert seqs(reader.latest(2)) == [12, 11]
    assert seqs(reader.rejects(before=12, limit=2)) == [9, 6]
    assert reader.rejects(reason="late") == []


def test_a_verdict_is_parsed_only_when_its_turn_comes(reader, monkeypatch):
    parse = Mock(wraps=Verdict.model_validate_json)
    monkeypatch.setattr(Verdict, "model_validate_json", parse)
    assert [parse.call_count for _ in reader.verdicts()] == list(range(1, 13))


def test_a_number_is_found_as_expected_or_as_read_whole_or_by_its_end(reader):
    assert seqs(reader.search(f"{LONG}004")) == seqs(reader.search("23 004")) == [4, 3]
    assert reader.search(f"1{LONG[1:]}004") == []
    with pytest.raises(InputError, match="at least the last 4"):
        reader.search("004")


def test_no_query_of_a_running_line_reads_the_whole_journal(reader):
    queries = []
    reader._database.set_trace_callback(queries.append)
    (
        reader.page(1, 1),
        reader.verdict(1),
        reader.rejects(),
        reader.rejects(reason="late"),
        reader.search("3004"),
    )
    reader.pass_of(LONG), reader.void_of(LONG), list(reader.verdicts(job_id=1))
    reader._database.set_trace_callback(None)
    plans = [reader._database.execute(f"EXPLAIN QUERY PLAN {query}").fetchall() for query in queries]
    assert all(len(plan) == 1 and plan[0][3].startswith("SEARCH") for plan in plans), plans
    assert all("INDEX" in plan[0][3] for plan in plans[2:]), plans


def test_the_journal_itself_refuses_a_second_pass_of_a_number(reader):
    with Journal(reader.data) as journal, pytest.raises(sqlite3.IntegrityError):
        journal.add_verdict(reader.verdict(1).model_copy(update={"seq": 13}), Progress())


def test_each_source_resumes_where_it_was_left(tmp_path):
    with Journal(tmp_path) as journal:
        journal.add_event(journal.start("a", "").but(cursor="card_7"), "note", "")
        assert journal.start("b", "").cursor is None
        assert journal.start("a", "").cursor == "card_7"


@pytest.mark.parametrize("opener", [Journal, JournalReader])
@pytest.mark.parametrize(
    ("change", "words"),
    [(f"user_version = {VERSION + 1}", "upgrade"), ("application_id = 5", "not an inspector's journal")],
)
def test_a_newer_or_foreign_file_is_refused(reader, opener, change, words):
    sqlite3.connect(reader.path).execute(f"PRAGMA {change}").connection.close()
    with pytest.raises(InputError, match=words):
        opener(reader.data)


def test_a_missing_or_damaged_journal_is_named(tmp_path):
    with pytest.raises(InputError, match="has no journal"):
        JournalReader(tmp_path)
    (tmp_path / FILE).write_text("not SQLite " * 100)
    with pytest.raises(InputError, match="cannot be opened as a journal"):
        Journal(tmp_path)
