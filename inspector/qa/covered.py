"""Judging a card whose recorded pictures are covered. What cannot be judged stays as it was recorded."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inspector.api import Inspector
from inspector.judging.judge import judge
from inspector.judging.views import Image
from inspector.protocol.verdict import FieldVerdict, Verdict
from inspector.qa.outcome import Outcome
from inspector.qa.sources import SourceCard, Views
from inspector.records.recording import Cover
from inspector.secrecy.covering import covered_points
from inspector.vision.card.card_reading import PrintReading
from inspector.vision.card.design import Artwork
from inspector.vision.print_reading import Reading
from inspector.vision.reason import Reason
from inspector.vision.result import Expected, Result

ARTWORK = "the artwork"
_ANYTHING = np.float32(1000)  # a tolerance that no picture exceeds
_STAND_IN = Reading(Reason.OK, "X", whole=True)  # for a covered print, and its text for the value


def judge_covered(
    inspector: Inspector, card: SourceCard, views: Views, members: Mapping[str, Any]
) -> Outcome:
    assert card.entry
    recorded, shown, model = card.entry.verdict, card.entry.line.shown, inspector.model
    cover, key = views.covers[shown], model.names[0]
    was = _fields(recorded, key)
    recorded_key = next(iter(recorded.fields or cover.fields), key)
    hidden = [name for name in model.names if (recorded_key if name == key else name) in cover.fields]
    artwork = [ARTWORK] if model.artwork else []
    as_recorded = Outcome(card, recorded, recorded, views.altered, unjudged=(*model.names, *artwork))
    searchable = model.prints[0].field not in hidden
    if not searchable and (cover.design or not model.artwork):
        return as_recorded

    usable = [i for i, one in enumerate(views.covers) if cover.design or not one.design]
    reader = _AroundCovers(_for_covered(inspector, cover.design), hidden)
    record = {name: was[name].expected or "" for name in model.names if name in was}
    record |= dict.fromkeys(hidden, _STAND_IN.text)
    judged = judge(reader, [views.images[i] for i in usable], record, views.fault, card.free_running)
    fault = judged.result.reading.fault if judged.result else None
    if not searchable and fault and not len(fault.outlines):  # the artwork alone did not locate the card
        return as_recorded

    verdict, kept = judged.verdict(**members), dict[str, Any]()
    if verdict.fields:
        kept["fields"] = verdict.fields | {name: was[name] for name in hidden if name in was}
    if key in hidden:
        kept |= recorded.model_dump(include={"expected", "read", "positions"})
    if not recorded.passed and _fault_is_covered(recorded, cover, verdict):
        kept |= recorded.model_dump(include={"verdict", "reason", "field", "message"})
    unjudged = (*hidden, *(artwork if cover.design else ()))
    verdict = verdict.model_copy(update=kept)
    return Outcome(
        card, verdict, recorded, views.altered, judged.result, usable[judged.shown], model, unjudged
    )


def _fault_is_covered(recorded: Verdict, cover: Cover, now: Verdict) -> bool:
    """Where the artwork differed, as it also does under a misplaced print, the picture is blurred."""
    if recorded.field is None:
        return cover.design or now.passed
    strayed = recorded.reason is Reason.MISPLACED and now.reason is Reason.WRONG_DESIGN
    return strayed or recorded.field in cover.fields


def _fields(recorded: Verdict, key: str) -> dict[str, FieldVerdict]:
    """With the key under the name that the replay's model has for it."""
    only = FieldVerdict(**recorded.model_dump(include={"reason", "expected", "read", "positions"}))
    (_, first), *others = (recorded.fields or {key: only}).items()
    return {key: first, **dict(others)}


@lru_cache(8)
def _for_covered(inspector: Inspector, without_design: bool) -> Inspector:
    model = inspector.model
    if model.artwork and not without_design:
        return Inspector(replace(model, artwork=_blind(model.artwork, covered_points(model))))
    codes = tuple(code._replace(place=None) for code in model.codes if code.parts)
    return Inspector(replace(model, artwork=None, codes=codes))


def _blind(artwork: Artwork, points: NDArray[np.bool_]) -> Artwork:
    """The same, checking nothing at these points of its grid."""
    usual, colours = artwork.appearance, artwork.colours
    if colours:
        blocks = cv2.resize(
            points.astype(np.float32), colours.tolerance.shape[::-1], interpolation=cv2.INTER_AREA
        )
        colours = colours._replace(tolerance=np.where(blocks > 0, _ANYTHING, colours.tolerance))
    return artwork._replace(
        appearance=usual._replace(
            weights=usual.weights * ~points,
            darkest=np.where(points, -_ANYTHING, usual.darkest),
            lightest=np.where(points, _ANYTHING, usual.lightest),
        ),
        mirrors=tuple(
            one
            for one in artwork.mirrors
            if not points[one.row :, one.column :][: len(one.detail), : one.detail.shape[1]].any()
        ),
        colours=colours,
        outline=None,  # the belt is covered
    )


class _AroundCovers(Inspector):
    """Takes the prints of the `hidden` fields for sound ones."""

    def __init__(self, inspector: Inspector, hidden: list[str]) -> None:
        self.model, self._inspector, self._hidden = inspector.model, inspector, hidden

    def inspect(self, frame: Image, expected: Expected = None) -> Result:
        result, secrecy = self._inspector.inspect(frame, expected), self.model.secrecy
        prints = tuple(
            PrintReading(one.field, _STAND_IN, one.kind) if one.field in self._hidden else one
            for one in result.reading.prints
        )
        secrecy = secrecy._replace(confusable=secrecy.confusable.difference(self._hidden))
        return Result(result.reading._replace(prints=prints), result.record, self.model.names, secrecy)
