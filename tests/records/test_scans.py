import pytest

from inspector.errors import InputError
from inspector.records.scans import LABELS, labelled_scans, labels_bytes, number_in_name
from tests.support import WINDOWS

A, B = "89860001285702027692745670414950", "09860001285702027693560554232850"


def folder_with(folder, names, **lists):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    for name, text in lists.items():
        (folder / name.replace("_", ".")).write_text(text, "utf-8")
    return folder


def pairs(folder):
    return [(path.relative_to(folder).as_posix(), number) for path, number in labelled_scans(folder)]


@pytest.mark.parametrize(
    "written", ["é_2.png", "É_2.PNG", "e\u0301_2.png", "é_2", "C:\\scans\\é_2.png", "./é_2.png"]
)
def test_a_list_from_another_machine_finds_its_images(tmp_path, written):
    text = f"file,number\né_10.png,{B}\n{written},{A}\n"
    folder_with(tmp_path, ["é_2.png", "é_10.png", "unlisted.png"], Labels_TXT=text, notes_csv="x")
    assert pairs(tmp_path) == [("é_2.png", A), ("é_10.png", B)]


def test_a_list_may_name_images_in_subfolders(tmp_path):
    folder_with(tmp_path, ["mon/1.png", "tue/1.png"], cards_csv=f"mon\\1.png,{A}\ntue\\1.png,{B}\n")
    assert pairs(tmp_path) == [("mon/1.png", A), ("tue/1.png", B)]


def test_numbers_alone_go_in_natural_order(tmp_path):
    folder_with(tmp_path, ["10.png", "9.png"], labels_csv=f"{A}\n{B}\n")
    assert pairs(tmp_path) == [("9.png", A), ("10.png", B)]


@pytest.mark.parametrize(
    ("name", "number"),
    [
        (f"{B}.png", B),
        (f"scan_{A}_2.png", A),
        (f"card{A}.png", A),
        (f"img{A}.png", A),
        (f"2026-03-01 {A} (2).JPG", A),
        (f"0007-{A}.png", A),
        ("8986 0001-2857.png", "898600012857"),
        ("65891000040427n030427.png", "65891000040427N030427"),
        ("AB123456.png", "AB123456"),
        ("000000123.png", "000000123"),
        ("card_0001.png", ""),
        ("IMG_4711.jpg", ""),
        ("photo.png", ""),
    ],
)
def test_number_in_a_name(name, number):
    assert number_in_name(name) == number


def test_names_label_a_folder_with_no_list(tmp_path):
    folder_with(tmp_path, [f"{A}.png", f"{B}.png"], readme_txt="Scans of March")
    assert dict(pairs(tmp_path)) == {f"{A}.png": A, f"{B}.png": B}


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({}, "no labels.csv"),
        ({"labels_csv": f"{A}\n"}, "1 numbers for 2 images"),
        ({"labels_csv": f"c.png,{A}\n"}, "row 1: there is no image 'c.png'"),
        ({"labels_csv": f"a.png,{A}\na.png,{B}\n"}, "row 2: .*another number"),
        ({"labels_csv": A, "labels_tsv": B}, "could each be the labels"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, lists, message):
    with pytest.raises(InputError, match=message):
        labelled_scans(folder_with(tmp_path, ["a.png", "b.png"], **lists))


def test_written_labels_read_back_and_hold_no_formula(tmp_path):
    numbers = {"=1+1.png": A, "a, b.png" if WINDOWS else 'a, "b".png': B}
    (folder_with(tmp_path, numbers) / LABELS).write_bytes(labels_bytes(numbers))
    assert dict(pairs(tmp_path)) == numbers
    assert "\n=" not in (tmp_path / "labels.csv").read_text()


def test_names_in_another_code_page_are_refused_with_the_cure(tmp_path):
    folder_with(tmp_path, [name := "щит.png"])
    (tmp_path / "labels.csv").write_bytes(f"file,number\n{name},12345678\n".encode("cp1251"))
    with pytest.raises(InputError, match=r"row 2.*UTF-8"):
        labelled_scans(tmp_path)
