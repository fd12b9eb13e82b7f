"""What can be replayed: a recording, a folder of images or a video, each as a row of cards."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Literal, NamedTuple

from inspector.cameras.camera import Frame, Image
from inspector.cameras.folder import read_frame
from inspector.cameras.video import read_video
from inspector.errors import InputError
from inspector.jobs.lists import Fields, NumberList, read_list
from inspector.line.frames import Card
from inspector.line.free_running.tracker import cards_in
from inspector.protocol.verdict import Verdict
from inspector.qa.parallel import map_ahead, usable_cores
from inspector.records.images import (
    decode_image,
    image_names,
    is_image_name,
    load_image,
    read_image_file,
    usual_depth,
)
from inspector.records.recording import Cover, Entry, Recording, manifest_lines
from inspector.records.scans import match_names, numbers_by_name

_FRAMES_PER_BATCH = 4  # decoded frames wait in memory for the tracker


class Views(NamedTuple):
    images: Sequence[Image] = ()
    fault: str = ""  # why there is nothing to judge
    altered: bool = False  # a recorded file is not the one that was saved
    covers: Sequence[Cover] = ()  # of each image, if they are covered
    sealed: bool = False  # they are the untouched frames of covered images, and must not be stored in clear


class SourceCard(NamedTuple):
    seq: int
    frame: str
    expected: str | dict[str, str] | None  # the key's value, or a record that starts with it
    load: Callable[[], Views]  # put off, so that a worker does the decoding
    free_running: bool = False
    entry: Entry | None = None  # if it comes from a recording

    @property
    def recorded(self) -> Verdict | None:
        return self.entry.verdict if self.entry else None


@dataclass
class Source:
    """`cards` can be read once. `notes`, `error` and `miscounted` are complete only after that."""

    path: Path
    cards: Iterable[SourceCard] = ()
    total: int | None = None
    in_memory: bool = False  # the cards come with their pixels
    recording: Recording | None = None
    numbers: NumberList | None = None
    notes: list[str] = field(default_factory=list)
    error: InputError | None = None  # what cut a video short
    miscounted: str = ""  # as "9 numbers for 10 cards", if they go by order and are more or fewer


def open_source(
    path: Path,
    expected: Path | None = None,
    trigger: Literal["each", "free"] | None = None,
    last: int | None = None,
    fields: Fields = (),
) -> Source:
    """`trigger` is as in a camera's config: "each" for a folder and "free" for a video, unless given.

    `last` keeps only so many cards from the end. `fields` are the columns of `expected` to keep.
    """
    if not path.exists():
        raise InputError(f"{path}: no such recording, folder or video")
    source = Source(path, recording=Recording.at(path))
    if source.recording:
        if expected or trigger:
            raise InputError(
                f"{path} is a recording, which has its own numbers: drop --expected and --trigger"
            )
        _read_recording(source, source.recording, last)
        return source

    source.numbers = read_list(expected, fields) if expected else None
    if not expected:
        source.notes.append("No card can pass without its number: give --expected FILE.")
    if path.is_dir() or is_image_name(path.name):
        _read_folder(source, trigger == "free")
    else:
        _read_frames(source, _video_frames(path), trigger != "each")
    if last:
        if source.in_memory:
            raise InputError("--last works on recordings, and on folders with one image for each card")
        source.cards = deque(source.cards, last)
        source.total = len(source.cards)
    return source


def recorded_card(entry: Entry) -> SourceCard:
    verdict = entry.verdict
    load = partial(_load_recorded, entry)
    return SourceCard(
        verdict.seq, verdict.frame, verdict.expected_record, load, entry.line.free_running, entry
    )


def _read_recording(source: Source, recording: Recording, last: int | None) -> None:
    # Counted now, so that a station that is still writing cannot make the replay endless.
    shares: list[tuple[Path, slice]] = []
    total = 0
    for part in reversed(recording.parts()):
        count = len(manifest_lines(part))
        taken = min(count, last - total) if last else count
        shares.append((part, slice(count - taken, count)))
        total += taken
        if total == last:
            break
    if not total:
        raise InputError(f"{recording.folder} holds no cards")
    lines = ((part, text) for part, share in reversed(shares) for text in manifest_lines(part)[share])
    source.cards, source.total = (recorded_card(Entry.parse(*line)) for line in lines), total


def _load_recorded(entry: Entry) -> Views:
    images, altered = [], False
    try:
        for saved in entry.line.images:
            data = read_image_file(entry.part / saved.file)
            altered |= hashlib.sha256(data).hexdigest() != saved.sha256
            images.append(decode_image(data, saved.file))
    except InputError as error:
        return Views(fault=str(error), altered=True)
    originals = [entry.part / saved.original for saved in entry.line.images if saved.original]
    with suppress(InputError):  # another station's, or destroyed with their job
        if originals:
            return Views([load_image(path) for path in originals], "", altered, sealed=True)
    covers = [saved.cover for saved in entry.line.images if saved.cover]
    return Views(images, "" if images else "no frame was recorded", altered, covers)


def _read_folder(source: Source, free_running: bool) -> None:
    path = source.path
    folder, names = (path, image_names(path)) if path.is_dir() else (path.parent, [path.name])
    if not names:
        raise InputError(f"{path} holds no recording, and no PNG, JPEG, BMP, TIFF or PGM images")
    bits = usual_depth([f"{folder}/{name}" for name in names])

    if free_running:
        frames = map_ahead(
            lambda name: read_frame(folder / name, bits), names, usable_cores(), _FRAMES_PER_BATCH
        )
        _read_frames(source, frames, free_running=True)
        return
    numbers = _by_name(source, source.numbers, names) if source.numbers and source.numbers.files else None
    paired = zip(names, numbers, strict=True) if numbers else zip(names, _in_order(source), strict=False)
    cards = (
        SourceCard(seq, name, number, partial(_load_file, f"{folder}/{name}", bits))
        for seq, (name, number) in enumerate(paired, 1)
    )
    source.cards, source.total = cards if numbers else _counted(source, cards), len(names)


def _load_file(path: str, bits: int | None) -> Views:
    try:
        return Views([load_image(path, bits)])
    except InputError as error:
        return Views(fault=str(error))


def _by_name(source: Source, listed: NumberList, names: list[str]) -> list[dict[str, str] | None]:
    numbers, strays = numbers_by_name(listed, names)
    if not numbers:
        raise InputError(f"{listed.name} names none of the images in {source.path}")
    if strays:
        source.notes.append(f"Rows of the list that name no image: {len(strays):,}. The first: {strays[0]}.")
    if len(numbers) < len(names):
        source.notes.append(
            f"Images that are not in the list, and cannot pass: {len(names) - len(numbers):,}."
        )
    rows = {name: row for row, name in enumerate(match_names(listed.files or [], names))}
    return [listed.record(rows[name]) if name in rows else None for name in names]


def _read_frames(source: Source, frames: Iterable[Frame], free_running: bool) -> None:
    def cards() -> Iterator[SourceCard]:
        found = cards_in(frames) if free_running else map(Card.of, frames)
        try:
            for seq, (card, number) in enumerate(zip(found, _in_order(source), strict=False), 1):
                yield SourceCard(
                    seq, card.frame, number, partial(Views, card.images, card.fault), free_running
                )
        except InputError as error:
            source.error = error

    source.cards, source.in_memory = _counted(source, cards()), True


def _video_frames(path: Path) -> Iterator[Frame]:
    """A file that is no video is refused now. One that is cut short is judged as far as it goes."""
    images = read_video(path)
    first = list(islice(images, 1))
    return (Frame(f"{path.name}#{count}", image) for count, image in enumerate(chain(first, images), 1))


def _in_order(source: Source) -> Iterator[dict[str, str] | None]:
    listed = source.numbers
    return chain(map(listed.record, range(len(listed.numbers))) if listed else (), repeat(None))


def _counted(source: Source, cards: Iterable[SourceCard]) -> Iterator[SourceCard]:
    count = 0
    for card in cards:
        count += 1
        yield card
    if source.numbers and len(source.numbers.numbers) != count:
        source.miscounted = f"{len(source.numbers.numbers):,} numbers for {count:,} cards"
        source.notes.append(f"The list has {source.miscounted}.")
