"""What the station and the grabber say to each other, and the station's end of it.

A message is a header followed by one part for each image. The header is marshalled, which is quicker than
JSON: both ends are one program, and the socket is private. The station binds a ROUTER and the grabber
connects a DEALER. Whenever either is new, the station starts a session from the cursor that it has reached,
and ignores whatever belongs to an earlier one.

| op       | from    | fields                    | meaning                                              |
|----------|---------|---------------------------|------------------------------------------------------|
| start    | station | session, cursor, exposure | play from just after this cursor                     |
| trigger  | station | request, sent             | take this card's frame                               |
| look     | station |                           | send a picture that is no card                       |
| adjust   | station | exposure                  | use this exposure, also after a reconnect            |
| done     | station | cursor                    | this card's verdict is committed                     |
| state    | grabber | problem, finished         | the heartbeat; an empty problem means ready          |
| card     | grabber | the fields of Card        | one card, which gets one verdict                     |
| picture  | grabber |                           | the answer to look; it has no image if there is none |
| adjusted | grabber | refusal                   | every later card has the exposure, unless refused    |
"""

import marshal
import time
import uuid
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import zmq

from inspector.cameras.camera import Frame, Image
from inspector.cameras.settings import CameraSettings
from inspector.errors import InputError
from inspector.protocol.endpoints import bind_to
from inspector.protocol.product import Exposure

HEARTBEAT_S = 0.25
QUEUED_MESSAGES = 32  # on each side; beyond this the grabber waits
SILENCE_S = 3.0  # a grabber that says nothing for this long is taken as gone
SILENT = "the grabber does not answer"
ADJUSTING = "it was taken before the camera had this product's exposure"


