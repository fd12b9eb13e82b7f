"""Saving the configured camera's frames as scans for teaching."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from inspector.cameras.camera import Camera, CameraError
from inspector.cameras.settings import CameraSettings
from inspector.cameras.sources import open_camera
from inspector.errors import InputError
from inspector.jobs.lists import NumberList
from inspector.line.config import LineConfig
from inspector.line.frames import Card
from inspector.line.free_running.tracker import cards_in
from inspector.line.ports import claim
from inspector.records.files import write_atomically, write_sealed
from inspector.records.images import encode_image
from inspector.records.model_file import read_model
from inspector.records.scans import LABELS, labels_bytes, recorded_scans
from inspector.secrecy.aliases import are_payment_cards, masked
from inspector.vision.model import NUMBER
from inspector.vision.secrecy import Secrecy, is_secret_name


def capture_scans(
    config: LineConfig,
    out: Path,
    cards: int,
    job: NumberList | None,
    record: int,
    present: Callable[[str | None], object],
    tell: Callable[[str], object],
) -> int:
    """Add a scan of each of the next cards to `out`, and return how many were saved.

    Every card uses a record of the `job`, from `record` on, even if its frame is lost. The whole record is
    its label, so that teaching checks every field. Before a live camera's software trigger, `present` is
    given the card's number, and returns when that card is in place. Scans and labels are sealed if the job
    or the config's model says that cards have secrets.
    """
    if config.camera.kind == "hot_folder":
        raise InputError("a hot folder's images are files already: copy the ones to teach from")
    numbers = _numbers(job, record) if job else None
    secret_key, secrets = _secrecy(config, job)
    key = job.key if job and (secret_key or job.others) else NUMBER
    labels = _labels_so_far(out, key)
    secrets = secrets or any(is_secret_name(name) for label in labels.values() for name in label)
    write = write_sealed if secrets else write_atomically
    payment = are_payment_cards(key, numbers or ())

    def shown(number: str | None) -> str | None:
        return number and (masked(number, payment) if secret_key else number)

    names = (name for n in count(1) if not (out / (name := f"scan_{n:04}.png")).exists())
    wanted: list[str | None] = [*numbers[:cards]] if numbers else [None] * cards
    saved = 0
    try:
        with claim(config), closing(open_camera(config.camera)) as camera:
            out.mkdir(parents=True, exist_ok=True)
            tell(f"Taking {len(wanted)} cards; Ctrl-C stops early and keeps the scans.")
            coming = _cards(camera, config.camera, lambda index: present(shown(wanted[index])))
            for index, (number, card) in enumerate(zip(wanted, coming, strict=False), record - 1):
                if card.middle_view is None:
                    tell(f"left out{f' {shown(number)}' if number else ''}: {card.fault}")
                    continue
                name, saved = next(names), saved + 1
                write(out / name, encode_image(card.middle_view))
                if job:
                    labels[name] = _keyed(job.record(index), key)
                    write(out / LABELS, labels_bytes(labels))
                tell(f"{name}  {shown(number) or ''}".strip())
    except CameraError as error:
        raise InputError(f"{error}; {saved} scans were saved") from error
    return saved


def _numbers(job: NumberList, record: int) -> list[str]:
    if record > len(job.numbers):
        raise InputError(f"{job.name} has only {len(job.numbers)} numbers, so there is no record {record}")
    return job.numbers[record - 1 :]


def _secrecy(config: LineConfig, job: NumberList | None) -> tuple[bool, bool]:
    """Whether the key is secret, and whether anything is."""
    known = Secrecy()
    with suppress(InputError):  # there need be no model yet
        known = read_model(config.model).secrecy if config.model else known
    key = known.key or bool(job and (is_secret_name(job.key) or are_payment_cards(job.key, job.numbers)))
    return key, key or bool(known.secrets) or bool(job and any(map(is_secret_name, job.fields)))


def _labels_so_far(out: Path, key: str) -> dict[str, dict[str, str]]:
    scans = recorded_scans(out, out / LABELS) if (out / LABELS).exists() else []
    return {path.relative_to(out).as_posix(): _keyed(record, key) for path, record in scans}


def _keyed(record: dict[str, str], key: str) -> dict[str, str]:
    """The record with its first field named `key`."""
    (_, number), *others = record.items()
    return {key: number, **dict(others)}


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
