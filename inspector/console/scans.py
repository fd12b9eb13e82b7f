"""The scans that the operator has gathered: a folder with labels.csv, as `inspector train` takes it."""

import csv
import filecmp
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from inspector.console.uploads import MAX_FILES, plain_name
from inspector.errors import InputError
from inspector.jobs.lists import read_list
from inspector.records.images import decode_image, image_names, is_image_name
from inspector.records.scans import LABELS, find_list, labelled_scans, numbers_by_name, write_labels


@dataclass
class Intake:
    """What a folder of new files would change."""

    moves: dict[str, Path] = field(default_factory=dict)  # by the name that the scan will have
    numbers: dict[str, str] = field(default_factory=dict)
    refused: list[str] = field(default_factory=list)  # a sentence for each image


class Scans:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def numbers(self) -> dict[str, str]:
        """Each scan's number, or "" if it has none yet, in natural order."""
        # Not `read_list`, which refuses what is normal half-way through typing: no numbers, or a short one.
        labels = {}
        with suppress(FileNotFoundError), (self.folder / LABELS).open(encoding="utf-8", newline="") as file:
            labels = {Path(row["file"]).name: row["number"] for row in csv.DictReader(file)}
        return {name: labels.get(name, "") for name in image_names(self.folder)}

    def path(self, name: str) -> Path:
        if not (is_image_name(plain_name(name)) and (self.folder / name).is_file()):
            raise InputError(f"There is no scan {name!r}.")
        return self.folder / name

    def label(self, numbers: Mapping[str, str]) -> None:
        merged = self.numbers() | dict(numbers)
        write_labels(self.folder, {name: number for name, number in merged.items() if number})

    def remove(self, names: list[str]) -> None:
        # Labels go first: one that names a missing image would stop the next training.
        self.label(dict.fromkeys(names, ""))
        for name in names:
            (self.folder / name).unlink()

    def examine(self, incoming: Path, numbers: Mapping[str, str] | None = None) -> Intake:
        """Check new images and find their numbers, unless given. A list alone labels the present scans."""
        names, present = image_names(incoming), self.numbers()
        if len(names) + len(present) > MAX_FILES:
            raise InputError(f"The console keeps at most {MAX_FILES:,} scans. Remove some first.")
        if numbers is None:
            numbers = _numbers_in(incoming, names or list(present))
        if not names:
            if not numbers:
                raise InputError("Choose PNG, JPEG, BMP, TIFF or PGM images, or a list of their numbers.")
            return Intake(numbers=dict(numbers))
        intake = Intake()
        for name in names:
            try:
                decode_image((incoming / name).read_bytes(), name)
            except InputError as error:
                intake.refused.append(str(error))
                continue
            kept_as = self._place_for(incoming / name, taken={*names, *intake.moves} - {name})
            if not (self.folder / kept_as).exists():
                intake.moves[kept_as] = incoming / name
            # A scan that comes again keeps the number that the operator may have corrected.
            if name in numbers and not present.get(kept_as):
                intake.numbers[kept_as] = numbers[name]
        return intake

    def take(self, intake: Intake) -> None:
        for name, source in intake.moves.items():
            source.replace(self.folder / name)
        self.label(intake.numbers)

    def _place_for(self, new: Path, taken: set[str]) -> str:
        """A free name, or that of the same image. Cameras name every series alike, so none is replaced."""
        names = (new.name if copy == 1 else f"{new.stem} ({copy}){new.suffix}" for copy in count(1))
        paths = (self.folder / name for name in names if name not in taken)
        return next(path.name for path in paths if not path.exists() or filecmp.cmp(path, new, shallow=False))


def _numbers_in(incoming: Path, names: list[str]) -> dict[str, str]:
    if (labels := find_list(incoming)) is None:
        with suppress(InputError):  # the names hold no numbers, so the operator types them
            return {path.name: number for path, number in labelled_scans(incoming)}
        return {}
    listed = read_list(labels)
    if listed.files is None:
        if len(listed.numbers) != len(names):
            raise InputError(f"{labels.name} has {len(listed.numbers)} numbers for {len(names)} scans.")
        return dict(zip(names, listed.numbers, strict=True))
    numbers, _ = numbers_by_name(listed, names)  # only some of the images that it names may have been chosen
    if not numbers:
        raise InputError(f"{labels.name} names none of the scans.")
    return numbers
