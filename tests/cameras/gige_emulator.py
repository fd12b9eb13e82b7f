"""Aravis's GigE Vision emulator, showing a scene. It refuses to run where there is a real network."""

import signal
import sys
import threading
import time
from collections import deque
from ctypes import CDLL, CFUNCTYPE, c_uint32, c_uint64, c_void_p, memmove
from pathlib import Path

import numpy as np

from inspector.cameras.aravis import Aravis
from tests.cameras.gige import ADDRESS, is_isolated
from tests.cameras.scene import Scene, Transmitter

# PyGObject frees the fill callback too early, and hands out only copies of a buffer's memory.
_C = CDLL("libaravis-0.8.so.0")
_C.arv_buffer_get_data.restype = c_void_p

_REGION = 0x130, 0x134, 0x100, 0x104
_TRIGGER_SOURCE, _TRIGGER_SOFTWARE = 0x304, 0x30C
_MONO16, _RGB8 = 0x01100007, 0x02180014


class Emulator:
    def __init__(self, scene):
        self._scene, self._transmitter, self._outbox = scene, Transmitter(), deque()
        description = str(scene.description) if scene.description.exists() else None
        self._server = Aravis.GvFakeCamera.new_full(ADDRESS, "cards", description)
        self._camera = self._server.get_fake_camera()
        self._callback = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32, c_uint32, c_uint32)(self._fill)
        # A GObject's hash is its address.
        _C.arv_fake_camera_set_fill_pattern(c_void_p(hash(self._camera)), self._callback, None)
        scene.on_pulse(self._pulse)

    def _pulse(self):
        """The emulator has no input line, so a pulse is its software trigger, pulled from inside."""
        self._camera.write_register(_TRIGGER_SOURCE, 1)
        self._camera.write_register(_TRIGGER_SOFTWARE, 1)

    def _fill(self, buffer, _data, _exposure, _gain, pixel_format):
        buffer = c_void_p(buffer)
        if not self._outbox:
            self._outbox.extend(self._transmitter.send(self._scene.image(), self._scene.take_fault()))
        self._scene.exposed(more_to_send=len(self._outbox) > 1)
        if not self._outbox:
            self._server.props.gvsp_lost_ratio = 1
            return
        sent = self._outbox.popleft()
        time.sleep(sent.delay_s)
        self._server.props.gvsp_lost_ratio = 0.2 if sent.damage else 0
        _C.arv_buffer_set_frame_id(buffer, c_uint64(sent.id))
        _C.arv_buffer_set_timestamp(buffer, c_uint64(sent.timestamp))
        self._write(buffer, sent.image, pixel_format)
        if self._outbox:
            threading.Thread(target=self._pulse).start()

    def _write(self, buffer, image, pixel_format):
        x, y, width, height = (self._camera.read_register(address)[1] for address in _REGION)
        pixels = image[y : y + height, x : x + width]
        if pixel_format == _MONO16:
            pixels = pixels.astype("<u2") << 8
        elif pixel_format == _RGB8:
            pixels = pixels[..., ::-1] if pixels.ndim == 3 else np.dstack([pixels] * 3)
        memmove(_C.arv_buffer_get_data(buffer, None), pixels.tobytes(), pixels.nbytes)


if __name__ == "__main__":
    assert is_isolated(), "run this in a network namespace that has nothing but loopback"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    emulator = Emulator(Scene(Path(sys.argv[1])))
    print("up", flush=True)
    sys.stdin.read()
