"""Other lines of the print's form that the scans show, so that they are not taken for a second card."""

from collections.abc import Sequence

import numpy as np

from calibration.fitting import Design, Seen
from inspector.vision.finding.choice import is_at, is_clear, way_between
from inspector.vision.finding.detection import is_sound
from inspector.vision.finding.locate import find_prints
from inspector.vision.finding.pattern import pack, pattern_of
from inspector.vision.print_model import INK_HEIGHT, MAX_OTHER_LINES, Search

_ALWAYS = 0.95  # the share of the scans in which a line must be sound for every card to need it
_LEAST_SCANS, _LEAST_SHARE = 2, 0.15  # in which a line must show: fewer may have had a second card in view


def with_neighbours(design: Design, seen: Sequence[Seen]) -> Search:
    search, packed = design.search, pack(pattern_of(design))
    sightings = [
        (way_between(one.detection, other, search), is_sound(other.fits, search.usual_fit))
        for one in seen
        for other in find_prints(one.scan.load(), packed)
        if is_clear(other, search)
    ]
    lines: list[tuple[int, list[float]]] = []
    sightings = [
        one for one in sightings if abs(one[0]) > INK_HEIGHT * np.hypot(*search.axes[2:])
    ]  # not itself
    while sightings and len(lines) <= MAX_OTHER_LINES:
        groups = ([one for one in sightings if is_at(one[0], way, search)] for way, _ in sightings)
        group = max(groups, key=len)
        if len(group) < max(_LEAST_SCANS, _LEAST_SHARE * len(seen)):
            break
        ways, sound = zip(*group, strict=True)
        lines.append((sum(sound), [np.median(np.real(ways)), np.median(np.imag(ways))]))
        sightings = [one for one in sightings if one not in group]
    lines.sort(reverse=True)
    if lines and lines[0][0] >= _ALWAYS * len(seen):
        search = search._replace(second_number=np.array(lines.pop(0)[1], np.float32))
    others = np.array([way for _, way in lines[:MAX_OTHER_LINES]], np.float32)
    return search._replace(other_lines=others.reshape(-1, 2))
