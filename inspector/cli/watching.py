"""Verdicts and the status, for a terminal."""

import sys
import time
from contextlib import suppress

import typer

from inspector.protocol.client import SILENCE_S, Subscriber
from inspector.protocol.status import Status
from inspector.protocol.text import printable
from inspector.protocol.verdict import Verdict


def verdict_line(verdict: Verdict) -> str:
    """In colour, which typer.echo leaves out in a pipe."""
    word = typer.style(verdict.verdict.upper(), fg="green" if verdict.passed else "red", bold=True)
    read = "".join(
        typer.style(character, reverse=True) if position in verdict.positions else character
        for position, character in enumerate(verdict.read, 1)
    )
    notes = [verdict.frame, "" if verdict.tag is None else f"tag {verdict.tag}"]
    if verdict.expected and verdict.expected != verdict.read:
        notes.append(f"expected {verdict.expected}")
    if verdict.positions:
        notes.append(f"at {_ranges(verdict.positions)}")
    if other := verdict.other_field:
        at = f" at {_ranges(other.positions)}" if other.positions else ""
        notes.append(f"in {verdict.field}: read {other.read or '-'}, expected {other.expected or '-'}{at}")
    elif verdict.named_field:
        notes.append(f"in {verdict.named_field}")
    remarks = printable("  ".join(filter(None, [*notes, verdict.message])))
    clock = verdict.time.astimezone().strftime("%H:%M:%S")
    return f"{clock} {verdict.seq:>7}  {word}  {verdict.reason:<12}  {read or '-'}  {remarks}".rstrip()


def status_lines(status: Status) -> list[str]:
    counters, job = status.counters, status.job
    reasons = ", ".join(f"{count} {reason}" for reason, count in counters.reasons.items() if reason != "ok")
    lines = [
        _state(status),
        f"cards: {counters.cards}, {counters.passed} passed, {counters.failed} failed"
        + (f" ({reasons})" if reasons else ""),
        f"product: {status.product_name}, number {status.product}",
        f"model: {status.model} from {status.model_file}" if status.model else "model: none",
        f"job: {job.name}, {job.passed} passed, {job.failed} failed, {job.voided} voided; id {job.id}"
        if job
        else "job: none",
    ]
    if job and job.listing:
        ahead = f"record {job.position} of {job.listing.count}, {status.next_expected}"
        lines.append(f"next: {ahead if status.next_expected else 'the list is used up'}")
    if status.stop and status.stop.resume_at:
        lines.append(f"the next card looks to be record {status.stop.resume_at}")
    lines.append(f"frames: {status.recorded} saved, {status.unrecorded} not saved")
    lines.append(f"journal head: {status.head}")
    return [printable(line) for line in (*lines, *(f"warning: {warning}" for warning in status.warnings))]


def watch_line(subscriber: Subscriber, endpoint: str, count: int | None, as_json: bool) -> None:
    """Verdicts go to standard output, and changes of state to standard error."""
    shown: object = None
    remaining, began = count or sys.maxsize, time.monotonic()
    with suppress(KeyboardInterrupt):
        while remaining:
            for verdict in subscriber.poll()[:remaining]:
                typer.echo(verdict.model_dump_json() if as_json else verdict_line(verdict))
                remaining -= 1
            if status := subscriber.status:
                outline = _state(status), status.model, status.job and status.job.id, len(status.warnings)
                if shown != outline:
                    shown = outline
                    typer.echo("\n".join(f"# {line}" for line in status_lines(status)), err=True)
            elif shown != endpoint and time.monotonic() - began > SILENCE_S:
                shown = endpoint
                typer.echo(f"# no heartbeat from {endpoint}; waiting", err=True)


def _ranges(positions: tuple[int, ...]) -> str:
    firsts = [position for position in positions if position - 1 not in positions]
    lasts = [position for position in positions if position + 1 not in positions]
    return ",".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))


def _state(status: Status) -> str:
    if not status.ready:
        return f"not ready ({status.state}): {status.message}"
    return "ready; all frames have been played" if status.finished else "ready"
