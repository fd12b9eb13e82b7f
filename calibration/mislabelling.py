"""Telling a wrong label from bad print. A label is blamed only if the independent reader agrees."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from calibration.fitting import Design
from calibration.held_out import Located
from calibration.limits import Fault
from calibration.ocr import CHARACTERS
from calibration.scans import THIN, Scan, scan_counts, spread_sample
from calibration.second_reader import SecondReader

_SAME_SHAPE, _OTHER_SHAPE = 0.97, 0.93  # correlation; a real O and 0, or B and 8, stay under the second
_UNLIKELY, _RULED_OUT = 0.2, 1e-3  # the reader's odds for a labelled character
# It knows the typeface if it reads this share of all cells as labelled, or that share as some digit for sure.
_FLUENT, _PLAIN = 0.6, 0.95
_UNANIMOUS = 0.8
_MOST_POSITIONS = 4


def mistyped(scans: Sequence[Scan], design: Design) -> dict[str, str]:
    """The scans with a rare character that has the very shape of a common one, such as O typed for 0."""
    alphabet, counts, shapes = design.alphabet, scan_counts(scans), design.glyphs.matchers
    twins = {
        alphabet[a]: alphabet[b]
        for a, b in np.argwhere(shapes @ shapes.T > _SAME_SHAPE)
        if counts[alphabet[a]] < THIN <= counts[alphabet[b]]
    }
    return _bearing(scans, twins)


def misnamed(located: Sequence[Located], design: Design, reader: SecondReader) -> dict[str, str]:
    """The scans with a character that is always labelled as another, which the shapes alone cannot show.

    That comes of a slip in a code that never changes, or of a list of consecutive numbers that is a row out.
    """
    by_scan = {one.scan: one for one in located}
    sample = spread_sample(list(by_scan), THIN, lambda scan: set(scan.number))
    odds = np.concatenate(
        [reader.reread(scan, by_scan[scan].detection.poses, design.layout.row_starts) for scan in sample]
    )
    labels = np.array([CHARACTERS.index(character) for scan in sample for character in scan.number])
    own, read = odds[np.arange(len(odds)), labels], odds.argmax(axis=1)
    sure_digits = (read < 10) & (odds.sum(axis=1) < 1 + _UNLIKELY) & odds.any(axis=1)
    if (own > _UNLIKELY).mean() < _FLUENT and sure_digits.mean() < _PLAIN:
        return {}
    disputed = {}
    for label in np.unique(labels):
        cells = (labels == label) & odds.any(axis=1)
        for other, count in Counter(read[cells & (own < _RULED_OUT)].tolist()).items():
            # The reader takes O for 0 and I for 1 by their neighbours, so it has no say between the kinds.
            if count >= _UNANIMOUS * cells.sum() and CHARACTERS[other:][:1].isdigit() == (label < 10):
                disputed[CHARACTERS[label]] = CHARACTERS[other:][:1]
    upheld = {
        label: shown
        for label, shown in disputed.items()
        if shown and not _both_shown(label, disputed, design)
    }
    return _bearing(list(by_scan), upheld)


def _both_shown(label: str, disputed: dict[str, str], design: Design) -> bool:
    """Whether the reader gives one name to two shapes, so that the mistake is its own."""
    other, shapes = disputed[label], design.glyphs.matchers
    if other not in design.alphabet or other in disputed:
        return False
    return bool(shapes[design.alphabet.index(label)] @ shapes[design.alphabet.index(other)] < _OTHER_SHAPE)


def _bearing(scans: Sequence[Scan], shown: dict[str, str]) -> dict[str, str]:
    return {
        scan.name: _wrong_label(scan, wrong)
        for scan in scans
        if (wrong := {i: shown[character] for i, character in enumerate(scan.number) if character in shown})
    }


def explain(fault: Fault, located: Located, design: Design, reader: SecondReader) -> str:
    """Why a scan is left out."""
    scan = located.scan
    odds = reader.reread(scan, located.detection.poses, design.layout.row_starts)
    wrong = {}
    for i, character in enumerate(scan.number):
        own, shown = odds[i, CHARACTERS.index(character)], fault.misread.get(i)
        likeliest = CHARACTERS[odds[i, : len(CHARACTERS)].argmax()]
        if shown and own < _UNLIKELY * odds[i, CHARACTERS.index(shown)] and own < _UNLIKELY:
            wrong[i] = (
                shown if likeliest in design.alphabet or likeliest.isdigit() != shown.isdigit() else likeliest
            )
        elif i == fault.position and odds[i].any() and own < _RULED_OUT and likeliest not in design.alphabet:
            wrong |= {i: likeliest} if likeliest.isdigit() == character.isdigit() else {}
    if wrong:
        return _wrong_label(scan, wrong)
    if len(fault.misread) > _MOST_POSITIONS:
        return "its characters are unlike the other scans'"
    position, words = next(((i, "looks like another character") for i in fault.misread), fault[:2])
    if position is None:
        return words
    return f"the {scan.number[position] if scan.is_key else 'character'} at position {position + 1} {words}"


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
