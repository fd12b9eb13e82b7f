"""The check digits of ICCIDs and bank cards (Luhn) and of EIDs (ISO 7064 mod 97-10), for whole lists.

python-stdnum takes five seconds for a million numbers; the tests hold these functions to its results.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_DOUBLED = np.array([0, 2, 4, 6, 8, 1, 3, 5, 7, 9], np.uint8)  # the sum of the digits of twice each digit
_VALUES = bytes.maketrans(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", bytes(range(36)))
_FEWEST = 5  # four of five numbers with no check digit satisfy Luhn's by chance once in 2,000 lists
_STRAY_SHARE = 0.1


def with_check(bodies: list[str], check: str) -> list[str]:
    """Numbers of one length with their check digits: "luhn", which takes digits only, "mod97" or "none"."""
    if check == "luhn":
        digits, checks = "0123456789", (10 - _luhn(_values(bodies, appended=1))) % 10
        return [body + digits[each] for body, each in zip(bodies, checks.tolist(), strict=True)]
    if check == "mod97":
        pairs, checks = [f"{each:02}" for each in range(99)], 98 - _mod97(_values(bodies, appended=2))
        return [body + pairs[each] for body, each in zip(bodies, checks.tolist(), strict=True)]
    return bodies


def failing(numbers: Sequence[str]) -> tuple[str, list[int]] | None:
    """If nearly all numbers satisfy a check, but not all: its name, and the indices of those that do not."""
    values = _values(numbers)
    if (values[:, -1] == _VALUES[ord("F")]).all():
        values = values[:, :-1]
    if len(numbers) < _FEWEST or not values.size:
        return None
    luhn = (values < 10).all(axis=1) & (_luhn(np.minimum(values, 9)) == 0)
    for name, sound in ("Luhn", luhn), ("mod 97", _mod97(values) == 1):
        if 0 < len(strays := np.flatnonzero(~sound)) <= max(1, _STRAY_SHARE * len(numbers)):
            return name, strays.tolist()
    return None


def _values(numbers: Sequence[str], appended: int = 0) -> NDArray[np.uint8]:
    """Of shape (numbers, characters), with so many zeros appended. A is 10."""
    zeros = "0" * appended
    text = (zeros.join(numbers) + zeros).encode("ascii").translate(_VALUES)
    return np.frombuffer(text, np.uint8).reshape(len(numbers), -1)


def _luhn(values: NDArray[np.uint8]) -> NDArray[np.int32]:
    total = np.zeros(len(values), np.int32)
    for place, digits in enumerate(values.T[::-1]):
        total += _DOUBLED[digits] if place % 2 else digits
    return total % 10


def _mod97(values: NDArray[np.uint8]) -> NDArray[np.int32]:
    remainder = np.zeros(len(values), np.int32)
    for characters in np.ascontiguousarray(values.T):
        remainder *= np.where(characters < 10, 10, 100) if characters.max() > 9 else 10
        remainder += characters
        remainder %= 97
    return remainder
