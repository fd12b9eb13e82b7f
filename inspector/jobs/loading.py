"""From a job file or a counter to a checked list."""

from collections.abc import Callable, Sequence
from pathlib import Path

from stdnum import luhn
from stdnum.iso7064 import mod_97_10

from inspector.errors import InputError
from inspector.jobs.lists import NumberList, read_list
from inspector.jobs.numbers import clean_number, wrong_length
from inspector.protocol.requests import Counter
from inspector.protocol.status import Listing
from inspector.vision.lengths import MAX_LENGTH, MIN_LENGTH
from inspector.vision.model import Field

_CHECKS: dict[str, Callable[[str], str]] = {
    "none": lambda _: "",
    "luhn": luhn.calc_check_digit,
    "mod97": mod_97_10.calc_check_digits,
}


def job_records(source: Path | Counter, fields: Sequence[Field] = ()) -> NumberList:
    """At least one record, with the model's `fields` if it is a file, and no key twice."""
    if isinstance(source, Counter):
        return NumberList("the counter", _from_counter(source), files=None, rows=[])
    listed = read_list(source, [field.name for field in fields])
    _refuse_repeats(listed)
    if len(fields) > 1:
        listed.require_lengths(fields)
    for name, _, alphabet in fields[1:]:
        for row, value in zip(listed.rows, listed.others[name], strict=True):
            if value.strip(alphabet):
                raise InputError(f"{source}, row {row}, column {name}: the model knows only {alphabet}")
    return listed


def check_fit(listing: Listing, name: str, fields: Sequence[Field]) -> None:
    """Refuse a list that a model of these fields could never pass."""
    key, *others = fields
    if fault := wrong_length([listing.first], key.length):
        raise InputError(f"{name}: {fault[1]}")
    if unknown := sorted(set(listing.characters) - set(key.alphabet)):
        raise InputError(
            f"{name} has {', '.join(unknown)} in its numbers, and the model knows only {key.alphabet}"
        )
    for field in others:
        if listing.fields.get(field.name) != field.length:
            raise InputError(
                f"{name} has no {field.name} of {field.length} characters, which the model reads. "
                "With that model in use and no job open, load a list that has the column"
            )


def _refuse_repeats(listed: NumberList) -> None:
    if len(set(listed.numbers)) < len(listed.numbers):
        first_rows: dict[str, int] = {}
        for number, row in zip(listed.numbers, listed.rows, strict=True):
            if (first := first_rows.setdefault(number, row)) != row:
                raise InputError(
                    f"{listed.name}, row {row}: the number repeats row {first}; a number passes only once"
                )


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
