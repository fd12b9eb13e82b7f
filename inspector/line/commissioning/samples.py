"""A few images from a source, taken without running the line and without using up a card."""

import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from inspector.cameras.camera import CameraError, Frame, Image
from inspector.cameras.folder import read_frame
from inspector.cameras.settings import CameraSettings, HotFolderSettings
from inspector.cameras.sources import open_camera
from inspector.line.free_running.tracker import cards_in
from inspector.records.images import list_images

SAMPLES = 5
WAIT_S = 5.0


def sample_images(settings: CameraSettings) -> list[Image]:
    """At least one. A live camera must give them all without a fault."""
    frames = _frames(settings)
    faults = [frame.fault for frame in frames if frame.fault]
    if not frames or len(faults) == len(frames) or (faults and settings.live):
        raise CameraError(faults[0] if faults else "there is no image of a card to look at")
    return [frame.image for frame in frames if frame.image is not None]


def _frames(settings: CameraSettings) -> list[Frame]:
    if settings.kind == "hot_folder":
        return _dropped(settings)
    if settings.trigger == "hardware":
        open_camera(settings).close()  # it accepts the trigger line; the pictures need no pulse
        settings = settings.model_copy(update={"trigger": "software"})
    with closing(open_camera(settings)) as camera:
        frames: Iterator[Frame] = camera.frames(until=time.monotonic() + WAIT_S)
        if settings.trigger == "software":
            frames = map(camera.shoot, range(1, SAMPLES + 1))
        elif settings.trigger == "free" and not settings.live:
            frames = (Frame(card.frame, card.middle_view, card.fault) for card in cards_in(frames))
        return list(islice(frames, SAMPLES))


def _dropped(settings: HotFolderSettings) -> list[Frame]:
    """Those that are waiting, or else the last ones inspected."""
    inspected = settings.path / "inspected"
    paths = list_images(settings.path) or (list_images(inspected) if inspected.is_dir() else [])
    return [read_frame(path, settings.bits) for path in paths[-SAMPLES:]]
