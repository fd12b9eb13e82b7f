import numpy as np

from inspector.records.images import load_image
from inspector.records.scans import labelled_scans, recorded_scans
from inspector.simulator.belt import Belt
from inspector.simulator.setup import Setup
from tests.cameras.sources import live, number_of, shade, write_video
from tests.line.rig import Line, good_cards, write_numbers
from tests.support import inspector


def test_scans_keep_their_numbers_past_a_bad_frame_and_a_second_run_adds_to_them(tmp_path):
    line, out = Line(tmp_path, good_cards(4), model=None), tmp_path / "scans"
    (tmp_path / "frames" / "card_2.bmp").write_bytes(b"BM")
    first = inspector("capture", line.path, out, "--job", tmp_path / "job.csv")
    assert f"left out {line.cards[1].expected}" in first.stdout
    assert inspector("capture", line.path, out, "--job", tmp_path / "job.csv", "--cards", 1).returncode == 0
    for (path, number), index in zip(labelled_scans(out), [0, 2, 3, 0], strict=True):
        assert number == line.cards[index].expected
        assert np.array_equal(load_image(path), line.cards[index].frame)


def test_every_field_of_the_job_is_labelled_and_a_pin_stays_sealed(tmp_path):
    line, out, job = Line(tmp_path, good_cards(2), model=None), tmp_path / "scans", tmp_path / "order.csv"
    records = [{"iccid": f"8999000001285702098712345678901{i}", "pin": f"741{i}"} for i in range(1, 4)]
    job.write_text("iccid,pin\n" + "".join(f"{one['iccid']},{one['pin']}\n" for one in records))
    assert inspector("capture", line.path, out, "--job", job, "--record", 2).returncode == 0
    assert [record for _, record in recorded_scans(out)] == records[1:]
    assert inspector("capture", line.path, out, "--job", tmp_path / "job.csv", "--cards", 1).returncode == 0
    assert [record["pin"] for _, record in recorded_scans(out)] == ["7412", "7413", ""]
    assert b"7412" not in (out / "labels.csv").read_bytes()


def test_a_live_camera_is_triggered_by_enter(tmp_path):
    job, out = write_numbers(tmp_path / "job.csv", ["1001", "1002", "1003"]), tmp_path / "scans"
    with live("basler", tmp_path) as (table, show):
        show(shade(5))
        command = "capture", Line(tmp_path, camera=table).path, out, "--job", job, "--record", 2
        done = inspector(*command, input="\n")
    assert "Put 1002 under the camera" in done.stdout
    assert (done.returncode, "--every" in done.stderr) == (2, True)
    assert [(number_of(load_image(path)), number) for path, number in labelled_scans(out)] == [(5, "1002")]


def test_a_belt_gives_one_scan_of_each_card(tmp_path):
    video = write_video(tmp_path / "belt.avi", list(Belt(Setup(), 3, bad=0)), "MJPG")
    done = inspector(
        "capture", Line(tmp_path, camera={"kind": "video", "path": video}).path, tmp_path / "scans"
    )
    assert "Saved 3 scans" in done.stdout
