"""The station's side of recording: it hands over a card and goes on, and a thread does the saving."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from numpy.typing import NDArray

from inspector.protocol.verdict import Verdict
from inspector.records.recording import FOLDER
from inspector.records.recording_settings import RecordingSettings
from inspector.records.recording_writer import MB, Evidence, RecordingWriter
from inspector.records.sampling import Sampler
from inspector.system import system
from inspector.vision.drawing import Overlay

if TYPE_CHECKING:
    from inspector.secrecy.covering import Covered

MAX_WAITING_BYTES = 128 * MB  # passes may fill half, so that a burst of them leaves room for rejects
_CARD_OVERHEAD_BYTES = 10_000  # bounds the queue also when cards have no frame
_TIDY_EVERY_S = 10

log = logging.getLogger(__name__)


class RecorderStatus(TypedDict):
    saved: int
    unsaved: int
    used_mb: float
    problem: str


class Recorder:
    """Each counter has one thread that writes it, so `record` takes no lock that the disk could hold up."""

    def __init__(self, data: Path, settings: RecordingSettings) -> None:
        self._folder, self._settings = data / FOLDER, settings
        self._sampler = Sampler(settings)
        self._writer: RecordingWriter | None = None
        self._tasks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._begun = False
        self._bytes_in = self._dropped = 0
        self._bytes_out = self._saved = self._failed = self._used_bytes = 0
        self._problem = ""
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def record(
        self,
        verdict: Verdict,
        model: bytes,
        frame: NDArray[Any] | None = None,
        overlay: Callable[[], Overlay] = Overlay,
        views: Sequence[NDArray[Any]] = (),
        cover: "Callable[[NDArray[Any]], Covered] | None" = None,
    ) -> None:
        """Keep this card if the settings ask for it. Never waits; a card that cannot be kept is counted.

        `model` is the model file's content. `views` are a free-running card's images, `frame` among them.
        `overlay` is called only for a card that is kept, and `cover` for each of its images, in the thread.
        The arrays are not copied, and must not be written to afterwards.
        """
        if not self._begun:
            self._begun = True
            self._tasks.put(partial(self._attempt, lambda writer: writer.begin_at(verdict.seq)))
        if not self._sampler.wants(verdict, self._used_bytes / MB):
            return
        images = list(views) or ([] if frame is None else [frame])
        shown = next((index for index, image in enumerate(images) if image is frame), 0)
        card = Evidence(verdict, model, images, shown, len(views) > 0, overlay(), cover)
        if self._bytes_in - self._bytes_out > MAX_WAITING_BYTES / (2 if verdict.passed else 1):
            self._dropped += 1
            self._problem = "Frames are not being saved: cards come faster than they can be written."
            return
        self._bytes_in += _weight(card)
        self._tasks.put(partial(self._save, card))

    def status(self) -> RecorderStatus:
        """Counts since the start. `problem` is empty while cards are being saved."""
        return RecorderStatus(
            saved=self._saved,
            unsaved=self._dropped + self._failed,
            used_mb=round(self._used_bytes / MB, 1),
            problem=self._problem,
        )

    def close(self, timeout_s: float = 10) -> None:
        """Save the cards that are waiting."""
        self._tasks.put(None)
        self._thread.join(timeout_s)

    def _run(self) -> None:
        # A batch thread does not take the core of the one that wakes it, which has a verdict to send.
        # A lower priority would be worse: starved while holding the GIL, it would stall the station.
        system.become_batch_thread()
        tidy_at = 0.0
        while True:
            if time.monotonic() >= tidy_at:
                self._attempt(RecordingWriter.tidy)
                tidy_at = time.monotonic() + _TIDY_EVERY_S
            with suppress(queue.Empty):
                task = self._tasks.get(timeout=_TIDY_EVERY_S)
                if task is None:
                    return
                task()

    def _save(self, card: Evidence) -> None:
        if self._attempt(lambda writer: writer.write(card)):
            self._saved += 1
            self._problem = ""
        else:
            self._failed += 1
        self._bytes_out += _weight(card)

    def _attempt(self, act: Callable[[RecordingWriter], None]) -> bool:
        try:
            self._writer = self._writer or RecordingWriter(self._folder, self._settings)
            act(self._writer)
        except Exception as error:  # whatever goes wrong here, the line goes on and the status says so
            problem = f"Frames are not being saved: {getattr(error, 'strerror', None) or error}."
            if problem != self._problem:
                log.warning(problem)
            self._problem = problem
            return False
        self._used_bytes = self._writer.used_bytes
        return True


def _weight(card: Evidence) -> int:
    return _CARD_OVERHEAD_BYTES + sum(image.nbytes for image in card.images)
