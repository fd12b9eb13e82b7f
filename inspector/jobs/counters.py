"""The numbers of a counted job."""

from inspector.errors import InputError
from inspector.jobs.check_digits import with_check
from inspector.jobs.numbers import clean_number
from inspector.vision.lengths import MAX_LENGTH, MIN_LENGTH


def counted(start: str, count: int, check: str = "none", suffix: str = "") -> list[str]:
    """The digits at the end of `start` count up. Then come the check digits, and last the suffix."""
    start, suffix = clean_number(start), clean_number(suffix) if suffix.strip() else ""
    prefix = start.rstrip("0123456789")
    width = len(start) - len(prefix)
    if not width:
        raise InputError(
            f"the counter's start, {start}, must end in a digit; give what follows as its suffix"
        )
    if prefix and check == "luhn":
        raise InputError(f"a Luhn digit needs a number with no letter, and the counter starts at {start}")
    if not MIN_LENGTH <= len(with_check([start], check)[0] + suffix) <= MAX_LENGTH:
        raise InputError(f"a counter's numbers must have {MIN_LENGTH} to {MAX_LENGTH} characters")
    first = int(start[-width:])
    if first + count > 10**width:
        raise InputError(f"{count:,} numbers from {start} do not fit in its {width} digits")
    numbers = with_check([prefix + str(value).zfill(width) for value in range(first, first + count)], check)
    return [number + suffix for number in numbers] if suffix else numbers
