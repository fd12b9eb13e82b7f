import json
import os
import shutil
import threading
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.protocol.verdict import Verdict, now
from inspector.records.images import load_image
from inspector.records.recorder import MAX_WAITING_BYTES, Recorder
from inspector.records.recording import FOLDER, MANIFEST, MARKER, Recording
from inspector.records.recording_settings import RecordingSettings
from inspector.records.sampling import Sampler
from inspector.vision.drawing import Overlay
from tests.support import wait_for

FRAME = np.random.default_rng(0).integers(0, 256, (100, 100), np.uint8)  # 10 kB as a PNG too
BOXES = np.arange(16, dtype=np.float32).reshape(2, 4, 2)


def verdict(seq, reason="mismatch"):
    return Verdict(seq=seq, verdict="pass" if reason == "ok" else "fail", reason=reason, model="abc")


def record(data, verdicts, **options):
    recorder = Recorder(data, RecordingSettings(**{"min_free_mb": 0} | options))
    for one in verdicts:
        recorder.record(
            verdict(one) if isinstance(one, int) else one, b"model", FRAME, lambda: Overlay(BOXES)
        )
    recorder.close(60)
    return recorder.status()


def seqs(data):
    return [entry.verdict.seq for entry in Recording(data / FOLDER)]


@pytest.mark.parametrize(
    ("options", "kept"), [({"frames": "rejects"}, [2]), ({"frames": "all"}, [1, 2]), ({"frames": "none"}, [])]
)
def test_rejects_alone_or_every_card_are_kept_on_request(tmp_path, options, kept):
    status = record(tmp_path, [verdict(1, "ok"), 2], **options)
    assert (seqs(tmp_path), status["saved"], status["unsaved"]) == (kept, len(kept), 0)


def test_by_default_the_first_passes_of_a_job_are_kept_and_then_one_now_and_then(tmp_path):
    start = now()
    changes = {20: {"time": start + timedelta(minutes=11)}, 21: {"time": start + timedelta(minutes=12)}}
    changes[22] = {"job_id": 2}
    cards = [verdict(seq, "late" if seq == 15 else "ok") for seq in range(1, 23)]
    record(tmp_path, [card.model_copy(update=changes.get(card.seq)) for card in cards])
    assert seqs(tmp_path) == [*range(1, 11), 15, 20, 22]


def test_the_sample_leaves_half_the_quota_to_rejects():
    sampler = Sampler(RecordingSettings(quota_mb=100))
    assert [sampler.wants(verdict(1, reason), used_mb=51) for reason in ("ok", "late")] == [False, True]


def test_a_card_is_found_by_its_seq_with_its_exact_frame_and_model(tmp_path):
    verdicts = [verdict(seq) for seq in (1, 12, 12_345)]
    record(tmp_path, verdicts)
    recording = Recording(tmp_path / FOLDER)
    assert [recording.find(one.seq).verdict for one in verdicts] == verdicts
    assert np.array_equal(load_image(recording.find(12).image), FRAME)
    assert np.array_equal(recording.find(12).overlay.boxes, BOXES)
    assert recording.model_path("abc").read_bytes() == b"model"
    assert recording.find(2) is recording.find(99_999) is None


