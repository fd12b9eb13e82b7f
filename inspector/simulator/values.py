"""The values that a job gives to a design's fields."""

import random

from stdnum import ean, luhn

from inspector.simulator.design import Design, Field

Record = dict[str, str]


def record(design: Design, seed: int, index: int) -> Record:
    """The job's record at this index, with the key first."""
    return {field.name: value(design, field, seed, index) for field in design.fields}


def value(design: Design, field: Field, seed: int, index: int) -> str:
    if field.constant:
        return field.prefix
    job = seed if field == design.fields[0] else f"{seed} {field.name}"
    stem = field.length - field.random - bool(field.check)
    first = int("0" + f"{field.prefix}{random.Random(job).randrange(10**63, 10**64)}"[:stem])
    own = random.Random(f"{job} {index}")
    digits = _last(first + index, stem) + _last(own.randrange(10**field.random), field.random)
    if field.check:
        digits = with_check_digit(digits, field.check)
    return own.choice(field.letters) + digits[1:] if field.letters else digits


def with_check_digit(digits: str, check: str) -> str:
    return digits + str((ean if check == "ean" else luhn).calc_check_digit(digits))


def _last(number: int, digits: int) -> str:
    return f"{number % 10**digits:0{digits}}" if digits else ""
