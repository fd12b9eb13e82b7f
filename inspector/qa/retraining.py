"""Turning chosen cards into labelled scans."""

import hashlib
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

from inspector.errors import InputError
from inspector.jobs.lists import read_records
from inspector.jobs.tables import read_bytes
from inspector.qa.sources import Source, SourceCard, recorded_card
from inspector.records.files import write_atomically, write_sealed
from inspector.records.images import encode_image, image_names
from inspector.records.recording import FOLDER, Recording
from inspector.records.scans import LABELS, find_list, labels_bytes, recorded_scans
from inspector.vision.model import NUMBER
from inspector.vision.secrecy import is_secret_name


class ScanFolder:
    """A folder of scans, new or not, to which cards are added under their expected records."""

    def __init__(self, folder: Path, seal: bool = False) -> None:
        """What was sealed stays so, and with `seal` all is."""
        self.folder, self._seal = folder, seal
        self.added: list[Path] = []
        self._records: dict[str, dict[str, str]] = {}
        self._plain_labels = b""
        folder.mkdir(parents=True, exist_ok=True)
        if (listed := find_list(folder)) and listed.name != LABELS:
            raise InputError(f"{listed} cannot be added to; save it as {LABELS}, or choose an empty folder")
        self._has_scans = bool(listed or image_names(folder))

    def add(self, card: SourceCard, shown: int | None = None) -> None:
        """The name comes from the content, so a card that is added twice is there once."""
        views = card.load()
        if views.fault or card.expected is None:
            raise InputError(
                f"card {card.seq} cannot be a scan: {views.fault or 'it has no expected number'}"
            )
        if views.covers:
            raise InputError(f"card {card.seq} cannot be a scan: its secrets are covered in the recording")
        record = {NUMBER: card.expected} if isinstance(card.expected, str) else card.expected
        if self._has_scans and not self._records:
            scans = recorded_scans(self.folder, fields=list(record))
            self._records = {path.relative_to(self.folder).as_posix(): labels for path, labels in scans}
            self._plain_labels = labels_bytes(self._records)
        usual = next(iter(self._records.values()), record)
        if _lengths(usual) != _lengths(record):
            raise InputError(
                f"card {card.seq}: its number is not as long as those in {self.folder}, or its fields differ"
            )
        if shown is None:
            shown = card.entry.line.shown if card.entry else len(views.images) // 2
        png = encode_image(views.images[shown])
        path = self.folder / f"added_{card.seq}_{hashlib.sha256(png).hexdigest()[:8]}.png"
        self._seal |= views.sealed or any(map(is_secret_name, record))
        self._write(path, png)
        self._records.setdefault(path.name, record)  # a label that was corrected since stays so
        self.added.append(path)

    def __enter__(self) -> "ScanFolder":
        return self

    def __exit__(self, *_: object) -> None:
        if not self.added:
            return
        labels = self.folder / LABELS
        if labels.exists() and _rows(read_bytes(labels)) != _rows(self._plain_labels):
            # Its title, comments or other columns would be lost.
            write_atomically(labels.with_name(f"{LABELS}.previous"), labels.read_bytes())
        self._write(labels, labels_bytes(self._records))

    def _write(self, path: Path, content: bytes) -> None:
        (write_sealed if self._seal else write_atomically)(path, content)


def _lengths(record: dict[str, str]) -> dict[str, int]:
    return {name: len(value) for name, value in record.items()}


def _rows(labels: bytes) -> set[bytes]:
    return set(labels.splitlines())


def fields_of_scans(folder: Path, expected: Path) -> list[str]:
    """The columns of a list that the scans' labels have too, which may be none but the key."""
    listed = read_records(expected)
    labelled = read_records(labels).fields if folder.is_dir() and (labels := find_list(folder)) else ()
    return [listed.key, *(name for name, values in listed.others.items() if name in labelled and all(values))]


def add_cards(cards: Iterable[SourceCard], folder: Path, seal: bool = False) -> list[Path]:
    with ScanFolder(folder, seal) as scans:
        for card in cards:
            scans.add(card)
    return scans.added


def add_scans(data: Path, seqs: Iterable[int], folder: Path) -> list[Path]:
    """Add cards from the recording in a station's data folder, sealed."""
    recording = Recording(data / FOLDER)
    entries = {seq: recording.find(seq) for seq in seqs}
    if absent := [seq for seq, entry in entries.items() if entry is None]:
        raise InputError(f"the frame of card {absent[0]} was not kept")
    return add_cards((recorded_card(entry) for entry in entries.values() if entry), folder, seal=True)


def choose_cards(source: Source, wanted: Sequence[str]) -> list[SourceCard]:
    """The cards with these seqs or file names. A camera's frame ids are not used: they look like seqs."""
    remaining, chosen = set(wanted), []
    for card in source.cards:
        if matched := remaining & {str(card.seq), "" if card.frame.isdecimal() else card.frame}:
            remaining -= matched
            chosen.append(card)
        if not remaining:
            require_in_step(source)
            return chosen
    raise InputError(f"{source.path} has no card {min(remaining)!r}; give its seq or its file's name")


def require_in_step(source: Source) -> None:
    """Refuse to label scans by a list in order that has not one number for each card. Uses up the cards."""
    if not source.numbers:
        return
    deque(source.cards, maxlen=0)
    if source.miscounted:
        raise source.error or InputError(
            f"{source.numbers.name} goes by order and has {source.miscounted}, so scans could get the wrong "
            'numbers; give one for each card, or for a folder add a "file" column'
        )
