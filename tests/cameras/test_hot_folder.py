import os
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest

from inspector.records.files import write_atomically
from inspector.records.images import encode_image, list_images, load_image, save_image
from tests.cameras.sources import number_of, opened, shade


@pytest.fixture
def table(tmp_path):
    return {"kind": "hot_folder", "path": tmp_path, "settle_ms": 10}


def next_frame(camera, wait_s=30):
    return next(camera.frames(until=time.monotonic() + wait_s), None)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".tif"])
def test_a_half_written_file_waits_and_is_not_overtaken(table, tmp_path, suffix):
    data = encode_image(np.random.default_rng(0).integers(256, size=(48, 64), dtype=np.uint8), suffix)
    (tmp_path / f"b{suffix}").write_bytes(data[: len(data) // 2])
    with opened(table) as camera:
        assert next_frame(camera, 0.1) is None
        save_image(tmp_path / "a.png", shade(2))
        assert next_frame(camera, 0.1) is None
        (tmp_path / f"b{suffix}").write_bytes(data)
        frames = [next_frame(camera), next_frame(camera)]
    assert [(frame.name, frame.fault) for frame in frames] == [(f"b{suffix}", ""), ("a.png", "")]


def test_a_file_that_is_never_finished_becomes_a_fault(table, tmp_path):
    (tmp_path / "a.png").touch()
    with opened(table | {"patience_s": 0.1}) as camera:
        assert "a.png" in next_frame(camera).fault


def test_a_file_that_its_writer_renames_is_one_card(table, tmp_path):
    (tmp_path / "tmp.png").touch()
    with opened(table) as camera:
        assert next_frame(camera, 0.05) is None
        (tmp_path / "tmp.png").write_bytes(encode_image(shade(1)))
        (tmp_path / "tmp.png").rename(tmp_path / "a.png")
        assert next_frame(camera).name == "a.png"
        assert next_frame(camera, 0.1) is None


def test_one_name_can_be_dropped_again_and_again_and_every_image_is_kept(table, tmp_path):
    with opened(table) as camera:
        for number in 1, 2, 3:
            save_image(tmp_path / "card.png", shade(number))
            frame = next_frame(camera)
            camera.done(frame.cursor)
            assert number_of(frame.image) == number
    assert len([*tmp_path.glob("inspected/*-card.png")]) == 3
    with opened(table) as camera:
        assert next_frame(camera, 0.1) is None


@pytest.mark.parametrize("names", [["card.bmp"], ["card.png"], ["a.png", "b.png"]])
@pytest.mark.parametrize("write", [Path.write_bytes, write_atomically])
def test_an_image_that_is_overwritten_before_it_settles_is_still_a_card(table, tmp_path, names, write):
    with opened(table | {"settle_ms": 150}) as camera:
        frames = []
        for number, name in zip(range(1, 21), cycle(names)):
            write(tmp_path / name, encode_image(shade(number), name[-4:]))
            os.utime(tmp_path / name, (number, number))  # a file's clock may tick too slowly for this loop
            frames += filter(None, [camera.read(0)])
        frames += islice(camera.frames(until=time.monotonic() + 5), 20 - len(frames))
        camera.done(frames[-1].cursor)
    assert [number_of(frame.image) for frame in frames] == list(range(1, 21))
    assert {frame.name for frame in frames} == set(names)
    assert [number_of(load_image(path)) for path in list_images(tmp_path / "inspected")] == list(range(1, 21))


def test_a_file_that_is_sized_first_and_then_filled_is_one_card(table, tmp_path):
    data = encode_image(shade(5), ".bmp")
    with opened(table | {"settle_ms": 500}) as camera:
        for filled in 0, 1500, 3000, len(data):
            (tmp_path / "a.bmp").write_bytes(data[:filled].ljust(len(data), b"\0"))
            assert next_frame(camera, 0.01) is None
        assert np.array_equal(next_frame(camera).image, shade(5))
        assert not list_images(tmp_path)
