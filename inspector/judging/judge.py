"""The one function that judges a card, and the one place where a verdict is built."""

from __future__ import annotations

import logging
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inspector.errors import InputError
from inspector.judging.views import Image, judge_views
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict
from inspector.secrecy.aliases import alias_of
from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.api import Inspector
    from inspector.vision.result import Expected, Result

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Judgement:
    """What a card's images say about it."""

    key: str | None  # the expected one, or its alias if it is secret
    result: Result | None = None  # None if nothing could be inspected
    shown: int = 0  # which of the images decided
    failure: tuple[Reason, str] = (Reason.FAULT, "")  # why there is no result

    def verdict(self, **members: Any) -> Verdict:
        """`members` are what no image tells, such as `seq`, which is required, and `job`."""
        if self.result:
            return Verdict.of(self.result, **members)
        reason, message = self.failure
        return Verdict(verdict="fail", reason=reason, message=message, expected=self.key, **members)


def judge(
    inspector: Inspector | None,
    images: Sequence[Image],
    expected: Expected,
    fault: str = "",
    free_running: bool = False,
) -> Judgement:
    """Judge one card by its frame, or if `free_running` by all its views. It never raises.

    `expected` is the key's value, or a record that starts with it, under any name. `fault` is the source's
    reason for having no usable image.
    """
    record = {"": expected} if isinstance(expected, str) else expected or {}
    key = next(iter(record.values()), None)
    public = public_key(inspector, key) if key else None
    if fault or not images or inspector is None:
        return Judgement(public, failure=(Reason.BAD_FRAME, printable(fault)))
    names = inspector.model.names
    record = {names[0]: key} | {name: record[name] for name in names if name in record} if key else {}
    try:
        if free_running:
            return Judgement(public, *judge_views(inspector, images, record))
        return Judgement(public, inspector.inspect(images[0], record))
    except InputError as error:
        return Judgement(public, failure=(Reason.BAD_FRAME, str(error)))
    except Exception as error:  # a restart would only meet the same frame again
        kind = type(error).__name__  # its text could quote a value
        log.error("an inspection failed: %s\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
        return Judgement(public, failure=(Reason.FAULT, f"The inspection failed: {kind}"))


def public_key(inspector: Inspector | None, key: str) -> str:
    """A key as it may be stored and sent: itself, or its alias if the model's key is secret."""
    if inspector and (secrecy := inspector.model.secrecy).key:
        return alias_of(key, secrecy.payment)
    return key
