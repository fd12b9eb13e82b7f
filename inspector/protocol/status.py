"""What the station says about itself and its jobs."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from inspector.protocol.product import FIRST
from inspector.protocol.verdict import VERSION, Message, now
from inspector.vision.reason import Reason

CLEAR_KEY = "(key)"  # the field of a list that holds its keys, if they are secret


class Counters(Message):
    """Verdicts, counted."""

    cards: int = 0
    passed: int = 0
    failed: int = 0
    reasons: dict[Reason, int] = Field(default_factory=dict)
    """Only the reasons that have occurred, `ok` among them."""

    def plus(self, reason: Reason) -> Self:
        outcome = {"passed": self.passed + 1} if reason is Reason.OK else {"failed": self.failed + 1}
        reasons = self.reasons | {reason: self.reasons.get(reason, 0) + 1}
        return self.model_copy(update={"cards": self.cards + 1, "reasons": reasons, **outcome})


class Listing(Message):
    """A checked list of numbers, which the station keeps a copy of."""

    hash: str
    """Of the keys and their order, however the file was written."""
    count: int
    length: int
    """Of each number."""
    characters: str
    """All that the numbers use."""
    first: str
    last: str
    fields: dict[str, int] = Field(default_factory=dict)
    """The length of each field that it has besides the key. If the keys are aliases, `(key)` is their own."""
    values: str | None = None
    """The name of the station's table of those fields' values."""
    files: str | None = None
    """The name of its table of images, if cards are matched to records by their files' names."""

    @property
    def has_aliases(self) -> bool:
        return CLEAR_KEY in self.fields


class Job(Counters):
    """A job, open or closed, with the verdicts given in it."""

    id: int
    name: str
    product: int = FIRST
    """The number of the product that it belongs to."""
    source: str = ""
    """The file that it was loaded from, if any."""
    order: Listing | None = None
    """The numbers ordered; null if they come with the triggers."""
    listing: Listing | None = None
    """The list in use: the order, or a reprint list that continues it."""
    position: int = 1
    """The record of `listing` that the next card uses."""
    order_position: int | None = None
    """Where the order stood when the reprint list in use began; null if the order is in use."""
    amended: tuple[str, ...] = ()
    """The hashes of the earlier lists that `order` has replaced."""
    reuses_up_to: int = 0
    """The numbers that other jobs passed up to this `seq` may pass again in this one."""
    voided: int = 0
    """How many of `passed` were voided afterwards."""
    opened: datetime = Field(default_factory=now)
    closed: datetime | None = None
    for_good: bool = False
    """It is closed, and its secrets are destroyed."""

    def is_for(self, listing: Listing | None) -> bool:
        """Whether this list is the job's order."""
        return (self.order and self.order.hash) == (listing and listing.hash)


class Overlap(Message):
    """How many of a list's numbers another job has passed."""

    job_id: int | None
    """Null, as is `job`, for passes with no job open."""
    job: str | None
    count: int

    def __str__(self) -> str:
        where = f"in job {self.job_id} ({self.job})" if self.job_id else "with no job open"
        return f"{self.count:,} {where}"


class Stop(Message):
    """Why the station is stopped. It stays so until it is cleared, or the journal is accepted."""

    cause: Literal["rejects", "slip", "outage", "journal"]
    """Too many rejects in a row; cards that look like other records; a camera's outage; or a lost journal."""
    message: str
    """The cause and what to do, for people."""
    looks_like: int | None = None
    """The record that the last card looks like, after a slip or once cards pass the stopped station."""
    resume_at: int | None = None
    """The record that the next card would then be."""


State = Literal["running", "stopped", "no_model", "no_camera", "no_journal", "ending", "capturing"]


class Status(Message):
    """The heartbeat, sent from the inspection loop four times a second and at each change of state."""

    ready: bool
    """A card can pass now: the state is `running`."""
    state: State
    """`running`, or the first thing in the way."""
    message: str = ""
    """Why the station is not ready, for people."""
    stop: Stop | None = None
    """The stop signal."""
    seq: int = 0
    """Of the last verdict."""
    counters: Counters = Counters()
    """Over the journal's whole life."""
    rejects_in_a_row: int = 0
    """Since the last pass or clear."""
    job: Job | None = None
    """The open job."""
    next_expected: str | None = None
    """The number at the job's position."""
    product: int = FIRST
    """The number of the product in use."""
    product_name: str = ""
    capturing: int = 0
    """How many cards are still to be kept as its scans."""
    model: str | None = None
    """The hash of the model in use."""
    model_file: str | None = None
    """Where that model was loaded from."""
    previous_model: str | None = None
    """The station's copy of the model before it, for a `model` request that rolls back."""
    trigger: str = "each"
    """What makes a card. Trigger requests are taken only if it is `software`."""
    deadline_ms: float | None = None
    """From a trigger to its verdict; null if cards wait for the station."""
    camera: str = ""
    """What is wrong with the camera; empty if nothing is."""
    finished: bool = False
    """A folder or video has been played to its end."""
    warnings: tuple[str, ...] = ()
    """Drift of the print or the image, a likely slip, or frames that were not saved, for people."""
    recorded: int = 0
    """Frames saved since the station started."""
    unrecorded: int = 0
    """Frames that should have been saved since then, and were not."""
    journal: str = ""
    """The journal's id. If it changes, `seq` has started again."""
    head: str = ""
    """The last link of the journal's hash chain, for `inspector audit --head`."""
    voided_seqs: tuple[int, ...] = ()
    """The last 16 passes that were voided since the station started."""
    control: str = ""
    """The control socket's endpoint, as configured."""
    started: datetime = Field(default_factory=now)
    """When this station process started."""
    started_seq: int = 0
    """The `seq` at that time."""
    time: datetime = Field(default_factory=now)
    """UTC, in ISO 8601."""
    version: int = VERSION
    """Of this format."""


class Reconciliation(Message):
    """What became of a job's numbers: ordered = passed + rejected + never_seen."""

    job: Job
    ordered: int
    passed: int
    """And not voided."""
    rejected: int
    """Or voided, and not remade."""
    never_seen: int
    unlisted: int
    """Passes of numbers that came with a trigger and are not in the order. They are outside the sum."""
    elsewhere: int = 0
    """Of the rejected and never seen numbers, those that another job has passed. They are not reprinted."""
    reprint_file: str | None = None
    """The numbers to reprint, one a line, on the station's machine; null if there are none."""

    def __str__(self) -> str:
        parts = (
            f"{self.passed} passed + {self.rejected} rejected and not remade + {self.never_seen} never seen"
        )
        others = f", and {self.unlisted} passed that are not in the list" if self.unlisted else ""
        others += f"; {self.elsewhere} of the missing passed in another job" if self.elsewhere else ""
        return f"{self.ordered} ordered = {parts}{others}"
