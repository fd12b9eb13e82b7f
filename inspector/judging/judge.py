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
    from inspector.vision.result import Result

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Judgement:
    """What a card's images say about it."""

    expected: str | None
    result: Result | None = None  # None if nothing could be inspected
    shown: int = 0  # which of the images decided
    failure: tuple[Reason, str] = (Reason.FAULT, "")  # why there is no result

    def verdict(self, **members: Any) -> Verdict:
        """`members` are what no image tells, such as `seq`, which is required, and `job`."""
        if self.result:
            return Verdict.of(self.result, **members)
        reason, message = self.failure
        return Verdict(verdict="fail", reason=reason, message=message, expected=self.expected, **members)


def judge(
    inspector: Inspector | None,
    images: Sequence[Image],
    expected: str | None,
    fault: str = "",
    free_running: bool = False,
) -> Judgement:
    """Judge one card by its frame, or if `free_running` by all its views. It never raises.

    `fault` is the source's reason for having no usable image.
    """
    if fault or not images or inspector is None:
        return Judgement(expected, failure=(Reason.BAD_FRAME, printable(fault)))
    try:
        if free_running:
            return Judgement(expected, *judge_views(inspector, images, expected))
        return Judgement(expected, inspector.inspect(images[0], expected))
    except InputError as error:
        return Judgement(expected, failure=(Reason.BAD_FRAME, str(error)))
    except Exception as error:  # a restart would only meet the same frame again
        log.exception("an inspection failed")
        return Judgement(expected, failure=(Reason.FAULT, f"The inspection failed: {error!r}"))
