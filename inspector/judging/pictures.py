"""Covering the secrets in a frame that has no result yet, such as a scan or one more view of a card."""

from __future__ import annotations

from typing import TYPE_CHECKING

from inspector.judging.judge import judge
from inspector.judging.views import Image

if TYPE_CHECKING:
    from inspector.api import Inspector
    from inspector.secrecy.covering import Covered
    from inspector.vision.result import Expected, Result


def cover_frame(
    frame: Image, inspector: Inspector | None, expected: Expected = None, result: Result | None = None
) -> Covered:
    """With no model, nothing says where a secret is, so nothing stays legible."""
    from inspector.secrecy.covering import cover  # only now, since it loads kernels

    model = inspector.model if inspector else None
    if result is None and model and model.conceals:
        result = judge(inspector, [frame], expected).result
    return cover(frame, result, model)
