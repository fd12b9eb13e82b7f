"""What an emulated camera sees, and how it fails. A test sets it through files, from another process."""

import threading
import time
from collections import namedtuple

import cv2

from inspector.records.files import write_atomically
from inspector.records.images import encode_image
from tests.support import wait_for

FIRST_ID = 65_530  # so that every run wraps
LATE_S = 0.25  # after the camera's timeout has passed
TIMEOUT_MS = 1000  # generous, for a loaded machine

Sent = namedtuple("Sent", "id timestamp image damage delay_s", defaults=("", 0))


class Scene:
    def __init__(self, folder):
        self.folder = folder
        self.picture = folder / "view" / "card.bmp"
        self.description = folder / "camera.xml"  # if it exists, in place of the GigE emulator's own
        self.busy = folder / "busy"  # the camera has more to send
        self.picture.parent.mkdir(parents=True, exist_ok=True)

    def show(self, image, fault=""):
        """`fault` strikes the next exposure."""
        wait_for(lambda: not self.busy.exists())
        for name in (
            self.picture.name,
            "again.bmp",
        ):  # given a single file, pylon's emulator reads it only once
            partial = self.folder / "partial"
            partial.write_bytes(encode_image(image, ".bmp"))
            partial.replace(self.picture.with_name(name))
        if fault:
            write_atomically(self.folder / "fault", fault.encode())

    def pulse(self):
        """A pulse on the trigger line. Returns when the picture has been taken."""
        (self.folder / "pulse").touch()
        (self.folder / "wire").touch()
        wait_for(lambda: not (self.folder / "pulse").exists())

    def on_pulse(self, fire):
        def watch():
            while True:
                wait_for(wire.exists, float("inf"))
                wire.unlink()
                fire()

        wire = self.folder / "wire"
        threading.Thread(target=watch, daemon=True).start()

    def image(self):
        return cv2.imread(str(self.picture), cv2.IMREAD_UNCHANGED)

    def take_fault(self):
        path = self.folder / "fault"
        fault = path.read_text() if path.exists() else ""
        path.unlink(missing_ok=True)
        return fault

    def exposed(self, more_to_send):
        self.busy.touch() if more_to_send else self.busy.unlink(missing_ok=True)
        (self.folder / "pulse").unlink(missing_ok=True)


class Transmitter:
    """Numbers a camera's exposures, and decides what is sent for each."""

    def __init__(self):
        self._id, self._last, self._held = FIRST_ID, None, []

    def send(self, image, fault):
        if fault == "no frame":
            return []
        self._id = 1 if fault == "reset" else self._id % 65535 + 1
        own = Sent(self._id, time.monotonic_ns(), image)
        last, self._last = self._last, own
        held, self._held = self._held, [own] if fault == "out of order" else []
        sent = {
            "lost": [],
            "out of order": [],
            "incomplete": [own._replace(damage="incomplete")],
            "repeated": [last],
            "late": [own._replace(delay_s=TIMEOUT_MS / 1000 + LATE_S)],
        }
        return sent.get(fault, [own]) + held
