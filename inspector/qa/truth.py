"""The truth file: which cards are really good, and what is wrong with the others."""

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inspector.errors import InputError
from inspector.jobs.headings import FILE_HEADING
from inspector.jobs.lists import file_name, fold_name
from inspector.jobs.tables import HEAD_ROWS, cell, column_name, read_bytes, sheets
from inspector.records.images import is_image_name

_COUNT = re.compile("[0-9]{1,7}")  # anything longer under "card" is its number
_GOOD = {"pass": True, "good": True, "ok": True, "fail": False, "bad": False, "ng": False, "either": None}


class Fact(NamedTuple):
    good: bool | None  # None: either verdict is right
    defect: str
    field: str | None = None  # the one at fault, "" for none; None if there is no such column


class Truth:
    """Rows are matched to cards by a `seq` column, else by `file`, else by a `card` count, else in order."""

    def __init__(self, path: Path) -> None:
        self._facts: dict[str, Fact] = {}
        for sheet in sheets(read_bytes(path), str(path)):
            headers = ([column_name(text) for text in cells] for _, cells in islice(sheet, HEAD_ROWS))
            if header := next((names for names in headers if "verdict" in names), None):
                break
        else:
            raise InputError(f'{path}: a truth file needs a column "verdict" that says pass or fail')

        files = [column for column, name in enumerate(header) if FILE_HEADING.fullmatch(name)]
        self._by_file = bool(files) and "seq" not in header
        counter = "seq" if "seq" in header else "card"
        self.in_order = False
        shared: dict[Fact, Fact] = {}  # a million rows hold few different facts
        for count, (row, cells) in enumerate(sheet, 1):
            values = dict(zip(header, (text.strip() for text in cells), strict=False))
            word = values.get("verdict", "")
            if word.lower() not in _GOOD:
                raise InputError(
                    f"{path}, row {row}: the verdict is {word[:40]!r}; write pass, fail or either"
                )
            field = column_name(values.get("field", "")) if "field" in header else None
            fact = Fact(_GOOD[word.lower()], values.get("defect", ""), field)
            if self._by_file:
                key = _file_key(cell(cells, files[0]))
            elif counter == "seq" or _COUNT.fullmatch(values.get(counter, "")):
                key = values.get(counter, "").lstrip("0")
            else:
                key, self.in_order = str(count), True
            if self._facts.setdefault(key, shared.setdefault(fact, fact)) != fact:
                raise InputError(f"{path}, row {row}: an earlier row says otherwise of {key!r}")
        if not self._facts:
            raise InputError(f"{path}: no rows under the header")

    def __len__(self) -> int:
        return len(self._facts)

    def key(self, seq: int, frame: str) -> str:
        return _file_key(frame) if self._by_file else str(seq)

    def get(self, key: str) -> Fact | None:
        return self._facts.get(key)

    def keys(self) -> set[str]:
        return set(self._facts)


def _file_key(path: str) -> str:
    """Without the suffix, so that one truth serves copies of the frames in another format."""
    name = fold_name(file_name(path).rpartition("/")[2])
    return name.rpartition(".")[0] if is_image_name(name) else name