def test_views_keep_their_order_and_a_lost_frame_keeps_its_verdict(tmp_path):
    views = [FRAME // 2, FRAME, FRAME // 3]
    recorder = Recorder(tmp_path, RecordingSettings(min_free_mb=0))
    recorder.record(verdict(1), b"model", FRAME, views=views)
    recorder.record(verdict(2, "bad_frame"), b"model")
    recorder.close(60)
    first, second = Recording(tmp_path / FOLDER)
    assert np.array_equal([load_image(first.part / saved.file) for saved in first.line.images], views)
    assert np.array_equal(load_image(first.image), FRAME)
    assert second.image is None


def test_saving_stops_at_the_quota_and_deletes_nothing_also_after_a_restart(tmp_path):
    status = record(tmp_path, range(1000, 6000, 1000), quota_mb=0.035)
    assert (status["saved"], status["unsaved"]) == (3, 2)
    assert "quota" in status["problem"]
    assert record(tmp_path, [6000], quota_mb=0.035)["unsaved"] == 1
    assert seqs(tmp_path) == [1000, 2000, 3000]


def test_space_is_left_for_the_journal(tmp_path):
    status = record(tmp_path, [1], min_free_mb=shutil.disk_usage(tmp_path).total / 1e6)
    assert status["unsaved"] == 1
    assert "journal" in status["problem"]


def test_retention_deletes_the_oldest_when_full(tmp_path):
    assert (
        record(tmp_path, range(1000, 6000, 1000), quota_mb=0.035, when_full="delete_oldest")["unsaved"] == 0
    )
    assert seqs(tmp_path) == [3000, 4000, 5000]


def test_a_disk_that_hangs_never_holds_up_the_station(tmp_path, monkeypatch):
    thaw = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: thaw.wait(60))
    recorder = Recorder(tmp_path, RecordingSettings(frames="all", min_free_mb=0))
    frame = np.zeros((2000, 2000), np.uint8)
    room = MAX_WAITING_BYTES // frame.nbytes
    for seq in range(1, 101):
        recorder.record(verdict(seq, "ok"), b"model", frame)
    dropped = recorder.status()["unsaved"]
    recorder.record(verdict(101), b"model", frame)
    assert recorder.status()["unsaved"] == dropped > 100 - room
    thaw.set()
    recorder.close(60)
    assert seqs(tmp_path) == [*range(1, 101 - dropped), 101]


def test_saving_resumes_after_a_failure(tmp_path):
    (tmp_path / FOLDER).touch()
    recorder = Recorder(tmp_path, RecordingSettings(min_free_mb=0))
    recorder.record(verdict(1), b"model", FRAME)
    wait_for(lambda: recorder.status()["unsaved"])
    assert "not being saved" in recorder.status()["problem"]
    (tmp_path / FOLDER).unlink()
    recorder.record(verdict(2), b"model", FRAME)
    recorder.close(60)
    assert (seqs(tmp_path), recorder.status()["problem"]) == ([2], "")


@settings(max_examples=15)
@given(cut=st.integers(1, 300))
def test_a_manifest_cut_by_a_crash_loses_only_its_last_card(tmp_path_factory, cut):
    data = tmp_path_factory.mktemp("data")
    record(data, [1, 2])
    manifest = Recording(data / FOLDER).part_of(1) / MANIFEST
    manifest.write_bytes(manifest.read_bytes()[:-cut])
    assert seqs(data) == [1]
    record(data, [3])
    assert seqs(data) == [1, 3]


def test_a_damaged_line_is_named_and_does_not_stop_the_recorder(tmp_path):
    record(tmp_path, [1])
    with (Recording(tmp_path / FOLDER).part_of(1) / MANIFEST).open("ab") as manifest:
        manifest.write(b"\0\0\0\n")
    with pytest.raises(InputError, match="a line is damaged"):
        seqs(tmp_path)
    assert record(tmp_path, [2])["saved"] == 1


def test_a_new_journal_gets_a_new_recording_and_the_old_one_is_kept(tmp_path):
    record(tmp_path, [5, 6])
    record(tmp_path, [verdict(1, "ok")], frames="rejects")
    assert seqs(tmp_path) == []
    record(tmp_path, [7])
    assert seqs(tmp_path) == [7]
    assert [entry.verdict.seq for entry in Recording(tmp_path / f"{FOLDER}-1")] == [5, 6]


def test_a_newer_format_is_neither_read_nor_written(tmp_path):
    record(tmp_path, [1])
    (tmp_path / FOLDER / MARKER).write_text(json.dumps({"version": 3}))
    with pytest.raises(InputError, match="newer version"):
        seqs(tmp_path)
    assert "newer version" in record(tmp_path, [2])["problem"]
