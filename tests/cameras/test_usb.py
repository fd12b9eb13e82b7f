import os

import pytest

from inspector.cameras.usb import usb_advice
from tests.cameras.sources import settings

PORT = "sys/bus/usb/devices/2-1"
MEMORY, NODE = "sys/module/usbcore/parameters/usbfs_memory_mb", "dev/bus/usb/002/007"
SOUND = {
    f"{PORT}:1.0/bInterfaceClass": "ef",
    f"{PORT}:1.0/bInterfaceSubClass": "05",
    f"{PORT}/busnum": "2",
    f"{PORT}/devnum": "7",
    f"{PORT}/speed": "5000",
    "sys/class/video4linux": "",
    "dev/video0": "",
    MEMORY: "1000",
    NODE: "",
}
USB3, WEBCAM = {"kind": "aravis", "address": "Maker-1234"}, {"kind": "opencv"}


def advice(root, table, changes):
    for name, text in (SOUND | changes).items():
        if text is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"{text}\n")
    return usb_advice(settings(**table), root)


@pytest.mark.parametrize(
    ("table", "changes", "cause"),
    [
        (USB3, {MEMORY: "16"}, "usbfs_memory_mb is 16"),
        ({"kind": "basler"}, {f"{PORT}/speed": "480"}, "USB 2 speed"),
        (USB3, {NODE: None}, "compose.usb.yaml"),
        (USB3, {f"{PORT}:1.0/bInterfaceClass": "03"}, "no USB3 Vision camera"),
        (WEBCAM, {"dev/video0": None}, "dev/video0: check the cable"),
    ],
)
def test_each_cause_is_named_alone(tmp_path, table, changes, cause):
    (found,) = advice(tmp_path, table, changes)
    assert cause in found


def test_a_device_that_this_user_may_not_open_names_its_cure(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # the tests may run as root
    assert "udev rule" in advice(tmp_path, USB3, {})[0]
    assert "group video" in advice(tmp_path, WEBCAM, {})[0]


def test_a_camera_that_is_not_on_usb_gets_no_advice(tmp_path):
    assert not advice(tmp_path, {"kind": "aravis", "address": "127.0.0.1"}, {MEMORY: "16"})
