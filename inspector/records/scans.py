"""Pairing the images of a folder with the numbers that a list, or their own names, give them."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from inspector.errors import InputError
from inspector.jobs.lists import NumberList, fold_name, read_list, read_records
from inspector.jobs.numbers import bare
from inspector.records.images import image_names, list_images
from inspector.vision.lengths import MIN_LENGTH
from inspector.vision.model import NUMBER

LABELS = "labels.csv"
LIST_NAMES = ("labels", "label", "expected", "numbers")  # best first

_LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_AFFIXES = re.compile(r"^(IMG|PIC)| ?\(\d+\)$| - COPY$")
_COUNTER_LENGTH = 6  # up to here, digits in a name more likely count the files: card_0001, IMG_4711


def labelled_scans(folder: Path | str, labels: Path | str | None = None) -> list[tuple[Path, str]]:
    """Each scan with its number, in natural order: from `labels`, a list in the folder, or the file names.

    Images that the list does not name are left out.
    """
    return [(path, next(iter(record.values()))) for path, record in recorded_scans(folder, labels)]


def recorded_scans(
    folder: Path | str, labels: Path | str | None = None, fields: Sequence[str] = ()
) -> list[tuple[Path, dict[str, str]]]:
    """As `labelled_scans`, with a label for each of `fields`, or for every column; the key's comes first."""
    folder = Path(folder)
    names = image_names(folder)
    labels = labels or find_list(folder)
    listed = read_fields(labels, fields) if labels else None
    if listed and listed.files:
        names += _in_subfolders(folder, listed.files)
    _require_images(folder, names)
    if listed is None:
        if len(fields) > 1:
            raise InputError(f"{folder} has no labels.csv, and file names can give only one field")
        key, numbers = fields[0] if fields else NUMBER, _from_names(names, folder)
        return [(folder / name, {key: number}) for name, number in zip(names, numbers, strict=True)]
    if listed.files:
        indices, strays = _indices_by_name(listed, names)
        if strays:
            raise InputError(f"{listed.name}, {strays[0]}")
    elif len(listed.numbers) == len(names):
        indices = {name: index for index, name in enumerate(names)}
    else:
        raise InputError(
            f"{listed.name} has {len(listed.numbers)} numbers for {len(names)} images; "
            'give one for each, or add a "file" column'
        )
    return [(folder / name, listed.record(indices[name])) for name in names if name in indices]


def read_fields(path: Path | str, fields: Sequence[str]) -> NumberList:
    """These columns of a list, or with no `fields`, all that could be printed."""
    return read_list(path, fields) if fields else read_records(path)


def images_in(folder: Path) -> list[Path]:
    """At least one, in natural order."""
    names = image_names(folder)
    _require_images(folder, names)
    return [folder / name for name in names]


def _require_images(folder: Path, names: Sequence[str]) -> None:
    if not names:
        raise InputError(f"{folder} holds no PNG, JPEG, BMP, TIFF or PGM images")


def find_list(folder: Path) -> Path | None:
    """The folder's list of labels: the one with a usual name, or else its only table."""
    lists = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in _LIST_SUFFIXES and not path.name.startswith((".", "~$"))
    ]
    groups = [[path for path in lists if path.name.lower().split(".")[0] == stem] for stem in LIST_NAMES]
    tables = [path for path in lists if path.suffix.lower() != ".txt"]
    found = next((group for group in groups if group), tables)
    if len(found) > 1:
        names = " and ".join(path.name for path in found[:5])
        raise InputError(f"{folder}: {names} could each be the labels; choose one with --labels")
    return found[0] if found else None


