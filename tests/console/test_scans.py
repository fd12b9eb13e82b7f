import tempfile
from pathlib import Path

import numpy as np
import pytest

from inspector.console.scans import Scans
from inspector.errors import InputError
from inspector.records.images import encode_image
from inspector.records.scans import labelled_scans


def png(shade):
    return encode_image(np.full((8, 8), shade, np.uint8))


@pytest.fixture
def scans(tmp_path):
    return Scans(tmp_path / "scans")


def add(scans, files):
    incoming = Path(tempfile.mkdtemp(dir=scans.folder.parent))
    for name, content in files.items():
        (incoming / name).write_bytes(content)
    intake = scans.examine(incoming)
    scans.take(intake)
    return intake


def test_a_list_may_name_more_images_than_were_chosen_or_fewer(scans):
    labels = b"File;Number\r\nC:\\scans\\A.png;0012 3456\r\nz.png;9999 9999\r\n"
    add(scans, {"a.png": png(1), "b.png": png(2), "labels.csv": labels, "Thumbs.db": b""})
    assert scans.numbers() == {"a.png": "00123456", "b.png": ""}
    assert labelled_scans(scans.folder) == [(scans.folder / "a.png", "00123456")]


def test_numbers_come_from_file_names_but_a_counter_is_no_number(scans):
    add(scans, {"89860001285702027723.png": png(1)})
    add(scans, {"card_0001.png": png(2)})
    assert list(scans.numbers().values()) == ["89860001285702027723", ""]


@pytest.mark.parametrize("labels", [b"file,number\na.png,1111\nb.png,2222\n", b"1111\n2222\n"])
def test_a_list_that_comes_later_labels_the_scans_already_there(scans, labels):
    add(scans, {"a.png": png(1), "b.png": png(2)})
    add(scans, {"numbers.csv": labels})
    assert scans.numbers() == {"a.png": "1111", "b.png": "2222"}


def test_a_second_series_with_the_same_names_replaces_nothing(scans):
    add(scans, {"a.png": png(1), "labels.csv": b"file,number\na.png,1111\n"})
    second = {
        "a.png": png(2),
        "a (2).png": png(3),
        "labels.csv": b"file,number\na.png,2222\na (2).png,3333\n",
    }
    add(scans, second)
    kept = {(scans.folder / name).read_bytes(): number for name, number in scans.numbers().items()}
    assert kept == {png(1): "1111", png(2): "2222", png(3): "3333"}
    assert not add(scans, second).moves


def test_a_scan_that_comes_again_keeps_its_corrected_number(scans):
    files = {"89860001285702027723.png": png(1)}
    add(scans, files)
    scans.label({"89860001285702027723.png": "89860001285702027724"})
    add(scans, files)
    assert list(scans.numbers().values()) == ["89860001285702027724"]


def test_a_damaged_image_is_named_and_the_others_are_taken(scans):
    intake = add(scans, {"a.png": png(1), "b.png": png(2)[:40]})
    assert list(scans.numbers()) == ["a.png"]
    assert [why.split(":")[0] for why in intake.refused] == ["b.png"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.docx": b"x"}, "Choose PNG"),
        ({"a.png": png(1), "labels.csv": b"file,number\nz.png,1111\n"}, "names none"),
        ({"a.png": png(1), "labels.csv": b"file,number\na.png,8.96529E+19\n"}, "row 2"),
        ({"a.png": png(1), "labels.csv": b"file,number\na.png,1111\na.png,2222\n"}, "row 3"),
        ({"a.png": png(1), "labels.csv": b"1111\n2222\n"}, "2 numbers for 1"),
    ],
)
def test_a_doubtful_upload_is_refused_whole(scans, files, cause):
    with pytest.raises(InputError, match=cause):
        add(scans, files)
    assert not scans.numbers()


@pytest.mark.parametrize("name", ["=1+1.png", 'a,"b".png', "卡 1.PNG"])
def test_an_unusual_name_keeps_its_number(scans, name):
    add(scans, {name: png(1)})
    scans.label({name: "0012"})
    assert scans.numbers() == {name: "0012"}
    assert labelled_scans(scans.folder) == [(scans.folder / name, "0012")]


def test_a_removed_scan_takes_its_label_with_it(scans):
    add(scans, {"a.png": png(1), "b.png": png(2), "labels.csv": b"1111\n2222\n"})
    scans.remove(["a.png"])
    assert labelled_scans(scans.folder) == [(scans.folder / "b.png", "2222")]


@pytest.mark.parametrize("name", ["labels.csv", "../outside.png", "absent.png"])
def test_only_a_scan_can_be_named(scans, name):
    add(scans, {"a.png": png(1)})
    (scans.folder.parent / "outside.png").write_bytes(png(1))
    with pytest.raises(InputError):
        scans.path(name)
