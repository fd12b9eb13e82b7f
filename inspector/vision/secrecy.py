"""Which fields are secret, and which readings of the other fields could be a secret in the wrong place."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from inspector.vision.card.card_reading import TEXT, PrintReading

# Names are compared in lower case, without accents or separators.
_WORD = re.compile(
    r"[a-z]?(pin|puk)[a-d]?|adm|cv[cvn]|cav|csc|ki|k|opc?|ki[cdk]|psk|pwd?|pass|otp|nip|cle|clef|clave|keys?"
)
_COMPOUND = re.compile(
    r"(sim|card|user|init|initial|default|admin|voucher|scratch|recharge|karten|super|code|codigo|卡)?"
    r"(pin|puk|adm|cv[cv]|ki|opc?)\d*(code|number|num|no|nr|nummer|value|码)?|.*keys?"
)
_ANYWHERE = re.compile(
    r"passw(or[dt]|d)|pass(code|phrase)|secret|(security|activation|access|scratch|recharge|redeem|unlock)code"
    r"|kennwort|geheim|schlussel|schluessel|sicherheitscode|(karten)?prufnummer|freischaltcode"
    r"|motdepasse|codeconfidentiel|codedesecurite|cryptogramme|contrasena|codigodeseguridad"
    r"|密码|密碼|密钥|密鑰|卡密|口令|安全码|校验值"
)
_PAYMENT = re.compile(
    r"(card)?pan(number|no)?|primaryaccountnumber|(credit|debit|payment|bank)card(number|no)?"
    r"|kreditkarte(nnummer)?|银行卡号|信用卡号"
)


def is_secret_name(name: str) -> bool:
    """It is named like a PIN, a PUK, a key, a password, a security code or a payment card's number."""
    words = _words(name)
    joined = "".join(words)
    return bool(
        any(map(_WORD.fullmatch, words))
        or _COMPOUND.fullmatch(joined)
        or _ANYWHERE.search(joined)
        or is_payment_name(name)
    )


def is_payment_name(name: str) -> bool:
    return bool(_PAYMENT.fullmatch("".join(_words(name))))


def _words(name: str) -> list[str]:
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\W\d_]+", "".join(one for one in decomposed if not unicodedata.combining(one)))


class Secrecy(NamedTuple):
    """What a model's results must keep to themselves."""

    secrets: frozenset[str] = frozenset()
    confusable: frozenset[str] = frozenset()  # fields as which a secret could be read, if it stood there
    key: bool = False  # the key is among the secrets
    payment: bool = False  # the key is a payment card's number, whose last four digits may be shown

    def is_doubtful(self, seen: PrintReading, others: Sequence[PrintReading], expected: str | None) -> bool:
        """Whether this print may show another field's secret. The record or a code can vouch for it."""
        text = seen.reading.text
        if seen.field not in self.confusable or seen.kind != TEXT or not text:
            return False
        coded = (one.reading.text for one in others if one.field == seen.field and one.kind != TEXT)
        return not any(resembles(text, value) for value in (expected, *coded))


def resembles(read: str, value: str | None) -> bool:
    """Two characters in three agree, which a value that has nothing to do with it hardly ever does."""
    return bool(value) and 3 * sum(map(str.__eq__, read, value or "")) >= 2 * len(read) > 0
