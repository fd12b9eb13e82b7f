"""Replaying, comparing, and asking what a line has done."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from inspector.errors import InputError

app = typer.Typer()

_PROGRESS_STEP = 16  # cards

Frames = Annotated[
    Path, typer.Argument(help="A folder of images, a recording or its data folder, or a video.")
]
Data = Annotated[Path, typer.Argument(help="A station's data folder.")]
Expected = Annotated[Path | None, typer.Option(help="A list: file,number, or numbers alone in frame order.")]
Trigger = Annotated[
    Literal["each", "free"] | None,
    typer.Option(help="Each frame is a card (a folder's default), or cards cross the view (a video's)."),
]
Last = Annotated[int | None, typer.Option(min=1, max=10**9, help="Only so many cards from the end.")]
Workers = Annotated[int | None, typer.Option(min=1, max=256, help="Threads; one for each core by default.")]
Truth = Annotated[Path | None, typer.Option(help="A list with the columns file, verdict and defect.")]
MaxEscapes = Annotated[str | None, typer.Option(metavar="N|P%", help="Gate on bad cards that pass.")]
MaxFalseRejects = Annotated[str | None, typer.Option(metavar="N|P%", help="Gate on good cards that fail.")]
MaxDifferences = Annotated[int | None, typer.Option(min=0, help="Gate on cards that change.")]
Out = Annotated[Path | None, typer.Option(help="Write the verdicts: .jsonl, .csv or .xlsx.")]
Report = Annotated[Path | None, typer.Option(help="Write an HTML report.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Job = Annotated[str | None, typer.Option(help='A job\'s number or name, or "last".')]


@app.command()
def replay(
    frames: Frames,
    model: Annotated[Path | None, typer.Option(help="A recording brings its own.")] = None,
    expected: Expected = None,
    out: Out = None,
    report: Report = None,
    truth: Truth = None,
    max_escapes: MaxEscapes = None,
    max_false_rejects: MaxFalseRejects = None,
    max_differences: MaxDifferences = None,
    false_rejects_to: Annotated[Path | None, typer.Option(help="Add them to this folder of scans.")] = None,
    trigger: Trigger = None,
    last: Last = None,
    publish: Annotated[str | None, typer.Option(help="Publish replay.verdict.* on this endpoint.")] = None,
    rate: Annotated[
        float | None, typer.Option(min=0, help="Cards a second to publish; 0 is unpaced.")
    ] = None,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Inspect a folder, a recording or a video, and score the result."""
    _review(**locals())


@app.command()
def compare(
    frames: Frames,
    model: Annotated[Path, typer.Option(help="The new model.")],
    against: Annotated[Path | None, typer.Option(help="The old one; else the recorded verdicts.")] = None,
    expected: Expected = None,
    out: Out = None,
    report: Report = None,
    truth: Truth = None,
    max_escapes: MaxEscapes = None,
    max_false_rejects: MaxFalseRejects = None,
    max_differences: MaxDifferences = None,
    trigger: Trigger = None,
    last: Last = None,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Show which cards a new model judges differently, and why."""
    options = dict(locals())
    from inspector.records.recording import Recording

    if not against and frames.exists() and not Recording.at(frames):
        raise InputError(f"{frames} is no recording, so give the model to compare with: --against MODEL")
    _review(**options)


def _time_option(what: str) -> Any:
    hint = f'{what}, such as "2027-03-01 06:00". It is local time unless it has an offset.'
    return typer.Option(parser=datetime.fromisoformat, metavar="TIME", help=hint)


@app.command()
def report(
    data: Data,
    out: Annotated[Path, typer.Option(help="The HTML file.")],
    job: Job = None,
    since: Annotated[datetime | None, _time_option("A shift's start")] = None,
    until: Annotated[datetime | None, _time_option("Its end")] = None,
) -> None:
    """Write an HTML report of a job, of a shift, or of the whole journal."""
    from inspector.qa.changes import Period
    from inspector.qa.exports import HTML_SUFFIXES, check_output
    from inspector.qa.history import job_report
    from inspector.records.files import write_atomically

    check_output(out, HTML_SUFFIXES)
    write_atomically(out, job_report(data, job, Period(since, until)).encode())
    _print([f"Wrote {out}"])


@app.command()
def export(
    data: Data,
    out: Annotated[Path, typer.Option(help="A .csv or .xlsx file, or .jsonl for verdicts.")],
    job: Job = None,
    reprint: Annotated[
        bool, typer.Option("--reprint", help="The numbers to make again, not verdicts.")
    ] = False,
) -> None:
    """Export a line's verdicts, or a job's reprint list."""
    from inspector.qa import history

    (history.export_reprints if reprint else history.export_verdicts)(data, out, job)
    _print([f"Wrote {out}"])


@app.command()
def find(
    data: Data,
    number: Annotated[list[str], typer.Argument(help="The card's number, or its last characters.")],
    pictures: Annotated[Path | None, typer.Option(help="Save marked pictures in this folder.")] = None,
    json: Json = False,
) -> None:
    """Find a card by its number: its verdicts, model and picture."""
    from inspector.qa.history import MAX_FOUND, find_card, save_pictures
    from inspector.qa.terminal import describe_found

    cards = find_card(data, "".join(number))
    saved = save_pictures(cards, pictures) if pictures else []
    if json:
        _print_json([card.as_json() for card in cards])
        return
    _print(line for card in cards for line in describe_found(card))
    _print(f"Wrote {path}" for path in saved)
    if len(cards) in (0, MAX_FOUND):
        _print([f"These are the newest {MAX_FOUND}." if cards else "No card has this number."])


@app.command()
def add_scans(
    frames: Frames,
    cards: Annotated[list[str], typer.Argument(help="Each card's seq, or its file's name.")],
    to: Annotated[Path, typer.Option(help="The folder of scans, new or not.")],
    expected: Expected = None,
    trigger: Trigger = None,
) -> None:
    """Add chosen cards to the scans, labelled with their expected numbers."""
    from inspector.qa.retraining import add_cards, choose_cards, fields_of_scans
    from inspector.qa.sources import open_source

    fields = fields_of_scans(to, expected) if expected else ()
    added = add_cards(choose_cards(open_source(frames, expected, trigger, fields=fields), cards), to)
    _print(f"Added {path}" for path in added)


def _review(json: bool, **options: Any) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from inspector.qa.review import Review
    from inspector.qa.terminal import describe_findings

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Replaying", total=None)

        def advance(done: int, total: int | None) -> None:
            if done % _PROGRESS_STEP == 1 or options.get("publish"):
                progress.update(task, completed=done, total=total)

        findings = Review(**options).run(advance)
    if json:
        _print_json(findings.as_json())
    else:
        _print(describe_findings(findings))
    if findings.cut_short:
        raise findings.cut_short
    raise typer.Exit(1 if findings.missed else 0)


def _print(lines: Iterable[str]) -> None:
    from inspector.protocol.text import printable

    for line in lines:
        typer.echo(printable(line))


def _print_json(value: object) -> None:
    import json

    print(json.dumps(value))
