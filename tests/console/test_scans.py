import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.console.archives import unpack_zips
from inspector.console.intake import examine
from inspector.console.scans import Scans
from inspector.errors import InputError
from inspector.records.images import encode_image
from inspector.records.scans import labelled_scans


def png(shade):
    return encode_image(np.full((8, 8), shade, np.uint8))


@pytest.fixture
def scans(tmp_path):
    return Scans(tmp_path / "scans")


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def numbers(scans):
    return {name: scan.number for name, scan in scans.all().items()}


def add(scans, files, relabel=False):
    incoming = Path(tempfile.mkdtemp(dir=scans.folder.parent))
    for name, content in files.items():
        (incoming / name).write_bytes(content)
    unpack_zips(incoming, room_bytes=10_000)
    intake = examine(scans, incoming, relabel=relabel)
    scans.add(intake.files, intake.labels)
    return intake


def test_a_list_may_name_more_images_than_were_chosen_or_fewer(scans):
    labels = b"File;Number\r\nC:\\scans\\A.png;0012 3456\r\nz.png;9999 9999\r\n"
    add(scans, {"a.png": png(1), "b.png": png(2), "labels.csv": labels, "Thumbs.db": b""})
    assert numbers(scans) == {"a.png": "00123456", "b.png": ""}
    assert labelled_scans(scans.folder) == [(scans.folder / "a.png", "00123456")]


def test_numbers_come_from_file_names_but_a_counter_is_no_number(scans):
    add(scans, {"89860001285702027723.png": png(1)})
    add(scans, {"card_0001.png": png(2)})
    assert list(numbers(scans).values()) == ["89860001285702027723", ""]


@pytest.mark.parametrize("labels", [b"file,number\na.png,1111\nb.png,2222\n", b"1111\n2222\n"])
def test_a_list_that_comes_later_labels_the_scans_already_there(scans, labels):
    add(scans, {"a.png": png(1), "b.png": png(2)})
    add(scans, {"numbers.csv": labels})
    assert numbers(scans) == {"a.png": "1111", "b.png": "2222"}


def test_a_second_series_with_the_same_names_replaces_nothing(scans):
    add(scans, {"a.png": png(1), "labels.csv": b"file,number\na.png,1111\n"})
    second = {
        "a.png": png(2),
        "a (2).png": png(3),
        "labels.csv": b"file,number\na.png,2222\na (2).png,3333\n",
    }
    add(scans, second)
    kept = {(scans.folder / name).read_bytes(): number for name, number in numbers(scans).items()}
    assert kept == {png(1): "1111", png(2): "2222", png(3): "3333"}
    assert not add(scans, second).files


def test_a_scan_that_comes_again_keeps_its_corrected_number(scans):
    files = {"89860001285702027723.png": png(1)}
    add(scans, files)
    scans.add({}, {"89860001285702027723.png": {"number": "89860001285702027724"}})
    add(scans, files)
    assert list(numbers(scans).values()) == ["89860001285702027724"]


def test_a_damaged_image_is_named_and_the_others_are_taken(scans):
    intake = add(scans, {"a.png": png(1), "b.png": png(2)[:40]})
    assert list(numbers(scans)) == ["a.png"]
    assert [why.split(":")[0] for why in intake.refused] == ["b.png"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.docx": b"x"}, "Choose PNG"),
        ({"a.png": png(1), "labels.csv": b"file,number\nz.png,1111\n"}, "names none"),
        ({"a.png": png(1), "labels.csv": b"file,number\na.png,8.96529E+19\n"}, "row 2"),
        ({"a.png": png(1), "labels.csv": b"file,number\na.png,1111\na.png,2222\n"}, "row 3"),
        ({"a.png": png(1), "labels.csv": b"1111\n2222\n"}, "2 numbers for 1"),
        ({"a.zip": zipped({"one/a.png": png(1), "two/a.png": png(2)})}, "two files named a.png"),
        ({"a.zip": zipped({"a.png": bytes(20_000)})}, "more than the console can take"),
        ({"a.zip": zipped({"a.png": png(1)})[:-30]}, "a.zip is damaged"),
    ],
)
def test_a_doubtful_upload_is_refused_whole(scans, files, cause):
    with pytest.raises(InputError, match=cause):
        add(scans, files)
    assert not numbers(scans)


