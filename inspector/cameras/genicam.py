"""What all industrial cameras share: triggering, and pairing frames with cards."""

import time
from collections import deque
from dataclasses import replace

from inspector.cameras.camera import SILENT_STREAM_S, Camera, CameraError, Frame
from inspector.cameras.features import Device, adjust, configure
from inspector.cameras.frame_ids import FrameIds
from inspector.cameras.settings import GenICamSettings

BUFFERS = 32  # frames that the driver can hold while the grabber is held up
PING_S = 0.5
DATING_S = 0.005  # how much older than it is a frame may be taken to be


class GenICamCamera(Camera):
    def __init__(self, device: Device, settings: GenICamSettings) -> None:
        self._device = device
        self._settings = settings
        self._ready: deque[Frame] = deque()
        self._next_ping = 0.0
        try:
            configure(device, settings)
            self._start()
        except BaseException:
            device.close()
            raise

    def read(self, timeout_s: float) -> Frame | None:
        if self._settings.trigger == "software":
            self._discard_unasked()
        elif not self._ready:
            if self._ids.lost_count:
                raise CameraError("the camera's frame ids jumped, so cards may have gone uncounted")
            self._ready.extend(self._receive_dated(timeout_s))
        if self._ready:
            return self._ready.popleft()
        self._check_alive()
        return None

    def shoot(self, request: int | None) -> Frame:
        self._discard_unasked()
        self._device.fire()
        deadline = time.monotonic() + self._settings.timeout_ms / 1000
        frames: list[Frame] = []
        while not frames and (left_s := deadline - time.monotonic()) > 0:
            frames = self._receive(left_s)
        # If the trigger's own frame may still be on its way, the next trigger must not find it.
        self._in_doubt = len(frames) != 1 or frames[0].image is None
        if not frames:
            return Frame("", fault=f"no frame came within {self._settings.timeout_ms:g} ms of the trigger")
        return frames[0]

    def adjust(self, exposure_us: float | None = None, gain: float | None = None) -> None:
        adjust(self._device, exposure_us, gain)

    def close(self) -> None:
        self._device.close()

    def _start(self) -> None:
        self._device.start()
        self._ids = FrameIds()
        self._in_doubt = False
        self._heard = self._none_at = time.monotonic()

    def _receive_dated(self, timeout_s: float) -> list[Frame]:
        """Dated to when the driver last had none, so that a wait in its queue counts towards the deadline."""
        began = time.monotonic()
        if not (frames := self._receive(0)):
            self._none_at = began
            frames = self._receive(min(timeout_s, DATING_S))
        return [replace(frame, taken=self._none_at) for frame in frames]

    def _receive(self, timeout_s: float) -> list[Frame]:
        if (buffer := self._device.pop(timeout_s)) is None:
            return []
        self._heard = time.monotonic()
        return self._ids.account(buffer)

    def _discard_unasked(self) -> None:
        if self._in_doubt:
            self._start()
        for _ in range(BUFFERS + 1):
            if (buffer := self._device.pop(0)) is None:
                return
            self._ids.account(buffer)
        raise CameraError("the camera sends frames without being triggered")

    def _check_alive(self) -> None:
        now = time.monotonic()
        if self._settings.trigger == "free" and now - self._heard > SILENT_STREAM_S:
            raise CameraError("the camera has stopped sending frames")
        if now >= self._next_ping:
            self._next_ping = now + PING_S
            self._device.ping()
