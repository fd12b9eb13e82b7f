"""Pictures of cards with their faults marked, and a bounded gallery of them."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import cv2
from numpy.typing import NDArray

from inspector.errors import InputError
from inspector.protocol.verdict import Verdict
from inspector.records.images import encode_image, load_image
from inspector.records.recording import Entry
from inspector.vision.drawing import Overlay

GALLERY_SIDE_PX = 900
PICTURES_PER_GROUP = 12


def mark(image: NDArray[Any], overlay: Overlay, crop: bool = True) -> bytes:
    """A JPEG of the fault or the number, or of the whole frame if neither was found or `crop` is off."""
    image = overlay.drawn_on(image, crop)
    if crop and (scale := GALLERY_SIDE_PX / max(image.shape[1], 2 * image.shape[0])) < 1:
        size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return encode_image(image, ".jpg")


def marked_picture(entry: Entry | None, crop: bool = True) -> bytes | None:
    """A recorded card as a JPEG; None if its frame was not kept, or has been deleted."""
    if entry and entry.image:
        with suppress(InputError):
            return mark(load_image(entry.image), entry.overlay, crop)
    return None


class Exhibit(NamedTuple):
    verdict: Verdict
    jpeg: bytes | None
    remark: str


class Gallery:
    """For each group, an even sample of its cards (reservoir sampling), so that rare kinds show too."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._groups: defaultdict[str, list[Exhibit]] = defaultdict(list)
        self._random = random.Random(0)

    def offer(self, group: str, verdict: Verdict, draw: Callable[[], bytes | None], remark: str = "") -> None:
        """`draw` is called only if the card is chosen."""
        self.counts[group] += 1
        kept = self._groups[group]
        if len(kept) < PICTURES_PER_GROUP:
            kept.append(Exhibit(verdict, draw(), remark))
        elif (place := self._random.randrange(self.counts[group])) < len(kept) and (jpeg := draw()):
            without_picture = (index for index, exhibit in enumerate(kept) if exhibit.jpeg is None)
            kept[next(without_picture, place)] = Exhibit(verdict, jpeg, remark)

    def exhibits(self, group: str) -> list[Exhibit]:
        """In the order of the cards; whole frames, which are taller, go last."""
        return sorted(self._groups[group], key=lambda one: (not one.verdict.read, one.verdict.seq))
