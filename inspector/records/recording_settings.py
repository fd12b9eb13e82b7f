"""The `[recording]` table of a station's config."""

from typing import Literal

from pydantic import Field

from inspector.protocol.settings import Section


class RecordingSettings(Section):
    frames: Literal["sample", "rejects", "all", "none"] = "sample"  # the rejects, and a sample of the passes
    quota_mb: float = Field(10_000, gt=0)
    min_free_mb: float = Field(1_000, ge=0)  # left on the disk for the journal, whatever the quota
    when_full: Literal["stop", "delete_oldest"] = "stop"
    keep_days: float | None = Field(None, gt=0)  # for ever if absent
