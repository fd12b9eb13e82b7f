"""A journal that is deleted, emptied, replaced or restored stops the station until a person accepts it."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from inspector.errors import InputError
from inspector.protocol.client import Refused
from inspector.qa.history import export_verdicts, find_card, job_report
from inspector.records.backup import back_up, restore
from inspector.records.journal_audit import audit
from inspector.records.journal_reader import JournalReader
from tests.line.rig import Line, good_cards, other_model
from tests.line.station.test_ledger import Bench
from tests.support import WINDOWS, inspector, wait_for

JOURNAL = "journal.sqlite"


@pytest.fixture
def bench(tmp_path):
    """Four cards have passed. The folder `copy` is the data folder as it was after two."""
    (tmp_path / "var").mkdir()
    bench = Bench(tmp_path / "var")
    bench.load()
    bench.reasons(1, 2)
    bench.ledger.journal.close()
    bench.copy = shutil.copytree(bench.data, tmp_path / "copy")
    bench.restart()
    bench.reasons(3, 4)
    return bench


def delete(bench):
    (bench.data / JOURNAL).unlink()


def empty(bench):
    (bench.data / JOURNAL).write_bytes(b"")


def overwrite(bench):
    shutil.copyfile(bench.copy / JOURNAL, bench.data / JOURNAL)


def rename(bench):
    (bench.copy / JOURNAL).replace(bench.data / JOURNAL)


def restore_by_sqlite(bench):
    with (
        closing(sqlite3.connect(bench.copy / JOURNAL)) as old,
        closing(sqlite3.connect(bench.data / JOURNAL)) as new,
    ):
        old.backup(new)


def restore_folder(bench):
    shutil.rmtree(bench.data)
    bench.copy.rename(bench.data)


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("mishap", [delete, empty, overwrite, rename, restore_by_sqlite, restore_folder])
def test_a_loss_stops_the_station_until_it_is_accepted_and_no_seq_is_given_twice(bench, mishap, running):
    if WINDOWS and running and mishap in (delete, rename, restore_folder):
        with pytest.raises(PermissionError):  # because it is open
            mishap(bench)
        return
    identity = bench.ledger.journal.identity()
    if running:
        bench.ledger.journal.tidy(rows=0)
        bench.card(5)
        mishap(bench)
        with pytest.raises(sqlite3.Error, match="another program"):
            bench.card(6)
        bench.ledger.resume("frames")
    else:
        bench.card(5)
        bench.ledger.journal.close()
        mishap(bench)
    for _ in range(2):
        bench.restart()
        assert "the last card was 5" in bench.ledger.progress.stop.message
    verdict = bench.card(3, own=3)
    assert (verdict.seq, verdict.reason, bench.ledger.journal.identity()) == (6, "stopped", identity)
    with pytest.raises(InputError, match="must be accepted"):
        bench.ledger.clear()
    bench.load()
    bench.ledger.accept_journal("Ada", record=6 if mishap in (delete, empty) else None)
    bench.restart()
    assert bench.card(6).passed
    assert [event.by for event in bench.ledger.journal.events(kind="accept_journal")] == ["Ada"]
    found = audit(bench.data)
    assert (found.fault, len(found.losses)) == ("", 1)


def test_a_copy_put_under_the_log_of_a_crash_is_not_mixed_with_it(bench, tmp_path):
    bench.ledger.journal.tidy(rows=0)
    bench.card(5)
    bench.data = shutil.copytree(bench.data, tmp_path / "crashed")
    whole = Bench(shutil.copytree(bench.data, tmp_path / "untouched"))
    overwrite(bench)
    bench.restart()
    assert bench.ledger.progress.stop.cause == "journal"
    assert [verdict.seq for verdict in bench.ledger.journal.verdicts()] == [1, 2]
    assert whole.card(6).passed


def test_moving_the_folder_and_repeating_a_dry_run_need_no_acceptance(bench, tmp_path):
    home = bench.data
    for place, card in (tmp_path / "moved", 5), (home, 6):
        bench.ledger.journal.close()
        bench.data = bench.data.rename(place)
        bench.restart()
        assert bench.card(card).passed
    bench.ledger.journal.close()
    shutil.rmtree(home)
    home.mkdir()
    bench.restart(), bench.restart()
    assert (bench.load().position, bench.card(1).seq, bench.ledger.progress.stop) == (1, 1, None)


def test_an_old_copy_at_another_path_is_no_move(bench):
    bench.data = bench.copy
    bench.restart()
    assert "the last card was 4" in bench.ledger.progress.stop.message
    bench.ledger.accept_journal()
    bench.restart()
    assert ((card := bench.card(5)).reason, card.seq) == ("ok", 5)


def test_a_journal_replaced_under_a_running_line_brings_its_jobs_product_and_model(tmp_path):
    line = Line(tmp_path, good_cards(2), camera={"trigger": "software"})
    with line:
        first = line.trigger()
        back_up(line.config.data, tmp_path / "backup")
        line.ask("close_job")
        line.ask("add_product", name="Bank")
        line.ask("model", file=str(other_model(tmp_path)), product="Bank")
        line.ask("load_job", name="other", product="Bank")
        shutil.copyfile(tmp_path / "backup" / JOURNAL, line.config.data / JOURNAL)
        status = line.wait(lambda status: status.state == "stopped")
        line.ask("accept_journal")
        second = line.trigger()
    assert (status.product_name, second.job, second.model) == ("Product 1", first.job, first.model)


def test_touching_the_journal_loses_nothing(bench):
    os.utime(bench.data / JOURNAL, ns=(0, 0))
    with pytest.raises(sqlite3.Error):
        bench.card(5)
    bench.ledger.resume("frames")
    assert bench.card(5).passed


def test_a_backup_stops_a_line_on_another_machine_and_takes_a_new_id(bench, tmp_path, monkeypatch):
    identity = bench.ledger.journal.identity()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    back_up(bench.data, tmp_path / "backup")
    with pytest.raises(InputError, match="exists"):
        back_up(bench.data, tmp_path / "backup")
    (tmp_path / "new").mkdir()
    restore(tmp_path / "backup", tmp_path / "new")
    new = Bench(tmp_path / "new")
    assert new.ledger.progress.stop.cause == "journal" and new.ledger.journal.identity() != identity
    new.ledger.accept_journal()
    new.restart()
    assert [new.card(4, own=4).reason, new.card(5).reason] == ["duplicate", "ok"]


def test_reading_a_stopped_line_leaves_no_file(bench):
    bench.ledger.journal.close()
    before = set(bench.data.iterdir())
    with JournalReader(bench.data) as journal:
        assert journal.progress().seq == 4
        assert set(bench.data.iterdir()) == before


@pytest.mark.skipif(WINDOWS, reason="a file there takes the permissions of its folder, whoever made it")
def test_an_empty_log_of_another_user_does_not_block_a_start(bench, monkeypatch):
    bench.ledger.journal.close()
    logs = [bench.data / f"{JOURNAL}-{name}" for name in ("wal", "shm")]
    for log in logs:
        log.touch(0o444)
    monkeypatch.setattr(os, "access", lambda *_: False)  # for root, who may write any file
    bench.restart()
    assert bench.card(5).passed and all(log.stat().st_mode & 0o200 for log in logs)


@pytest.mark.parametrize(
    "damage",
    [lambda text: text[:8192] + b"\xff" * (len(text) - 8192), lambda text: text.replace(b'"seq"', b"-seq-")],
)
def test_a_damaged_journal_is_named_by_all_that_read_it(bench, tmp_path, damage):
    bench.ledger.journal.close()
    (bench.data / JOURNAL).write_bytes(damage((bench.data / JOURNAL).read_bytes()))
    for read, argument in (job_report, 1), (find_card, "1001"), (export_verdicts, tmp_path / "out.csv"):
        with pytest.raises(InputError, match="inspector restore"):
            read(bench.data, argument)


def test_a_line_is_backed_up_loses_its_journal_and_is_restored_and_a_subscriber_hears_all(tmp_path):
    line, heard = Line(tmp_path, good_cards(4), camera={"trigger": "software"}), []
    with line.subscriber() as subscriber:

        def card():
            verdict = line.trigger()
            wait_for(lambda: heard.extend(subscriber.poll()) or verdict in heard)
            return verdict.seq, verdict.frame, verdict.reason

        with line:
            card()
            assert "up to card 1" in inspector("backup", line.config.data, tmp_path / "backup").stdout
            card()
            assert "already running" in inspector("restore", tmp_path / "backup", line.path).stderr
            assert inspector("audit", line.config.data, "--head", line.status().head).returncode == 0
            if WINDOWS:  # where an open file cannot be deleted
                (line.config.data / JOURNAL).write_bytes(b"")
            else:
                (line.config.data / JOURNAL).unlink()
            assert line.wait(lambda status: status.stop).model
            assert card() == (3, "", "stopped")
        assert "replaced-" in inspector("restore", tmp_path / "backup", line.path).stdout
        with line:
            with pytest.raises(Refused, match="must be accepted"):
                line.ask("clear")
            assert inspector("accept", "--record", 3, "--control", line.control).returncode == 0
            line.wait(lambda status: status.ready)
            assert card() == (4, "card_3.bmp", "ok")
    assert [verdict.seq for verdict in heard] == [1, 2, 3, 4] and subscriber.losses
    assert "Traceback" not in line.log
