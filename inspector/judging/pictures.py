"""Covering the secrets in a frame that has not been judged, such as a scan or one more view of a card."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from inspector.judging.judge import judge
from inspector.secrecy.covering import Covered, Image, cover, illegible
from inspector.vision.secrecy import is_secret_name

if TYPE_CHECKING:
    from inspector.api import Inspector


def cover_frame(
    frame: Image, inspector: Inspector | None, record: Mapping[str, str] | None = None
) -> Covered:
    """With no model, nothing says where a secret is, so nothing stays legible."""
    model = inspector.model if inspector else None
    return cover(frame, judge(inspector, [frame], record).result if model and model.conceals else None, model)


def scan_picture(scan: Image, label: Mapping[str, str], inspectors: Iterable[Inspector]) -> Image:
    """A scan as a page may show it. `inspectors` have the models that could know it, the best first."""
    secrets = {name for name in label if is_secret_name(name)}
    for inspector in inspectors:
        model = inspector.model
        if model.conceals and (secrets <= model.secrecy.secrets or model.unclaimed):
            return cover_frame(scan, inspector, label).image
    return illegible(scan) if secrets else scan
