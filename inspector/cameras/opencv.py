"""Webcams, capture cards and network streams, through OpenCV."""

import queue
import re
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from inspector.cameras import webcam
from inspector.cameras.camera import SILENT_STREAM_S, Camera, CameraError, Frame, Image
from inspector.cameras.frame_ids import Buffer, FrameIds
from inspector.cameras.settings import OpenCVSettings
from inspector.errors import InputError
from inspector.records.images import to_frame

QUEUED_FRAMES = 32
OPEN_TIMEOUT_MS = 10_000
SETTLE_S = 0.5  # for the backlog from opening to clear, and the frame rate to show
MIN_IDLE = 0.1  # of a frame's period; a decoder with less to spare is behind the stream


class _Arrival(NamedTuple):
    buffer: Buffer
    idle_s: float  # how long the reader waited for it, apart from decoding


class _Adjustment(NamedTuple):
    exposure_us: float | None
    gain: float | None
    made: Future[None]


class OpenCVCamera(Camera):
    """These sources cannot be triggered and buffer what is not read, so a thread reads all the time."""

    def __init__(self, settings: OpenCVSettings) -> None:
        self._settings = settings
        self._name = re.sub(r"(?<=//).*@|\?.*", "", str(settings.source))  # without password or token
        self._capture = self._open()
        try:
            webcam.configure(self._capture, settings)
        except InputError:
            self._capture.release()
            raise
        self._adjustments: deque[_Adjustment] = deque()  # for the reader, since a capture serves one thread
        self._arrivals: queue.Queue[_Arrival] = queue.Queue(QUEUED_FRAMES)
        self._times: deque[float] = deque([time.monotonic()], maxlen=QUEUED_FRAMES)
        self._ids = FrameIds()
        self._ready: deque[Frame] = deque()
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)
        self._reader.start()
        if settings.trigger == "software":
            time.sleep(SETTLE_S)

    def read(self, timeout_s: float) -> Frame | None:
        if self._settings.trigger == "software":
            self._discard()
        elif not self._ready and (arrival := self._pop(timeout_s)):
            self._ready.extend(self._ids.account(arrival.buffer))
        return self._ready.popleft() if self._ready else None

    def shoot(self, request: int | None) -> Frame:
        """The first frame that was surely exposed after the trigger.

        The frame before it must have arrived after the trigger too. It must also have been waited for:
        frames that come on each other's heels, or as fast as they can be decoded, are a backlog of any age.
        """
        earliest = time.monotonic() + self._settings.latency_ms / 1000
        deadline = earliest + self._settings.timeout_ms / 1000
        period_s = float(np.median(np.diff([*self._times.copy(), earliest])))
        self._discard()
        previous = 0.0
        while (left_s := deadline - time.monotonic()) > 0 and (arrival := self._pop(left_s)):
            buffer, waited = arrival.buffer, arrival.idle_s >= MIN_IDLE * period_s
            arrived = buffer.timestamp / 1e9
            if previous >= earliest and arrived - previous >= period_s / 2 and waited:
                return Frame(str(buffer.id), buffer.image)
            previous = arrived
        return Frame("", fault=f"no fresh frame came within {self._settings.timeout_ms:g} ms of the trigger")

    def adjust(self, exposure_us: float | None = None, gain: float | None = None) -> None:
        if self._settings.is_stream:
            super().adjust(exposure_us, gain)
            return
        self._adjustments.append(adjustment := _Adjustment(exposure_us, gain, Future()))
        try:
            adjustment.made.result(SILENT_STREAM_S)
        except TimeoutError:
            raise CameraError(f"the camera {self._name} has stopped sending frames") from None
        if self._settings.trigger == "software":
            time.sleep(SETTLE_S)  # a webcam takes some frames to obey

    def close(self) -> None:
        self._closing.set()
        self._reader.join(SILENT_STREAM_S)

    def _open(self) -> cv2.VideoCapture:
        source = self._settings.source
        if self._settings.is_stream:
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, OPEN_TIMEOUT_MS]
            limits += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, int(SILENT_STREAM_S * 1000)]
            limits += [cv2.CAP_PROP_N_THREADS, 1]  # each further thread holds one frame back
            capture = cv2.VideoCapture(str(source), cv2.CAP_FFMPEG, limits)
        elif Path(str(source)).is_file():
            raise InputError(f'{source} is a file; play it with kind = "video"')
        else:
            capture = cv2.VideoCapture(source)
        if not capture.isOpened():
            raise CameraError(f"the camera {self._name} cannot be opened")
        return capture

    def _keep_reading(self) -> None:
        count, recent = 0, deque[int](maxlen=QUEUED_FRAMES)
        while not self._closing.is_set():
            self._make_adjustments()
            idle_before_s = time.monotonic() - time.thread_time()
            if (frame := self._capture.read()[1]) is None:
                break
            arrived, idle_s = time.monotonic_ns(), time.monotonic() - time.thread_time() - idle_before_s
            if _is_repeat(image := to_frame(frame), recent):
                continue
            count += 1
            self._times.append(arrived / 1e9)
            with suppress(queue.Full):  # the gap in the count will tell
                self._arrivals.put_nowait(_Arrival(Buffer(count, arrived, image), idle_s))
        self._capture.release()

    def _make_adjustments(self) -> None:
        while self._adjustments:
            exposure_us, gain, made = self._adjustments.popleft()
            try:
                webcam.adjust(self._capture, exposure_us, gain)
                made.set_result(None)
            except InputError as error:
                made.set_exception(error)

    def _pop(self, timeout_s: float) -> _Arrival | None:
        with suppress(queue.Empty):
            return self._arrivals.get(timeout=timeout_s)
        if not self._reader.is_alive() or time.monotonic() - self._times[-1] > SILENT_STREAM_S:
            raise CameraError(f"the camera {self._name} has stopped sending frames")
        return None

    def _discard(self) -> None:
        while self._pop(0):
            pass


def _is_repeat(image: Image, recent: deque[int]) -> bool:
    """A frozen source may serve its last frames for ever. A working sensor's noise never repeats.

    A view that is all black or all white has no noise, and cannot pass either.
    """
    sums = cv2.reduce(image, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
    if (checksum := hash(sums.tobytes())) in recent:
        return bool(np.any(image != image[0, 0]))
    recent.append(checksum)
    return False
