import time

import pytest

from inspector.cameras.sources import check_source
from inspector.errors import InputError
from tests.cameras.sources import number_of, opened, recorded, settings, shade


@pytest.fixture
def table(tmp_path):
    return recorded("folder", tmp_path, [shade(1), shade(2), shade(3)])


@pytest.mark.parametrize("preload", [False, True])
def test_a_corrupt_file_keeps_its_place(table, tmp_path, preload):
    (tmp_path / "card_2.png").write_bytes(b"\x89PNG")
    with opened(table | {"preload": preload}) as camera:
        assert [frame.image is None and "card_2" in frame.fault for frame in camera.frames()] == [
            False,
            True,
            False,
        ]


def test_the_request_picks_the_image_and_a_look_uses_none(table):
    with opened(table | {"trigger": "software"}) as camera:
        assert [number_of(camera.shoot(request).image) for request in (None, 1, None, 3)] == [1, 1, 2, 3]
        assert "only 3 images" in camera.shoot(4).fault


def test_a_loop_resumes_in_its_lap(table):
    with opened(table | {"loop": True}) as camera:
        cursors = [camera.read(1).cursor for _ in range(8)]
    with opened(table | {"loop": True}, cursors[4]) as camera:
        assert [camera.read(1).cursor for _ in range(3)] == cursors[5:]
    assert len(set(cursors)) == 8


def test_clearing_played_images_away_skips_none(table, tmp_path):
    with opened(table) as camera:
        cursor = camera.read(1).cursor
    (tmp_path / "card_1.png").unlink()
    with opened(table, cursor) as camera:
        assert [frame.name for frame in camera.frames()] == ["card_2.png", "card_3.png"]


def test_the_rate_spaces_frames_out(table):
    began = time.monotonic()
    with opened(table | {"rate": 10}) as camera:
        assert [*camera.frames()][2].taken - began >= 0.2


def test_a_missing_or_empty_folder_is_refused(tmp_path):
    for path, message in (tmp_path, "no images"), (tmp_path / "gone", "No such file"):
        with pytest.raises(InputError, match=message):
            check_source(settings(kind="folder", path=path))
