"""Random designs, as a plant might meet them. The only bounds are those of what a person can read.

Lengths here are in millimetres on the card.
"""

from dataclasses import replace
from random import Random
from typing import TypeVar

from inspector.simulator.artwork import HELD_BACK_ARTWORK, TUNING_ARTWORK
from inspector.simulator.design import (
    CARD_ASPECT,
    CARD_MM,
    Caption,
    Code,
    Design,
    Field,
    Finish,
    Stock,
    Symbology,
    Text,
)
from inspector.simulator.layout import Layout, units
from inspector.simulator.printer import BAR_CODES
from inspector.simulator.setup import LASER_DUST, Pool
from inspector.simulator.typefaces import TYPEFACES

T = TypeVar("T")

BRANDS = ("ORBIT telecom", "Halden Bank", "metrolink", "Aster Mobile", "CityPass", "Lumen pay")
VALUES = ("5G", "10", "20", "25", "100", "50 GB")
NOTES = ("Care 0800 913 2746", "Valid in zones 1-4", "Issued 2031", "Keep this card safe")
BRAND_FONTS = ("DejaVuSans-Bold.ttf", "DejaVuSans.ttf", "DejaVuSerif-Bold.ttf", "STIXGeneralBol.ttf")
FINISHES: dict[Finish, int] = {
    "ink": 60,
    "laser": 14,
    "embossed-tipped": 10,
    "embossed": 6,
    "indented-tipped": 6,
    "indented": 4,
}
SYMBOLOGIES: dict[Symbology, int] = {
    "Code128": 4,
    "Code39": 3,
    "ITF": 3,
    "QRCode": 4,
    "DataMatrix": 3,
    "PDF417": 2,
}
LENGTHS = {32: 4, 20: 3, 19: 3, 16: 4, 14: 1, 12: 2, 10: 2, 8: 2, 6: 2, 5: 1, 4: 1, 3: 1, 2: 1}
FRAMES = {(800, 600): 1, (1024, 768): 3, (1280, 960): 5, (1600, 1200): 1}
WHOLE_FRAME = (1280, 960)
UNTIPPED_PX = 24  # the least digit height at which bare relief shows


def random_design(seed: int, pool: Pool = "tuning", whole: bool = False) -> Design:
    """A card with one number, or a whole card with two to four fields in up to seven prints.

    The pools draw from different random streams. Some typefaces and artwork are only in the held-back one.
    """
    rng = Random(f"{pool} {whole} {seed}")
    # These are drawn once, so that a layout that does not fit cannot make a hard kind of print rarer.
    finish, length = (
        _pick(rng, FINISHES),
        _pick(rng, {n: w for n, w in LENGTHS.items() if n > 5 or not whole}),
    )
    while True:
        if design := _Draft(rng, pool, whole, finish).design(length):
            return design


def _pick(rng: Random, weights: dict[T, int]) -> T:
    return rng.choices(list(weights), list(weights.values()))[0]


