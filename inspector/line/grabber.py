"""The grabber process: it owns the camera, and hands the station one message for each card."""

import logging
import marshal
import time
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import zmq

from inspector.cameras.camera import Camera, CameraError, Frame, Image, read_cursor, write_cursor
from inspector.cameras.settings import CameraSettings
from inspector.cameras.sources import open_camera
from inspector.errors import InputError
from inspector.line.frames import ADJUSTING, HEARTBEAT_S, QUEUED_MESSAGES, Card, pack
from inspector.line.free_running.tracker import Tracker
from inspector.line.process import beat
from inspector.protocol.endpoints import connect_to

log = logging.getLogger(__name__)

POLL_S = 0.05  # the longest wait for a frame or a message, before looking for the other
RECONNECT_S = 1.0
SETTLE_S = {"opencv": 0.5, "aravis": 0.2, "basler": 0.2}  # for frames of the old exposure to drain
CARDS_AHEAD = 8  # a source that can wait runs this far ahead of the commits, to overlap decoding with them


def run_grabber(settings: CameraSettings, endpoint: str) -> None:
    """Serve whichever station is at `endpoint`, until the process is ended."""
    beat()  # from now on the station vouches for it
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.routing_id = f"{time.monotonic_ns():020}".encode()  # the station obeys the newest
        socket.linger = 0
        socket.sndhwm = QUEUED_MESSAGES
        connect_to(socket, endpoint)
        grabber = Grabber(settings, socket)
        try:
            while True:
                grabber.step()
        finally:
            grabber.close_camera()


