import threading
import time

import numpy as np
import pytest

from inspector.cameras.camera import CameraError
from inspector.cameras.opencv import is_repeat
from inspector.errors import InputError
from tests.cameras.sources import number_of, opened, shade, write_video
from tests.cameras.stream import mjpeg_stream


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


def test_a_device_that_repeats_its_last_frame_is_noticed_but_a_black_view_is_not():
    noise = np.random.default_rng(0).integers(256, size=(2, 8, 8), dtype=np.uint8)
    assert is_repeat(noise[0], noise[0].copy())
    assert not is_repeat(noise[0], noise[1])
    assert not is_repeat(shade(0), shade(0))


def test_a_file_is_no_live_camera(tmp_path):
    with pytest.raises(InputError, match='kind = "video"'):
        opened({"kind": "opencv", "source": str(write_video(tmp_path / "a.mkv", [shade(1)]))})


def test_a_triggered_stream_must_state_its_latency():
    with pytest.raises(ValueError, match="needs latency_ms"):
        opened({"kind": "opencv", "source": "http://127.0.0.1:1/"})
