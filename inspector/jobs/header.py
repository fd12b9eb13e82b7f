"""Finding, at the top of a list, its header and its first record."""

import re
from collections import Counter
from collections.abc import Sequence

from inspector.jobs.headings import FILE_HEADING, STANDARD, UNKNOWN, is_words, mentions, rank
from inspector.jobs.numbers import bare, resembles_number
from inspector.jobs.tables import IMAGE, cell, column_name

Rows = Sequence[list[str]]

_DATE = re.compile(r"\s*((19|20)\d\d-\d\d-\d\d|\d\d?-\d\d?-(19|20)\d\d)(\s|T|$)")
_WORD = re.compile(r"\b[^\W\d]{3}|[^\W\da-zA-Z]")
_NO_VALUE = re.compile(r"#[^\s!?]+[!?]|#?n/a|#nv|null|nan|none", re.IGNORECASE)
_RANGE_END = re.compile(r"(from|to|first|last|start|end|von|bis)(card)?(number|no|iccid)?")
_RULE = re.compile(r"[-=+\s]{3,}")


def find_header(rows: Rows, fields: Sequence[str]) -> tuple[list[str], int]:
    """The header, empty if there is none, and the index of the row at which the records may start."""
    titles = next(
        (i for i, cells in enumerate(rows) if _holds_number(cells) and not _is_title(rows, i)), None
    )
    for index, cells in enumerate(rows[:titles]):
        start = index + 1 + any(_RULE.fullmatch("".join(below)) for below in rows[index + 1 : index + 2])
        if _names_the_columns(cells, rows[start:], fields) or (
            start == titles and _has_words_above_the_numbers(cells, rows[start:])
        ):
            return cells, start
    return [], 0


def first_record(rows: Rows, key: int) -> int:
    """In a list with no header, the index of the first row that is no title."""
    length = Counter(len(bare(cell(cells, key))) for cells in reversed(rows)).most_common(1)[0][0]

    def is_record(cells: list[str]) -> bool:
        # In doubt a row is a record, and gets refused: to skip it would shift every record after it.
        text = cell(cells, key)
        wordy = _WORD.search(text) and len(bare(text)) != length
        numeric = any(map(str.isdigit, text)) and not wordy and not _DATE.match(text)
        lost = _NO_VALUE.fullmatch(text.strip())
        return numeric or bool(lost) or (len(cells) > 1 and any(map(IMAGE.search, cells)))

    return next((index for index, cells in enumerate(rows) if is_record(cells)), 0)


def has_title_words(rows: Rows, key: int) -> bool:
    """Words stand before the first row's number, as in `From, 8986…`, and such words fill no column."""
    words = [
        " ".join(text for text in cells[:key] if any(map(str.isalpha, text)) and not IMAGE.search(text))
        for cells in rows
    ]
    unusual = 2 * sum(map(bool, words)) <= len(words)
    return bool(words[0].strip() and (unusual or _RANGE_END.fullmatch(column_name(words[0]))))


def number_columns(rows: Rows) -> list[int]:
    """The columns in which at least half as many cells are numbers as in the best."""
    counts = Counter(column for cells in rows for column, text in enumerate(cells) if is_number(text))
    return sorted(column for column, count in counts.items() if 2 * count >= max(counts.values()))


def file_column(header: Sequence[str], rows: Rows) -> int | None:
    counts = Counter(column for cells in rows for column, text in enumerate(cells) if IMAGE.search(text))
    filled = [column for column, count in counts.most_common(1) if 2 * count >= len(rows)]
    names = enumerate(map(column_name, header))
    named = [column for column, name in names if name != "name" and FILE_HEADING.fullmatch(name)]
    return next(iter(filled + named), None)


def is_number(text: str) -> bool:
    return resembles_number(text) and not _DATE.match(text)


def _names_the_columns(cells: list[str], body: Rows, fields: Sequence[str]) -> bool:
    def is_named(text: str) -> bool:
        return rank(text) < UNKNOWN or any(mentions(text, field) for field in fields)

    named = {column for column, text in enumerate(cells) if is_named(text)}
    if not named or (body and any(map(_is_heading, body[0])) and body[0] != cells):
        return False
    filled = number_columns(body)
    if filled and named.isdisjoint(filled):
        return False
    # `Card numbers` above several columns of them is a title.
    return any(map(_is_heading, cells)) or (bool(filled) and filled[-1] < len(cells))


def _has_words_above_the_numbers(cells: list[str], body: Rows) -> bool:
    if not 2 <= len(cells) <= len(body[0]) or _holds_number(cells) or any(map(IMAGE.search, cells)):
        return False
    above = [cell(cells, column).strip() for column in number_columns(body)]
    beyond = "".join(body[0][len(cells) :]).strip()
    return any(map(is_words, above)) and not beyond and not any(map(_NO_VALUE.fullmatch, above))


def _is_heading(text: str) -> bool:
    return rank(text) <= STANDARD or column_name(text) == "file"


def _is_title(rows: Rows, index: int) -> bool:
    """`Order, 4711` is unlike the rows at the end. `First number, 8986…` is like them, but above a header."""
    first = rows[index][0]
    if _WORD.search(first) and not any(map(str.isdigit, first)) and not any(map(IMAGE.search, rows[index])):
        header = next((cells for cells in rows[index + 1 :] if any(map(_is_heading, cells))), None)
        if header and not _holds_number(header):
            return True
    sizes = {len(bare(text)) for text in rows[-1] if is_number(text)}
    return not any(is_number(text) and len(bare(text)) in sizes for text in rows[index])


def _holds_number(cells: list[str]) -> bool:
    """Not counting a heading such as `PIN1`."""
    return any(is_number(text) and not _WORD.search(text) for text in cells)
