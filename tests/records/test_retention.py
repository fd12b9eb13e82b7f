import os
import time
from types import SimpleNamespace

import pytest

from inspector.records import retention
from inspector.records.recording import FOLDER, Recording
from inspector.records.recording_settings import RecordingSettings
from inspector.records.recording_writer import RecordingWriter
from inspector.records.retention import DAY_S, START_PAUSE_S
from tests.records.test_recorder import record, seqs

YEAR_S = 365 * DAY_S


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(running_s=0, error_s=0)
    clock.monotonic = lambda: clock.running_s
    clock.time = lambda: time.time() + clock.running_s + clock.error_s
    monkeypatch.setattr(retention, "time", clock)
    return clock


def aged(data, *days):
    """A recording with a part of each age, and the writer of a station that keeps three days."""
    record(data, range(1000, 1000 * len(days) + 1, 1000))
    for part, age in zip(Recording(data / FOLDER).parts(), days, strict=True):
        os.utime(part, (time.time() - age * DAY_S,) * 2)
    return RecordingWriter(data / FOLDER, RecordingSettings(keep_days=3))


def after(seconds, clock, writer):
    clock.running_s += seconds
    writer.tidy()


def test_old_parts_are_deleted_and_logged_also_in_a_recording_that_was_set_aside(tmp_path, clock, caplog):
    caplog.set_level("INFO")
    aged(tmp_path, 9, 1)
    writer = aged(tmp_path, 5, 4, 1)
    after(START_PAUSE_S, clock, writer)
    assert seqs(tmp_path) == [3000]
    assert [entry.verdict.seq for entry in Recording(tmp_path / f"{FOLDER}-1")] == [2000]
    assert caplog.text.count("keep_days") == 3


@pytest.mark.parametrize("wrong_from_the_start", [False, True])
def test_a_clock_that_is_a_year_ahead_for_a_while_deletes_nothing(
    tmp_path, clock, caplog, wrong_from_the_start
):
    clock.error_s = YEAR_S * wrong_from_the_start
    writer = aged(tmp_path, 2.5, 0)
    after(0 if wrong_from_the_start else START_PAUSE_S, clock, writer)
    for clock.error_s in YEAR_S, YEAR_S, 0:
        after(12, clock, writer)
    assert seqs(tmp_path) == [1000, 2000]
    assert "clock jumped by -8760.0 hours" in caplog.text
    after(DAY_S, clock, writer)
    assert seqs(tmp_path) == [2000]


def test_a_part_that_was_dated_wrongly_is_not_lost_and_shelters_no_other(tmp_path, clock):
    after(0, clock, writer := aged(tmp_path, -365, 5, 1, 365))
    after(START_PAUSE_S, clock, writer)
    assert seqs(tmp_path) == [1000, 3000, 4000]


def test_folders_that_the_station_did_not_make_are_spared(tmp_path, clock):
    aged(tmp_path, 9)
    copy = (tmp_path / FOLDER).rename(tmp_path / f"{FOLDER}-2026")
    writer = aged(tmp_path, 1)
    (archive := tmp_path / FOLDER / "0").mkdir()
    os.utime(archive, (0, 0))
    after(START_PAUSE_S, clock, writer)
    assert archive.is_dir() and Recording(copy).parts()
