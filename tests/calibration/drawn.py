"""Cards drawn with Pillow, which share nothing with the simulator."""

import random
import re
from dataclasses import dataclass
from string import ascii_uppercase, digits

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from calibration.scans import Scan
from tests.support import ROOT

SLOTS = {"#": digits, "@": "ABCDEFGH", "%": digits + ascii_uppercase[:6]}
SLOT = f"[{''.join(SLOTS)}]"


@dataclass(frozen=True)
class Drawn:
    """In `text`, # is a digit of the number, @ a letter and % either. ? is a digit of something else."""

    text: str = "#### #### #### #### ####"
    font: str = str(ROOT / "inspector" / "simulator" / "fonts" / "ocr-b.otf")
    size_px: float = 18
    leading: float = 1.4
    tracking: float = 0
    centred: bool = False
    turns: int = 0
    mirrored: bool = False
    inverted: bool = False
    belt: int = 50
    wobble: float = 1  # 0 puts every card on the same pixels, without noise
    ragged: bool = False  # frames of different sizes
    step: int = 0  # if given, the numbers count up by it

    def number(self, index):
        slots = re.findall(SLOT, self.text)
        if self.step:
            return str(int(("89860012000000" * 5)[: len(slots)]) + index * self.step)
        choice = random.Random(index).choice
        return "".join(choice(SLOTS[slot]) for slot in slots)

    def frame(self, index, number=None):
        rng, characters = np.random.default_rng(index), iter(number or self.number(index))
        text = re.sub(SLOT, lambda _: next(characters), self.text)
        card = self._card(re.sub(r"\?", lambda _: str(rng.integers(10)), text).split("\n"))
        size = np.array(card.shape[::-1]) * 1.25 + 40 + self.ragged * rng.integers(0, 50, 2)
        angle, scale, *shift = self.wobble * rng.uniform(-1, 1, 4) * (2, 0.01, 12, 12)
        pose = cv2.getRotationMatrix2D((card.shape[1] / 2, card.shape[0] / 2), angle, 1 + scale)
        pose[:, 2] += (size - card.shape[::-1]) // 2 + shift
        frame = cv2.warpAffine(card, pose, size.astype(int).tolist(), borderValue=self.belt)
        frame = np.clip(frame + self.wobble * 3 * rng.standard_normal(frame.shape, np.float32), 0, 255)
        frame = np.rot90(frame[:, ::-1] if self.mirrored else frame, self.turns).astype(np.uint8, order="C")
        return ~frame if self.inverted else frame

    def scans(self, count=20):
        frames = [self.frame(index) for index in range(count)]
        return [Scan(f"{i}.png", self.number(i), lambda i=i: frames[i]) for i in range(count)]

    def _card(self, rows):
        fine = 3 if self.size_px < 40 else 1
        em = self.size_px * fine
        font = ImageFont.truetype(self.font, em)
        advances = [[font.getlength(character) + self.tracking * em for character in row] for row in rows]
        longest = max(len(row) for row in rows) * (font.getlength("0") + self.tracking * em)
        width, height = max(longest, 12 * em) + 5 * em, (7 + self.leading * len(rows)) * em
        card = Image.new("L", (int(width / fine) * fine, int(height / fine) * fine), 215)
        pen = ImageDraw.Draw(card)
        pen.rounded_rectangle((2 * em, em, 5 * em, 3.2 * em), em / 3, fill=150, outline=70, width=fine)
        pen.text((6 * em, em), "Mobile 4G", font=font.font_variant(size=1.5 * em), fill=70)
        for line, (row, steps) in enumerate(zip(rows, advances, strict=True)):
            left = (width - sum(steps)) / 2 if self.centred else 2.5 * em
            for character, x in zip(row, np.cumsum([left, *steps]), strict=False):
                pen.text((x, (4.5 + self.leading * line) * em), character, font=font, fill=35)
        return np.asarray(card.reduce(fine))
