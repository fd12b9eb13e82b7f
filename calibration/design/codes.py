"""Finding the scans' bar and 2D codes, and which fields each holds."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import zxingcpp

from calibration.design.placing import usual_rows
from calibration.design.straightened import Straightened
from inspector.vision.card.codes import CodeReader, Decoded
from inspector.vision.card.design import CORNERS, CardPose, Code, Part
from inspector.vision.card.places import transform
from inspector.vision.card.symbols import corners_of, has_check_digit, is_linear
from inspector.vision.kernels.arrays import Floats2, GreyImage

_SEARCHED = 6  # scans
_MOST_SCANS = 0.7  # of those in which a code decodes must agree on what it holds
_MOST_WAYS = 6  # in which a text may hold one value
_SAME_PLACE_MM = 4.0
_LEAST_BAR_MM = 2.0  # a bar code's height, until more of its lines have been decoded
_GROWTHS = 4
_SMOOTHINGS, _PRICE = (1, 3, 5), 0.98
_COARSER, _RESERVE = (2.0, 1.5), 1.6
_QUIET_MM = {True: (4.0, 0.5), False: (1.5, 1.5)}  # along and down, of bar codes and of 2D codes
_BETWEEN = r"[ \-/]?"  # the characters of a value

Form = tuple[str, tuple[tuple[str, tuple[int, ...]], ...], bool]  # a template, its parts, and a check digit


class Found(NamedTuple):
    codes: list[Code]  # those that most scans show, each with its place and its usual look, and no text yet
    weak: list[Code]  # those that decode in too few scans to be taught


def find_codes(frames: Sequence[GreyImage], poses: Sequence[CardPose], flat: Straightened) -> Found:
    codes: list[Code] = []
    weak: list[Code] = []
    for index in np.unique(np.linspace(0, len(frames) - 1, _SEARCHED).astype(int)):
        for code in _codes_in(flat.picture(frames[index], poses[index]), flat):
            if _is_among(code, codes):
                continue
            fitted = _fitted(code, frames, poses)
            kind = codes if fitted else weak
            if not _is_among(fitted or code, kind):
                kind.append(fitted or code)
    codes.sort(key=lambda code: code.corners.mean(axis=0)[::-1].tolist())
    return Found(codes, [one for one in weak if not _is_among(one, codes)])


def _is_among(code: Code, others: Sequence[Code]) -> bool:
    middle = code.corners.mean(axis=0).tolist()
    return any(cv2.pointPolygonTest(one.corners, middle, True) >= -_SAME_PLACE_MM / 2 for one in others)


def decode_all(code: Code, frames: Sequence[GreyImage], poses: Sequence[CardPose]) -> list[Decoded]:
    reader = CodeReader(code)
    return [reader.decode(frame, pose) for frame, pose in zip(frames, poses, strict=True)]


def with_fields(code: Code, texts: Sequence[str | None], records: Sequence[Mapping[str, str]]) -> Code | None:
    """The code with the fields that its texts hold. None if the rest of them varies too."""
    read = [(text, record) for text, record in zip(texts, records, strict=True) if text]
    if not read:
        return None
    names = [name for name in records[0] if _is_held(name, read)]
    forms = Counter(
        form
        for text, record in read
        for form in _forms(
            text, sorted(((name, record[name]) for name in names), key=lambda pair: -len(pair[1]))
        )
    )
    # Of equally common ones the first counts: a check digit that all scans share by chance is still one.
    (template, parts, check_digit), count = forms.most_common(1)[0]
    if count < _MOST_SCANS * len(read):
        return None
    return code._replace(
        template=template,
        parts=tuple(Part(name, np.array(places, np.int64)) for name, places in parts),
        check_digit=check_digit,
    )


def _codes_in(picture: GreyImage, flat: Straightened) -> Iterator[Code]:
    for light in False, True:
        for found in zxingcpp.read_barcodes(~picture if light else picture, try_invert=False):
            corners = transform(corners_of(found), flat.to_design)
            # A format's variants, such as ITF-14, depend on the value, so the whole symbology is read.
            name = found.symbology.name
            # zxing-cpp joins two bar codes of one text, so each grows from its outermost line.
            for part in (corners[[0, 1, 1, 0]], corners[[3, 2, 2, 3]]) if is_linear(name) else (corners,):
                yield Code(name, "", (), False, _rectangle(part), flat.pixel_mm, light)


def _rectangle(corners: np.ndarray, height_mm: float | None = None) -> np.ndarray:
    along = (corners[1] + corners[2] - corners[0] - corners[3]) / 2
    down = np.array([-along[1], along[0]]) / np.hypot(*along)
    height_mm = max(
        height_mm or abs((corners[3] + corners[2] - corners[0] - corners[1]) @ down) / 2, _LEAST_BAR_MM
    )
    return np.asarray(corners.mean(axis=0) + CORNERS @ [along, down * height_mm], np.float32)


def _fitted(code: Code, frames: Sequence[GreyImage], poses: Sequence[CardPose]) -> Code | None:
    """Moved to where the scans have it. A bar code grows to the height along which it decodes."""
    code = max((code._replace(smoothing=size) for size in _SMOOTHINGS), key=partial(_ease, frames, poses))
    for _ in range(_GROWTHS if is_linear(code.format) else 1):
        found = [one for one in decode_all(code, frames, poses) if one.text]
        if len(found) < len(frames) / 2:
            return None
        corners = usual_rows(np.array([one.corners for one in found]))
        height_mm = np.hypot(*(corners[3] - corners[0])) * np.median([one.lines for one in found])
        code = code._replace(corners=_rectangle(corners, float(height_mm)))
    code = _coarsest(code, frames, poses)
    found = [one for one in decode_all(code, frames, poses) if one.text] or found
    depth, contrast, lines = np.median(
        [(one.depth, one.contrast, one.lines) for one in found], axis=0
    ).tolist()
    return code._replace(usual_depth=depth, usual_contrast=contrast, usual_lines=lines)


def _coarsest(code: Code, frames: Sequence[GreyImage], poses: Sequence[CardPose]) -> Code:
    """Wide modules need not be read at the camera's resolution. The scans must bear far less still."""

    def coarser(factor: float) -> Code:
        return code._replace(pixel_mm=code.pixel_mm * factor)

    if code.smoothing > 1:  # it takes all the pixels to see through the noise
        return code
    enough = _PRICE * _ease(frames, poses, code)
    return next(
        (coarser(one) for one in _COARSER if _ease(frames, poses, coarser(one * _RESERVE)) >= enough), code
    )