class _Draft:
    """One attempt at a design, which fails if a field finds no room."""

    def __init__(self, rng: Random, pool: Pool, whole: bool, finish: Finish) -> None:
        self.rng, self.whole, self.finish = rng, whole, finish
        self.typefaces = [name for name, face in TYPEFACES.items() if pool != "tuning" or not face.held_back]
        dots = finish in ("ink", "laser")  # no die embosses dots
        self.typeface = rng.choice([name for name in self.typefaces if dots or TYPEFACES[name].file])
        self.frame_size = WHOLE_FRAME if whole else _pick(rng, FRAMES)
        self.quarter_turns = _pick(rng, {0: 14, 1: 2, 2: 2, 3: 2})
        self.width_px = round(self.frame_size[self.quarter_turns % 2] * rng.uniform(0.66, 0.8))
        self.px_per_mm = self.width_px / CARD_MM[0]
        self.stray_px = rng.uniform(0.2, 0.6) * self.px_per_mm
        self.faint = finish in ("laser", "embossed", "indented")
        self.conditions = "hard" if not self.faint and rng.random() < 0.15 else "ordinary"
        self.layout = Layout(rng, self.px_per_mm)
        self.stock = self._stock([*TUNING_ARTWORK, *(HELD_BACK_ARTWORK if pool != "tuning" else ())])

    def design(self, length: int) -> Design | None:
        rng, layout = self.rng, self.layout
        if not (self._whole_card(length) if self.whole else self._one_number(length)):
            return None
        layout.add_note(rng.choice(NOTES), rng.uniform(1.8, 2.8))
        smallest_px = min(one.char_px for one in layout.prints if isinstance(one, Text))
        laser = self.finish == "laser"
        return Design(
            stock=replace(self.stock, captions=tuple(layout.captions), panels=tuple(layout.panels)),
            prints=tuple(layout.prints),
            frame_size=self.frame_size,
            detail_px=min(smallest_px, rng.uniform(12, 20)),
            quarter_turns=self.quarter_turns,
            conditions=self.conditions,
            belt=rng.choice((0, 0, 0, 30, 90, 170)),
            dust=rng.uniform(0.5, 2) * LASER_DUST if laser else rng.uniform(0, 15),
            grain=rng.uniform(2, 5) if laser else rng.choice((0, 0, 1.5)),
            sharpening=rng.choice((0, 0, 0, rng.uniform(0.3, 1.2))),
        )

    def _stock(self, patterns: list[str]) -> Stock:
        rng, layout = self.rng, self.layout
        dark = rng.random() < 0.3
        ground = rng.randint(45, 80) if dark else rng.randint(140, 185)
        artwork = "photograph" if rng.random() < 0.4 else rng.choice(patterns)
        strongest = 0.14 if self.faint else 0.42 if artwork == "photograph" else 0.25
        blue, red = rng.choice((-1, 1)) * rng.uniform(0.12, 0.22), rng.uniform(0.08, 0.16)
        red *= rng.choice((-1, 1))
        layout.reserve((0, 0, CARD_MM[0], 9.5))
        chip = (9.5, 18.5) if rng.random() < 0.8 else None
        if chip:
            layout.reserve((*chip, chip[0] + 11.2, chip[1] + 9.5))
        hologram = layout.find(rng.uniform(8, 13), rng.uniform(7, 10)) if rng.random() < 0.3 else None
        return Stock(
            size_px=(self.width_px, round(self.width_px / CARD_ASPECT)),
            margin_px=round(self.px_per_mm),
            ground=ground,
            ink=rng.randint(185, 215) if dark else rng.randint(8, 35),
            artwork=artwork,
            artwork_px=rng.uniform(1.5, 4) * self.px_per_mm,
            depth=rng.uniform(0.4, 1) * strongest,
            seed=rng.randrange(2**31),
            colour=rng.random() < 0.25,
            tint=(1 + blue, 1 - (0.114 * blue + 0.299 * red) / 0.587, 1 + red),
            artwork_tint=(rng.uniform(0.6, 1.3), 1.0, rng.uniform(0.6, 1.3)),
            brand=Caption(rng.choice(BRANDS), 6, 3.5, rng.uniform(4.5, 6), rng.choice(BRAND_FONTS)),
            value=Caption(rng.choice(VALUES), 94, 3.5, rng.uniform(4.5, 6), BRAND_FONTS[0], "ra"),
            chip=chip and (units(chip[0]), units(chip[1])),
            chip_mirrors=True,
            hologram=hologram
            and (units(hologram[0]), units(hologram[1]), units(hologram[2]), units(hologram[3])),
            die_cut_px=round(rng.uniform(0.1, 0.5) * self.px_per_mm),
        )

    def _one_number(self, length: int) -> bool:
        rng = self.rng
        number = self._text(self._key("number", length), self.typeface, self.finish)
        if length > 10 or rng.random() < 0.4:
            return self._add(number, rng.choice(("", "", "No.")))
        lot, date = f"LOT{rng.randrange(100):02}{rng.choice('ABK')}", str(rng.randrange(2301, 2352))
        lines = [
            replace(
                number, field=Field(f"line {text}", len(text), prefix=text, listed=False), rows=1, group=0
            )
            for text in (lot, date)
        ]
        return self.layout.add_block(number, lines)

    def _whole_card(self, length: int) -> bool:
        rng = self.rng
        key = self._key(rng.choice(("iccid", "serial", "pan")), length)
        expiry = f"{rng.randint(1, 12):02}{rng.randint(28, 39)}"
        pin, short = rng.choice((4, 4, 6, 12, 16)), rng.choice((2, 3))
        others = rng.sample(
            [
                Field("pin", pin, pin),
                Field("puk", 8, 8),
                Field("cvv", short, short),
                Field("expiry", 4, prefix=expiry),
                Field("batch", 6, letters=rng.choice(("", "ABK"))),
                Field("article", 13, 3, "20", check="ean"),
            ],
            rng.randint(1, 3),
        )
        if not self._add(self._text(key, self.typeface, self.finish)):
            return False
        if rng.random() < 0.8 and not self._add(self._code(key if rng.random() < 0.8 else others[0])):
            return False
        for field in others:
            place: Text | Code = self._code(field) if field.check == "ean" else self._secondary(field)
            label = field.name.upper() if isinstance(place, Text) and rng.random() < 0.7 else ""
            if not self._add(place, label):
                return False
        if rng.random() < 0.6:
            self._add(self._secondary(key))
        if rng.random() < 0.2:
            self._add(self._secondary(Field("sheet", 5, 2, listed=False)))
        return True

    def _key(self, name: str, length: int) -> Field:
        rng = self.rng
        long = length >= 8
        tail = rng.choice((0, 0, length // 4, length * 3 // 8)) if long else 0
        letters = rng.choice(("A", "N", "ABC", "KMX")) if length > 4 and rng.random() < 0.12 else ""
        luhn = long and not letters and rng.random() < 0.4
        return Field(
            name, length, tail, rng.choice(("8986", "99", "")) * long, letters, "luhn" if luhn else ""
        )

    def _secondary(self, field: Field) -> Text:
        rng = self.rng
        alike = rng.random() < 0.65
        typeface, finish = (self.typeface, self.finish) if alike else (rng.choice(self.typefaces), "ink")
        text = self._text(field, typeface, finish, 0.8)
        if field.name == "expiry":
            text = replace(text, group=2, slash=True)
        return replace(text, quarter_turns=_pick(rng, {0: 14, 1: 2, 2: 1, 3: 2}))

    def _text(self, field: Field, typeface: str, finish: Finish, size: float = 1) -> Text:
        rng, stock = self.rng, self.stock
        relief = finish not in ("ink", "laser")
        least_px = TYPEFACES[typeface].smallest_px * (1.3 if finish != "ink" else 1)
        least_px = max(least_px, UNTIPPED_PX) if finish in ("embossed", "indented") else least_px
        faint_ink = round(stock.ground + rng.uniform(0.3, 0.55) * (stock.ink - stock.ground))
        text = Text(
            field=field,
            centre=(0, 0),
            ink=faint_ink if finish == "laser" else stock.ink,
            stray_px=self.stray_px,
            typeface=typeface,
            char_px=max(
                least_px, size * self.px_per_mm * (rng.uniform(2.6, 4.3) if relief else rng.uniform(1.5, 3.4))
            ),
            rows=_pick(rng, {1: 6, 2: 2, 4: 1}) if field.length >= 16 else 1,
            group=rng.choice((0, 0, 4, 4, 4, 3, 5)) if field.length >= 8 else 0,
            spacing="fixed" if relief else rng.choice(("fixed", "fixed", "fixed", "proportional", "uneven")),
            finish=finish,
        )
        fitting_px = text.char_px * 72 * self.px_per_mm / text.size_px[0]
        return replace(text, char_px=round(max(least_px, min(text.char_px, fitting_px)), 1))

    def _code(self, field: Field) -> Code:
        rng = self.rng
        symbology: Symbology = "EAN13" if field.check == "ean" else _pick(rng, SYMBOLOGIES)
        if symbology == "ITF" and (field.length % 2 or field.letters or field.length < 6):
            symbology = "Code128"
        templates = {
            "QRCode": "https://card.example/a/{}",
            "DataMatrix": "SN:{};V1",
            "PDF417": "ID={}",
            "Code128": "S{}",
        }
        least_px = (2.4 if symbology in (*BAR_CODES, "PDF417") else 3.6) * (
            1.35 if self.conditions == "hard" else 1
        )
        return Code(
            field=field,
            centre=(0, 0),
            ink=rng.randint(8, 35),
            stray_px=self.stray_px,
            quarter_turns=_pick(rng, {0: 14, 1: 2, 2: 1, 3: 2}),
            symbology=symbology,
            module_px=round(least_px * rng.uniform(1, 1.4), 2),
            bar_px=round(rng.uniform(4.5, 8) * self.px_per_mm),
            template=templates.get(symbology, "{}") if rng.random() < 0.5 else "{}",
        )

    def _add(self, place: Text | Code, label: str = "") -> bool:
        rng, stock = self.rng, self.stock
        if isinstance(place, Code):
            return self.layout.add(place, panel=(rng.randint(175, 205), 1))
        chance = rng.random()
        if self.whole and place.finish == "ink" and chance < 0.12:  # the other polarity, on a panel
            level = 30 if stock.ink < stock.ground else 195
            return self.layout.add(replace(place, ink=225 - level), panel=(level, 1))
        return self.layout.add(place, label, (stock.ground, 0.7) if chance > 0.8 else None)
