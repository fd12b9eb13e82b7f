"""The labelled scans that a model is taught from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import mode
from string import digits

import numpy as np
from numpy.typing import NDArray

from inspector.errors import InputError
from inspector.records.images import load_grey, usual_depth
from inspector.records.scans import labelled_scans
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.lengths import MAX_LENGTH, MIN_LENGTH

MIN_SCANS, MAX_SCANS = 5, 10_000
THIN = 3  # a character in fewer scans than this is thinly taught


@dataclass(frozen=True, eq=False)
class Scan:
    name: str
    number: str
    load: Callable[[], GreyImage]  # a thousand frames need not fit in memory

    def kept(self) -> "Scan":
        """The same scan, holding on to its frame once it has loaded."""
        return Scan(self.name, self.number, cache(self.load))


def scans_in(folder: Path, labels: Path | None = None) -> list[Scan]:
    labelled = labelled_scans(folder, labels)
    bits = usual_depth([path for path, _ in labelled])
    return [
        Scan(path.relative_to(folder).as_posix(), number, partial(load_grey, path, bits))
        for path, number in labelled
    ]


def check_enough(scans: Sequence[Scan], which: str = "scans") -> None:
    """Refuse scans that cannot make a model for every number."""
    if not MIN_SCANS <= len(scans) <= MAX_SCANS:
        raise InputError(
            f"teaching takes from {MIN_SCANS} to {MAX_SCANS:,} scans, and there are {len(scans):,} {which}"
        )
    if not MIN_LENGTH <= (length := _usual_length(scans)) <= MAX_LENGTH:
        raise InputError(f"a number has from {MIN_LENGTH} to {MAX_LENGTH} characters; these have {length}")
    if missing := sorted(set(digits) - set(scan_counts(scans))):
        raise InputError(
            f"the {which} never show the digit {' or '.join(missing)}, so the model could not read it;"
            " add scans of cards that have it"
        )


def of_another_length(scans: Sequence[Scan]) -> dict[str, str]:
    """The scans whose labels are longer or shorter than most, by name, and by how much."""
    usual = _usual_length(scans)
    return {
        scan.name: f"its label has {len(scan.number)} characters, and most have {usual}"
        for scan in scans
        if len(scan.number) != usual
    }


def _usual_length(scans: Sequence[Scan]) -> int:
    return mode(len(scan.number) for scan in scans)


def scan_counts(scans: Sequence[Scan]) -> Counter[str]:
    """In how many scans each character appears."""
    return Counter(character for scan in scans for character in set(scan.number))


def alphabet_of(scans: Sequence[Scan]) -> str:
    return "".join(sorted(scan_counts(scans)))


def classes_of(scans: Sequence[Scan], alphabet: str) -> NDArray[np.int64]:
    """Of shape (scans, characters); -1 for a character that is not in the alphabet."""
    return np.array([[alphabet.find(character) for character in scan.number] for scan in scans], np.int64)


def spread_sample(scans: Sequence[Scan], count: int) -> list[Scan]:
    """About `count` scans from all through the list, and as many more as it takes to show each character."""
    chosen = set(np.linspace(0, len(scans) - 1, min(count, len(scans))).round().astype(int).tolist())
    seen = scan_counts([scans[i] for i in chosen])
    for i, scan in enumerate(scans):
        if i not in chosen and any(seen[character] < THIN for character in scan.number):
            chosen.add(i)
            seen.update(set(scan.number))
    return [scans[i] for i in sorted(chosen)]
