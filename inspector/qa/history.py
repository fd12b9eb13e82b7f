"""Questions about what a line has done, answered from its journal and its recording."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from inspector.errors import InputError
from inspector.jobs.store import StoredList
from inspector.line.process import start_worker
from inspector.protocol.status import Job, Reconciliation
from inspector.protocol.verdict import Verdict
from inspector.qa.changes import Period, changes_in
from inspector.qa.exports import TABLE_SUFFIXES, VERDICT_SUFFIXES, check_output, reprint_bytes, write_verdicts
from inspector.qa.findings import Findings
from inspector.qa.journal_trends import add_journal
from inspector.qa.pictures import Gallery, marked_picture
from inspector.records.files import open_atomically, write_atomically
from inspector.records.journal_reader import JournalReader
from inspector.records.products import kept_model
from inspector.records.recording import FOLDER, Entry, Recording

MAX_FOUND = 200
_WORTH_A_WORKER = 400_000  # cards, which take as long to reconcile as a process takes to start


class FoundCard(NamedTuple):
    verdict: Verdict
    voided: bool
    entry: Entry | None  # if the card was recorded
    model: Path | None  # a kept copy of the model that judged it

    def as_json(self) -> dict[str, Any]:
        paths = {"picture": self.entry and self.entry.image, "model_file": self.model}
        named = {name: path and str(path) for name, path in paths.items()}
        return self.verdict.model_dump(mode="json") | {"voided": self.voided} | named


def choose_job(journal: JournalReader, job: int | str) -> Job:
    """A job by its number in the journal, by its name (the newest of that name), or the "last"."""
    if isinstance(job, int):
        return journal.job(job)
    jobs = journal.jobs(limit=-1)
    named = [one for one in jobs if job in (one.name, Path(one.name).stem)]
    if matches := [one for one in jobs if job == str(one.id)] or named or (jobs if job == "last" else []):
        return matches[0]
    known = ", ".join(f"{one.id} ({one.name!r})" for one in jobs[:10]) or "none"
    raise InputError(f"the journal has no job {job!r}; its newest jobs: {known}")


def account(data: Path, job_id: int) -> Reconciliation:
    with JournalReader(data) as journal:
        return journal.reconcile(job_id)[0]


def job_report(data: Path, job: int | str | None = None, period: Period | None = None) -> str:
    """The HTML report of a job or of the whole journal, or of the part of either in a period."""
    recording, gallery, worker = Recording(data / FOLDER), Gallery(), None
    period = period or Period()
    findings = Findings("All cards", timed=True, gallery=gallery)

    def draw(seq: int) -> bytes | None:
        return marked_picture(recording.find(seq))

    with JournalReader(data) as journal:
        chosen = None if job is None else choose_job(journal, job)
        if chosen:
            findings.title = f"Job {chosen.id}: {chosen.name}"
            if chosen.cards > _WORTH_A_WORKER:
                worker = start_worker(account, data, chosen.id)
            else:
                findings.account, _ = journal.reconcile(chosen.id)
            if not chosen.closed:
                findings.notes.append("This job is still open.")
        if period:
            findings.title += f", {period}"
            findings.notes += ["The order's counts are those of the whole job."] if chosen else []
        findings.changes = changes_in(journal, chosen, period)
        for verdict in add_journal(
            findings.trends, journal, chosen.id if chosen else None, period.seqs(journal)
        ):
            gallery.offer(verdict.reason, verdict, partial(draw, verdict.seq), verdict.message)
        findings.head = str(journal.head() or "")  # last, so that it vouches for every card above
    from inspector.qa.report import html_report  # loads Matplotlib

    if worker:
        findings.account = worker.result()
    return html_report(findings)


def find_card(data: Path, number: str) -> list[FoundCard]:
    """The newest cards expected or read as this number, or as one that ends with it, oldest first."""
    recording = Recording(data / FOLDER)
    cards = []
    with JournalReader(data) as journal:
        for verdict in reversed(journal.search(number, MAX_FOUND)):
            copies = kept_model(data, verdict.model), recording.model_path(verdict.model)
            model = next(filter(Path.is_file, copies), None)
            cards.append(
                FoundCard(verdict, journal.is_voided(verdict.seq), recording.find(verdict.seq), model)
            )
    return cards


def save_pictures(cards: list[FoundCard], folder: Path) -> list[Path]:
    """The whole frame of each card that was recorded, with its faulty characters marked."""
    folder.mkdir(parents=True, exist_ok=True)
    saved = []
    for card in cards:
        if jpeg := marked_picture(card.entry, crop=False):
            saved.append(folder / f"card_{card.verdict.seq}_marked.jpg")
            write_atomically(saved[-1], jpeg)
    return saved


def export_verdicts(data: Path, out: Path, job: int | str | None = None) -> None:
    """A job's verdicts, or all."""
    with JournalReader(data) as journal:
        job_id = None if job is None else choose_job(journal, job).id
        check_output(out, VERDICT_SUFFIXES, _job_files(journal))
        with open_atomically(out) as file:
            write_verdicts(file, journal.verdicts(job_id), out.suffix)


def export_reprints(data: Path, out: Path, job: int | str | None = None) -> None:
    """The numbers that a job, by default the last, ordered and has not passed."""
    with JournalReader(data) as journal:
        job_id = choose_job(journal, job or "last").id
        check_output(out, TABLE_SUFFIXES, _job_files(journal))
    write_atomically(out, reprint_list(data, job_id, out.suffix))


def reprint_list(data: Path, job_id: int, suffix: str) -> bytes:
    with JournalReader(data) as journal:
        account, numbers = journal.reconcile(job_id)
    order = account.job.order
    return reprint_bytes(numbers, suffix, StoredList(data, order) if order and order.has_aliases else None)


def _job_files(journal: JournalReader) -> list[Path]:
    return [Path(job.source) for job in journal.jobs(limit=-1) if job.source]
