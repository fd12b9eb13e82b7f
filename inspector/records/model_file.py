"""The model file: a NumPy archive of plain arrays, with a format version and a hash of its content."""

import hashlib
import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from inspector.errors import InputError
from inspector.records.files import write_atomically
from inspector.records.model_arrays import Arrays, flatten, unflatten
from inspector.vision.card.soundness import is_sound
from inspector.vision.model import NUMBER, Model

FORMAT = "ic-card-inspector model"
VERSION = 3
OLDEST = 2
MAX_MODEL_BYTES = 64_000_000  # the largest print takes under 3 MB, and the largest artwork under 1

_ROOT = "model"
_RENAMED_IN_3 = {"search.twin": "search.second_number", "layout.play": "layout.jitter"}


def write_model(model: Model, path: Path) -> Model:
    """Store a model, keeping another one at `path` as `path`.previous. Returns it with its hash."""
    if not is_sound(model):
        raise InputError("these scans give no usable model; check the size of the characters in the frame")
    arrays = _arrays(model)
    digest = _digest(arrays)
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, hash=np.array(digest), **arrays)
    if path.is_file() and (old := path.read_bytes()) not in (b"", archive.getvalue()):
        write_atomically(path.with_name(f"{path.name}.{_kept_as(old)}"), old)
    write_atomically(path, archive.getvalue())
    return replace(model, hash=digest)


def _kept_as(old: bytes) -> str:
    """What is no good for a rollback must not displace what is."""
    try:
        parse_model(old, "")
    except InputError:
        return "unusable"
    return "previous"


def model_hash(model: Model) -> str:
    """The hash that the model has once it is stored."""
    return _digest(_arrays(model))


def read_model(path: Path | str) -> Model:
    """Raises InputError if the file is missing, damaged, from a later release, or not a model."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    return parse_model(data, str(path))


def parse_model(data: bytes, name: str) -> Model:
    foreign = InputError(f"{name} is not a model; `inspector train` makes one")
    damaged = InputError(f"the model {name} is damaged; restore it from a copy, or teach it again")
    if len(data) > MAX_MODEL_BYTES or not data.startswith(b"PK"):
        raise foreign
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        ours = "format.npy" in sizes and sum(sizes.values()) <= MAX_MODEL_BYTES
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False)) if ours else {}
    except Exception as error:  # zipfile, zlib and NumPy's header parser each have errors of their own
        raise damaged from error
    if str(arrays.get("format")) != FORMAT:
        raise foreign
    try:
        version, digest = int(arrays["version"]), str(arrays.pop("hash"))
        model = _model(arrays, digest) if OLDEST <= version <= VERSION and digest == _digest(arrays) else None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged from error
    if version > VERSION:
        raise InputError(
            f"the model {name} has format {version}, from a later release; this one reads {VERSION}"
        )
    if version < OLDEST:
        raise InputError(
            f"the model {name} has format {version}, from before the first release; teach it again"
        )
    if model is None or not is_sound(model):
        raise damaged
    return model


def _arrays(model: Model) -> Arrays:
    arrays = dict(flatten(model, _ROOT))
    del arrays[f"{_ROOT}.hash"]
    return {"format": np.array(FORMAT), "version": np.array(VERSION), **arrays}


def _digest(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()[:16]


def _model(arrays: Arrays, digest: str) -> Model:
    if arrays["version"] == 2:
        arrays = _from_format_2(arrays)
    model: Model = unflatten(arrays, _ROOT, Model)
    return replace(model, hash=digest)


def _from_format_2(arrays: Arrays) -> Arrays:
    """It held one print, of a field with no name."""
    only = f"{_ROOT}.prints.0"
    moved = {f"{only}.model.{_RENAMED_IN_3.get(name, name)}": array for name, array in arrays.items()}
    moved |= flatten(tuple(arrays["frame_shape"]), f"{only}.model.frame_shape")
    return moved | {f"{_ROOT}.names.0": np.array(NUMBER), f"{only}.field": np.array(NUMBER)}
