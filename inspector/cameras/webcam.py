"""Putting settings into a webcam or capture card.

A driver takes the nearest value in silence, so each is read back.
"""

from math import isclose, log2

import cv2

from inspector.cameras.settings import OpenCVSettings
from inspector.errors import InputError

RATE_TOLERANCE = 0.05  # 29.97 will do for 30
V4L2_MANUAL_EXPOSURE, V4L2_EXPOSURE_STEP_US = 1, 100


def configure(capture: cv2.VideoCapture, settings: OpenCVSettings) -> None:
    """In this order, since the format decides which sizes there are, and the size which rates."""
    if settings.pixel_format:
        code = int.from_bytes(settings.pixel_format.encode(), "little")
        _put(capture, cv2.CAP_PROP_FOURCC, code, f"pixel_format = {settings.pixel_format}")
    if size := settings.size:
        sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        for side, length in zip(sides, size, strict=True):
            capture.set(side, length)
        if (actual := tuple(int(capture.get(side)) for side in sides)) != size:
            raise InputError("the camera gives {}×{}, not {}×{}".format(*actual, *size))
    if rate := settings.frame_rate:
        capture.set(cv2.CAP_PROP_FPS, rate)
        if not isclose(given := capture.get(cv2.CAP_PROP_FPS), rate, rel_tol=RATE_TOLERANCE):
            advice = "" if settings.pixel_format else '; try pixel_format = "MJPG"'
            raise InputError(f"the camera gives {given:g} frames a second, not {rate:g}{advice}")
    adjust(capture, settings.exposure_us, settings.gain)


def adjust(capture: cv2.VideoCapture, exposure_us: float | None, gain: float | None) -> None:
    """What may also change between two cards."""
    if exposure_us is not None:
        if capture.getBackendName() == "V4L2":
            capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, V4L2_MANUAL_EXPOSURE)
            exposure = max(round(exposure_us / V4L2_EXPOSURE_STEP_US), 1)
        else:  # Windows counts in powers of two of a second, and turns the automatic off by itself
            exposure = round(log2(exposure_us / 1e6))
        _put(capture, cv2.CAP_PROP_EXPOSURE, exposure, f"exposure_us = {exposure_us:g}")
    if gain is not None:
        _put(capture, cv2.CAP_PROP_GAIN, round(gain), f"gain = {gain:g}")


def _put(capture: cv2.VideoCapture, control: int, value: int, setting: str) -> None:
    if not capture.set(control, value) or capture.get(control) != value:
        raise InputError(f"the camera refuses {setting}")
