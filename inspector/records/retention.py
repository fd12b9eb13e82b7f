"""Which parts of a recording are past `keep_days`, on a clock that may be wrong for a while."""

import logging
import re
import time
from pathlib import Path

from inspector.records.recording import Recording

DAY_S = 86_400
STEP_S = 60  # a smaller correction of the clock makes no difference to ages in days
START_PAUSE_S = 600  # a computer may start with the wrong date, until its time server answers
STEP_PAUSE_S = DAY_S  # long enough for a person to notice a wrong date

log = logging.getLogger(__name__)


class Retention:
    def __init__(self, folder: Path, keep_days: float) -> None:
        self._folder, self._keep_s = folder, keep_days * DAY_S
        self._offset_s = time.time() - time.monotonic()
        self._paused_until = time.monotonic() + START_PAUSE_S

    def expired(self) -> list[Path]:
        """Of this recording and of those set aside. None while the clock is in doubt."""
        now, running_s = time.time(), time.monotonic()
        step_s, self._offset_s = now - running_s - self._offset_s, now - running_s
        if abs(step_s) > STEP_S:
            log.warning(
                "The clock jumped by %+.1f hours, so keep_days deletes nothing for a day.", step_s / 3600
            )
            self._paused_until = running_s + STEP_PAUSE_S
        if running_s < self._paused_until:
            return []
        ours = re.compile(re.escape(self._folder.name) + r"(-\d{1,3})?")  # recording-2026 is somebody's copy
        folders = (folder for folder in self._folder.parent.iterdir() if ours.fullmatch(folder.name))
        return [part for folder in folders for part in self._expired_in(Recording(folder), now)]

    def _expired_in(self, recording: Recording, now: float) -> list[Path]:
        """A part is no older than the one before it, whatever the clock said when it was written."""
        expired = []
        for part in recording.parts():
            age_s = now - part.stat().st_mtime
            if age_s > self._keep_s:
                expired.append(part)
            elif age_s >= -STEP_S:  # one that is dated ahead must not shelter all that follow
                break
        return expired
