"""Ink beside the characters, such as one character too many."""

from inspector.jit import step
from inspector.vision.finding.align import patch_spread
from inspector.vision.grading.density import CELL_ROWS
from inspector.vision.kernels.aligned import empty_columns, zero_columns
from inspector.vision.kernels.arrays import Floats, Floats2
from inspector.vision.kernels.lanes import load, reals, store
from inspector.vision.kernels.maths import TINY, dot
from inspector.vision.print_model import CELL_WIDTH, PATCH, STRIP_HEIGHT, Layout
from inspector.vision.reading.background import Overlay, subtract

# A stroke, or a whole blurred character, stands out from one of these columns on each side.
_STROKE_REACHES = (3, 5, 7)
_STROKE_HEIGHT = 4
_STRAY_TRUST = 3  # a character stands out from artwork that would hide a blot
_FAINT_STROKE = 0.22
_UNLIKE, _LIKE = 0.45, 0.65  # correlations with a shape


@step
def _like_a_character(more: Floats2, stroke: int, matchers: Floats2) -> float:
    """From 0 to 1, for the cell around this column that is most like one."""
    flat, best = more.reshape(-1), 0.0
    for first in range(max(stroke - CELL_WIDTH + 1, 0), min(stroke, len(more) - CELL_WIDTH + 1)):
        patch = flat[first * STRIP_HEIGHT :]
        spread = patch_spread(patch, TINY)
        for k in range(len(matchers)):
            best = max(best, float(dot(matchers[k], patch, PATCH) / spread))
    return min(max((best - _UNLIKE) / (_LIKE - _UNLIKE), 0.0), 1.0)


@step
def measure_strays(
    overlay: Overlay, even_background: Floats2, layout: Layout, marks: tuple[Floats2, float], strays: Floats
) -> None:
    """The darkest stroke in the gaps and beyond the ends. An edge in the artwork has only one side."""
    strip, (matchers, other_marks) = overlay.strip, marks
    more, tall = empty_columns(len(strip)), zero_columns(len(strip))
    for c in range(len(strip)):
        # The followed background would have taken in much of an extra character.
        difference = subtract(overlay, even_background, c) / overlay.gains[c]
        store(more, c, difference * min(_STRAY_TRUST * load(overlay.trust, c), 1))
    for c in range(1, len(strip) - 1):
        total = reals(0)
        for row in range(-_STROKE_HEIGHT // 2, _STROKE_HEIGHT // 2):
            total += load(more, (c, row))
        store(tall, c, total / _STROKE_HEIGHT)
    for c, i in enumerate(layout.owners):
        if not 0 <= c - layout.first_columns[i] < CELL_WIDTH:
            before = after = load(tall, c)
            for reach in _STROKE_REACHES:
                before = min(before, load(tall, c - reach if c > reach else c))
                after = min(after, load(tall, c + reach if c + reach < len(strip) - 1 else c))
            # A line that runs on above and below, such as the card's edge, is no character.
            through = max(float(min(more[c, 1], more[c, STRIP_HEIGHT - 2])), 0.0)
            beside = max(max(before, after), through)
            stroke = max((load(tall, c) - beside) * load(CELL_ROWS, 0))
            if stroke > max(strays[i], _FAINT_STROKE):
                # Beyond the next character's room, a mark is most likely a piece of other print.
                share = other_marks**3 if abs(layout.offsets[c]) > 1.5 * CELL_WIDTH else other_marks
                stroke *= share + (1 - share) * _like_a_character(more, c, matchers)
            strays[i] = max(strays[i], stroke)
