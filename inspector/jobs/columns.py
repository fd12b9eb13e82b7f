"""Finding, at the top of a list, where its rows start and which columns hold the key and the files."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from inspector.errors import InputError
from inspector.jobs.numbers import bare, resembles_number
from inspector.jobs.tables import Row, column_name
from inspector.vision.model import NUMBER

FILE_HEADING = re.compile(
    r"(image|img|frame|scan|picture|photo)?(file)?(name|path)?(?<=.)|datei(name)?|文件名?"
)
_NUMBER_HEADING = re.compile(
    r"(expected|printed)?(card|serial|sim)?(numbers?|num|no|nr|id)?(?<=.)"
    r"|iccid|eid|sn|labels?|text|code|digits|value|(karten|serien)?nummer|num[eé]ro|número|卡号|号码"
)
_FIELD_HEADING = re.compile(r"\D+\d?")
_COUNTERS = ("no", "nr", "num", "id")  # these often only count the rows
# Best first.
_RANKS = {"number": 0, "expected": 1, "expectednumber": 1, "cardnumber": 2, "iccid": 3, "eid": 3}
_IMAGE = re.compile(r"\.(png|jpe?g|bmp|tiff?|pgm)\W*$", re.IGNORECASE)
_DATE = re.compile(r"\s*((19|20)\d\d-\d\d-\d\d|\d\d?-\d\d?-(19|20)\d\d)(\s|T|$)")
_WORD = re.compile(r"\b[^\W\d]{3}|[^\W\da-zA-Z]")
_NO_VALUE = re.compile(r"#[^\s!?]+[!?]|#?n/a|#nv|null|nan|none", re.IGNORECASE)
_RANGE_END = re.compile(r"(from|to|first|last|start|end|von|bis)(card)?(number|no|iccid)?")


class Columns(NamedTuple):
    start: int  # index of the first row of data among the rows given
    number: int
    file: int | None
    header: Sequence[str] = ()  # as written; empty if the list has none
    titled: bool = False  # the first row of data looks like a title


def find_columns(head: Sequence[Row], name: str, fields: Sequence[str] = ()) -> Columns | None:
    """None if these rows hold no list. The key is headed as the first field, or else as a number."""
    rows = [cells for _, cells in head]
    return _by_headings(rows, name, fields) or _by_content(rows, name)


def find_any_columns(head: Sequence[Row], name: str) -> Columns | None:
    """For a list whose fields are not known: if no heading makes one column the number, the leftmost is."""
    rows = [cells for _, cells in head]
    with suppress(InputError):
        if columns := _by_headings(rows, name, ()):
            return columns
    return find_columns(head, name, [_leftmost_field(rows) or NUMBER])


def _leftmost_field(rows: list[list[str]]) -> str | None:
    """The name of the first column of numbers, if a header of several names stands just above the rows."""
    for index, cells in enumerate(rows[:-1]):
        body = rows[index + 1 :]
        if not 2 <= len(cells) <= len(body[0]) or _holds_number(cells) or any(map(_IMAGE.search, cells)):
            continue
        if any(map(_is_number, body[0])) and (columns := _number_columns(body)):
            heading = cell(cells, columns[0])
            if _FIELD_HEADING.fullmatch(column_name(heading)) and not _NO_VALUE.fullmatch(heading.strip()):
                return column_name(heading)
    return None


def number_among(names: Sequence[str]) -> str | None:
    """Which of these column names is the card's number, if one is beyond doubt."""
    ranks = {name: _RANKS.get(name, len(_RANKS)) for name in names if _NUMBER_HEADING.fullmatch(name)}
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    return best[0] if len(best) == 1 else None


def cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _by_headings(rows: list[list[str]], name: str, fields: Sequence[str]) -> Columns | None:
    key, *others = map(column_name, fields or [NUMBER])
    for index, cells in enumerate(rows):
        if _holds_number(cells) and not _is_title(rows, index):
            return None
        headings, body = [column_name(text) for text in cells], rows[index + 1 :]
        named = [
            column
            for column, heading in enumerate(headings)
            if heading == key or (_NUMBER_HEADING.fullmatch(heading) and heading not in others)
        ]
        if not named or (body and any(_is_heading(text) for text in body[0]) and body[0] != cells):
            continue
        filled = [column for column in _number_columns(body) if column in named]
        ranks = {
            column: (_RANKS | {key: -1}).get(headings[column], len(_RANKS)) for column in filled or named
        }
        if not filled and (_number_columns(body) or not any(map(_is_heading, cells))):
            continue
        best = [column for column, rank in ranks.items() if rank == min(ranks.values())]
        counting = filled and all(key != headings[column] in _COUNTERS for column in best)
        number = _only(_number_columns(body) if counting else best, body, name)
        files = [
            c for c, heading in enumerate(headings) if heading != "name" and FILE_HEADING.fullmatch(heading)
        ]
        file = _file_column(body)
        return Columns(index + 1, number, files[0] if file is None and files else file, cells)
    return None


def _by_content(rows: list[list[str]], name: str) -> Columns | None:
    candidates = _number_columns(rows)
    if not candidates:
        return None
    number = _only(candidates, rows, name)
    length = Counter(len(bare(cell(cells, number))) for cells in reversed(rows)).most_common(1)[0][0]

    def is_data(cells: list[str]) -> bool:
        # In doubt a row is data, and gets refused: to skip it would shift every record after it.
        text = cell(cells, number)
        wordy = _WORD.search(text) and len(bare(text)) != length
        numeric = any(map(str.isdigit, text)) and not wordy and not _DATE.match(text)
        lost = _NO_VALUE.fullmatch(text.strip())
        return numeric or bool(lost) or (len(cells) > 1 and any(map(_IMAGE.search, cells)))

    start = next((index for index, cells in enumerate(rows) if is_data(cells)), 0)
    body = rows[start:]
    return Columns(start, number, _file_column(body), titled=_has_title_words(body, number))


def _has_title_words(rows: list[list[str]], number: int) -> bool:
    """Words stand before the first row's number, as in `From, 8986…`, and such words fill no column."""
    words = [
        " ".join(text for text in cells[:number] if any(map(str.isalpha, text)) and not _IMAGE.search(text))
        for cells in rows
    ]
    unusual = 2 * sum(map(bool, words)) <= len(words)
    return bool(words[0].strip() and (unusual or _RANGE_END.fullmatch(column_name(words[0]))))


def _is_heading(text: str) -> bool:
    return column_name(text) in (*_RANKS, "file")


def _is_title(rows: list[list[str]], index: int) -> bool:
    """`Order, 4711` is unlike the rows at the end. `First number, 8986…` is like them, but above a header."""
    first = rows[index][0]
    if _WORD.search(first) and not any(map(str.isdigit, first)) and not any(map(_IMAGE.search, rows[index])):
        header = next((cells for cells in rows[index + 1 :] if any(map(_is_heading, cells))), None)
        if header and not any(map(_is_number, header)):
            return True
    sizes = {len(bare(text)) for text in rows[-1] if _is_number(text)}
    return not any(_is_number(text) and len(bare(text)) in sizes for text in rows[index])


def _holds_number(cells: list[str]) -> bool:
    """Not counting a heading such as `PIN1`."""
    return any(_is_number(text) and not _WORD.search(text) for text in cells)


def _is_number(text: str) -> bool:
    return resembles_number(text) and not _DATE.match(text)


def _number_columns(rows: list[list[str]]) -> list[int]:
    """The columns in which at least half as many cells are numbers as in the best."""
    counts = Counter(column for cells in rows for column, text in enumerate(cells) if _is_number(text))
    return sorted(column for column, count in counts.items() if 2 * count >= max(counts.values()))


def _file_column(rows: list[list[str]]) -> int | None:
    counts = Counter(column for cells in rows for column, text in enumerate(cells) if _IMAGE.search(text))
    return next((column for column, count in counts.most_common(1) if 2 * count >= len(rows)), None)


def _only(candidates: list[int], rows: list[list[str]], name: str) -> int:
    if len({tuple(bare(cell(cells, column)) for cells in rows) for column in candidates}) > 1:
        places = " and ".join(str(column + 1) for column in candidates[:5])
        raise InputError(
            f'{name}: columns {places} could each be the number; head the right one alone "number"'
        )
    return candidates[0]
