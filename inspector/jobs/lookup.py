"""What a job's list says besides its keys: the other fields' values, and which image is which record.

Each is a file of sorted lines of one width, so that a look-up is a binary search with no index to build.
The values are sealed, and their file is named by a keyed hash, which confirms no guess at them.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

from inspector.errors import InputError
from inspector.jobs.lists import NumberList, fold_name
from inspector.secrecy.aliases import keyed_hash
from inspector.secrecy.sealing import MAGIC, unsealed

_RECORD_DIGITS = 7


def values_table(listed: NumberList) -> bytes:
    """Each key with its other values."""
    return _table(zip(listed.numbers, *listed.others.values(), strict=True))


def files_table(listed: NumberList) -> bytes:
    """A digest of each image's name, with its record."""
    records: dict[str, int] = {}
    for record, file in enumerate(listed.files or (), 1):
        if file and (first := records.setdefault(_digest(file.rpartition("/")[2]), record)) != record:
            raise InputError(
                f"{listed.name}, row {listed.rows[record - 1]}: it names the image of row "
                f"{listed.rows[first - 1]} again; give each its own, or delete the file column to go by order"
            )
    return _table((digest, f"{record:0{_RECORD_DIGITS}}") for digest, record in records.items())


def table_name(table: bytes, secret: bool = False) -> str:
    return keyed_hash(table, 8) if secret else hashlib.sha256(table).hexdigest()[:16]


def table_file(data: Path, name: str) -> Path:
    return data / "jobs" / f"{name}.table"


class StoredTable:
    def __init__(self, data: Path, name: str) -> None:
        path = table_file(data, name)
        try:
            stored = path.read_bytes()
        except OSError as error:
            raise InputError(f"the job's table {path} cannot be read: {error.strerror}") from error
        self._text = unsealed(stored, f"the job's table {path}")
        if table_name(self._text, stored.startswith(MAGIC)) != name:
            raise InputError(f"the job's table {path} has been changed or damaged; restore it")
        self._width = self._text.index(b"\n") + 1

    def get(self, first: str) -> list[str]:
        """The rest of the line that starts with this; empty if none does."""
        text, wanted = self._text, f"{first},".encode()
        starts = range(0, len(text), self._width)
        start = self._width * bisect_left(starts, wanted, key=lambda at: text[at : at + len(wanted)])
        if not text.startswith(wanted, start):
            return []
        return text[start + len(wanted) : start + self._width - 1].decode().split(",")

    def record_of(self, image: str) -> int | None:
        """In a table of files. As in a replay, the list may differ in letter case, or omit the suffix."""
        found = self.get(_digest(image)) or self.get(_digest(image.rpartition(".")[0]))
        return int(found[0]) if found else None


def _table(rows: Iterable[Iterable[str]]) -> bytes:
    return "".join(sorted(",".join(row) + "\n" for row in rows)).encode("ascii")


def _digest(name: str) -> str:
    return hashlib.blake2b(fold_name(name).encode(errors="surrogatepass"), digest_size=12).hexdigest()