def numbers_by_name(listed: NumberList, names: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The number that a `file,number` list gives each image, and a remark on each row that names none."""
    indices, strays = _indices_by_name(listed, names)
    return {name: listed.numbers[index] for name, index in indices.items()}, strays


def _indices_by_name(listed: NumberList, names: Sequence[str]) -> tuple[dict[str, int], list[str]]:
    indices: dict[str, int] = {}
    strays = []
    files = listed.files or []
    for index, (row, file, name) in enumerate(
        zip(listed.rows, files, match_names(files, names), strict=True)
    ):
        if name is None:
            cure = "" if file.isascii() else "; if the name is garbled, save the list as CSV (UTF-8) or xlsx"
            strays.append(f"row {row}: there is no image {file!r}{cure}")
        elif listed.numbers[indices.setdefault(name, index)] != listed.numbers[index]:
            raise InputError(f"{listed.name}, row {row}: {name!r} has another number in an earlier row")
    return indices, strays


def match_names(written: Sequence[str], names: Sequence[str]) -> list[str | None]:
    """Which of `names` each written path means, if just one.

    A list from another machine may differ in its folders, letter case and Unicode form, or omit suffixes.
    """
    exact = set(names)
    loose: defaultdict[str, list[str]] = defaultdict(list)
    if not exact.issuperset(written):
        for name in names:
            for key in {fold_name(name), fold_name(name.rpartition(".")[0])}:
                loose[key].append(name)

    def match(path: str) -> str | None:
        base = path.rpartition("/")[2]
        for form in (path, base):
            if form in exact:
                return form
            if len(found := loose.get(fold_name(form), [])) == 1:
                return found[0]
        return None

    return [match(path) for path in written]


def _in_subfolders(folder: Path, files: Sequence[str]) -> list[str]:
    """The images of the folders below `folder` that a list mentions."""
    parents = sorted({Path(file).parent for file in files})
    below = [p for p in parents if p.parts and not p.is_absolute() and ".." not in p.parts]
    return [
        f"{p.as_posix()}/{image.name}"
        for p in below
        if (folder / p).is_dir()
        for image in list_images(folder / p)
    ]


def _from_names(names: Sequence[str], folder: Path) -> list[str]:
    numbers = [number_in_name(name) for name in names]
    length = Counter(map(len, numbers)).most_common(1)[0][0]
    odd = [name for name, number in zip(names, numbers, strict=True) if not number or len(number) != length]
    if odd:
        raise InputError(
            f"{folder} has no labels.csv (columns file,number), "
            f"and the name {odd[0]!r} does not give the card's number"
        )
    return numbers


def number_in_name(name: str) -> str:
    """The longest part of a file's name that is a number, as in `scan_8986 0001 2857_2.png`, or ""."""
    stem = _AFFIXES.sub("", Path(name).stem.upper())
    word = r"[A-Z]{0,3}\d[0-9A-Z]*"
    groups = re.findall(rf"(?<![A-Z0-9]){word}(?:[ -]{word})*|\d+", stem)
    # One long word is the whole number; what a dash or a space joins to it is a counter or a date.
    parts = [part for group in groups for part in re.findall(r"[0-9A-Z]{9,}", group) or [bare(group)]]
    number = max(parts, key=len, default="")
    alone = number == Path(name).stem.upper() and len(number) >= MIN_LENGTH and number[0] != "0"
    return number if alone or len(number) > _COUNTER_LENGTH else ""


def labels_bytes(labels: Mapping[str, str | Mapping[str, str]]) -> bytes:
    """A labels.csv of file names and their records, with the columns in the records' order.

    A plain number goes in the first.
    """
    fields = [
        *dict.fromkeys(name for label in labels.values() if not isinstance(label, str) for name in label)
    ]
    text, columns = io.StringIO(), fields or [NUMBER]
    writer = csv.DictWriter(text, ["file", *columns], lineterminator="\n")
    writer.writeheader()
    for name, label in labels.items():
        record = {columns[0]: label} if isinstance(label, str) else label
        # "./" keeps a spreadsheet from running a name such as "=1+1.png" as a formula.
        writer.writerow({"file": name if name[0].isalnum() else f"./{name}", **record})
    return text.getvalue().encode()
