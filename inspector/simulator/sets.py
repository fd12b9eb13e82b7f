"""Simulated cards as folders of images and lists. No file is ever overwritten."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path

import cv2

from inspector.errors import InputError
from inspector.records.images import encode_image
from inspector.simulator.cards import Card
from inspector.simulator.design import Design
from inspector.simulator.setup import Setup
from inspector.simulator.truth import Truth
from inspector.simulator.typefaces import Pixels

VIDEO_FPS = 60


def require_unused(*folders: Path) -> None:
    for folder in folders:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; choose another folder, or empty it")


def write_scans(folder: Path, cards: Iterable[Card]) -> None:
    """Images and labels.csv."""
    _write_records(folder / "labels.csv", "file", _write_cards(folder, cards))


def write_line(folder: Path, cards: Iterable[Card]) -> dict[str, Truth]:
    """Images, expected.csv and truth.csv. Returns the truth by file name."""
    truths = _write_cards(folder, cards)
    _write_lists(folder, "file", truths)
    return truths


def write_belt(
    folder: Path,
    setup: Setup | Design,
    frames: Iterable[Pixels],
    truths: Sequence[Truth],
    video: bool = False,
) -> None:
    """Images or a lossless belt.mkv, and expected.csv and truth.csv with a row for each card as it passes."""
    _create(folder)
    if video:
        _write_video(folder / "belt.mkv", setup, frames)
    else:
        for count, frame in enumerate(frames, 1):
            (folder / f"frame_{count:06}.png").write_bytes(encode_image(frame))
    _write_lists(folder, "card", {str(count): truth for count, truth in enumerate(truths, 1)})


def _create(folder: Path) -> None:
    require_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)


def _write_cards(folder: Path, cards: Iterable[Card]) -> dict[str, Truth]:
    _create(folder)
    truths = {}
    for count, card in enumerate(cards, 1):
        name = f"card_{count:04}.png"
        (folder / name).write_bytes(encode_image(card.frame))
        truths[name] = Truth(**{part.name: getattr(card, part.name) for part in fields(Truth)})
    return truths


def _write_video(path: Path, setup: Setup | Design, frames: Iterable[Pixels]) -> None:
    codec = cv2.VideoWriter.fourcc(*"FFV1")
    writer = cv2.VideoWriter(
        str(path.resolve()), codec, VIDEO_FPS, setup.frame_size, setup.design.stock.colour
    )
    try:
        if not writer.isOpened():
            raise InputError(f"{path}: the video cannot be written")
        for frame in frames:
            writer.write(frame)
    finally:
        writer.release()


def _write_lists(folder: Path, key: str, truths: dict[str, Truth]) -> None:
    _write_records(folder / "expected.csv", key, truths)
    detail = "printed" if _columns(truths) == ["number"] else "field"
    _write_table(
        folder / "truth.csv",
        (key, "verdict", "defect", detail),
        ((name, t.verdict, t.defect, getattr(t, detail)) for name, t in truths.items()),
    )


def _write_records(path: Path, key: str, truths: dict[str, Truth]) -> None:
    _write_table(path, (key, *_columns(truths)), ((name, *t.record.values()) for name, t in truths.items()))


def _columns(truths: dict[str, Truth]) -> list[str]:
    return next((list(truth.record) for truth in truths.values()), ["number"])


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("x", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
