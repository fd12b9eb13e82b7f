"""Every kind of source, set up to show known images."""

from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from inspector.cameras.settings import CameraSettings
from inspector.cameras.sources import open_camera
from inspector.records.images import save_image
from tests.cameras.basler_emulator import basler_table
from tests.cameras.gige import ADDRESS, gige_emulator, is_isolated
from tests.cameras.scene import Scene
from tests.cameras.stream import mjpeg_stream

SHAPE = 48, 64
PATIENT = {"timeout_ms": 5000}


def settings(**table):
    return TypeAdapter(CameraSettings).validate_python(table)


def opened(table, cursor=None):
    return closing(open_camera(settings(**table), cursor))


def shade(number):
    """An image whose number survives JPEG."""
    return np.full(SHAPE, 10 * number, np.uint8)


def tinted(image):
    """As on orange card stock."""
    return (image[..., None] * [0.7, 0.9, 1.0]).astype(np.uint8)


def number_of(image):
    return round(image.mean() / 10)


def write_video(path, images, codec="FFV1"):
    size = images[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, size, images[0].ndim == 3)
    for image in images:
        writer.write(image)
    writer.release()
    return path


def recorded(kind, folder, images):
    """The table of a source that holds these images."""
    folder.mkdir(exist_ok=True)
    if kind == "video":
        return {"kind": kind, "path": write_video(folder / "cards.mkv", images), "trigger": "each"}
    for number, image in enumerate(images, 1):
        save_image(folder / f"card_{number}.png", image)
    return {"kind": kind, "path": folder} | ({"rate": 0} if kind == "folder" else {"settle_ms": 0})


@contextmanager
def live(kind, folder):
    """The table of a live source, and the function that puts an image in front of it."""
    scene, region = Scene(folder), {"region": [0, 0, *SHAPE[::-1]]}
    scene.show(shade(1))
    if kind == "opencv":
        with mjpeg_stream(shade(1)) as stream:
            yield (
                {"kind": kind, "source": stream.url, "latency_ms": 50, **PATIENT},
                lambda image: setattr(stream, "image", image),
            )
    elif kind == "basler":
        pytest.importorskip("pypylon")
        yield basler_table(scene) | region | PATIENT, scene.show
    else:
        assert is_isolated()
        with gige_emulator(scene):
            yield {"kind": kind, "address": ADDRESS, "frame_rate": 200} | region | PATIENT, scene.show


def with_aravis(*kinds):
    """Aravis's tests exist only in a network namespace, where test_isolated.py runs them."""
    return [*kinds, "aravis"] if is_isolated() else list(kinds)
