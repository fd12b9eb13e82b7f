"""The one function that judges a card, and the one place where a verdict is built."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inspector.errors import InputError
from inspector.judging.views import Image, judge_views
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict
from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.api import Inspector
    from inspector.vision.result import Expected, Result

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Judgement:
    """What a card's images say about it."""

    key: str | None  # the expected one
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
    if fault or not images or inspector is None:
        return Judgement(key, failure=(Reason.BAD_FRAME, printable(fault)))
    names = inspector.model.names
    record = {names[0]: key} | {name: record[name] for name in names if name in record} if key else {}
    try:
        if free_running:
            return Judgement(key, *judge_views(inspector, images, record))
        return Judgement(key, inspector.inspect(images[0], record))
    except InputError as error:
        return Judgement(key, failure=(Reason.BAD_FRAME, str(error)))
    except Exception as error:  # a restart would only meet the same frame again
        log.exception("an inspection failed")
        return Judgement(key, failure=(Reason.FAULT, f"The inspection failed: {error!r}"))
