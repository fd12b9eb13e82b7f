"""No test machine has a webcam, so a stand-in keeps the rules of Linux's driver."""

import time

import cv2
import pytest

from inspector.errors import InputError
from tests.cameras.sources import PATIENT, number_of, opened, shade

MJPG, YUYV = (cv2.VideoWriter.fourcc(*name) for name in ("MJPG", "YUYV"))
TABLE = {"kind": "opencv"} | PATIENT


class Webcam:
    """Takes the nearest value in silence, and no exposure while that is automatic."""

    def __init__(self):
        self.controls = {cv2.CAP_PROP_FOURCC: YUYV, cv2.CAP_PROP_AUTO_EXPOSURE: 3, cv2.CAP_PROP_EXPOSURE: 1}
        self.get, self.released = self.controls.get, False

    def set(self, control, value):
        if control == cv2.CAP_PROP_EXPOSURE and self.get(cv2.CAP_PROP_AUTO_EXPOSURE) != 1:
            return False
        if control != cv2.CAP_PROP_FOURCC or value in (MJPG, YUYV):
            fastest = 30 if self.get(cv2.CAP_PROP_FOURCC) == MJPG else 5
            limits = {cv2.CAP_PROP_FPS: fastest, cv2.CAP_PROP_EXPOSURE: 25, cv2.CAP_PROP_GAIN: 100}
            self.controls[control] = min(value, limits.get(control, value))
        return True

    def read(self):
        time.sleep(0.01)
        return True, shade(self.get(cv2.CAP_PROP_EXPOSURE))

    def release(self):
        self.released = True

    def isOpened(self):
        return True

    def getBackendName(self):
        return "V4L2"


@pytest.fixture
def webcam(monkeypatch):
    webcam = Webcam()
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: webcam)
    return webcam


def test_format_rate_and_exposure_are_set_and_exposure_changes_between_cards(webcam):
    with opened(TABLE | {"pixel_format": "MJPG", "frame_rate": 30, "exposure_us": 500, "gain": 9}) as camera:
        assert (webcam.get(cv2.CAP_PROP_FPS), webcam.get(cv2.CAP_PROP_GAIN)) == (30, 9)
        assert number_of(camera.shoot(1).image) == 5
        with pytest.raises(InputError, match="refuses gain = 900"):
            camera.adjust(gain=900)
        camera.adjust(exposure_us=1200)
        assert number_of(camera.shoot(2).image) == 12


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"frame_rate": 30}, 'gives 5 frames a second, not 30; try pixel_format = "MJPG"'),
        ({"pixel_format": "H264"}, "refuses pixel_format = H264"),
        ({"exposure_us": 90_000}, "refuses exposure_us = 90000"),
    ],
)
def test_a_setting_that_does_not_hold_is_named_and_frees_the_device(webcam, wrong, message):
    with pytest.raises(InputError, match=message):
        opened(TABLE | wrong)
    assert webcam.released


def test_a_stream_is_set_up_in_the_camera_itself():
    with pytest.raises(ValueError, match="exposure_us cannot be set"):
        opened({"kind": "opencv", "source": "http://127.0.0.1:1/", "trigger": "free", "exposure_us": 500})
