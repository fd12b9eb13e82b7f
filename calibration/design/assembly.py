"""From taught prints to the whole model: lay the scans over each other, and add codes, places and artwork."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from calibration.design.codes import Found, decode_all, find_codes, with_fields, with_quiet_zone
from calibration.design.coordinates import CHARACTER_MM, Coordinates, on_the_card
from calibration.design.golden import Prints, fit_artwork
from calibration.design.overlay import Array
from calibration.design.picture import draw_design
from calibration.design.placing import (
    TOLERANCE_DEG,
    TOLERANCE_MM,
    find_lookalikes,
    fit_place,
    in_design,
    pivot_of,
    usual_rows,
)
from calibration.design.straightened import Straightened
from calibration.design.unclaimed import find_unclaimed
from calibration.refusal import Refusal
from inspector.errors import InputError
from inspector.vision.card.design import Code
from inspector.vision.card.places import transform
from inspector.vision.kernels.arrays import Floats2, GreyImage
from inspector.vision.model import Model, TextPrint
from inspector.vision.print_model import PrintModel
from inspector.vision.reader import Reader
from inspector.vision.reason import Reason

_MOST_SCANS = 48
_MOST_TOLERANCE_MM = 3
_SHOWS_ANGLE = 7  # characters, whatever their shapes


class CardScan(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def labels(self) -> Mapping[str, str]: ...
    @property
    def load(self) -> Callable[[], GreyImage]: ...
    @property
    def load_colour(self) -> Callable[[], NDArray[np.uint8]]: ...


class TaughtPrint(NamedTuple):
    field: str
    model: PrintModel
    poses: Array  # (scans, characters, 6)
    shares_secret: bool = False  # at some position, most scans have the same character of a secret


@dataclass(frozen=True)
class DesignOptions:
    check: bool = True  # the artwork and the places
    tolerance_mm: float | None = None
    px_per_mm: float | None = None  # for scans that do not show the card's outline
    skip_weak_codes: bool = False  # even those that hold a field

    def __post_init__(self) -> None:
        if self.tolerance_mm is not None and not 0.1 <= self.tolerance_mm <= _MOST_TOLERANCE_MM:
            raise InputError(f"the tolerance must be from 0.1 to 3 mm, not {self.tolerance_mm}")
        if self.px_per_mm is not None and not 1 <= self.px_per_mm <= 500:
            raise InputError(f"the scale must be from 1 to 500 pixels a millimetre, not {self.px_per_mm}")


class Assembly(NamedTuple):
    model: Model
    notes: list[str]
    picture: NDArray[np.uint8]  # the design, with its prints covered and named


def assemble(
    scans: Sequence[CardScan],
    prints: Sequence[TaughtPrint],
    columns: Sequence[str],
    lines: Mapping[int, Sequence[Array]],
    options: DesignOptions,
) -> Assembly:
    """The first print is searched for, and `columns` are the fields wanted, the likeliest key first.

    `lines` are the outlines of all text in some of the scans, by their index.
    """
    spread = np.linspace(0, len(scans) - 1, _MOST_SCANS).round().astype(int).tolist()
    chosen = sorted({*spread, *lines})
    scans, prints = [scans[i] for i in chosen], [one._replace(poses=one.poses[chosen]) for one in prints]
    frames = [scan.load() for scan in scans]
    card, (found, weak) = _card_and_codes(frames, [one.poses for one in prints], options.px_per_mm)
    texts = [_text_print(one, frames, card, options) for one in prints]
    records = [{name: scan.labels.get(name, "") for name in columns} for scan in scans]
    codes, loose = _checked_codes(found, frames, records, card, options)
    shown = {one.field for one in texts} | {part.field for code in codes for part in code.parts}
    model = Model(tuple(name for name in columns if name in shown), tuple(texts), tuple(codes))
    outlines = [*model.outlines[: len(texts)], *map(with_quiet_zone, found)]
    read = [in_design([line], [card.poses[chosen.index(i)]])[0] for i, each in lines.items() for line in each]
    unclaimed = find_unclaimed(frames, card.poses, card.box, outlines, read)
    lookalikes = find_lookalikes(texts[0], frames, card.poses)
    varying = *unclaimed.marks, *unclaimed.mirrors, *map(with_quiet_zone, weak)
    model = replace(model, lookalikes=lookalikes, unclaimed=(*loose, *unclaimed.lines), varying=varying)
    if options.check:
        model, notes = _with_design(model, scans, card, outlines[len(texts) :], options)
    else:
        model, notes = _prints_alone(model), []
    picture = draw_design(model, [scan.load_colour for scan in scans], card)
    lost = [name for name in columns if name not in shown and len({one[name] for one in records}) > 1]
    if lost and (model.unclaimed or unclaimed.marks or weak):
        raise Refusal(
            f"no print in the scans matches {', '.join(lost)}, yet the cards differ by print that belongs to"
            " no field. Check those labels, and that the print is sharp. To leave it unchecked, take those"
            f" columns out or give --fields {','.join(model.names)}",
            picture,
        )
    for code in () if options.skip_weak_codes else weak:
        held = with_fields(code, [one.text for one in decode_all(code, frames, card.poses)], records)
        if held and held.parts:
            raise Refusal(
                f"a code ({code.format}) holds {held.parts[0].field} but decodes in fewer than half of the"
                " scans. Improve the focus, the light or the resolution. To leave it unchecked, give"
                " --skip-weak-codes",
                picture,
            )
    return Assembly(model, [*notes, *_not_checked(model, len(unclaimed.marks), weak)], picture)


def _not_checked(model: Model, marks: int, weak: Sequence[Code]) -> Iterator[str]:
    for code in weak:
        yield (
            f"A code ({code.format}) decodes in fewer than half of the scans, so it is not checked."
            " To check it, improve the focus, the light or the resolution."
        )
    if marks:
        yield (
            f"In {_places(marks)} the cards differ by marks that could not be read, such as a code that is"
            " too fine for the camera. They are not checked; the report marks them."
        )
    if count := len(model.unclaimed):
        yield (
            f"In {_places(count)} the cards differ by print that belongs to no field."
            " It is not checked; the report marks it. To check it, add its column to the labels."
        )


def _places(count: int) -> str:
    return f"{count} place{'s' * (count > 1)}"


def _text_print(
    taught: TaughtPrint, frames: Sequence[GreyImage], card: Coordinates, options: DesignOptions
) -> TextPrint:
    seen = in_design(list(taught.poses), card.poses)
    row_length, texts = int(taught.model.layout.row_starts[1]), []
    if row_length == taught.model.length < _SHOWS_ANGLE:  # the line measures it with a bias of its own
        reader, place, texts = Reader(taught.model), usual_rows(seen), ["?" * row_length] * len(seen)
        for i, (frame, pose) in enumerate(zip(frames, card.poses, strict=True)):
            if (reading := reader.read_near(frame, transform(place, pose))).reason is Reason.OK:
                seen[i], texts[i] = in_design([reading.poses], [pose])[0], reading.text
    if taught.shares_secret:  # a character's height, beside that of each position, would tell where it stands
        texts = []
    usual, pivot = usual_rows(seen), pivot_of(seen, row_length)
    return TextPrint(
        taught.field, taught.model, usual, fit_place(seen, usual, pivot, options.tolerance_mm, texts)
    )


def _card_and_codes(
    frames: Sequence[GreyImage], prints: Sequence[Array], px_per_mm: float | None
) -> tuple[Coordinates, Found]:
    """Codes wander against the artwork, so the scans are laid over again without those that are found."""
    card = on_the_card(frames, prints, (), px_per_mm)
    found = find_codes(frames, card.poses, Straightened(card.box, 1 / card.px_per_mm))
    if not found.codes:
        return card, found
    zones = [
        np.array([transform(with_quiet_zone(code), pose) for pose in card.poses]) for code in found.codes
    ]
    card = on_the_card(frames, prints, zones, px_per_mm)
    return card, find_codes(frames, card.poses, Straightened(card.box, 1 / card.px_per_mm))


def _checked_codes(
    all_found: Sequence[Code],
    frames: Sequence[GreyImage],
    records: Sequence[Mapping[str, str]],
    card: Coordinates,
    options: DesignOptions,
) -> tuple[list[Code], list[Floats2]]:
    """Those that can be checked, and the outlines of those whose text no field explains."""
    codes, loose = [], []
    for found in all_found:
        decoded = decode_all(found, frames, card.poses)
        code = with_fields(found, [one.text for one in decoded], records)
        if code and (code.parts or options.check):
            seen = np.array([one.corners for one in decoded if one.text])
            codes.append(code._replace(place=fit_place(seen, code.corners, None, options.tolerance_mm)))
        elif not code:
            loose.append(found.corners)
    return codes, loose


def _with_design(
    model: Model, scans: Sequence[CardScan], card: Coordinates, zones: Sequence[Array], options: DesignOptions
) -> tuple[Model, list[str]]:
    golden = None
    if card.registered:
        frames = (scan.load_colour() for scan in scans)
        allowed = [one.place.tolerance_mm for one in model.prints if one.place]
        reach_mm = min(max(TOLERANCE_MM, *allowed), _MOST_TOLERANCE_MM)
        prints = Prints([*model.outlines, *model.unclaimed], zones, reach_mm)
        golden = fit_artwork(card, frames, prints)
    if golden is None or not golden.is_usable:
        if options.tolerance_mm:
            raise InputError("the scans have no design in common, so no place can be held to --tolerance")
        note = "The scans have no design in common around their prints, so the prints are checked alone."
        return _prints_alone(model), [note]
    model = replace(model, artwork=golden.artwork)
    notes = [f"The artwork is checked{', in colour' * bool(golden.artwork.colours)}, and each print's place."]
    if golden.odd:
        notes.append(f"Unlike the design, and no part of it: {', '.join(scans[i].name for i in golden.odd)}.")
    if golden.free:
        notes.append(
            f"In {_places(golden.free)} each card has a look of its own, as a hologram has."
            " Nothing is checked there, not even that the part is present."
        )
    if not card.to_scale:
        notes.append(
            "The scans do not show a card's whole outline, so millimetres are reckoned from characters"
            f" {CHARACTER_MM} mm tall. --px-per-mm gives the true scale."
        )
    places = [(one.field, one.place) for one in model.prints]
    places += [
        (" and ".join(part.field for part in code.parts) or "fixed text", code.place) for code in model.codes
    ]
    for field, place in places:
        if place and (
            place.tolerance_mm > (options.tolerance_mm or TOLERANCE_MM) or place.tolerance_deg > TOLERANCE_DEG
        ):
            notes.append(
                f"A print of {field} wanders in the scans, so it may stand"
                f" {place.tolerance_mm:.1f} mm and {place.tolerance_deg:.1f}° off."
            )
    return model, notes


def _prints_alone(model: Model) -> Model:
    prints = tuple(one._replace(place=None) for one in model.prints)
    return replace(model, prints=prints, codes=tuple(code._replace(place=None) for code in model.codes))
