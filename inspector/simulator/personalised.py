"""One card with its prints on it, before the camera sees it."""

import cv2
import numpy as np
from numpy.random import Generator

from inspector.simulator import surface
from inspector.simulator.design import Design, Text
from inspector.simulator.face import face
from inspector.simulator.printer import Impression, Print, Symbol
from inspector.simulator.typefaces import Pixels
from inspector.simulator.values import Record, value


class Personalised:
    """Defects change `prints`, `stock` and `stained` before the picture is made."""

    def __init__(self, design: Design, seed: int, index: int, record: Record, rng: Generator) -> None:
        self.design, self.stock, self.stained = design, design.stock, False
        self.prints: list[Impression] = []
        for place in design.prints:
            text = record.get(place.field.name) or value(design, place.field, seed, index)
            self.prints.append(
                Print(design, place, text, rng)
                if isinstance(place, Text)
                else Symbol(design, place, text, rng)
            )
        self.outline = face(self.stock).outline
        if wander := self.stock.die_cut_px:
            self.outline = np.roll(self.outline, tuple(rng.integers(-wander, wander + 1, 2)), (0, 1))

    def picture(self, rng: Generator) -> Pixels:
        """A new picture of the card, which is 0 round it."""
        picture = face(self.stock).picture.copy()
        surface.mirror(picture, self.stock, rng)
        for printed in self.prints:
            printed.apply(picture, rng)
        if self.stained:
            surface.stain(picture, self.design, [printed.boxes() for printed in self.prints], rng)
        surface.weather(picture, self.design, rng)
        if self.stock.die_cut_px:
            cv2.multiply(picture, self.outline, picture, 1 / 255)
        return picture
