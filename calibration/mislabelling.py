"""Telling a wrong label from bad print. A label is blamed only if the independent reader agrees."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibration.fitting import Design
from calibration.held_out import Located
from calibration.limits import Fault
from calibration.ocr import CHARACTERS, OTHER
from calibration.scans import THIN, Scan, scan_counts, spread_sample
from calibration.second_reader import SecondReader

_SAME_SHAPE, _OTHER_SHAPE = 0.97, 0.93  # correlation; a real O and 0, or B and 8, stay under the second
_UNLIKELY, _RULED_OUT = 0.2, 1e-3  # the reader's odds for a labelled character
# It knows the typeface if it reads this share of all cells as labelled, or that share as some digit for sure.
_FLUENT, _PLAIN = 0.6, 0.95
_UNANIMOUS = 0.8
_MOST_POSITIONS = 4
_DIGITS = 10  # they come first in CHARACTERS


def mistyped(located: Sequence[Located], design: Design, reader: SecondReader) -> dict[str, str]:
    """The scans with a rare character that has the very shape of a common one, such as O typed for 0."""
    scans = [one.scan for one in located]
    alphabet, counts, shapes = design.alphabet, scan_counts(scans), design.glyphs.matchers
    twins = {
        alphabet[a]: alphabet[b]
        for a, b in np.argwhere(shapes @ shapes.T > _SAME_SHAPE)
        if counts[alphabet[a]] < THIN <= counts[alphabet[b]]
    }
    # The reader cannot tell O from 0, but between two digits or two letters it may uphold the label.
    disputable = {label for label, twin in twins.items() if label.isdigit() == twin.isdigit()}
    upheld = set()
    for one in (one for one in located if disputable & set(one.scan.number)):
        odds = reader.reread(one.scan, one.detection.poses, design.layout.row_starts)
        upheld |= {
            (i, label)
            for i, label in enumerate(one.scan.number)
            if label in disputable and odds[i, CHARACTERS.index(label)] > _UNLIKELY
        }
    return _bearing(scans, twins, upheld)


def misnamed(located: Sequence[Located], design: Design, reader: SecondReader) -> dict[str, str]:
    """The scans with a character that is always labelled as another, which the shapes alone cannot show.

    That comes of a slip in a code that never changes, or of a list of consecutive numbers that is a row out.
    """
    by_scan = {one.scan: one for one in located}
    sample = spread_sample(list(by_scan), THIN, lambda scan: set(scan.number))
    rows = design.layout.row_starts
    odds = np.array([reader.reread(scan, by_scan[scan].detection.poses, rows) for scan in sample])
    labels = np.array([[*map(CHARACTERS.index, scan.number)] for scan in sample])
    own = np.take_along_axis(odds, labels[..., None], axis=2)[..., 0]
    disputed = _disputed(odds, labels, own)
    upheld = {label: shown for label, shown in disputed.items() if not _both_shown(label, disputed, design)}
    cleared = {(int(i), sample[k].number[i]) for k, i in np.argwhere(own > _UNLIKELY)}
    return _bearing(list(by_scan), upheld, cleared)


def _disputed(odds: NDArray[Any], labels: NDArray[Any], own: NDArray[Any]) -> dict[str, str]:
    """The characters that the reader nearly always takes for another, if it knows the typeface."""
    read, seen = odds.argmax(axis=2), odds.any(axis=2)
    sure_digits = seen & (read < _DIGITS) & (odds.sum(axis=2) < 1 + _UNLIKELY)
    if (own > _UNLIKELY).mean() < _FLUENT and sure_digits.mean() < _PLAIN:
        return {}
    # It takes O for 0 and I for 1 by their neighbours, so it has no say between the kinds.
    denied = seen & (own < _RULED_OUT) & (read != OTHER) & ((read < _DIGITS) == (labels < _DIGITS))
    return {
        CHARACTERS[label]: CHARACTERS[other]
        for (label, other), count in Counter(zip(labels[denied], read[denied], strict=True)).items()
        if count >= _UNANIMOUS * (seen & (labels == label)).sum()
    }


def _both_shown(label: str, disputed: dict[str, str], design: Design) -> bool:
    """Whether the reader gives one name to two shapes, so that the mistake is its own."""
    other, shapes = disputed[label], design.glyphs.matchers
    if other not in design.alphabet or other in disputed:
        return False
    return bool(shapes[design.alphabet.index(label)] @ shapes[design.alphabet.index(other)] < _OTHER_SHAPE)


def _bearing(scans: Sequence[Scan], shown: dict[str, str], cleared: Set[tuple[int, str]]) -> dict[str, str]:
    """The scans labelled with these characters, but for those `cleared` at their positions."""
    faults = {}
    for scan in scans:
        if wrong := {
            i: shown[one] for i, one in enumerate(scan.number) if one in shown and (i, one) not in cleared
        }:
            faults[scan.name] = _wrong_label(scan, wrong)
    return faults


def explain(fault: Fault, located: Located, design: Design, reader: SecondReader) -> str:
    """Why a scan is left out."""
    scan = located.scan
    odds = reader.reread(scan, located.detection.poses, design.layout.row_starts)
    wrong = {
        i: shown
        for i, label in enumerate(scan.number)
        if (i in fault.misread or i == fault.position)
        and (shown := _shown(label, fault.misread.get(i), odds[i], design.alphabet))
    }
    if wrong:
        return _wrong_label(scan, wrong)
    if len(fault.misread) > _MOST_POSITIONS:
        return "its characters are unlike the other scans'"
    position, words = next(((i, "looks like another character") for i in fault.misread), fault[:2])
    if position is None:
        return words
    return f"the {scan.number[position] if scan.is_key else 'character'} at position {position + 1} {words}"


def _shown(label: str, likest_shape: str | None, odds: NDArray[Any], alphabet: str) -> str:
    """The character that a suspect cell surely shows in place of its label's, if any."""
    own, read = odds[CHARACTERS.index(label)], CHARACTERS[odds[:OTHER].argmax()]
    if odds.any() and own < _RULED_OUT and read not in alphabet and read.isdigit() == label.isdigit():
        return read  # which no shape could match
    return likest_shape if likest_shape and own < _UNLIKELY * odds[CHARACTERS.index(likest_shape)] else ""


def _wrong_label(scan: Scan, shown: dict[int, str]) -> str:
    """Only the key's characters are quoted, as another field may be a secret."""
    if not scan.is_key:
        where = f" at position {min(shown) + 1}" if len(shown) == 1 else ""
        return f"its label differs from its print{where}"
    if len(shown) > _MOST_POSITIONS:
        text = "".join(shown.get(i, character) for i, character in enumerate(scan.number))
        return f"it is labelled {scan.number} but shows {text}"
    return "; ".join(
        f"position {i + 1} is labelled {scan.number[i]} but shows {one}" for i, one in shown.items()
    )
