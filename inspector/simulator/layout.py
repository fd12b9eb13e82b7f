"""Finding room on a card for prints, with their labels and panels. Lengths are in millimetres."""

from dataclasses import replace
from random import Random

from inspector.simulator.design import CARD_MM, Box, Caption, Code, Panel, Text
from inspector.simulator.printer import BAR_CODES, code_ink
from inspector.simulator.values import with_check_digit

EDGE_MM = 2.5  # stays bare
CLEARANCE_MM = 1.2  # round a print, for its straying
QUIET_MODULES = {"QRCode": 4, "DataMatrix": 2, "PDF417": 2} | dict.fromkeys(BAR_CODES, 10)
LETTER_WIDTH = 0.68  # of a caption, as a share of its size
LINE_PITCH = 1.8  # in a block of text, in digit heights
ATTEMPTS = 300


def units(length_mm: float) -> float:
    """In hundredths of the card's width."""
    return 100 * length_mm / CARD_MM[0]


class Layout:
    """Each `add` method puts its part at a random free place, and says whether there was one."""

    def __init__(self, rng: Random, px_per_mm: float) -> None:
        self._rng, self._px_per_mm = rng, px_per_mm
        self._taken: list[Box] = []
        self.prints: list[Text | Code] = []
        self.captions: list[Caption] = []
        self.panels: list[Panel] = []

    def reserve(self, box: Box) -> None:
        self._taken.append(box)

    def find(self, width: float, height: float) -> Box | None:
        """Reserve a free box of this size."""
        right, bottom = CARD_MM[0] - EDGE_MM - width, CARD_MM[1] - EDGE_MM - height
        for _ in range(ATTEMPTS if min(right, bottom) >= EDGE_MM else 0):
            x, y = self._rng.uniform(EDGE_MM, right), self._rng.uniform(EDGE_MM, bottom)
            if all(x > r or x + width < left or y > b or y + height < t for left, t, r, b in self._taken):
                self.reserve((x, y, x + width, y + height))
                return self._taken[-1]
        return None

    def add(self, place: Text | Code, label: str = "", panel: tuple[int, float] | None = None) -> bool:
        """A print, with a label before it if it is upright, on a panel of this level and opacity."""
        width, height = self._room(place)
        size = min(1.2 * place.char_px / self._px_per_mm, 3) if isinstance(place, Text) else 0
        lead = len(label) * LETTER_WIDTH * size * (place.quarter_turns == 0)
        if not (box := self.find(lead + width, height)):
            return False
        left, top, right, bottom = box
        self._put(place, right - width / 2, top + height / 2)
        if lead:
            self.captions.append(
                Caption(label, units(left + lead), units(top + height / 2), units(size), anchor="rm")
            )
        if panel:
            self.panels.append(Panel((units(left), units(top), units(right), units(bottom)), *panel))
        return True

    def add_block(self, number: Text, others: list[Text]) -> bool:
        """A number as one line among others."""
        lines = self._rng.sample([number, *others], 1 + len(others))
        step = LINE_PITCH * number.char_px / self._px_per_mm + number.stray_px / self._px_per_mm
        if not (
            box := self.find(max(self._room(line)[0] for line in lines), step * len(lines) + CLEARANCE_MM)
        ):
            return False
        for line in (number, *others):
            y = box[1] + CLEARANCE_MM / 2 + step * (lines.index(line) + 0.5)
            self._put(line, box[0] + self._room(line)[0] / 2, y)
        return True

    def add_note(self, text: str, size: float) -> bool:
        if box := self.find(len(text) * LETTER_WIDTH * size, 1.3 * size):
            self.captions.append(Caption(text, units(box[0]), units(box[1]), units(size)))
        return bool(box)

    def _put(self, place: Text | Code, x: float, y: float) -> None:
        self.prints.append(replace(place, centre=(x / CARD_MM[0], y / CARD_MM[1])))

    def _room(self, place: Text | Code) -> tuple[float, float]:
        """The width and height that a print needs on the card."""
        if isinstance(place, Text):
            width, height = place.size_px
        else:
            field = place.field
            sample = with_check_digit("7" * (field.length - 1), "ean")
            height, width = code_ink(place, field.letters[:1] + sample[bool(field.letters) :]).shape
            quiet_px = 2 * QUIET_MODULES[place.symbology] * place.module_px
            width, height = width + quiet_px, height + quiet_px * (place.symbology not in BAR_CODES)
        along, across = (side / self._px_per_mm + 2 * CLEARANCE_MM for side in (width, height))
        return (across, along) if place.quarter_turns % 2 else (along, across)
