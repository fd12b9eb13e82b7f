"""The kernels check no index, so a whole model is checked once, before they see it."""

from inspector.vision import soundness
from inspector.vision.model import Model

MAX_PRINTS = 16


def is_sound(model: Model) -> bool:
    return (
        1 <= len(model.prints) <= MAX_PRINTS
        and sorted(model.names) == sorted({one.field for one in model.prints})
        and all(soundness.is_sound(one.model) for one in model.prints)
    )
