"""Frames as text, for the control socket's replies."""

from base64 import b64encode
from typing import Any

from inspector.cameras.camera import Image
from inspector.line.station.decider import Decided
from inspector.records.images import encode_image
from inspector.vision.drawing import Overlay


def lossless(image: Image) -> str:
    return b64encode(encode_image(image, ".png")).decode()


def card_picture(card: Decided | None, view: str) -> dict[str, Any]:
    if card is None or card.image is None:
        return {"verdict": None, "boxes": None, "faults": None, "image": None}
    if view == "raw":
        image = lossless(card.image)
    else:
        marked = card.image
        if card.result:
            marked = Overlay.of(card.result).drawn_on(marked, crop=view == "number")
        image = b64encode(encode_image(marked, ".jpg")).decode()
    return {
        "verdict": card.verdict,
        "boxes": card.result.boxes.tolist() if card.result else [],
        "faults": card.result.faults.tolist() if card.result else [],
        "image": image,
    }