@pytest.mark.parametrize("name", ["=1+1.png", 'a,"b".png', "卡 1.PNG"])
def test_an_unusual_name_keeps_its_number(scans, name):
    add(scans, {name: png(1)})
    scans.add({}, {name: {"number": "0012"}})
    assert numbers(scans) == {name: "0012"}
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
        scans.image(name)


FIRST, SECOND = b"file,number\na.png,1111\n", b"file,number\na.png,2222\n"


def test_a_second_batchs_list_labels_that_batch_and_replaces_no_label_unasked(scans):
    add(scans, {"a.png": png(1), "labels.csv": FIRST})
    assert add(scans, {"labels.csv": SECOND}).disputed == ["a.png"]
    add(scans, {"a.png": png(2)})
    add(scans, {"labels.csv": FIRST})
    assert numbers(scans) == {"a.png": "1111", "a (2).png": ""}
    add(scans, {"labels.csv": SECOND})
    assert numbers(scans) == {"a.png": "1111", "a (2).png": "2222"}
    add(scans, {"labels.csv": b"file,number\na.png,3333\n"}, relabel=True)
    assert numbers(scans)["a.png"] == "3333"


def test_a_list_that_could_be_of_either_batch_is_refused(scans):
    for shade in 1, 2:
        add(scans, {"a.png": png(shade)})
    with pytest.raises(InputError, match="together with its images"):
        add(scans, {"labels.csv": SECOND})


def test_a_list_sent_with_a_zip_labels_the_zips_images_and_other_files_are_named(scans):
    add(scans, {"a.png": png(1), "labels.csv": FIRST})
    archive = zipped({"day/": b"", "day/a.png": png(2), "__MACOSX/day/._a.png": b"x", "day/a.gif": b"x"})
    intake = add(scans, {"day.ZIP": archive, "labels.csv": SECOND})
    assert numbers(scans) == {"a.png": "1111", "a (2).png": "2222"}
    assert [why.split(":")[0] for why in intake.refused] == ["a.gif"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10_000), st.integers(0, 255))
def test_a_damaged_zip_is_unpacked_or_refused(at, byte):
    content = bytearray(zipped({"a.png": png(1), "b.csv": FIRST}))
    content[at % len(content)] = byte
    with tempfile.TemporaryDirectory() as folder:
        (archive := Path(folder, "a.zip")).write_bytes(content)
        try:
            unpack_zips(archive.parent, 10_000)
        except InputError:
            assert archive.exists()
        else:
            assert not archive.exists()


def test_a_label_of_another_length_is_refused_by_its_scans_name(scans):
    add(scans, {"a.png": png(1), "labels.csv": FIRST})
    with pytest.raises(InputError, match=r"b\.png: its number has 5 characters, and the other scans' have 4"):
        add(scans, {"b.png": png(2), "labels.csv": b"file,number\nb.png,22222\n"})


def test_a_later_list_adds_fields_and_those_not_printed_can_be_forgotten(scans):
    add(scans, {"a.png": png(1), "b.png": png(2), "labels.csv": b"1111\n2222\n"})
    add(scans, {"labels.csv": b"file,Ki,ICCID,PIN\na.png,00FF00FF,1111,0417\n"})
    scans.keep_only(["iccid", "pin"])
    labels = [scan.label for scan in scans.all().values()]
    assert labels == [{"iccid": "1111", "pin": "0417"}, {"iccid": "2222", "pin": ""}]


def test_a_new_scan_of_an_old_name_is_another_scan(scans):
    add(scans, {"a.png": png(1)})
    seen = {"a.png": scans.all()["a.png"].stamp}
    scans.remove(seen)
    add(scans, {"a.png": png(2)})
    with pytest.raises(InputError, match="Nothing was changed"):
        scans.require_unchanged(seen)
