"""One frame in, the whole card's reading out: search once, then look at each print where it belongs."""

import numpy as np
from numpy.typing import NDArray

from inspector.vision.card.artwork import CUT_OFF, check_artwork
from inspector.vision.card.card_reading import TEXT, CardFault, CardReading, PrintReading
from inspector.vision.card.codes import CodeReader
from inspector.vision.card.design import CardPose
from inspector.vision.card.field_result import cell_boxes, outline_around
from inspector.vision.card.locating import (
    Located,
    face_around,
    is_at,
    is_on,
    register_card,
    rough_poses,
    strays,
)
from inspector.vision.card.places import inverse, offset_of, placed, pose_between, seeming_turn_deg, transform
from inspector.vision.card.registration import Pyramid
from inspector.vision.finding.detection import Detection
from inspector.vision.finding.locate import NOWHERE
from inspector.vision.kernels.arrays import Floats, Floats2, Floats3
from inspector.vision.kernels.frames import Frame, frame_of
from inspector.vision.model import Model, TextPrint
from inspector.vision.print_reading import Reading
from inspector.vision.reader import Reader
from inspector.vision.reason import Reason

_SHOWS_POSE = 4  # characters; a shorter print gets its tilt and scale from the card, not from the search
_ABSENT = Reading(Reason.NOT_FOUND, message="It is missing.", whole=True)
_OTHER_STOCK = CardFault(Reason.WRONG_DESIGN, "The card is not of the taught design.")
_SECOND_CARD = CardFault(Reason.UNREADABLE, "Two numbers are in view.", overall=False)


