"""The Python interface: load a model, inspect frames."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inspector.errors import InputError
from inspector.jobs.numbers import clean_number, clean_value
from inspector.records.image_formats import check_size
from inspector.records.model_file import read_model
from inspector.vision.card.card_reader import CardReader
from inspector.vision.model import Model
from inspector.vision.result import Expected, Result


class Inspector:
    """Inspects frames with one model. It keeps nothing from card to card, so threads may share it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._reader = CardReader(model)
        # The kernels were compiled on import; this pays for their first call before any card does.
        self.inspect(np.zeros((8, 8), np.uint8))

    @classmethod
    def load(cls, path: Path | str) -> "Inspector":
        """Raises InputError if the file is missing, damaged or not a model."""
        return cls(read_model(path))

    def inspect(self, frame: NDArray[np.uint8], expected: Expected = None) -> Result:
        """Read a uint8 grey or BGR frame, and compare it with `expected`.

        That is a value for each field's name, or the key's alone. Values may be grouped by spaces.
        """
        record = self._record(expected)
        return Result(self._reader.read(_checked(frame)), record, self.model.names, self.model.secrecy)

    def _record(self, expected: Expected) -> dict[str, str]:
        names = self.model.names
        if isinstance(expected, str) or not isinstance(expected, (dict, Mapping)):
            values: list[object] = [expected]
        elif len(names) == len(expected) == 1 or tuple(expected) == names:  # no doubt which is meant
            values = list(expected.values())
        else:
            given = {str(name).casefold(): value for name, value in expected.items()}
            values = [given.get(name.casefold()) for name in names]
        record = {}
        for name, value in zip(names, values, strict=False):
            if value is not None and not isinstance(value, str):
                raise InputError(f"the expected {name} must be a string, which keeps its leading zeros")
            if value:
                record[name] = clean_number(value) if name == names[0] else clean_value(value)
        return record


def _checked(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if not isinstance(frame, np.ndarray) or frame.dtype.type is not np.uint8:
        raise InputError(
            f"a frame must be a uint8 array, not {getattr(frame, 'dtype', type(frame).__name__)}"
        )
    shape = frame.shape
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)) or 0 in shape:
        raise InputError(f"a frame must have the shape (height, width) or (height, width, 3), not {shape}")
    check_size(shape[1], shape[0])
    return frame[..., 0] if shape[2:] == (1,) else frame
