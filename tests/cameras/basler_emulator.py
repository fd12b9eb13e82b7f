"""pylon's emulator, showing a scene. It can fail a buffer; other faults are put in just behind the driver."""

import os
import time
from collections import deque

from inspector.cameras.frame_ids import Buffer
from tests.cameras.scene import Scene, Transmitter
from tests.support import ROOT


def basler_table(scene):
    features = {"TestImageSelector": "Off", "ImageFileMode": "On", "ImageFilename": str(scene.picture.parent)}
    return {"kind": "basler", "transport": "emulator", "exposure_us": 100, "features": features}


def faulty_environment(scene):
    """For `inspector run`, so that it calls `inject_faults` before it forks the grabber."""
    (scene.folder / "sitecustomize.py").write_text(
        "import pathlib, sys\n"
        "if 'run' in sys.orig_argv:\n"
        f"    from {__name__} import inject_faults\n"
        "    inject_faults(pathlib.Path(__file__).parent)\n"
    )
    return os.environ | {"PYTHONPATH": f"{scene.folder}:{ROOT}"}


def inject_faults(folder):
    from inspector.cameras import basler

    scene, transmitter = Scene(folder), Transmitter()

    class FaultyDevice(basler.BaslerDevice):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self._outbox, self._fault = deque(), ""
            scene.on_pulse(self.fire)

        def set(self, feature, value):
            """The emulator has no input line, so a pulse is its software trigger."""
            super().set(feature, "Software" if feature == "TriggerSource" else value)

        def start(self):
            super().start()
            self._outbox.clear()

        def fire(self):
            self._fault = scene.take_fault()
            if self._fault == "incomplete":
                self.set("ForceFailedBufferCount", 1)
                self._camera.ForceFailedBuffer.Execute()
            super().fire()

        def pop(self, timeout_s):
            if not self._outbox and (buffer := super().pop(timeout_s)):
                sends = transmitter.send(buffer.image, self._fault)
                self._outbox.extend((time.monotonic() + sent.delay_s, sent) for sent in sends)
                scene.exposed(more_to_send=False)
            if self._outbox and self._outbox[0][0] <= time.monotonic():
                return Buffer(*self._outbox.popleft()[1][:3])
            return None

    basler.BaslerDevice = FaultyDevice
