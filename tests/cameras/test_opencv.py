import threading
import time
from itertools import cycle

import numpy as np
import pytest

from inspector.cameras.camera import CameraError
from inspector.errors import InputError
from tests.cameras.sources import SHAPE, number_of, opened, shade, write_video
from tests.cameras.stream import RATE, mjpeg_stream, stalling_stream


def test_frames_held_up_in_the_network_are_not_paired_with_a_trigger():
    with (
        mjpeg_stream(shade(1)) as stream,
        opened({"kind": "opencv", "latency_ms": 0, "source": stream.url, "timeout_ms": 5000}) as camera,
    ):
        stream.stalled = True
        time.sleep(0.3)
        stream.image = shade(2)
        threading.Timer(0.1, setattr, [stream, "stalled", False]).start()
        assert number_of(camera.shoot(1).image) == 2


def test_a_stalled_stream_fails_the_card_and_a_broken_one_is_lost():
    with mjpeg_stream(shade(1)) as stream:
        table = {"kind": "opencv", "latency_ms": 0, "source": stream.url.replace("//", "//admin:secret@")}
        with opened(table) as camera:
            stream.stalled = True
            time.sleep(0.2)
            assert "no fresh frame" in camera.shoot(1).fault
            stream.up = False
            with pytest.raises(CameraError, match="stopped sending") as lost:
                list(camera.frames(until=time.monotonic() + 30))
        with pytest.raises(CameraError, match="cannot be opened") as absent:
            opened(table)
    assert "secret" not in f"{lost.value} {absent.value}"


def test_a_file_is_no_live_camera(tmp_path):
    with pytest.raises(InputError, match='kind = "video"'):
        opened({"kind": "opencv", "source": str(write_video(tmp_path / "a.mkv", [shade(1)]))})


def test_a_triggered_stream_must_state_its_latency():
    with pytest.raises(ValueError, match="needs latency_ms"):
        opened({"kind": "opencv", "source": "http://127.0.0.1:1/"})


@pytest.mark.parametrize("frames", [1, 3])
def test_a_stream_that_repeats_its_last_frames_gives_no_card_a_picture(frames):
    noise = cycle(np.random.default_rng(0).integers(256, size=(frames, *SHAPE), dtype=np.uint8))
    with mjpeg_stream(shade(1)) as stream:
        table = {"kind": "opencv", "latency_ms": 0, "source": stream.url, "timeout_ms": 300}
        with opened(table) as camera:
            stream.image = noise
            time.sleep(0.3)
            assert "no fresh frame" in camera.shoot(1).fault
            with pytest.raises(CameraError, match="stopped sending"):
                list(camera.frames(until=time.monotonic() + 30))


def test_the_decoder_holds_no_frames_back_however_many_cores_there_are(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_THREADS", "16")
    video = write_video(tmp_path / "a.mkv", [shade(number) for number in range(1, 26)], "FFV1").read_bytes()
    with (
        stalling_stream(video[: video.rindex(b"\x1c\x53\xbb\x6b")]) as url,  # without the closing index
        opened({"kind": "opencv", "source": url, "trigger": "free"}) as camera,
    ):
        assert number_of(list(camera.frames(until=time.monotonic() + 1))[-1].image) == 25


def test_frames_that_wait_for_a_slow_decoder_are_not_paired_with_a_trigger(monkeypatch):
    def slowly(frame):
        done = time.thread_time() + 1.5 / RATE
        while time.thread_time() < done:
            pass
        return frame

    monkeypatch.setattr("inspector.cameras.opencv.to_frame", slowly)
    with (
        mjpeg_stream(shade(1)) as stream,
        opened({"kind": "opencv", "latency_ms": 0, "source": stream.url}) as camera,
    ):
        stream.image = shade(2)
        assert "no fresh frame" in camera.shoot(1).fault