class CardReader:
    """Reads frames with one model, without knowing what they should say."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._readers = [Reader(one.model) for one in model.prints]
        self._codes = [CodeReader(code) for code in model.codes]
        first = model.prints[0].poses
        self._places = _stacked([first, *model.lookalikes] if len(first) else [])  # format 2 has none
        self._face = (
            face_around(model.prints[0], model.artwork) if model.artwork and not model.lookalikes else NOWHERE
        )
        self._others_absent = [PrintReading(one.field, _ABSENT) for one in model.prints[1:]] + [
            PrintReading(part.field, _ABSENT, code.kind) for code in self._codes for part in code.parts
        ]

    def __reduce__(self) -> tuple[type["CardReader"], tuple[Model]]:
        return CardReader, (self._model,)

    def read(self, image: NDArray[np.uint8]) -> CardReading:
        """The image is grey, BGR or BGRA."""
        frame, artwork = frame_of(image), self._model.artwork
        if len(self._readers) == 1 and not artwork:
            return self._read_alone(frame)
        # The pyramid comes first, as it fetches the frame from memory fastest.
        pyramid = Pyramid(frame, artwork.halvings) if artwork else None
        found, (pose, registered) = self._locate(frame, pyramid, self._face)
        if pose is None:
            nothing = self._readers[0].not_found(frame)
            return self._unlocated(nothing, CardFault(nothing.reason, nothing.message) if artwork else None)

        prints, fault = self._read_text(frame, found, pose, registered), None
        if artwork and pyramid:
            fault = check_artwork(pyramid, image, pose, artwork) if registered else _OTHER_STOCK
        if not fault and len(found) > 1 and self._shows_another_card(frame, found, pose):
            fault = _SECOND_CARD
        return self._with_codes(frame, CardReading(tuple(prints), fault, fault is not CUT_OFF, pose))

    def _locate(
        self, frame: Frame, pyramid: Pyramid | None, ignored: Floats
    ) -> tuple[list[Detection], Located]:
        """The lines like the first print, and the card. Those on its own artwork would tell nothing more."""
        found, artwork = self._readers[0].find_all(frame, ignored), self._model.artwork
        rough = rough_poses(_stacked([line.poses for line in found]), self._places)
        if not (artwork and pyramid):
            return found, Located(rough[0] if rough else None)
        pose, registered = located = register_card(pyramid, rough, artwork)
        if (
            not found
            or ignored is NOWHERE
            or (registered and pose is not None and is_at(found[0].poses, self._places[0], pose))
        ):
            return found, located
        return self._locate(frame, pyramid, NOWHERE)  # the card is not around the line that was found

    def _read_alone(self, frame: Frame) -> CardReading:
        """With no design to go by, the one text print knows which of the lines like it is its own."""
        reading = self._readers[0].read(frame)
        if not (reading.text and len(self._places)):
            return self._unlocated(reading)
        seen = PrintReading(self._model.prints[0].field, reading)
        return self._with_codes(
            frame, CardReading((seen,), pose=pose_between(self._places[0], reading.poses))
        )

    def _unlocated(self, first: Reading, fault: CardFault | None = None) -> CardReading:
        return CardReading((PrintReading(self._model.prints[0].field, first), *self._others_absent), fault)

    def _read_text(
        self, frame: Frame, found: list[Detection], pose: CardPose, registered: bool
    ) -> list[PrintReading]:
        prints, to_design = [], inverse(pose) if registered else None
        for one, reader in zip(self._model.prints, self._readers, strict=True):
            place = transform(one.poses, pose)
            searched = reader is self._readers[0] and len(place) >= _SHOWS_POSE
            own = [line for line in found if is_at(line.poses, one.poses, pose)] if searched else []
            reading = reader.examine(frame, own[0]) if own else reader.read_near(frame, place)
            seen = _at_its_place(one, reading, place, to_design)
            # The search knows no place, and may have laid a cell beyond the row's end.
            if own and "?" in reading.text and seen.reading.reason is Reason.MISPLACED:
                near = _at_its_place(one, reader.read_near(frame, place), place, to_design)
                seen = near if near.reading.reason is Reason.OK else seen
            prints.append(seen)
        return prints

    def _shows_another_card(self, frame: Frame, found: list[Detection], pose: CardPose) -> bool:
        """By a sound line like the first print where the design has none, beyond its artwork."""
        artwork = self._model.artwork
        lines = [found[i] for i in strays(_stacked([line.poses for line in found]), self._places, pose)]
        beyond = [line for line in lines if not (artwork and is_on(artwork, line.poses, pose))]
        return any(self._readers[0].examine(frame, line).reason is Reason.OK for line in beyond)

    def _with_codes(self, frame: Frame, card: CardReading) -> CardReading:
        if not self._codes or card.pose is None:
            return card
        codes = [seen for code in self._codes for seen in code.read(frame, card.pose)]
        prints = (*card.prints, *[one for one in codes if one.field])
        return CardReading(prints, card.fault or _fixed_code_fault(codes), card.whole, card.pose)


def _stacked(poses: list[Floats2]) -> Floats3:
    return np.array(poses, np.float32, ndmin=3) if poses else np.empty((0, 0, 0), np.float32)


def _at_its_place(
    taught: TextPrint, reading: Reading, place: Floats2, to_design: CardPose | None
) -> PrintReading:
    if not reading.text:
        return PrintReading(taught.field, _ABSENT, TEXT, outline_around(cell_boxes(place)))
    seen = PrintReading(taught.field, reading)
    # A print that is mostly illegible may have been fitted anywhere.
    if taught.place is None or to_design is None or 2 * reading.text.count("?") > len(reading.text):
        return seen
    x, y, angle_deg = offset_of(reading.poses, taught.poses, taught.place.pivot, to_design)
    return placed(
        seen, (x, y, angle_deg - seeming_turn_deg(reading.text, taught.place.turns_deg)), taught.place
    )


def _fixed_code_fault(prints: list[PrintReading]) -> CardFault | None:
    """A code that holds no field is part of the design."""
    for one in prints:
        if not one.field and one.reading.reason is not Reason.OK and one.outline is not None:
            message = f"The design's {one.kind}: {one.reading.message}"
            return CardFault(Reason.WRONG_DESIGN, message, one.outline[None], overall=False)
    return None
