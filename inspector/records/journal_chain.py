"""The hash chain over the journal's verdicts and events."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

# What a link covers. `voided` changes later, so the event of a void has the card's seq in its link instead.
VERDICT_COLUMNS = "scope, reason, expected, read, json"
EVENT_COLUMNS = "time, events.seq, kind, detail, by"

_encode = json.JSONEncoder(separators=(",", ":"), default=repr).encode


class Head(NamedTuple):
    """The last link of a chain. It vouches for every row before it."""

    place: int = 0
    link: bytes = b""

    def after(self, seq: int | None, event: int | None, row: Sequence[object]) -> "Head":
        content = _encode([self.place + 1, seq, event, *row]).encode()
        return Head(self.place + 1, hashlib.sha256(self.link + content).digest())

    def __str__(self) -> str:
        return f"{self.place}-{self.link.hex()}"
