"""Saving the configured camera's frames as scans for teaching."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path

from inspector.cameras.camera import Camera, CameraError
from inspector.cameras.settings import CameraSettings
from inspector.cameras.sources import open_camera
from inspector.errors import InputError
from inspector.jobs.lists import read_records
from inspector.line.config import LineConfig
from inspector.line.frames import Card
from inspector.line.free_running.tracker import cards_in
from inspector.line.ports import claim
from inspector.records.images import save_image
from inspector.records.scans import LABELS, labelled_scans, write_labels


def capture_scans(
    config: LineConfig,
    out: Path,
    cards: int,
    numbers: list[str] | None,
    present: Callable[[str | None], object],
    tell: Callable[[str], object],
) -> int:
    """Add a scan of each of the next cards to `out`, and return how many were saved.

    Every card uses one of `numbers`, even if its frame is lost. Before a live camera's software trigger,
    `present` is given the card's number, and returns when that card is in place.
    """
    if config.camera.kind == "hot_folder":
        raise InputError("a hot folder's images are files already: copy the ones to teach from")
    labels = _labels_so_far(out)
    names = (name for n in count(1) if not (out / (name := f"scan_{n:04}.png")).exists())
    wanted: list[str | None] = [*numbers[:cards]] if numbers else [None] * cards
    saved = 0
    try:
        with claim(config), closing(open_camera(config.camera)) as camera:
            out.mkdir(parents=True, exist_ok=True)
            tell(f"Taking {len(wanted)} cards; Ctrl-C stops early and keeps the scans.")
            coming = _cards(camera, config.camera, lambda index: present(wanted[index]))
            for number, card in zip(wanted, coming, strict=False):
                if card.middle_view is None:
                    tell(f"left out{f' {number}' if number else ''}: {card.fault}")
                    continue
                name, saved = next(names), saved + 1
                save_image(out / name, card.middle_view)
                if number:
                    labels[name] = number
                    write_labels(out, labels)
                tell(f"{name}  {number or ''}".strip())
    except CameraError as error:
        raise InputError(f"{error}; {saved} scans were saved") from error
    return saved


def numbers_from(job: Path, record: int) -> list[str]:
    numbers = read_records(job).numbers
    if record > len(numbers):
        raise InputError(f"{job} has only {len(numbers)} numbers, so there is no record {record}")
    return numbers[record - 1 :]


def _labels_so_far(out: Path) -> dict[str, str]:
    scans = labelled_scans(out, out / LABELS) if (out / LABELS).exists() else []
    return {path.relative_to(out).as_posix(): number for path, number in scans}


def _cards(camera: Camera, settings: CameraSettings, present: Callable[[int], object]) -> Iterator[Card]:
    if settings.trigger == "free":
        yield from cards_in(camera.frames())
    elif settings.trigger == "software":
        for index in count():
            if settings.live:
                present(index)
            yield Card.of(camera.shoot(index + 1))
    else:
        yield from map(Card.of, camera.frames())
