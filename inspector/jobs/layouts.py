"""From a list's bytes to rows of cells, whether separators, spaces or fixed widths part its columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise

from inspector.errors import InputError
from inspector.jobs import tables
from inspector.jobs.header import is_number
from inspector.jobs.headings import UNKNOWN, is_known, rank
from inspector.jobs.numbers import as_printed, bare
from inspector.jobs.tables import HEAD_ROWS, IMAGE, Row, Sheet
from inspector.jobs.vendor_files import vendor_sheet
from inspector.vision.model import Field

Split = Callable[[str], list[str]]

_WIDE_GAP = re.compile(r"\s{2,}")
_WHOLE_NUMBER = 15  # characters; an IMSI has so many, and no group within a number has


def list_sheets(data: bytes, name: str, fields: Sequence[Field], widths: Sequence[int] = ()) -> list[Sheet]:
    """Each visible sheet, without its comments. A text file is one sheet."""
    text = tables.text_of(data, name)
    if text is None:
        found = tables.sheets(data, name)
    elif widths:
        return [Sheet(_cut(text, widths, name))]
    elif vendor := vendor_sheet(text, name, fields[0]):
        return [vendor]
    else:
        found = [tables.delimited(text, name)]
    return [Sheet(_parted(_uncommented(rows), name, fields)) for rows in found]


def _uncommented(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not row[1][0].startswith("# "))


def _cut(text: str, widths: Sequence[int], name: str) -> Iterator[Row]:
    """Rows of fixed width. A title or a header may have any width, and a record must not be wider."""
    spans, total = [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))], sum(widths)
    for row, (line,) in _uncommented(tables.numbered(([line] for line in tables.lines_of(text)), name)):
        line = line.rstrip()
        cells = [line[span] for span in spans]
        if len(line) > total and any(is_number(part) and part.strip()[:3].isdigit() for part in cells):
            raise InputError(
                f"{name}, row {row}: it has {len(line)} characters, and the job's widths add up to {total}"
            )
        yield row, cells


def _parted(rows: Iterator[Row], name: str, fields: Sequence[Field]) -> Iterator[Row]:
    """The same rows, split at their spaces if these part columns, and do not only group a number."""
    head = list(islice(rows, HEAD_ROWS))
    split, count = _splitter([cells for _, cells in head], name, fields)
    if split is None:
        return chain(head, rows)

    def parted() -> Iterator[Row]:
        for row, cells in chain(head, rows):
            parts = _parts(cells, split)
            if len(parts) < count and any(is_number(part) and len(part) >= _WHOLE_NUMBER for part in parts):
                raise InputError(f"{name}, row {row}: it has {len(parts)} values, and others have {count}")
            yield row, parts

    return parted()


def _parts(cells: list[str], split: Split) -> list[str]:
    if len(cells) == 1:
        return split(cells[0])
    return [part for text in cells for part in ([text] if IMAGE.search(text) else split(text))]


def _at_wide_gaps(text: str) -> list[str]:
    return [part for part in _WIDE_GAP.split(text.strip()) if part]


def _splitter(rows: list[list[str]], name: str, fields: Sequence[Field]) -> tuple[Split | None, int]:
    """How to split a row, and into how many parts."""

    def shape(cells: list[str]) -> tuple[int, ...]:
        return tuple(len(part) for text in cells if not IMAGE.search(text) for part in text.split())

    def is_key(text: str) -> bool:
        return len(as_printed([bare(text)], fields[0])[0]) == fields[0].length

    numeric = [cells for cells in reversed(rows) if any(map(str.isdigit, "".join(cells)))]
    shapes = Counter(map(shape, numeric))
    usual = max(numeric, key=lambda cells: shapes[shape(cells)], default=[])
    texts = [text for text in usual if text.strip() and not IMAGE.search(text)]
    if len(texts) != 1 or len(shape(usual)) < 2:
        return None, 0

    names, sizes = [field.name for field in fields], shape(usual)
    grouped = len(set(sizes[:-1])) == 1 and sizes[-1] <= sizes[0]  # as people group one number
    unlike = max(sizes) >= _WHOLE_NUMBER and len(set(sizes)) > 1
    first = next(index for index, cells in enumerate(rows) if shape(cells) == sizes and cells in numeric)
    above = next((cells for cells in reversed(rows[:first]) if any(map(str.isalpha, "".join(cells)))), [""])
    for split in _at_wide_gaps, str.split:
        parts, count, header = split(texts[0]), len(_parts(usual, split)), _parts(above, split)
        if len(parts) < 2:
            continue
        known = sum(is_known(word, names) for word in header)
        headed = (
            len(header) == count
            and rank(above[-1]) == UNKNOWN  # `Card number` is one heading
            and known >= (1 if unlike else count if grouped else 2)
        )
        if any(map(is_key, parts)) or (headed and not is_key(texts[0])):
            return split, count
    if unlike and not is_key(texts[0]) and not any(rank(cells[-1]) < UNKNOWN for cells in rows):
        if fields[0].length:
            return str.split, len(_parts(usual, str.split))  # for a message about each column
        raise InputError(
            f"{name}: its spaces could part columns or group one number; "
            'put a header above the rows, such as "ICCID PIN" or "number"'
        )
    return None, 0
