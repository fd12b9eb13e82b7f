"""A scan as a page may show it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.errors import InputError
from inspector.judging.pictures import cover_frame
from inspector.records.model_file import read_model
from inspector.secrecy.aliases import are_payment_cards, is_payment_card, masked
from inspector.secrecy.illegible import Image, illegible
from inspector.vision.secrecy import is_secret_name

if TYPE_CHECKING:
    from inspector.api import Inspector


def scan_picture(scan: Image, label: Mapping[str, str], models: Sequence[Path], small: bool) -> Image:
    """`models` are those that may know the card, the best first.

    A scan that lacks a label or a model is legible only at full size, where somebody types its label.
    """
    for inspector in _inspectors(models):
        return cover_frame(scan, inspector, label).image
    secret = any(map(is_secret_name, label)) or any(map(is_payment_card, label.values()))
    unknown = not (label and any(map(Path.exists, models)))
    return illegible(scan) if secret or (small and unknown) else scan


def shown_key(
    labels: Sequence[Mapping[str, str]], models: Iterable[Path]
) -> Callable[[Mapping[str, str]], str]:
    """Gives a label's key as the page and the journal may have it, which is masked if it is secret."""
    keys = [next(iter(label.items())) for label in labels if label]
    name = keys[0][0] if keys else ""
    known = [
        one.model.secrecy for one in _inspectors(models) if one.model.names[0] in one.model.secrecy.secrets
    ]
    payment = are_payment_cards(name, [key for _, key in keys if key]) or any(one.payment for one in known)

    def show(label: Mapping[str, str]) -> str:
        key = next(iter(label.values()), "")
        return masked(key, payment) if payment or known or is_secret_name(name) else key

    return show


def _inspectors(models: Iterable[Path]) -> Iterator["Inspector"]:
    """Of those that have something to conceal."""
    for path in models:
        with suppress(InputError, OSError):
            if inspector := _concealing(path, path.stat().st_mtime_ns):
                yield inspector


@lru_cache(2)
def _concealing(path: Path, _modified_ns: int) -> "Inspector | None":
    if not (model := read_model(path)).conceals:
        return None
    from inspector.api import Inspector  # only now, since it loads the kernels

    return Inspector(model)
