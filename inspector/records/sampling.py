"""Which cards are recorded. Without some passes, no comparison could show that a model rejects good cards."""

from inspector.protocol.verdict import Verdict
from inspector.records.recording_settings import RecordingSettings

FIRST_PASSES = 10  # of each job and model
EVERY_S = 600  # so that the sample's size does not grow with the line's speed


class Sampler:
    def __init__(self, settings: RecordingSettings) -> None:
        self._settings = settings
        self._run: tuple[int | None, str] | None = None
        self._taken = 0
        self._taken_at = 0.0

    def wants(self, verdict: Verdict, used_mb: float) -> bool:
        """Ask once for each card."""
        settings = self._settings
        if not verdict.passed or settings.frames != "sample":
            return settings.frames == "all" or (settings.frames != "none" and not verdict.passed)
        if settings.when_full == "stop" and used_mb > settings.quota_mb / 2:  # the rest is for rejects
            return False
        if self._run != (verdict.job_id, verdict.model):
            self._run, self._taken = (verdict.job_id, verdict.model), 0
        moment = verdict.time.timestamp()
        if self._taken >= FIRST_PASSES and abs(moment - self._taken_at) < EVERY_S:
            return False
        self._taken, self._taken_at = self._taken + 1, moment
        return True
