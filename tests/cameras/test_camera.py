"""The contract, which every source keeps."""

import time
from itertools import islice

import numpy as np
import pytest

from tests.cameras.sources import SHAPE, live, number_of, opened, recorded, shade, tinted, with_aravis

RECORDED = ["folder", "hot_folder", "video"]
LIVE = with_aravis("basler", "opencv")
NUMBERS = list(range(1, 13))


def take(camera, count):
    return list(islice(camera.frames(until=time.monotonic() + 30), count))


def check(frames):
    """Called after the camera is closed, so the images must be the caller's own."""
    for frame in frames:
        assert (frame.fault, frame.image.shape, frame.image.dtype) == ("", SHAPE, np.uint8)
        assert frame.image.flags.c_contiguous
    assert len({frame.name for frame in frames}) == len(frames)
    return [number_of(frame.image) for frame in frames]


@pytest.mark.parametrize("kind", RECORDED)
def test_a_recorded_source_gives_each_image_once_in_order(kind, tmp_path):
    with opened(recorded(kind, tmp_path, [*map(shade, NUMBERS)])) as camera:
        frames = take(camera, len(NUMBERS))
        assert camera.read(0.01) is None
        assert camera.finished == (kind != "hot_folder")
    assert check(frames) == NUMBERS


@pytest.mark.parametrize("kind", RECORDED)
@pytest.mark.parametrize("committed", [1, 9, 12])
def test_a_restart_resumes_after_the_committed_frame(kind, committed, tmp_path):
    table = recorded(kind, tmp_path, [*map(shade, NUMBERS)])
    with opened(table) as camera:
        cursor = take(camera, min(committed + 2, 12))[committed - 1].cursor
    with opened(table, cursor) as camera:
        assert check(take(camera, 12 - committed)) == NUMBERS[committed:]
        assert camera.read(0.01) is None


@pytest.mark.parametrize("kind", LIVE)
def test_a_trigger_gets_what_is_in_view_then_even_after_a_pause(kind, tmp_path):
    frames = []
    with live(kind, tmp_path) as (table, show), opened(table) as camera:
        for number in NUMBERS:
            time.sleep(0.3 if number == 5 else 0)
            show(shade(number))
            frames.append(camera.shoot(number))
        assert camera.read(0.01) is None
    assert check(frames) == NUMBERS


@pytest.mark.parametrize("kind", LIVE)
def test_a_free_running_source_follows_the_view(kind, tmp_path):
    with live(kind, tmp_path) as (table, show), opened(table | {"trigger": "free"}) as camera:
        frames = take(camera, 3)
        show(shade(7))
        coming = camera.frames(until=time.monotonic() + 30)
        frames.append(next(each for each in coming if not each.fault and number_of(each.image) == 7))
    assert check(frames) == [1, 1, 1, 7]


@pytest.mark.parametrize("kind", LIVE)
def test_a_closed_camera_can_be_opened_again(kind, tmp_path):
    with live(kind, tmp_path) as (table, _):
        for _ in range(2):
            with opened(table) as camera:
                assert check([camera.shoot(None)]) == [1]


@pytest.mark.parametrize("kind", RECORDED + LIVE)
def test_colour_comes_as_bgr_and_colour_that_holds_only_grey_as_grey(kind, tmp_path):
    images = [tinted(shade(20)), np.dstack([shade(9)] * 3)]
    if kind in RECORDED:
        with opened(recorded(kind, tmp_path, images)) as camera:
            frames = take(camera, 2)
    else:
        pixels = {"aravis": {"pixel_format": "RGB8"}, "basler": {"pixel_format": "RGB8Packed"}}.get(kind, {})
        with live(kind, tmp_path) as (table, show), opened(table | pixels) as camera:
            frames = [show(image) or camera.shoot(1) for image in images]
    assert [frame.image.shape for frame in frames] == [(*SHAPE, 3), SHAPE]
    assert np.abs(frames[0].image.astype(int) - images[0]).max() <= 4
