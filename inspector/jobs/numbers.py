"""A card's number as people write it, and the ways in which spreadsheets damage it.

No message quotes a value: it may be a PIN, or a whole row that has run together.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from inspector.errors import InputError
from inspector.vision.lengths import MAX_LENGTH, MIN_LENGTH
from inspector.vision.model import Field

EXACT_DIGITS = 15  # a spreadsheet's numeric cell keeps no more
CURE = "Format the column as Text, and import the numbers again from their source"

# Spaces and dashes of every width, invisible marks that come with pasting, quotes, and the = of ="…".
_DRESSING = re.compile(
    r"""^\s*=(?=")|[\s\-\u2010-\u2015\u2212\u200b-\u200f\u202a-\u202e\u2060\ufeff"'\u2018-\u201e]+"""
)
_NUMERIC_CELL = re.compile(r"\d+([.,]\d+)?E\+\d+|\d+[.,]\d+E\d+|\d+[.,]0+")
_SPOILT = re.compile(r"\d+([.,]\d+)?E\+\d+|\d+[.,]\d+E\d+|\d{4,}\.0|\d{1,3}([.,]\d{3}){3,}")
_ICCID = re.compile(r"89[0-9A-Z]{15,17}[0-9]")  # short of the 20 places on the chip, which F fills up
_ICCID_PLACES = 20
MOST_LOST_ZEROS = 2  # where every row is short; a list that lacks more is likelier another product's
_UNLIKELY_ZEROS = 8  # so many zeros in just the places that a spreadsheet blanks are no accident
_COUNTER_DIGITS = 4  # neighbours in a counted job differ only in these last places, check digits included


def bare(text: str) -> str:
    """`text` in upper case, without grouping or quotes, whether or not it is a number."""
    return _DRESSING.sub("", unicodedata.normalize("NFKC", text)).upper()


def resembles_number(text: str) -> bool:
    """True also for one that a spreadsheet has damaged."""
    number = bare(text)
    sound = number.isascii() and number.isalnum() and not number.isalpha() and len(number) >= MIN_LENGTH
    return sound or bool(_SPOILT.fullmatch(number))


def clean_number(text: str) -> str:
    """The digits and capital letters of a number. InputError if it holds anything else."""
    digits = text.replace(" ", "")
    if digits.isascii() and digits.isdigit() and len(digits) <= MAX_LENGTH:
        return digits
    number = bare(text)
    if not number:
        raise InputError("the number is missing")
    if len(number) > MAX_LENGTH:
        raise InputError(f"a number may have at most {MAX_LENGTH} characters, and this has {len(number)}")
    if number.isascii() and number.isalnum():
        return number
    if _NUMERIC_CELL.fullmatch(number):
        raise InputError(
            f"a spreadsheet has stored the number as a quantity, and may have lost digits. {CURE}"
        )
    stray = next(character for character in number if not (character.isascii() and character.isalnum()))
    raise InputError(
        f"this is not a number: it has {stray!r}, and only digits and the letters A to Z may be in one"
    )


def clean_value(text: str) -> str:
    """As `clean_number`, for a field other than the key, which may be a date such as 09/31."""
    return clean_number(text.replace("/", "") if text[:1].isdigit() else text)


def unpadded(number: str) -> str:
    """An ICCID without the F that fills it up; any other number as it is."""
    short = number.rstrip("F")
    return short if len(number) <= _ICCID_PLACES and _ICCID.fullmatch(short) else number


def as_printed(values: list[str], field: Field) -> list[str]:
    """Values of one length, with the F after each ICCID added or dropped as on the card."""
    length, first = field.length, unpadded(values[0])
    if len(values[0]) == length or not (len(first) <= length <= _ICCID_PLACES and _ICCID.fullmatch(first)):
        return values
    if len(values[0]) < length:
        pads = "F" in field.alphabet and length == _ICCID_PLACES
        return [value.ljust(length, "F") for value in values] if pads else values
    padding = "F" * (len(values[0]) - length)
    return [value[:length] for value in values] if all(v.endswith(padding) for v in values) else values


def wrong_length(numbers: Sequence[str]) -> tuple[int, str] | None:
    """The index of the first number not as long as the rest, and what to say of it."""
    lengths = Counter(map(len, numbers))
    if len(lengths) == 1:
        return None
    length = max(lengths, key=lambda size: (lengths[size], size))
    quantities = max(lengths) <= EXACT_DIGITS and all(map(_is_quantity, numbers))
    if quantities:
        length = max(lengths)  # most of them may have lost their zeros
    index, number = next((i, number) for i, number in enumerate(numbers) if len(number) != length)
    complaint = f"the number has {len(number)} characters, and others have {length}"
    if len(number) < length and _is_quantity(number) and (quantities or any(n[0] == "0" for n in numbers)):
        complaint += f". A spreadsheet may have dropped its leading zeros. {CURE}"
    return index, complaint


def may_lack_zeros(values: Sequence[str], length: int) -> bool:
    """Whether a spreadsheet could have made all these of numbers of that length."""
    lost = length - len(values[0])
    return 0 < lost <= MOST_LOST_ZEROS and len(values[0]) <= EXACT_DIGITS and all(map(_is_quantity, values))


def _is_quantity(number: str) -> bool:
    return number.isdigit() and number[0] != "0"


def stray_word(numbers: Sequence[str]) -> tuple[int, str] | None:
    """The index of a title or a footer, such as `Job 20260` or `Total`, that is as long as the numbers."""
    lettered = [index for index, number in enumerate(numbers) if not number.isdigit()]
    if len(lettered) != 1 or len(numbers) < 2 or not numbers[lettered[0]][:3].isalpha():
        return None
    return lettered[0], "it starts with a word, and the others are all digits; correct or delete the row"


def zeroed(numbers: Sequence[str]) -> tuple[int, str] | None:
    """The index of the first number whose digits after the 15th a spreadsheet has set to zero."""
    tail = "0" * (len(numbers[0]) - EXACT_DIGITS)
    if not tail:
        return None
    suspects = [i for i, n in enumerate(numbers) if n.endswith(tail) and n.isdigit() and n[0] != "0"]
    if len(suspects) == len(numbers):
        damaged = suspects if len(tail) * len(numbers) >= _UNLIKELY_ZEROS else []
    elif suspects and len(tail) >= _UNLIKELY_ZEROS:
        counted = {number[:-_COUNTER_DIGITS] for number in numbers if not number.endswith(tail)}
        damaged = [i for i in suspects if numbers[i][:-_COUNTER_DIGITS] not in counted]
    else:
        damaged = []
    if not damaged:
        return None
    return damaged[0], f"a spreadsheet has zeroed the number after the 15th digit. {CURE}"
