"""Strips drawn from the demo's shapes, so that every level and defect in them is known."""

import numpy as np

from inspector.records.model_file import read_model
from inspector.vision.print_model import CELL_WIDTH, GLYPH_WIDTH, SPILL, STRIP_HEIGHT
from tests.support import DEMO_MODEL

PRINT = read_model(DEMO_MODEL).prints[0].model
LAYOUT = PRINT.layout
GLYPHS = PRINT.glyphs._replace(
    strengths=np.ones(PRINT.length, np.float32),
    artwork=np.zeros_like(PRINT.glyphs.artwork),
    trust=np.ones_like(PRINT.glyphs.trust),
)
CLASSES = np.random.default_rng(0).integers(0, 10, PRINT.length)
BACKGROUND, GAIN = -200, 120  # dark ink makes a strip's levels negative
LIMITS = PRINT.limits._replace(misshapen=0.21, usual_depth=float(GAIN), usual_contrast=GAIN / -BACKGROUND)


def drawing(classes=CLASSES, shapes=GLYPHS.shapes[:, 0]):
    ink = np.zeros((len(LAYOUT.owners), STRIP_HEIGHT), np.float32)
    for first, k in zip(LAYOUT.first_columns, classes, strict=True):
        ink[first - SPILL : first + CELL_WIDTH + SPILL] += shapes[k].reshape(GLYPH_WIDTH, STRIP_HEIGHT)
    return ink


def strip_of(ink, background=BACKGROUND, gain=GAIN):
    return np.ascontiguousarray(np.clip(background + gain * ink, -255, 255), np.float32)


def columns_of(character):
    return slice(LAYOUT.first_columns[character], LAYOUT.first_columns[character] + CELL_WIDTH)
