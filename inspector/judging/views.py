"""One result for a free-running card, out of its views."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inspector.vision.reason import Reason

if TYPE_CHECKING:
    from inspector.api import Inspector
    from inspector.vision.result import Expected, Result

Image = NDArray[np.uint8]

PASSES_NEEDED = 2
SHARP = 0.8  # of the focus of the card's clean views
DEFECTS = Reason.PRINT_DEFECT, Reason.MISPLACED, Reason.WRONG_DESIGN
MISFIT = 0.25  # of the characters; damage seldom makes so many look clearly like others


def judge_views(inspector: Inspector, views: Sequence[Image], expected: Expected) -> tuple[Result, int]:
    """The card's result, and the index of the view that decided it.

    The views are read blind. Two must give a clean reading, none may clearly show another record, and no
    sharp one that shows every print may show a defect. Sharp views in doubt, or fitted beside the
    number, must be fewer than the clean ones.
    """
    seen = sorted(
        ((inspector.inspect(view), index) for index, view in enumerate(views)),
        key=lambda pair: -pair[0].focus,
    )
    whole = [pair for pair in seen if pair[0].read and pair[0].whole]
    clean = [pair for pair in whole if pair[0].reason == Reason.NO_EXPECTED]
    if not clean:
        result, view = (whole or [pair for pair in seen if pair[0].read] or [seen[len(seen) // 2]])[0]
        return _failed(result.against(expected), "No frame shows the whole number."), view

    best, best_view = clean[0]
    for result, view in clean:
        compared = result.against(expected)
        if compared.reason == Reason.MISMATCH or _reads(result) != _reads(best):
            return _failed(compared, "Its frames show different numbers."), view
    least_focus = SHARP * median(result.focus for result, _ in clean)
    sharp = [pair for pair in whole if pair[0].focus >= least_focus]
    doubtful = [pair for pair in sharp if _is_in_doubt(pair[0], best)]
    for result, view in sharp:
        if _shows_defect(result, best):
            return result.against(expected), view
    if len(doubtful) >= len(clean):
        return doubtful[0][0].against(expected), doubtful[0][1]
    if len(clean) < PASSES_NEEDED:
        return _failed(best.against(expected), "Only one frame shows the number clearly."), best_view
    return best.against(expected), best_view


def _reads(result: Result) -> list[str]:
    return [one.read for field in result.fields.values() for one in field.prints]


def _shows_defect(result: Result, clean: Result) -> bool:
    """Doubt about one print does not excuse a defect in another."""
    prints = (one for field in result.fields.values() for one in field.prints)
    defective = result.reason in DEFECTS or any(one.reason in DEFECTS for one in prints)
    return defective and not _is_misfitted(result, clean)


def _is_in_doubt(result: Result, clean: Result) -> bool:
    return result.reason in (Reason.UNREADABLE, Reason.NOT_FOUND) or _is_misfitted(result, clean)


def _is_misfitted(result: Result, clean: Result) -> bool:
    """A print whose legible characters mostly differ from the `clean` view's was fitted beside them."""
    for read, number in zip(_reads(result), _reads(clean), strict=True):
        agrees = [seen == sound for seen, sound in zip(read, number, strict=False) if seen != "?"]
        if agrees.count(False) > max(agrees.count(True), MISFIT * len(number)):
            return True
    return False


def _failed(result: Result, why: str) -> Result:
    """A result that would have passed, failed as unreadable. Any other keeps its own reason."""
    if result.reason not in (Reason.OK, Reason.NO_EXPECTED):
        return result
    return result.failed(Reason.UNREADABLE, why)
