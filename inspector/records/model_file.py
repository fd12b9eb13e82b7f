"""The model file: a NumPy archive of plain arrays, with a format version and a hash of its content."""

import hashlib
import io
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from inspector.errors import InputError
from inspector.records.files import write_atomically
from inspector.vision.print_model import (
    Glyphs,
    Layout,
    Limits,
    PixelClassifier,
    PrintModel,
    ProjectionClassifier,
    Search,
)
from inspector.vision.soundness import is_sound

FORMAT = "ic-card-inspector model"
VERSION = 2
MAX_MODEL_BYTES = 16_000_000  # the largest layout and alphabet take under 1 MB

_CLASSIFIERS = {"pixels": PixelClassifier, "qr": ProjectionClassifier}
# Members that the file stores under another name.
_STORED_AS = {"search.second_number": "search.twin", "layout.jitter": "layout.play"}
_Arrays = dict[str, NDArray[Any]]


def write_model(model: PrintModel, path: Path) -> PrintModel:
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


def model_hash(model: PrintModel) -> str:
    """The hash that the model has once it is stored."""
    return _digest(_arrays(model))


def read_model(path: Path | str) -> PrintModel:
    """Raises InputError if the file is missing, damaged, from a later release, or not a model."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    return parse_model(data, str(path))


def parse_model(data: bytes, name: str) -> PrintModel:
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
        model = _model(arrays, digest) if version == VERSION and digest == _digest(arrays) else None
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise damaged from error
    if version > VERSION:
        raise InputError(
            f"the model {name} has format {version}, from a later release; this one reads {VERSION}"
        )
    if version < VERSION:
        raise InputError(
            f"the model {name} has format {version}, from before the first release; teach it again"
        )
    if model is None or not is_sound(model):
        raise damaged
    return model


def _arrays(model: PrintModel) -> _Arrays:
    header = {"format": FORMAT, "version": VERSION, "alphabet": model.alphabet, "method": model.method}
    arrays = {name: np.array(value) for name, value in header.items()} | {
        "frame_shape": np.array(model.frame_shape)
    }
    for part in ("search", "layout", "glyphs", "classifier", "limits"):
        arrays |= {
            _stored_name(part, field): np.array(value)
            for field, value in getattr(model, part)._asdict().items()
        }
    return arrays


def _stored_name(part: str, field: str) -> str:
    return _STORED_AS.get(f"{part}.{field}", f"{part}.{field}")


def _digest(arrays: _Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()[:16]


def _model(arrays: _Arrays, digest: str) -> PrintModel:
    def part(name: str, kind: Any) -> Any:
        hints = get_type_hints(kind, include_extras=True)
        return kind(*(_as_declared(arrays[_stored_name(name, field)], hint) for field, hint in hints.items()))

    height, width = map(int, arrays["frame_shape"])
    return PrintModel(
        str(arrays["alphabet"]),
        (height, width),
        part("search", Search),
        part("layout", Layout),
        part("glyphs", Glyphs),
        part("classifier", _CLASSIFIERS[str(arrays["method"])]),
        part("limits", Limits),
        digest,
    )


def _as_declared(array: NDArray[Any], hint: Any) -> Any:
    if hint is float:
        return float(array.item())
    dtype, dimensions = hint.__metadata__
    if array.ndim != dimensions:
        raise ValueError("wrong number of dimensions")
    return np.array(array, dtype, order="C")
