"""From a job file or a counter to a checked list."""

from collections.abc import Callable
from pathlib import Path

from stdnum import luhn
from stdnum.iso7064 import mod_97_10

from inspector.errors import InputError
from inspector.jobs.lists import read_list
from inspector.jobs.numbers import clean_number, wrong_length
from inspector.protocol.requests import Counter
from inspector.protocol.status import Listing
from inspector.vision.lengths import MAX_LENGTH, MIN_LENGTH

_CHECKS: dict[str, Callable[[str], str]] = {
    "none": lambda _: "",
    "luhn": luhn.calc_check_digit,
    "mod97": mod_97_10.calc_check_digits,
}


def job_numbers(source: Path | Counter) -> list[str]:
    """At least one number, all of one length, and none twice."""
    return _from_counter(source) if isinstance(source, Counter) else _from_file(source)


def check_fit(listing: Listing, name: str, length: int, alphabet: str) -> None:
    """Refuse a list that a model of this length and alphabet could never pass."""
    if fault := wrong_length([listing.first], length):
        raise InputError(f"{name}: {fault[1]}")
    if unknown := sorted(set(listing.characters) - set(alphabet)):
        raise InputError(
            f"{name} has {', '.join(unknown)} in its numbers, and the model knows only {alphabet}"
        )


def _from_file(path: Path) -> list[str]:
    listed = read_list(path)
    if len(set(listed.numbers)) < len(listed.numbers):
        first_rows: dict[str, int] = {}
        for number, row in zip(listed.numbers, listed.rows, strict=True):
            if (first := first_rows.setdefault(number, row)) != row:
                raise InputError(
                    f"{path}, row {row}: {number} repeats row {first}; a number passes only once"
                )
    return listed.numbers


def _from_counter(counter: Counter) -> list[str]:
    """The digits at the end of `start` count up, and whatever is before them stays."""
    start, check = clean_number(counter.start), _CHECKS[counter.check]
    prefix = start.rstrip("0123456789")
    width = len(start) - len(prefix)
    if not width:
        raise InputError(f"the counter's start, {start}, must end in a digit")
    if prefix and counter.check == "luhn":
        raise InputError(f"a Luhn digit needs a number with no letter, and the counter starts at {start}")
    if not MIN_LENGTH <= len(start + check(start)) <= MAX_LENGTH:
        raise InputError(f"a counter's numbers must have {MIN_LENGTH} to {MAX_LENGTH} characters")
    first = int(start[-width:])
    if first + counter.count > 10**width:
        raise InputError(f"{counter.count:,} numbers from {start} do not fit in its {width} digits")
    bodies = (f"{prefix}{value:0{width}}" for value in range(first, first + counter.count))
    return [body + check(body) for body in bodies]
