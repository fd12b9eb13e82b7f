"""Prints drawn at known poses, and their pattern, fitted without the trainer's discovery."""

from dataclasses import dataclass
from functools import cache
from string import digits

import cv2
import numpy as np
from PIL import Image, ImageDraw

from calibration.fitting import Design
from calibration.geometry import fit_layout, fit_search
from calibration.glyphs import OWN, fit_glyphs, mean_shapes
from inspector.simulator.typefaces import font
from inspector.vision.finding.pattern import pattern_of
from inspector.vision.finding.strip import cut_strip
from inspector.vision.print_model import CELL_WIDTH, INK_HEIGHT

FONT = font("ocr-b.otf", 26)
_, TOP, _, BOTTOM = FONT.getbbox("0")
PITCH_PX, HEIGHT_PX, LEADING_PX = FONT.getlength("0"), BOTTOM - TOP, 30
SIDE_PX, CARD = 640, 210


@dataclass(frozen=True)
class Printed:
    """In `text`, # is a digit of the print and ? one of something else. Anything else is printed as it is."""

    text: str = "#### #### #### ####"
    quarter_turns: int = 0
    ink: int = 40

    def ink_of(self, rng):
        """The ink from 0 to 1 with the print's middle in the centre, its classes, and its poses."""
        image, classes, centres = Image.new("L", (SIDE_PX, SIDE_PX)), [], []
        lines = self.text.split("\n")
        places = [
            (x * PITCH_PX, y * LEADING_PX, c) for y, line in enumerate(lines) for x, c in enumerate(line)
        ]
        origin = SIDE_PX / 2 - np.mean([place[:2] for place in places if place[2] == "#"], axis=0)
        for x, y, character in places:
            digit, (x, y) = rng.integers(10), np.rint(origin + np.array([x, y]))
            corner = (x + 0.5 - PITCH_PX / 2, y - (TOP + BOTTOM - 1) / 2)
            ImageDraw.Draw(image).text(corner, str(digit) if character in "#?" else character, 255, FONT)
            if character == "#":
                classes.append(digit)
                centres.append((x, y, PITCH_PX / CELL_WIDTH, 0, 0, HEIGHT_PX / INK_HEIGHT))
        return np.asarray(image) / np.float32(255), np.array(classes), np.array(centres)

    def card(self, seed, shift_px=(0, 0), degrees=0, scale=1):
        """The frame, the classes and the poses. The print is turned about its middle, and then shifted."""
        rng = np.random.default_rng(seed)
        ink, classes, poses = self.ink_of(rng)
        move = cv2.getRotationMatrix2D((SIDE_PX / 2,) * 2, degrees + 90 * self.quarter_turns, scale)
        move[:, 2] += shift_px
        ink = cv2.GaussianBlur(cv2.warpAffine(ink, move, ink.shape), (0, 0), 0.8)
        frame = CARD + (self.ink - CARD) * ink + 2 * rng.standard_normal(ink.shape, np.float32)
        poses = poses.reshape(-1, 3, 2) @ move[:, :2].T
        poses[:, 0] += move[:, 2]
        return frame.astype(np.uint8), classes, poses.reshape(-1, 6).astype(np.float32)

    @cache  # noqa: B019
    def pattern(self):
        rows = [count for line in self.text.split("\n") if (count := line.count("#"))]
        cards = [self.card(seed, degrees=seed % 3 - 1) for seed in range(max(80 // sum(rows), 6))]
        frames, classes, poses = map(np.array, zip(*cards, strict=True))
        layout, poses = fit_layout(
            poses, np.cumsum([0, *rows]), ["".join(map(str, row)) for row in classes], 0.4
        )
        strips = np.array([cut_strip(*scan, layout, -1.0, False) for scan in zip(frames, poses, strict=True)])
        glyphs = fit_glyphs(strips, classes, layout, digits)
        search = fit_search(frames, poses, layout, -1.0, mean_shapes(glyphs)[:, OWN].mean(axis=0))
        return pattern_of(Design(digits, search._replace(usual_likeness=0.7, usual_fit=0.97), layout, glyphs))


def error(poses, truth):
    """The furthest that a character stands from its true place, in cell pixels."""
    assert poses.shape == truth.shape, "no print was found"
    return (np.hypot(*(poses - truth)[:, :2].T) / np.hypot(*truth[:, 2:4].T)).max()
