"""Frames as text, for the control socket's replies."""

from base64 import b64encode
from typing import TYPE_CHECKING, Any

from inspector.cameras.camera import Image
from inspector.judging.pictures import cover_frame
from inspector.line.station.decider import Decided
from inspector.protocol.requests import Look, Picture
from inspector.records.images import encode_image
from inspector.secrecy.sealing import sealed
from inspector.vision.drawing import Overlay

if TYPE_CHECKING:
    from inspector.api import Inspector


def look(image: Image, request: Look, inspector: "Inspector | None") -> str:
    return _text(
        sealed(encode_image(image)) if request.sealed else encode_image(cover_frame(image, inspector).image)
    )


def card_picture(card: Decided | None, request: Picture) -> dict[str, Any]:
    if card is None or card.image is None:
        return {"verdict": None, "boxes": None, "faults": None, "image": None}
    result = card.result
    if request.sealed:
        content = sealed(encode_image(card.image))
    elif request.view == "raw":
        content = encode_image(card.cover(card.image).image)
    else:
        overlay = Overlay.of(result) if result else Overlay()
        content = encode_image(
            overlay.drawn_on(card.cover(card.image).image, request.view == "number"), ".jpg"
        )
    return {
        "verdict": card.verdict,
        "boxes": result.boxes.tolist() if result and not result.withholds(result.key_name) else [],
        "faults": result.faults.tolist() if result else [],
        "image": _text(content),
    }


def _text(content: bytes) -> str:
    return b64encode(content).decode()
