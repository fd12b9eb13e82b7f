"""Where the line has got to."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from inspector.protocol.product import FIRST
from inspector.protocol.status import Counters, Job, Stop
from inspector.protocol.verdict import Tag


class Progress(BaseModel):
    """All that a restart resumes. It is committed with every verdict and every change."""

    model_config = ConfigDict(frozen=True, protected_namespaces=())

    counters: Counters = Counters()
    job: Job | None = None
    skipped: int = 0  # seqs whose verdicts were lost with an earlier journal
    backup: bool = False  # this journal is a copy, which a person must accept before a line runs on it
    interrupted: int | None = None  # the job that waits while a reprint list of another runs
    alias_key: str | None = None  # the station key's fingerprint, once a card has passed under an alias
    closes: int = 0
    last_closed: int | None = None  # the job that an amended list continues, if none is open
    stop: Stop | None = None
    rejects_in_a_row: int = 0
    misfits: tuple[tuple[int, str], ...] = ()  # of the last few of those: the record, and the number read
    source: str = ""  # the folder or camera in use
    cursor: str | None = None  # how far it has been played
    frames: int = 0  # triggers that have had their turn at it
    product: int = FIRST  # the one in use, to which the model and any open job belong
    capturing: int = 0  # cards that are still to be kept as its scans
    model: str | None = None
    model_file: str | None = None
    previous_model: str | None = None
    configured_model: str | None = None  # the hash of the config's model when the line last started

    @property
    def seq(self) -> int:
        return self.counters.cards + self.skipped

    @property
    def scope(self) -> int:
        """What a verdict is counted under: the open job's id, or else minus the count of closes."""
        return self.job.id if self.job else -self.closes

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Triggered(BaseModel):
    """A trigger that the station has accepted."""

    seq: int  # of the verdict that will answer it
    tag: Tag | None
    expected: str | None  # the key alone: a trigger's other values are never stored
    # The monotonic clock, which nobody can set, runs on through a restart but begins anew at each boot.
    monotonic_s: float = 0.0
    boot: str = ""
