"""The station's copies of lists: one number a line, in a file named after its content."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from inspector.errors import InputError
from inspector.jobs.lookup import StoredTable
from inspector.protocol.status import CLEAR_KEY, Listing
from inspector.secrecy.sealing import OtherKey


def list_file(data: Path, listing: Listing) -> Path:
    return data / "jobs" / f"{listing.hash}.txt"


def as_text(numbers: Sequence[str]) -> bytes:
    return ("\n".join(numbers) + "\n").encode("ascii")


def describe(numbers: Sequence[str]) -> tuple[Listing, bytes]:
    """The listing of numbers that are all of one length, and the content of its file."""
    text = as_text(numbers)
    listing = Listing(
        hash=_hash(text),
        count=len(numbers),
        length=len(numbers[0]),
        characters="".join(chr(code) for code in range(ord("0"), ord("Z") + 1) if code in text),
        first=numbers[0],
        last=numbers[-1],
    )
    return listing, text


def _hash(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:16]


class StoredList:
    """A list in memory. Lines of one width make any record a slice, so a million cost no Python objects."""

    def __init__(self, data: Path, listing: Listing) -> None:
        self.listing, self._width, self._data = listing, listing.length + 1, data
        path = list_file(data, listing)
        try:
            self._text = path.read_bytes()
        except OSError as error:
            raise InputError(f"the job's list {path} cannot be read: {error.strerror}") from error
        if _hash(self._text) != listing.hash:
            raise InputError(f"the job's list {path} has been changed or damaged; restore it")

    @cached_property
    def files(self) -> StoredTable | None:
        return StoredTable(self._data, self.listing.files) if self.listing.files else None

    @cached_property
    def _values(self) -> StoredTable | None:
        with suppress(OtherKey):  # the station must still start, so that the list can be loaded again
            return StoredTable(self._data, self.listing.values) if self.listing.values else None
        return None

    @property
    def values_are_lost(self) -> bool:
        """With the station key that sealed them."""
        return bool(self.listing.values) and self._values is None

    def with_tables(self) -> Self:
        """Read them now, so that no card waits for it. Whoever needs only the keys never reads them."""
        _ = self.files, self._values
        return self

    def values_of(self, key: str) -> dict[str, str]:
        """The other fields of this key's record; empty if it has none. A reprint list has its order's."""
        return dict(zip(self.listing.fields, self._values.get(key), strict=False)) if self._values else {}

    def clear_key(self, key: str) -> str:
        """What an alias stands for, or else the key itself."""
        return self.values_of(key).get(CLEAR_KEY, key)

    def number(self, record: int) -> str | None:
        """The number at a record, from 1; None past the last."""
        start = (record - 1) * self._width
        return self._text[start : start + self.listing.length].decode() or None

    def record(self, number: str, near: int = 1, within: int | None = None) -> int | None:
        """The record that has this number, looking only `within` so many records of `near` if given."""
        if len(number) != self.listing.length:
            return None
        first, last = (1, self.listing.count) if within is None else (max(1, near - within), near + within)
        found = self._text.find(number.encode(), (first - 1) * self._width, last * self._width)
        return None if found < 0 else found // self._width + 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._text.decode().split())