def _ease(frames: Sequence[GreyImage], poses: Sequence[CardPose], code: Code) -> float:
    """How well the scans decode, with a small price on smoothing, which a blurred card can bear less."""
    decoded = decode_all(code, frames, poses)
    return (
        float(np.mean([one.lines * one.spare * bool(one.text) for one in decoded])) * _PRICE**code.smoothing
    )


def with_quiet_zone(code: Code) -> Floats2:
    """Its outline with the blank that is printed around it."""
    along, down = code.corners[1] - code.corners[0], code.corners[3] - code.corners[0]
    blank_mm = _QUIET_MM[is_linear(code.format)]
    growth = np.array([along / np.hypot(*along), down / np.hypot(*down)]) * np.reshape(blank_mm, (2, 1))
    return np.asarray(code.corners + 2 * CORNERS @ growth, np.float32)


def _is_held(name: str, read: Sequence[tuple[str, Mapping[str, str]]]) -> bool:
    return sum(bool(_places(text, record[name])) for text, record in read) >= _MOST_SCANS * len(read)


def _places(text: str, value: str) -> list[tuple[int, ...]]:
    """Each way in which a text holds a value, in either case and with any grouping."""
    pattern = _BETWEEN.join(f"({re.escape(character)})" for character in value)
    matches = re.finditer(f"(?={pattern})", text, re.IGNORECASE | re.ASCII) if value else ()
    return [tuple(map(match.start, range(1, len(value) + 1))) for match in matches]


def _forms(
    text: str, values: Sequence[tuple[str, str]], taken: tuple[tuple[str, tuple[int, ...]], ...] = ()
) -> Iterator[Form]:
    """Each way to read a text as values and fixed text. A short value may also lie within a longer one."""
    used = {place for _, places in taken for place in places}
    if values:
        free = [places for places in _places(text, values[0][1]) if used.isdisjoint(places)]
        for places in free[:_MOST_WAYS]:
            yield from _forms(text, values[1:], (*taken, (values[0][0], places)))
        if not free:
            yield from _forms(text, values[1:], taken)
        return
    template = "".join(" " if i in used else character for i, character in enumerate(text))
    if taken and len(text) - 1 not in used and has_check_digit(text):
        yield template[:-1], taken, True
    yield template, taken, False
