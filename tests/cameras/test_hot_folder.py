import time

import numpy as np
import pytest

from inspector.records.images import encode_image, save_image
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
