"""A model: one design with all its prints.

Places on the card are in *design millimetres*: x to the right and y down, as the first print reads.
"""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase, digits
from typing import NamedTuple, Self

import numpy as np

from inspector.vision.kernels.arrays import Floats2
from inspector.vision.print_model import PrintModel

NUMBER = "number"  # the field of a card whose labels name none


class Field(NamedTuple):
    name: str
    length: int
    alphabet: str  # the characters that all its prints can be read for


class TextPrint(NamedTuple):
    """A field shown as characters."""

    field: str
    model: PrintModel
    poses: Floats2 = np.empty((0, 6), np.float32)  # where its characters belong; none if it is alone


@dataclass(frozen=True)
class Model:
    names: tuple[str, ...]  # of the fields, the key first
    prints: tuple[TextPrint, ...]  # the first is searched for, and the others are read where they belong
    hash: str = ""  # of the model file's content; empty until it is stored

    @classmethod
    def of(cls, only: PrintModel, field: str = NUMBER) -> Self:
        """The model of a card with one print, whose design is not checked."""
        return cls((field,), (TextPrint(field, only),))

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(map(self._field, self.names))

    @property
    def length(self) -> int:
        """Of the key."""
        return self.fields[0].length

    @property
    def alphabet(self) -> str:
        """Of the key."""
        return self.fields[0].alphabet

    @property
    def method(self) -> str:
        return self.prints[0].model.method

    @property
    def frame_shape(self) -> tuple[int, int]:
        return self.prints[0].model.frame_shape

    def _field(self, name: str) -> Field:
        models = [one.model for one in self.prints if one.field == name]
        known = set(digits + ascii_uppercase).intersection(*(model.alphabet for model in models))
        return Field(name, models[0].length, "".join(sorted(known)))
