"""The labelled scans that a model is taught from."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inspector.errors import InputError
from inspector.records.images import load_grey, load_image, usual_depth
from inspector.records.scans import images_in, recorded_scans
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.model import NUMBER

MIN_SCANS, MAX_SCANS = 5, 10_000
THIN = 3  # a character in fewer scans than this is thinly taught


@dataclass(frozen=True, eq=False)
class Scan:
    name: str
    number: str = field(repr=False)  # the label of the field that is being taught
    load: Callable[[], GreyImage]  # a thousand frames need not fit in memory
    record: Mapping[str, str] = field(default_factory=dict, repr=False)  # all its labels, if they are named
    colour: Callable[[], NDArray[np.uint8]] | None = None  # the frame as it is stored, which may be BGR
    is_key: bool = True  # whether `number` may be quoted; any other field may be a secret
    secret_key: bool = False  # then no label may be quoted

    @property
    def labels(self) -> Mapping[str, str]:
        """By field, the likeliest key first."""
        return self.record or {NUMBER: self.number}

    def of(self, name: str) -> "Scan":
        """The same scan, with this field as its number."""
        is_key = name == next(iter(self.labels)) and not self.secret_key
        return replace(self, number=self.labels[name], record=self.labels, is_key=is_key)

    def labelled(self, record: Mapping[str, str]) -> "Scan":
        return replace(self, number=next(iter(record.values()), ""), record=record)

    def load_colour(self) -> NDArray[np.uint8]:
        return (self.colour or self.load)()

    def kept(self) -> "Scan":
        """The same scan, holding on to its frame once it has loaded."""
        return replace(self, load=cache(self.load))


def scans_in(folder: Path, labels: Path | None = None, fields: Sequence[str] = ()) -> list[Scan]:
    return _scans(folder, recorded_scans(folder, labels, fields))


def unlabelled_scans_in(folder: Path) -> list[Scan]:
    return _scans(folder, [(path, {}) for path in images_in(folder)])


def _scans(folder: Path, recorded: Sequence[tuple[Path, Mapping[str, str]]]) -> list[Scan]:
    bits = usual_depth([path for path, _ in recorded])
    return [
        Scan(
            path.relative_to(folder).as_posix(),
            "",
            partial(load_grey, path, bits),
            colour=partial(load_image, path, bits),
        ).labelled(record)
        for path, record in recorded
    ]


def check_enough(scans: Sequence[Scan]) -> None:
    if not MIN_SCANS <= len(scans) <= MAX_SCANS:
        raise InputError(
            f"teaching takes from {MIN_SCANS} to {MAX_SCANS:,} scans, and there are {len(scans):,} scans"
        )


def scan_counts(scans: Sequence[Scan]) -> Counter[str]:
    """In how many scans each character appears."""
    return Counter(character for scan in scans for character in set(scan.number))


def alphabet_of(scans: Sequence[Scan]) -> str:
    return "".join(sorted(scan_counts(scans)))


def classes_of(scans: Sequence[Scan], alphabet: str) -> NDArray[np.int64]:
    """Of shape (scans, characters); -1 for a character that is not in the alphabet."""
    return np.array([[alphabet.find(character) for character in scan.number] for scan in scans], np.int64)


def _characters(scan: Scan) -> Set[object]:
    return {(name, character) for name, label in scan.labels.items() for character in label}


def spread_sample(
    scans: Sequence[Scan], count: int, characters: Callable[[Scan], Set[object]] = _characters
) -> list[Scan]:
    """About `count` scans from all through the list, and as many more as it takes to show each character."""
    chosen = set(np.linspace(0, len(scans) - 1, min(count, len(scans))).round().astype(int).tolist())
    seen = Counter(character for i in chosen for character in characters(scans[i]))
    for i, scan in enumerate(scans):
        if i not in chosen and any(seen[character] < THIN for character in characters(scan)):
            chosen.add(i)
            seen.update(characters(scan))
    return [scans[i] for i in sorted(chosen)]
