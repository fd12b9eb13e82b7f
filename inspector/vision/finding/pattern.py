"""What finding needs of a print's model."""

from typing import NamedTuple

from numba.typed import List

from inspector.vision.kernels.compiled import compiled
from inspector.vision.print_model import Glyphs, Layout, Search


class Pattern(NamedTuple):
    search: Search
    layout: Layout
    glyphs: Glyphs


@compiled
def pack(pattern: Pattern) -> list[Pattern]:
    """Numba takes a list of its own as it is, where it would unwrap each array of a tuple at every call."""
    packed: list[Pattern] = List()
    packed.append(pattern)
    return packed
