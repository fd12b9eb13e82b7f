import asyncio
import os
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from inspector.console.uploads import Uploads, plain_name
from inspector.errors import InputError
from inspector.jobs.tables import read_bytes


async def chunks(*parts):
    for part in parts:
        if isinstance(part, Exception):
            raise part
        yield part


@given(st.text("./\\ \0\naé\ud800", max_size=6) | st.text())
@example("../journal.sqlite")
@example("é" * 200)
def test_a_name_is_refused_or_stays_in_its_folder(name):
    try:
        plain_name(name)
    except InputError:
        return
    assert (Path("/batch") / name).resolve().parent == Path("/batch")
    assert "\\" not in name
    assert len(name.encode()) <= 255


@pytest.mark.parametrize("name", ["卡 1.PNG", "job (2).xlsx", "<b>&.png", "a..b.csv"])
def test_names_as_people_give_them_are_kept(tmp_path, name):
    uploads = Uploads(tmp_path / "uploads", 0)
    batch = uploads.open_batch()
    asyncio.run(uploads.receive(batch, name, chunks(b"a", b"b")))
    assert read_bytes(uploads.folder(batch) / name) == b"ab"


def test_a_batch_that_is_left_unused_expires(tmp_path):
    uploads = Uploads(tmp_path, 0)
    old, new = uploads.open_batch(), uploads.open_batch()
    asyncio.run(uploads.receive(old, "job.csv", chunks(b"pin")))
    os.utime(uploads.folder(old), (0, 0))
    uploads.expire()
    assert list(tmp_path.iterdir()) == [uploads.folder(new)]


@pytest.mark.parametrize("batch", ["..", ".", "", "0" * 32])
def test_only_a_batch_that_it_opened_is_a_folder(tmp_path, batch):
    with pytest.raises(InputError, match="expired"):
        Uploads(tmp_path / "uploads", 0).folder(batch)


def test_a_broken_upload_leaves_no_part_of_a_file(tmp_path):
    uploads = Uploads(tmp_path / "uploads", 0)
    batch = uploads.open_batch()
    with pytest.raises(ConnectionError):
        asyncio.run(uploads.receive(batch, "job.csv", chunks(b"1234\n", ConnectionError())))
    assert not list(uploads.folder(batch).iterdir())


def test_abandoned_batches_do_not_pile_up(tmp_path):
    uploads = Uploads(tmp_path / "uploads", 0)
    batches = [uploads.open_batch() for _ in range(30)]
    assert len(list((tmp_path / "uploads").iterdir())) < 10
    assert uploads.folder(batches[-1]).is_dir()


def test_the_last_of_the_disk_is_kept_for_the_journal(tmp_path):
    with pytest.raises(InputError, match="kept for the journal"):
        Uploads(tmp_path / "uploads", min_free_mb=1e12).open_batch()


def test_only_its_own_batches_are_cleared_away(tmp_path):
    (tmp_path / "March").mkdir()
    before = Uploads(tmp_path, 0)
    for _ in range(12):
        before.open_batch()
    Uploads(tmp_path, 0)
    assert [path.name for path in tmp_path.iterdir()] == ["March"]