@dataclass(frozen=True, slots=True)
class Card:
    """What the camera saw of one card."""

    frame: str  # a file name or the camera's frame id
    images: Sequence[Image] = ()  # one, several views if free-running, or none if there is a fault
    fault: str = ""  # why the card is a `bad_frame`
    request: int | None = None  # the software trigger that this answers
    cursor: str | None = None  # to commit with the verdict; None leaves the stored one alone
    taken: float = field(default_factory=time.monotonic)  # when the frame came, or the card left the view

    @property
    def middle_view(self) -> Image | None:
        return self.images[len(self.images) // 2] if self.images else None

    def spoiled(self, fault: str) -> "Card":
        return replace(self, images=(), fault=self.fault or fault)

    @classmethod
    def of(cls, frame: Frame, request: int | None = None) -> "Card":
        """The card of which this is the only frame."""
        images = [] if frame.image is None else [frame.image]
        return cls(frame.name, images, frame.fault, request, frame.cursor, frame.taken)


def pack(header: dict[str, Any], images: Sequence[Image] = ()) -> list[Any]:
    """The parts of a message. They share the images' memory, which must not change afterwards."""
    described = header | {"shapes": [image.shape for image in images]}
    return [marshal.dumps(described), *map(np.ascontiguousarray, images)]


def unpack(parts: Sequence[zmq.Frame]) -> tuple[dict[str, Any], list[Image]]:
    header = marshal.loads(parts[0].bytes)
    shaped = zip(parts[1:], header.pop("shapes"), strict=True)
    return header, [np.frombuffer(part.buffer, np.uint8).reshape(shape) for part, shape in shaped]


class CameraLink:
    """The station's end. Poll `socket`, and call `receive` when it is readable and a few times a second.

    Take cards from the left of `cards`, and call `done` for each once its verdict is committed. Leaving them
    there makes a source that is not live wait. Every `trigger` yields exactly one card, in order.
    """

    def __init__(
        self, endpoint: str, settings: CameraSettings, cursor: str | None, exposure: Exposure | None = None
    ) -> None:
        self.cards: deque[Card] = deque()
        self.pictures: deque[Image | None] = deque()  # answers to `look`
        self.problem = "the camera is starting"  # empty when ready
        self.finished = False  # a folder or video has been played to its end
        self.outages = 0  # times that a live camera was ready and then was not
        self.socket: zmq.Socket[bytes] = zmq.Context().socket(zmq.ROUTER)
        self.socket.set(zmq.LINGER, 0)
        self.socket.set(zmq.RCVHWM, QUEUED_MESSAGES)
        self.socket.set(zmq.SNDHWM, 0)  # a ROUTER drops what does not fit, and an order is a few bytes
        bind_to(self.socket, endpoint)
        self._live = settings.live
        self._cursor = cursor
        self._grabber = b""
        self._session = ""
        self._heard = time.monotonic()
        self._requests: deque[int] = deque()
        self._exposure = exposure or Exposure()
        self._adjustments = 0  # that the grabber has not yet answered
        self._refusal = ""  # of the last that it has

    @property
    def ready(self) -> bool:
        return not self.problem

    def trigger(self, request: int) -> None:
        """Ask for a card's frame. A folder shows its nth image to request n, whatever restarts in between."""
        self._requests.append(request)
        if self._live and self.problem:
            self._fail_requests()
        else:
            self._send(op="trigger", request=request, sent=time.monotonic())

    def look(self) -> None:
        """Ask for a picture that is no card and uses no record."""
        if self.problem:
            self.pictures.append(None)
        else:
            self._send(op="look")

    def adjust(self, exposure: Exposure) -> None:
        """Wait until the camera has it. No card that was taken before then keeps its images.

        If the camera refuses, this raises InputError and puts the old one back. A camera that is away gets
        the new one when it returns.
        """
        if not self._live or exposure == (old := self._exposure):
            return
        self._order_exposure(exposure)
        while self._adjustments and self.ready:
            self.socket.poll(round(1000 * HEARTBEAT_S))
            self.receive()
        if not self._adjustments and (refusal := self._refusal):
            self._order_exposure(old)
            raise InputError(f"the camera refuses the exposure or gain: {refusal}")

    def done(self, card: Card) -> None:
        if card.cursor is not None:
            self._cursor = card.cursor
            self._send(op="done", cursor=card.cursor)

    def receive(self) -> None:
        """Take in whatever has arrived, without waiting. Call it only when every card taken is `done`."""
        while int(self.socket.get(zmq.EVENTS)) & int(zmq.POLLIN):
            sender, *parts = self.socket.recv_multipart(copy=False)
            header, images = unpack(parts)
            if sender.bytes > self._grabber:
                self._start(sender.bytes)
            elif header.pop("session") == self._session:
                self._heard = time.monotonic()
                self._accept(header.pop("op"), header, images)
        if time.monotonic() - self._heard > SILENCE_S:
            self._set_problem(SILENT)

    def close(self) -> None:
        self.socket.close()
        self.socket.context.term()  # which waits until the endpoint is free

    def _order_exposure(self, exposure: Exposure) -> None:
        self._exposure, self._adjustments = exposure, self._adjustments + 1
        self._send(op="adjust", exposure=exposure.model_dump())
        for index in range(len(self.cards)):
            self.cards[index] = self.cards[index].spoiled(ADJUSTING)

    def _accept(self, op: str, header: dict[str, Any], images: list[Image]) -> None:
        if op == "state":
            self.finished = header["finished"]
            self._set_problem(header["problem"])
        elif op == "picture":
            self.pictures.append(images[0] if images else None)
        elif op == "adjusted":
            self._adjustments, self._refusal = self._adjustments - 1, header["refusal"]
        elif header["request"] is None:
            self._add(Card(images=images, **header))
        elif self._requests and header["request"] == self._requests[0]:
            self._requests.popleft()
            self._add(Card(images=images, **header))

    def _add(self, card: Card) -> None:
        self.cards.append(card.spoiled(ADJUSTING) if self._adjustments else card)

    def _start(self, grabber: bytes) -> None:
        self._set_problem("the camera is starting")
        self._grabber, self._session, self._heard = grabber, uuid.uuid4().hex, time.monotonic()
        self._adjustments, self._refusal = 0, ""
        self._send(
            op="start", session=self._session, cursor=self._cursor, exposure=self._exposure.model_dump()
        )
        for card in [card for card in self.cards if card.cursor is not None]:
            self.cards.remove(card)  # it will be played again
        for request in self._requests:
            self._send(op="trigger", request=request, sent=time.monotonic())

    def _set_problem(self, problem: str) -> None:
        if self._live and problem and not self.problem:
            self.outages += 1
        self.problem = problem
        if self._live and problem:
            self._fail_requests()

    def _fail_requests(self) -> None:
        while self._requests:
            request = self._requests.popleft()
            self.cards.append(Card("", fault=self.problem, request=request))

    def _send(self, **header: Any) -> None:
        if self._grabber:
            self.socket.send_multipart([self._grabber, *pack(header)])