class Grabber:
    def __init__(self, settings: CameraSettings, socket: zmq.Socket[bytes]) -> None:
        self._configured = self._settings = settings  # the second has the product's exposure
        self._socket, self._poller = socket, zmq.Poller()
        self._poller.register(socket, zmq.POLLIN)
        self._session = ""
        self._camera: Camera | None = None
        self._problem = "the camera is starting"
        self._tracker = Tracker()
        self._cursor: str | None = None  # of the last card sent
        self._uncommitted: deque[str] = deque()
        self._cards_seen = self._cards_to_skip = 0
        self._latest: Image | None = None
        self._next_beat = self._next_attempt = 0.0

    def step(self) -> None:
        try:
            if time.monotonic() >= self._next_beat:
                self._beat()
            if self._session and self._camera is None and time.monotonic() >= self._next_attempt:
                self._open_camera()
            streaming = self._may_read() and self._settings.trigger != "software"
            if self._poller.poll(0 if streaming else int(POLL_S * 1000)):
                self._obey(marshal.loads(self._socket.recv()))
            elif self._may_read():
                self._read(POLL_S if streaming else 0)
        except (CameraError, InputError, OSError) as error:
            self._lose_camera(str(error))

    def close_camera(self) -> None:
        if self._camera is not None:
            self._camera.close()
        self._camera = None

    def _obey(self, order: dict[str, Any]) -> None:
        match order["op"]:
            case "start":
                self._start(order["session"], order["cursor"], order["exposure"])
            case "adjust":
                self._send("adjusted", refusal=(refusal := self._adjust(order["exposure"])))
                if refusal:  # or it would go on with the old exposure, if the station has stopped waiting
                    self._lose_camera(refusal)
            case "trigger":
                self._send_card(Card.of(self._shoot(order["request"], order["sent"]), order["request"]))
            case "look":
                software = self._settings.trigger == "software"
                image = self._shoot(None, time.monotonic()).image if software else self._latest
                self._send("picture", [] if image is None else [image])
            case "done" if order["cursor"] in self._uncommitted:
                while self._uncommitted.popleft() != order["cursor"]:
                    pass
                if self._camera is not None:
                    self._camera.done(order["cursor"])

    def _start(self, session: str, cursor: str | None, exposure: dict[str, Any]) -> None:
        self._session, self._cursor = session, cursor
        self._uncommitted.clear()
        self._next_beat = self._next_attempt = 0.0
        if not self._settings.live:
            self.close_camera()
            self._open_camera()  # now, since triggers may be right behind
        elif refusal := self._adjust(exposure):
            self._lose_camera(refusal)

    def _adjust(self, exposure: dict[str, Any]) -> str:
        """Returns the camera's refusal, if any. A camera is opened with the settings, so it keeps them."""
        values = {
            name: getattr(self._configured, name) if own is None else own for name, own in exposure.items()
        }
        before, self._settings = self._settings, self._configured.model_copy(update=values)
        self._next_attempt = 0.0
        if self._camera is None or self._settings == before:
            return ""
        self._latest = None
        self._send_cards(self._tracker.finish(fault=ADJUSTING))
        try:
            self._camera.adjust(**values)
            if self._settings.trigger != "software":
                self._drain(self._camera)
        except InputError as error:
            return str(error)
        except (CameraError, OSError) as error:
            self._lose_camera(str(error))
        finally:
            self._tracker = Tracker()  # the belt looks different now
        return ""

    def _drain(self, camera: Camera) -> None:
        """A pulse's frame is a card even so, and fails."""
        wait_s = SETTLE_S[self._settings.kind] + getattr(self._settings, "latency_ms", 0) / 1000
        for frame in camera.frames(until=time.monotonic() + wait_s):
            if self._settings.trigger != "free":
                self._send_card(Card.of(frame).spoiled(ADJUSTING))

    def _open_camera(self) -> None:
        if self._replays_belt():
            # A tracker cannot start in mid-stream, so play from the top and pass over the cards judged.
            self._tracker, self._cards_seen = Tracker(), 0
            (self._cards_to_skip,) = read_cursor(self._cursor, "belt") or [0]
        self._camera = open_camera(self._settings, None if self._replays_belt() else self._cursor)
        self._report("")

    def _lose_camera(self, problem: str) -> None:
        self._send_cards(self._tracker.finish(fault=problem))
        self._report(problem)
        self.close_camera()
        played_out = self._settings.kind == "video"  # it would only break at the same place again
        self._next_attempt = float("inf") if played_out else time.monotonic() + RECONNECT_S

    def _may_read(self) -> bool:
        return self._camera is not None and not self._camera.finished and len(self._uncommitted) < CARDS_AHEAD

    def _read(self, timeout_s: float) -> None:
        assert self._camera is not None
        frame = self._camera.read(timeout_s)
        if frame is not None:
            self._latest = self._latest if frame.image is None else frame.image
            free = self._settings.trigger == "free"
            self._send_cards(self._tracker.add(frame) if free else [Card.of(frame)])
            if self._settings.live and self._tracker.lost_count:
                raise CameraError("so many frames were lost that a card may have gone by unseen")
        elif self._camera.finished:
            self._send_cards(self._tracker.finish())
            self._beat()

    def _shoot(self, request: int | None, sent: float) -> Frame:
        if self._camera is None:
            return Frame("", fault=self._problem)
        timeout_ms = getattr(self._settings, "timeout_ms", float("inf"))
        if (time.monotonic() - sent) * 1000 > timeout_ms:
            return Frame("", fault="the camera was busy until the card had moved on")
        try:
            return self._camera.shoot(request)
        except CameraError as error:
            self._lose_camera(str(error))
            return Frame("", fault=str(error))

    def _replays_belt(self) -> bool:
        return self._settings.trigger == "free" and not self._settings.live

    def _send_cards(self, cards: Iterable[Card]) -> None:
        for card in cards:
            self._cards_seen += 1
            if not self._replays_belt():
                self._send_card(card)
            elif self._cards_seen > self._cards_to_skip:
                self._send_card(replace(card, cursor=write_cursor("belt", self._cards_seen)))

    def _send_card(self, card: Card) -> None:
        if card.cursor is not None:
            self._cursor = card.cursor
            self._uncommitted.append(card.cursor)
        fields = {name: getattr(card, name) for name in ("frame", "fault", "request", "cursor", "taken")}
        self._send("card", card.images, **fields)

    def _report(self, problem: str) -> None:
        if problem and problem != self._problem:
            log.warning("camera: %s", problem)
        self._problem = problem
        self._beat()

    def _beat(self) -> None:
        self._next_beat = time.monotonic() + HEARTBEAT_S
        self._send("state", problem=self._problem, finished=bool(self._camera and self._camera.finished))

    def _send(self, op: str, images: Sequence[Image] = (), **fields: Any) -> None:
        """Blocks while the station is behind. A live camera's frame ids then show what was missed."""
        self._socket.send_multipart(pack({"op": op, "session": self._session, **fields}, images), copy=False)
