"""The rules that keep cards and records in step. No file, socket or clock."""

from dataclasses import dataclass

from inspector.jobs.progress import Progress, Triggered
from inspector.jobs.slips import AGREEING, NEARBY, REMEMBERED, find_slip, follow, slip_stop
from inspector.jobs.store import StoredList
from inspector.protocol.status import Stop
from inspector.protocol.verdict import Verdict

RETRY_S = 2.0


def is_retry(trigger: Triggered, previous: Triggered) -> bool:
    """Tags wrap and reset, so only an immediate repeat is a retry. With no tag, nothing says that it is."""
    same = (trigger.tag, trigger.expected, trigger.boot) == (previous.tag, previous.expected, previous.boot)
    return same and trigger.tag is not None and 0 <= trigger.monotonic_s - previous.monotonic_s <= RETRY_S


@dataclass(frozen=True)
class Rules:
    stop_after_rejects: int  # 0 never stops, not even for a slip
    numbers: StoredList | None = None  # the open job's list

    def expectation(
        self, progress: Progress, own: str | None = None, image: str = ""
    ) -> tuple[str | None, int | None]:
        """The next card's number and the record that it uses. A trigger's `own` number uses none.

        `image` is the name of the card's file, if it has one. A list that names its images goes by that.
        """
        if own or not (progress.job and self.numbers):
            return own, None
        files = self.numbers.files if image else None
        record = files.record_of(image) if files else progress.job.position
        number = self.numbers.number(record) if record else None
        return number, record if number else None

    def after(self, progress: Progress, verdict: Verdict, halted: bool = False) -> Progress:
        """Where the line is once it has this verdict. A card that met a `halted` station is only counted."""
        job = progress.job
        if job:
            position = job.position + bool(
                verdict.record and job.listing and job.position <= job.listing.count
            )
            job = job.plus(verdict.reason).model_copy(update={"position": position})
        progress = progress.but(counters=progress.counters.plus(verdict.reason), job=job)
        if halted:
            if progress.stop and job and self.numbers and verdict.frame:  # a folder has not moved on
                return progress.but(stop=follow(progress.stop, verdict.read, job.position, self.numbers))
            return progress
        if verdict.passed:
            return progress.but(rejects_in_a_row=0, misfits=()) if progress.rejects_in_a_row else progress
        return self._after_reject(progress, verdict)

    def after_outage(self, progress: Progress) -> Progress:
        """Cards may have gone by unseen, and only a person or the PLC can know how many."""
        number, record = self.expectation(progress)
        if record is None or progress.stop:
            return progress
        message = (
            "The camera was not watching for a time, so cards may have gone by unseen. "
            f"Confirm that the next card is record {record} ({number}), or move the position, and clear."
        )
        return progress.but(stop=Stop(cause="outage", message=message))

    def slip_warning(self, progress: Progress) -> str | None:
        """For a station that is set never to stop."""
        slip = None if progress.stop else self._slip(progress, within=NEARBY)
        return slip.message if slip else None

    def _after_reject(self, progress: Progress, verdict: Verdict) -> Progress:
        misfits, run = progress.misfits, progress.rejects_in_a_row + 1
        files = self.numbers.files if self.numbers else None
        by_name = files and files.record_of(verdict.frame) == verdict.record  # no move would mend that
        if verdict.record and (by_name or verdict.read == verdict.expected):  # rejected, and yet in step
            misfits = ()
        elif verdict.record and verdict.read and "?" not in verdict.read:
            misfits = (*misfits, (verdict.record, verdict.read))[-REMEMBERED:]
        progress = progress.but(rejects_in_a_row=run, misfits=misfits)
        if not self.stop_after_rejects:
            return progress
        if run < self.stop_after_rejects:
            return progress.but(stop=self._slip(progress, within=NEARBY))
        message = f"{run} in a row were rejected, the last as {verdict.reason}. Mend the cause, and clear."
        slip = self._slip(progress, agree=min(AGREEING, run))  # the line stops, so there is time to look far
        return progress.but(stop=slip or Stop(cause="rejects", message=message))

    def _slip(self, progress: Progress, agree: int = AGREEING, within: int | None = None) -> Stop | None:
        if not (progress.job and self.numbers) or len(progress.misfits) < agree:
            return None
        offset = find_slip(progress.misfits, self.numbers, agree, within)
        position = progress.job.position
        return None if offset is None else slip_stop(position, position - 1 + offset)
