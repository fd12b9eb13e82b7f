"""A model: one design with all its prints.

Places on the card are in *design millimetres*: x to the right and y down, as the first print reads.
"""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase, digits
from typing import NamedTuple, Self

import numpy as np

from inspector.vision.card.design import Artwork, Code, Place
from inspector.vision.card.field_result import cell_boxes, outline_around
from inspector.vision.kernels.arrays import Floats2
from inspector.vision.print_model import CELL_WIDTH, CHARACTERS, PrintModel
from inspector.vision.secrecy import Secrecy, is_payment_name, is_secret_name

NUMBER = "number"  # the field of a card whose labels name none
_ICCID_LENGTHS = 19, 20


class Field(NamedTuple):
    name: str
    length: int
    alphabet: str  # the characters that all its prints can be read for


class TextPrint(NamedTuple):
    """A field shown as characters."""

    field: str
    model: PrintModel
    poses: Floats2 = np.empty((0, 6), np.float32)  # where its characters belong; none in format 2
    place: Place | None = None  # if it is checked

    @property
    def outline(self) -> Floats2:
        """In the design. Proportional print is longer than the scans' if it has fewer narrow characters."""
        layout, pivot = self.model.layout, self.place.pivot if self.place else 0
        cells = cell_boxes(self.poses, layout.widths)
        if len(layout.advances):
            usual = np.median(layout.advances[list(map(CHARACTERS.index, self.model.alphabet))])
            more = np.add.reduceat(usual - layout.widths, layout.row_starts[:-1]).max(initial=0)
            step = more * CELL_WIDTH * self.poses[0, 2:4]
            before = pivot / max(layout.row_starts[1] - 1, 1)
            cells = np.concatenate([cells - before * step, cells + (1 - before) * step], dtype=np.float32)
        return outline_around(cells)


@dataclass(frozen=True)
class Model:
    names: tuple[str, ...]  # of the fields, the key first
    prints: tuple[TextPrint, ...]  # the first is searched for, and the others are read where they belong
    codes: tuple[Code, ...] = ()
    artwork: Artwork | None = None  # if the design is checked
    lookalikes: tuple[Floats2, ...] = ()  # the poses of other lines that the search takes for the first print
    unclaimed: tuple[
        Floats2, ...
    ] = ()  # the outlines of print that varies from card to card, and is no field's
    varying: tuple[
        Floats2, ...
    ] = ()  # and of whatever else varies so, which may be print that nobody could read
    secret: tuple[str, ...] = ()  # fields that are secret though their names do not say so
    payment: bool = False  # the key is a payment card's number though its name does not say so
    hash: str = ""  # of the model file's content; empty until it is stored

    @classmethod
    def of(cls, only: PrintModel, field: str = NUMBER) -> Self:
        """The model of a card with one print, whose design is not checked."""
        return cls((field,), (TextPrint(field, only),))

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(map(self._field, self.names))

    @cached_property
    def secrecy(self) -> Secrecy:
        key, payment = self.names[0], self.payment or is_payment_name(self.names[0])
        secrets = {name for name in self.names if name in self.secret or is_secret_name(name)}
        secrets |= {key} if payment else set()
        confusable = {
            one.name
            for one in self.fields
            if any(other.name in secrets - {one.name} and other.length >= one.length for other in self.fields)
        }
        if self.unclaimed and self.lookalikes:
            confusable.add(self.prints[0].field)
        return Secrecy(frozenset(secrets), frozenset(confusable), key in secrets, payment)

    @cached_property
    def conceals(self) -> bool:
        """Whether its cards show a secret, or print that could be one.

        Format 2 knows only its number. That may be a SIM's, or have a second one like it, as a voucher has.
        """
        first = self.prints[0]
        wary = self.length in _ICCID_LENGTHS or first.model.search.second_number.any()
        return bool(self.secrecy.secrets or self.unclaimed or self.varying or (wary and not len(first.poses)))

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

    @cached_property
    def outlines(self) -> tuple[Floats2, ...]:
        """In the design, of each text print that has a place in it, and then of each code."""
        return *(one.outline for one in self.prints if len(one.poses)), *(code.corners for code in self.codes)

    @cached_property
    def secret_outlines(self) -> tuple[Floats2, ...]:
        """Of the text prints of secret fields, and of the codes that hold one."""
        holds = [{one.field} for one in self.prints if len(one.poses)]
        holds += [{part.field for part in code.parts} for code in self.codes]
        return tuple(one for one, own in zip(self.outlines, holds, strict=True) if own & self.secrecy.secrets)

    @property
    def tolerance(self) -> tuple[float, float] | None:
        """In millimetres and degrees, of the print that has least; None if places are not checked."""
        places = [one.place for one in self.prints if one.place]
        places += [one.place for one in self.codes if one.place]
        if not places:
            return None
        return min(place.tolerance_mm for place in places), min(place.tolerance_deg for place in places)

    def _field(self, name: str) -> Field:
        models = [one.model for one in self.prints if one.field == name]
        known = set(digits + ascii_uppercase).intersection(*(model.alphabet for model in models))
        coded = [len(part.places) for code in self.codes for part in code.parts if part.field == name]
        return Field(name, models[0].length if models else coded[0], "".join(sorted(known)))
