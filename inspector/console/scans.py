"""The scans that the operator has gathered: a folder with labels.csv, as `inspector train` takes it.

Only this file reads or writes that folder. Its files are sealed, so only this station opens them.
"""

import csv
import io
import os
import re
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.console.uploads import plain_name
from inspector.errors import InputError
from inspector.jobs.tables import read_bytes
from inspector.records.files import replace_file, write_sealed
from inspector.records.images import image_names, is_image_name, load_image, read_image_file
from inspector.records.scans import LABELS, labels_bytes
from inspector.vision.lengths import MIN_LENGTH
from inspector.vision.model import NUMBER

Label = dict[str, str]  # a value for each field, the key first; empty for a scan that has none yet
_NEVER_PRINTED = re.compile(r"e?k[ic]?|e?opc?|ki[cdk]\d*")  # a SIM's keys


class Scan(NamedTuple):
    label: Label
    stamp: str  # changes with the label, and tells this scan from an earlier one of its name

    @property
    def number(self) -> str:
        return key_of(self.label)


def key_of(label: Label) -> str:
    return next(iter(label.values()), "")


class Scans:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.RLock()  # so that no page is shown half a change
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def revision(self) -> str:
        """Changes whenever a scan or a label does."""
        with self._lock:
            return str(self.folder.stat().st_mtime_ns)

    def all(self) -> dict[str, Scan]:
        """By name, in natural order."""
        with self._lock:
            labels = self._labels()
            return {
                name: Scan(labels.get(name, {}), str((self.folder / name).stat().st_mtime_ns))
                for name in image_names(self.folder)
            }

    def fields(self) -> list[str]:
        """The labels' columns, the key first."""
        return list(next(iter(self._labels().values()), [NUMBER]))

    def image(self, name: str) -> NDArray[np.uint8]:
        if not (is_image_name(plain_name(name)) and (self.folder / name).is_file()):
            raise InputError(f"There is no scan {name!r}.")
        return load_image(self.folder / name)

    def is_copy(self, name: str, file: Path) -> bool:
        return read_image_file(self.folder / name) == read_image_file(file)

    def require_unchanged(self, stamps: Mapping[str, str]) -> None:
        """That these scans are still as a page has shown them."""
        present = self.all()
        for name, stamp in stamps.items():
            if name not in present or present[name].stamp != stamp:
                raise InputError(f"Nothing was changed, because {name} has since been removed or altered.")

    def require_fit(self, labels: Mapping[str, Label]) -> None:
        """That each value is as long as its field is in the other scans."""
        key = self._key_with(labels)
        others = [_keyed(label, key) for name, label in self._labels().items() if name not in labels]
        lengths = {field: usual_length(other[field] for other in others) for field in next(iter(others), {})}
        for name, label in labels.items():
            if len(key_of(label)) < MIN_LENGTH:
                raise InputError(f"{name}: a number has at least {MIN_LENGTH} characters.")
            for field, value in _keyed(label, key).items():
                if value and (usual := lengths.get(field)) and usual != len(value):
                    raise InputError(
                        f"{name}: its {field} has {len(value)} characters, and the other scans' have {usual}."
                    )

    def add(self, files: Mapping[str, Path], labels: Mapping[str, Label]) -> None:
        """Move sealed files in under these names, and give these scans, new or not, their labels."""
        with self._lock:
            for name, source in files.items():
                replace_file(source, self.folder / name)
            key, merged = self._key_with(labels), self._labels() | dict(labels)
            self._write({name: _keyed(label, key) for name, label in merged.items()})
            for name in files.keys() | labels.keys():
                os.utime(self.folder / name, ns=(time.time_ns(), time.time_ns()))

    def remove(self, names: Collection[str]) -> None:
        with self._lock:
            # Labels go first: one that names a missing image would stop the next training.
            self._write({name: label for name, label in self._labels().items() if name not in names})
            for name in names:
                (self.folder / name).unlink()

    def keep_only(self, fields: Collection[str]) -> None:
        """Forget the columns that are not printed, such as a SIM's keys."""
        with self._lock:
            kept = [field for at, field in enumerate(self.fields()) if at == 0 or field in fields]
            self._write({name: {at: label[at] for at in kept} for name, label in self._labels().items()})

    def _key_with(self, labels: Mapping[str, Label]) -> str:
        """The key's name, which a list may give to scans that only had "number"."""
        names = [self.fields()[0], *(next(iter(label)) for label in labels.values())]
        return next((name for name in names if name != NUMBER), NUMBER)

    def _labels(self) -> dict[str, Label]:
        # Not `read_list`, which refuses a list with no rows.
        text = read_bytes(path).decode() if (path := self.folder / LABELS).exists() else ""
        return {Path(row.pop("file")).name: row for row in csv.DictReader(io.StringIO(text, newline=""))}

    def _write(self, labels: Mapping[str, Label]) -> None:
        kept = {
            name: {field: value for field, value in label.items() if not _NEVER_PRINTED.fullmatch(field)}
            for name, label in labels.items()
        }
        write_sealed(self.folder / LABELS, labels_bytes(kept))


def usual_length(values: Iterable[str]) -> int:
    """0 if there are none."""
    return next((length for length, _ in Counter(map(len, filter(None, values))).most_common(1)), 0)


def _keyed(label: Label, key: str) -> Label:
    return {key: key_of(label)} | {field: value for field, value in list(label.items())[1:] if field != key}
