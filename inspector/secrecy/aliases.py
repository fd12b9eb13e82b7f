"""What stands for a key that is secret, such as a payment card's number, wherever keys are kept or compared.

An alias is a keyed hash in the letters A to P, and a mask: `GKBAOFDMPCEHJLNAIBXXXX7013`. It ends in the
last four digits of a payment card's number, and shows nothing of any other secret.
"""

import hashlib
import re
from collections.abc import Sequence

from stdnum import luhn

from inspector.secrecy.station_key import key_file, key_for
from inspector.vision.secrecy import is_payment_name

SHOWN_DIGITS = 4

_HASH_BYTES = 9  # among a hundred million cards, two share an alias once in a million such plants
_LETTERS = str.maketrans("0123456789abcdef", "ABCDEFGHIJKLMNOP")
_ALIAS = re.compile(r"[A-P]{18}XXXX\w{4}|0X{7}[A-P]{18}")
_PAYMENT_CARD = re.compile(r"[2-6]\d{15}|3[47]\d{13}|62\d{17}")
_ENOUGH = 5  # numbers, all of which pass the Luhn check by chance once in 100,000 lists
_SAMPLE = 100


def alias_of(key: str, payment: bool) -> str:
    """An alias is its own alias."""
    if is_alias(key):
        return key
    letters = keyed_hash(key.encode(), _HASH_BYTES).translate(_LETTERS)
    return f"{letters}XXXX{key[-SHOWN_DIGITS:]:X>4}" if payment else f"0XXXXXXX{letters}"


def aliases_of(key: str) -> list[str]:
    """Those under which this station could have kept it."""
    return [alias_of(key, payment) for payment in (True, False)] if key_file().exists() else []


def other_forms(key: str, kept_as: str) -> list[str]:
    """What another model, to which this key is more or less secret, would have kept in place of `kept_as`."""
    return [form for form in (key, *aliases_of(key)) if form != kept_as]


def key_fingerprint() -> str:
    """Aliases can be compared only while this stays the same."""
    return keyed_hash(b"", 8)


def is_alias(text: str) -> bool:
    return bool(_ALIAS.fullmatch(text))


def keyed_hash(content: bytes, size: int) -> str:
    """Without the station key, it confirms no guess at the content."""
    return hashlib.blake2b(content, digest_size=size, key=key_for("hashing")).hexdigest()


def masked(text: str, payment: bool, mask: str = "*") -> str:
    """For people, and for a reading too poor to have an alias."""
    return text[-SHOWN_DIGITS:].rjust(len(text), mask) if payment else mask * len(text)


def is_payment_card(number: str) -> bool:
    """By the first digits, length and check digit that card schemes use."""
    return bool(_PAYMENT_CARD.fullmatch(number) and luhn.is_valid(number))


def are_payment_cards(name: str, numbers: Sequence[str]) -> bool:
    """By the column's name, or by its numbers."""
    return is_payment_name(name) or (len(numbers) >= _ENOUGH and all(map(is_payment_card, numbers[:_SAMPLE])))
