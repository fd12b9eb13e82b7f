"""Names that come from files and PLCs."""

import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without control characters, and without the stray bytes of a file name that is not UTF-8."""
    return _UNPRINTABLE.sub("\ufffd", text)


def with_remark(who: str, claim: str | None) -> str:
    """A name for the journal, and after it what its bearer says of itself, which nobody has checked."""
    return f'{who}, who says "{claim}"' if claim else who
