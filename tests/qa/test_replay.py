import json
import os
import shutil
import threading
import time

import numpy as np
import pytest
import zmq

from inspector.errors import InputError
from inspector.qa.parallel import map_ahead
from inspector.records.images import list_images, load_image, save_image
from inspector.records.recording import Recording
from inspector.simulator.belt import Belt
from inspector.simulator.sets import write_belt
from inspector.simulator.setup import Setup
from tests.qa.commands import read_verdicts, replay_folder, run
from tests.support import ODD_LETTER, free_port, inspector

PASSES = [1, 2, 4, 6, 7, 9, 10]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "verdicts.jsonl"


def passes(out):
    return [verdict["seq"] for verdict in read_verdicts(out) if verdict["verdict"] == "pass"]


def test_the_real_command_exits_0_though_it_finds_bad_cards(frames, out, demo_model, cards):
    done = inspector(
        "replay", frames, "--model", demo_model, "--expected", frames / "expected.csv", "--out", out
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "10 cards: 7 passed" in done.stdout
    wrong = read_verdicts(out)[2]
    assert (wrong["frame"], wrong["reason"], wrong["read"]) == ("card_0003.png", "mismatch", cards[2].printed)
    assert passes(out) == PASSES


def test_a_list_of_files_judges_each_image_on_its_own(frames, out, cards):
    shutil.copy(frames / "card_0001.png", frames / "card_0011.png")
    rows = [f"D:\\line\\{name}.PNG;{cards[0].expected}" for name in ("card_0011", "card_0001", "absent")]
    (frames / "some.csv").write_text("\n".join(rows))
    text = replay_folder(frames, "--out", out, expected="some.csv").stdout
    assert passes(out) == [1, 11]
    assert read_verdicts(out)[1]["reason"] == "no_expected"
    assert "row 3: there is no image" in text


def test_numbers_alone_go_in_frame_order_and_a_corrupt_frame_keeps_its_place(frames, out, cards):
    (frames / "card_0002.png").write_bytes(b"\x89PNG cut short")
    (frames / "job.txt").write_text("\n".join(card.expected for card in cards[:9]))
    text = replay_folder(frames, "--out", out, expected="job.txt").stdout
    assert passes(out) == [1, 4, 6, 7, 9]
    assert [read_verdicts(out)[index]["reason"] for index in (1, 9)] == ["bad_frame", "no_expected"]
    assert "9 numbers for 10 cards" in text


def test_a_file_name_that_is_not_utf_8_is_judged_and_written(frames, out, demo_model, tmp_path):
    (frames / "card_0001.png").rename(frames / f"a{ODD_LETTER}.png")
    (frames / f"b{ODD_LETTER}.png").touch()
    for target in out, tmp_path / "out.xlsx":
        run("replay", frames, "--model", demo_model, "--out", target, "--report", tmp_path / "report.html")
    assert [verdict["reason"] for verdict in read_verdicts(out)[:2]] == ["no_expected", "bad_frame"]


def test_a_12_bit_tiff_copy_gives_the_verdicts_of_the_original(shared_data, tmp_path, out):
    original, model = shared_data / "cards-ocrb", tmp_path / "deep.model"
    for part, numbers in ("scans", "labels.csv"), ("line", "expected.csv"):
        (tmp_path / part).mkdir()
        (tmp_path / part / numbers).write_text(
            (original / part / numbers).read_text().replace(".png", ".tif")
        )
        for path in list_images(original / part):
            deep = np.round(load_image(path) / 255 * 4095).astype(np.uint16)
            save_image(tmp_path / part / f"{path.stem}.tif", deep)
    assert inspector("train", tmp_path / "scans", "--out", model).returncode == 0

    def judged(line):
        run("replay", line, "--model", model, "--expected", line / "expected.csv", "--out", out)
        return [{**verdict, "frame": "", "time": ""} for verdict in read_verdicts(out)]

    assert judged(tmp_path / "line") == judged(original / "line")
    assert len(passes(out)) >= 60


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_a_replay_that_ends_early_leaves_the_earlier_output(recording, tmp_path, suffix):
    run("replay", recording, "--out", out := tmp_path / "results" / f"verdicts{suffix}")
    earlier = out.read_bytes()
    with (recording / "000000" / "manifest.jsonl").open("a") as manifest:
        manifest.write("damaged\n")
    with pytest.raises(InputError, match="a line is damaged"):
        run("replay", recording, "--out", out)
    assert (list(out.parent.iterdir()), out.read_bytes()) == ([out], earlier)


def test_a_recording_replays_as_recorded(recording, out):
    done = run("replay", recording, "--out", out, "--max-differences", 0)
    assert (done.exit_code, "No difference" in done.stdout) == (0, True)
    assert read_verdicts(out) == [entry.verdict.model_dump(mode="json") for entry in Recording(recording)]


def test_changed_and_missing_frames_are_reported(recording, cards):
    part = recording / "000000"
    save_image(part / "000000001.png", cards[5].frame)
    touched = cards[6].frame.copy()
    touched[0, 0] ^= 1
    save_image(part / "000000007.png", touched)
    (part / "000000009.png").unlink()
    done = run("replay", recording, "--json", "--max-differences", 0)
    changes = {change["seq"]: change["after"] for change in json.loads(done.stdout)["changes"]}
    assert (done.exit_code, changes) == (1, {1: "mismatch", 7: "ok", 9: "bad_frame"})


def test_last_takes_the_newest_cards(recording, frames, out):
    run("replay", recording.parent, "--last", 2, "--out", out)
    assert passes(out) == [9, 10]
    replay_folder(frames, "--last", 4, "--out", out)
    assert passes(out) == [7, 9, 10]


@pytest.mark.parametrize("video", [False, True])
def test_a_belt_gives_one_verdict_for_each_card(tmp_path, demo_model, video):
    belt = Belt(Setup(), 4, seed=1, bad=0.5, defects=["wrong"], stops=0)
    write_belt(line := tmp_path / "line", belt.setup, belt, belt.truth, video)
    source = [line / "belt.mkv"] if video else [line, "--trigger", "free"]
    options = "--model", demo_model, "--expected", line / "expected.csv", "--truth", line / "truth.csv"
    done = run("replay", *source, *options, "--max-escapes", 0, "--max-false-rejects", 0, "--json")
    assert (done.exit_code, json.loads(done.stdout)["cards"]) == (0, 4)
    if video:
        os.truncate(source[0], source[0].stat().st_size * 3 // 4)
        with pytest.raises(InputError, match=r"belt\.mkv"):
            run("replay", *source, *options, "--out", tmp_path / "out.jsonl")
        assert read_verdicts(tmp_path / "out.jsonl")


def test_a_rehearsal_keeps_the_recorded_pace_and_no_gate_hears_it(recording, monkeypatch):
    monkeypatch.setattr("inspector.qa.rehearsal.SUBSCRIBER_WAIT_S", 60)
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with zmq.Context() as context, context.socket(zmq.SUB) as listener:
        listener.subscribe(b"")
        listener.rcvtimeo = 60_000
        listener.connect(endpoint)
        began = time.monotonic()
        player = threading.Thread(target=run, args=("replay", recording, "--publish", endpoint))
        player.start()
        heard = [listener.recv_multipart() for _ in range(10)]
        assert time.monotonic() - began >= 0.9
        player.join()
    assert {topic for topic, _ in heard} == {b"replay.verdict.pass", b"replay.verdict.fail"}
    assert [json.loads(body)["tag"] for _, body in heard] == list(range(1, 11))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--publish", "tcp://127.0.0.1:5556"], "station's usual endpoint"),
        (["--publish", "5566"], "loopback only"),
        (["--out", "{}/expected.csv"], "would be overwritten"),
        (["--out", "{}/truth.csv"], "would be overwritten"),
        (["--rate", "3"], "goes with --publish"),
        (["--rate", "1e-300", "--publish", "5566"], "at least"),
        (["--out", "{}/journal.sqlite"], "must end in"),
        (["--max-escapes", "0"], "--truth"),
        (["--max-differences", "0"], "no recording"),
        (["--truth", "{}/expected.csv"], 'column "verdict"'),
        (["--model", "{}/truth.csv"], "model"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(frames, out, options, message, monkeypatch):
    monkeypatch.setattr(zmq, "Context", None)  # were a guard to fail, no socket could be opened
    with pytest.raises(InputError, match=message):
        replay_folder(frames, "--out", out, *(option.format(frames) for option in options))
    assert not out.exists()


def test_sources_that_cannot_be_replayed(frames, recording, tmp_path, demo_model):
    (tmp_path / "empty").mkdir()
    (tmp_path / "short.txt").write_text("12345678\n")
    for arguments, message in [
        ([tmp_path / "absent"], "no such"),
        ([tmp_path / "empty"], "holds no recording"),
        ([frames], "give --model"),
        ([frames / "truth.csv", "--model", demo_model], "video"),
        ([frames, "--model", demo_model, "--expected", tmp_path / "short.txt"], "the model reads 32"),
        ([recording, "--expected", frames / "expected.csv"], "its own numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            run("replay", *arguments)


def test_workers_stay_only_a_little_ahead_and_keep_the_order():
    items = iter(range(10_000))
    doubled = map_ahead(lambda item: 2 * item, items, workers=3, batch=4)
    assert [next(doubled) for _ in range(9)] == list(range(0, 18, 2))
    assert next(items) < 50
