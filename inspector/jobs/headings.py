"""What a column's heading says about it."""

import re
from collections.abc import Sequence

from inspector.jobs.tables import column_name
from inspector.vision.model import NUMBER
from inspector.vision.secrecy import is_payment_name, is_secret_name

FILE_HEADING = re.compile(
    r"(image|img|frame|scan|picture|photo)?(file)?(name|path)?(?<=.)|datei(name)?|文件名?"
)
NUMBER_HEADING = re.compile(
    r"(expected|printed)?(card|serial|sim)?(iccid|eid|pan)?(numbers?|num|no|nr|id)?(?<=.)"
    r"|sn|labels?|text|code|digits|value|(karten|serien)?nummer|num[eé]ro|número|卡号|号码"
)

PARTICULAR_SECRET = re.compile(r"(pin|puk|adm|cv[cv]|ki|opc?|key)\d?(code)?")

_WORDS = re.compile(r"\D+\d{0,2}\D*")
_STANDARD = re.compile(r"iccid|eid|pan")
_RANKS = {NUMBER: 0, "expected": 1, "expectednumber": 1, "cardnumber": 2, "卡号": 2}
STANDARD, VAGUE, UNKNOWN = 3, 4, 5


def rank(heading: str) -> int:
    """How surely a heading names the card's number; the least is the surest."""
    name = column_name(heading)
    if not NUMBER_HEADING.fullmatch(name):
        return UNKNOWN
    return _RANKS.get(name, STANDARD if _STANDARD.search(name) else VAGUE)


def number_among(names: Sequence[str]) -> str | None:
    """Which of these column names is the card's number, if one is beyond doubt."""
    best = min([VAGUE, *map(rank, names)])
    found = [name for name in names if rank(name) == best]
    return found[0] if len(found) == 1 else None


def names(heading: str, field: str) -> bool:
    """The heading is the field's name, however it is written."""
    return column_name(heading) == column_name(field)


def mentions(heading: str, field: str) -> bool:
    """As `PIN1` and `PIN code` mention pin, and `PIN` mentions pin1. `PIN2` does not mention pin1."""
    name = column_name(field)
    words = re.findall(r"[^\W\d_]+", heading.casefold())
    return name != NUMBER and (name in words or column_name(heading) in (name, name.removesuffix("1")))


def is_secret(heading: str) -> bool:
    """It heads a secret that is no card's number."""
    return is_words(heading) and is_secret_name(column_name(heading)) and not is_payment_name(heading)


def is_known(heading: str, fields: Sequence[str]) -> bool:
    """It heads a card's number, one of these fields or a secret."""
    known = rank(heading) < UNKNOWN or is_secret(heading)
    return bool(known) or any(mentions(heading, field) for field in fields)


def is_words(heading: str) -> bool:
    """It is no value, so it may be shown."""
    return bool(_WORDS.fullmatch(column_name(heading)))
