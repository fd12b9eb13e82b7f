import numpy as np
import pytest

from inspector.cameras.video import read_video
from inspector.errors import InputError
from tests.cameras.sources import write_video

NOISE = list(np.random.default_rng(0).integers(256, size=(40, 96, 128), dtype=np.uint8))
FORMATS = [("mkv", "FFV1"), ("avi", "MJPG"), ("avi", "FFV1"), ("mp4", "mp4v"), ("mkv", "mp4v")]


@pytest.mark.parametrize(("suffix", "codec"), FORMATS)
def test_a_truncated_video_is_reported(suffix, codec, tmp_path):
    path = write_video(tmp_path / f"Bänd 1.{suffix}", NOISE, codec)
    whole, data = list(read_video(path)), path.read_bytes()
    assert [frame.shape for frame in whole] == [NOISE[0].shape] * 40
    for share in 0, 0.01, 0.5, 0.95:
        path.write_bytes(data[: int(share * len(data))])
        frames = []
        with pytest.raises(InputError, match=r"truncated|breaks off"):
            frames.extend(read_video(path))
        assert all(map(np.array_equal, frames, whole))


def test_a_missing_video_is_named(tmp_path):
    with pytest.raises(InputError, match=r"belt\.mkv: no such"):
        next(read_video(tmp_path / "belt.mkv"))
