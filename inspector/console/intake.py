"""What new files would change among the scans. No label is replaced unasked, and no file dropped unnamed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from inspector.console.scans import Label, Scan, Scans, key_of
from inspector.console.uploads import MAX_FILES
from inspector.errors import InputError
from inspector.jobs.lists import NumberList, read_records
from inspector.records.images import image_names, load_image, natural_key
from inspector.records.scans import find_list, numbers_by_name, recorded_scans

_COPY = re.compile(r" \(\d+\)(?=\.\w+$)")


@dataclass
class Intake:
    files: dict[str, Path] = field(default_factory=dict)  # by the name that the scan will have
    labels: dict[str, Label] = field(default_factory=dict)
    known: int = 0  # images that are among the scans already
    disputed: list[str] = field(default_factory=list)  # scans that keep another label than they were sent
    refused: list[str] = field(default_factory=list)  # a sentence for each file that is not taken


def examine(
    scans: Scans, incoming: Path, labels: Mapping[str, Label] | None = None, relabel: bool = False
) -> Intake:
    """Check new images and find their labels, unless given. A list alone labels the present scans."""
    names, present, list_file = image_names(incoming), scans.all(), find_list(incoming)
    if len(names) + len(present) > MAX_FILES:
        raise InputError(f"The console keeps at most {MAX_FILES:,} scans. Remove some first.")
    others = sorted(
        {path.name for path in incoming.iterdir() if path != list_file} - {*names}, key=natural_key
    )
    intake = Intake(refused=[f"{name}: it is neither an image nor the list of labels" for name in others])
    if names:
        given = _labels_with(incoming, names, list_file) if labels is None else labels
        kept_as = _place(scans, incoming, names, intake)
        labels = {kept_as[name]: label for name, label in given.items() if name in kept_as}
    elif list_file:
        labels = _labels_for(present, read_records(list_file))
    else:
        raise InputError(
            "Choose PNG, JPEG, BMP, TIFF or PGM images, a zip of them, or a list of their labels."
        )
    for name, label in labels.items():
        old = present[name].label if name in present else {}
        if _disagree(old, label) and not relabel:
            intake.disputed.append(name)
        elif _disagree(old, label) or sum(map(bool, label.values())) > sum(map(bool, old.values())):
            intake.labels[name] = label
    scans.require_fit(intake.labels)
    return intake


def _disagree(old: Label, new: Label) -> bool:
    shared = (old[name] != value for name, value in new.items() if value and old.get(name))
    return bool(old) and (key_of(old) != key_of(new) or any(shared))


def _place(scans: Scans, incoming: Path, names: list[str], intake: Intake) -> dict[str, str]:
    """Each sound image's free name, or that of its copy. Cameras name every series alike."""
    present, taken, kept_as = scans.all(), set(names), {}
    for name in names:
        new = incoming / name
        try:
            load_image(new)
        except InputError as error:
            intake.refused.append(str(error).replace(str(new), name))
            continue
        copies = (f"{new.stem} ({copy}){new.suffix}" if copy > 1 else name for copy in count(1))
        free = (each for each in copies if each == name or each not in taken)
        kept_as[name] = place = next(each for each in free if each not in present or scans.is_copy(each, new))
        taken.add(place)
        if place in present:
            intake.known += 1
        else:
            intake.files[place] = new
    return kept_as


def _labels_with(incoming: Path, names: list[str], list_file: Path | None) -> dict[str, Label]:
    if list_file:
        return _require_any(_paired(listed := read_records(list_file), names), listed)
    with suppress(InputError):  # the names hold no numbers, so a job or the operator gives them
        return {path.name: label for path, label in recorded_scans(incoming)}
    return {}


def _labels_for(present: Mapping[str, Scan], listed: NumberList) -> dict[str, Label]:
    """A scan that still waits for a label comes first, also if it was renamed for an earlier one's sake."""
    waiting = [name for name, scan in present.items() if not scan.label]
    if listed.files is None:
        return _paired(listed, waiting if len(waiting) == len(listed.numbers) else list(present))
    labels = _paired(listed, list(present))
    renamed = [name for name in waiting if name not in labels]
    came_as = [_COPY.sub("", name) for name in renamed]
    by_first_name = _paired(listed, came_as)
    for name, first in zip(renamed, came_as, strict=True):
        label = by_first_name.get(first)
        if label and not (first in present and present[first].number == key_of(label)):
            if first in waiting or came_as.count(first) > 1:
                raise InputError(f"Several scans came as {first}. Upload the list together with its images.")
            labels.pop(first, None)
            labels[name] = label
    return _require_any(labels, listed)


def _paired(listed: NumberList, names: list[str]) -> dict[str, Label]:
    """A list may name more images than were chosen, or fewer."""
    if listed.files is None:
        if len(listed.numbers) != len(names):
            raise InputError(
                f"{Path(listed.name).name} has {len(listed.numbers):,} numbers for {len(names):,} scans. "
                "If it is their job, upload the images alone, and train from the job file."
            )
        return {name: listed.record(index) for index, name in enumerate(names)}
    indices = {number: index for index, number in enumerate(listed.numbers)}
    return {
        name: listed.record(indices[number]) for name, number in numbers_by_name(listed, names)[0].items()
    }


def _require_any(labels: dict[str, Label], listed: NumberList) -> dict[str, Label]:
    if not labels:
        raise InputError(f"{Path(listed.name).name} names none of the scans.")
    return labels
