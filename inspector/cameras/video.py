"""Video files."""

from collections.abc import Generator
from itertools import islice
from pathlib import Path

import cv2

from inspector.cameras.camera import Camera, Frame, Image, Pace, read_cursor, write_cursor
from inspector.cameras.settings import VideoSettings
from inspector.errors import InputError
from inspector.records.images import to_frame


def open_video(path: Path) -> cv2.VideoCapture:
    if not path.is_file():
        raise InputError(f"{path}: no such video file")
    if any("\ud800" <= letter <= "\udfff" for letter in str(path.absolute())):  # OpenCV would crash
        raise InputError(f"{str(path)!a}: rename the video; its path is not valid text")
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise InputError(f"{path}: this is no video, or it is damaged or truncated")
    return capture


def read_video(path: Path) -> Generator[Image, None, None]:
    """The frames, grey or BGR. A truncated file raises InputError after its last sound frame."""
    capture = open_video(path)
    try:
        stated, rate = round(capture.get(cv2.CAP_PROP_FRAME_COUNT)), capture.get(cv2.CAP_PROP_FPS)
        count, reached, held = 0, 0.0, None
        while (frame := capture.read()[1]) is not None:
            if held is not None:
                yield held
            held = to_frame(frame)  # held back, as the decoder patches up a frame that is cut short
            count, reached = count + 1, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 * rate + 1
        if stated <= 0 or held is None:
            raise InputError(f"{path}: the video was never finished; it breaks off after {count} frames")
        # With a varying frame rate the stated count is only the duration times the rate.
        if max(count, round(reached)) < stated:
            raise InputError(f"{path}: the video is truncated; it breaks off at frame {count} of {stated}")
        yield held
    finally:
        capture.release()


class VideoCamera(Camera):
    def __init__(self, settings: VideoSettings, cursor: str | None = None) -> None:
        open_video(settings.path).release()
        self._path = settings.path
        self._video = read_video(settings.path)
        (played,) = read_cursor(cursor, "video") or [0]
        self._frames = islice(enumerate(self._video, 1), played, None)  # seeking is not exact
        self._pace = Pace(settings.rate)

    def read(self, timeout_s: float) -> Frame | None:
        if self._pace.wait(timeout_s):
            for number, image in self._frames:
                cursor = write_cursor("video", number)
                return Frame(f"{self._path.name}#{number}", image, cursor=cursor)
            self.finished = True
        return None

    def close(self) -> None:
        self._video.close()
