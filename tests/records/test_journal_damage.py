"""What the kills benchmark does to a journal at random, in the cases that need no running line."""

import sqlite3
from contextlib import closing

import pytest

from inspector.errors import InputError
from inspector.records import journal as writing
from inspector.records.journal import Journal


@pytest.fixture
def file(tmp_path):
    with Journal(tmp_path) as journal:
        journal.add_event(journal.start("folder", "").but(model="abc", model_file="3.model"), "model", "")
    return journal.path


def test_damage_to_any_page_in_use_is_found_before_a_card_is_judged(file):
    with closing(sqlite3.connect(file)) as database:
        [(used,)] = database.execute(
            "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count"
        )
    whole, refusals = file.read_bytes(), []
    for start in range(0, len(whole), 4096):
        file.write_bytes(whole[:start] + b"\xaa" * 4096 + whole[start + 4096 :])
        try:
            Journal(file.parent).close()
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) >= used and all("inspector restore" in each for each in refusals)


def test_a_journal_that_nobody_touched_is_not_read_through_at_a_start(file, monkeypatch):
    monkeypatch.delattr(writing, "check_pages")
    with Journal(file.parent) as journal:
        assert journal.start("folder", "").stop is None


def test_the_model_in_use_outlives_a_lost_journal(file):
    file.unlink()
    with Journal(file.parent) as journal:
        progress = journal.start("folder", "")
    assert (progress.stop.cause, progress.model, progress.model_file) == ("journal", "abc", "3.model")
