"""`inspector train`."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from inspector.cli.job_columns import Columns, Widths, job_columns
from inspector.errors import InputError

app = typer.Typer()


@app.command()
def train(
    scans: Annotated[
        Path,
        typer.Argument(help="A folder of good cards' images, with labels.csv, named by number, or of --job."),
    ],
    out: Annotated[Path, typer.Option(help="The model file. One that is there is kept as OUT.previous.")],
    labels: Annotated[
        Path | None, typer.Option(help="The list of files and numbers, if it is elsewhere.")
    ] = None,
    method: Annotated[Literal["auto", "pixels", "qr"], typer.Option(help="How cells are read.")] = "auto",
    threshold: Annotated[float, typer.Option(help="The joint contribution at which selection stops.")] = 0.95,
    region: Annotated[
        str | None, typer.Option(metavar="X,Y,WIDTH,HEIGHT", help="Where the number is, if the search fails.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print progress and the result as JSON lines.")
    ] = False,
    fields: Annotated[
        str | None,
        typer.Option(metavar="KEY,NAME,…", help="The columns to check; by default, all that are printed."),
    ] = None,
    secret: Annotated[
        str | None,
        typer.Option(metavar="NAME,…", help="Fields to keep secret, besides those named like one."),
    ] = None,
    job: Annotated[
        Path | None, typer.Option(help="In place of labels: the job whose cards the scans are, in any order.")
    ] = None,
    columns: Columns = None,
    widths: Widths = None,
    no_design: Annotated[
        bool, typer.Option("--no-design", help="Check the prints only: no artwork and no places.")
    ] = False,
    skip_weak_codes: Annotated[
        bool, typer.Option("--skip-weak-codes", help="Leave a field's code unchecked if few scans decode it.")
    ] = False,
    tolerance: Annotated[
        float | None, typer.Option(metavar="MM", help="How far a print may stand from its place.")
    ] = None,
    px_per_mm: Annotated[
        float | None, typer.Option(help="The scale, in place of the one from the card's outline.")
    ] = None,
) -> None:
    """Teach a model from scans and their labels or their job, and write its report beside it."""
    hint = _parse_region(region) if region else None
    _check_writable(out)
    if no_design and tolerance is not None:
        raise InputError("--no-design checks no places, so it takes no --tolerance")
    if job and labels:
        raise InputError("give --job or --labels, not both")
    if (layout := job_columns(columns, widths)) and not job:
        raise InputError("--columns and --widths describe the file of --job")
    from calibration.scans import scans_in, unlabelled_scans_in
    from inspector.jobs.lists import read_list, read_records

    names = _parse_fields(fields) if fields is not None else []
    secrets = _parse_fields(secret, "--secret") if secret is not None else []
    labelled = unlabelled_scans_in(scans) if job else scans_in(scans, labels, names)
    listed = (read_list(job, names, layout) if names else read_records(job, layout)) if job else None
    values = {listed.key: listed.numbers} | listed.others if listed else None
    with _progress(as_json) as progress:
        progress("Starting", 0, 1)
        from calibration import trainer
        from calibration.design.assembly import DesignOptions
        from calibration.report import render_report
        from inspector.records.files import write_atomically
        from inspector.records.model_file import write_model

        design = DesignOptions(not no_design, tolerance, px_per_mm, skip_weak_codes)
        with _picture_of_refusal(out.with_name(f"{out.name}.refused.png")):
            training = trainer.train(
                labelled,
                method,
                threshold,
                hint,
                progress,
                fields=names,
                secret=secrets,
                job=values,
                design=design,
            )
        progress("Writing the report", 0, 1)
        page, report = render_report(training, out.name), out.with_name(f"{out.name}.html")
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(report, page.encode())
        model = write_model(training.model, out)  # last, so that no failure leaves it replaced

    if as_json:
        left_out = [{"file": name, "why": why} for name, why in training.left_out.items()]
        summary = {
            "model": model.hash,
            "method": model.method,
            "report": str(report),
            "scans": len(training.used),
        }
        typer.echo(json.dumps(summary | {"left_out": left_out, "notes": training.notes}))
        return
    from inspector.protocol.text import printable

    held, unit = training.scores[model.method], "scans" if len(training.lessons) == 1 else "prints"
    for line in (
        *(f"Left out {name}: {why}" for name, why in training.left_out.items()),
        f"Taught from {len(training.used)} scans: {training.description}.",
        *training.notes,
        f"Held out: {held.scans - held.rejected} of {held.scans} good {unit} passed, and"
        f" {(held.planted - held.passed).total()} of {held.planted.total()} planted defects were caught.",
        f"Model {model.hash} is in {out}, and its report in {report}",
    ):
        typer.echo(printable(line))


def _check_writable(out: Path) -> None:
    """Before the work, not after it."""
    if out.is_dir():
        raise InputError(f"{out} is a folder; --out names the model file, such as {out / 'line1.model'}")
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"cannot write {out}: {folder} is not a folder that you may write in")


@contextmanager
def _picture_of_refusal(path: Path) -> Iterator[None]:
    from calibration.refusal import Refusal
    from inspector.records.images import save_image

    path.unlink(missing_ok=True)
    try:
        yield
    except Refusal as refusal:
        if refusal.picture is None:
            raise
        path.parent.mkdir(parents=True, exist_ok=True)
        save_image(path, refusal.picture)
        raise InputError(f"{refusal}\n{path} shows what teaching saw") from refusal


def _parse_fields(text: str, option: str = "--fields") -> list[str]:
    from inspector.jobs.tables import column_name

    names = [column_name(name) for name in text.split(",")]
    if not all(names) or len(set(names)) < len(names):
        raise InputError(f"{option} takes each column's name once, such as iccid,pin,puk, not {text!r}")
    return names


def _parse_region(text: str) -> tuple[int, int, int, int]:
    try:
        x, y, width, height = map(int, text.replace(",", " ").split())
    except ValueError:
        x = y = width = height = -1
    if min(x, y) < 0 or min(width, height) < 1:
        raise InputError(f"--region takes X,Y,WIDTH,HEIGHT in pixels, such as 100,280,400,60, not {text!r}")
    return x, y, width, height


@contextmanager
def _progress(as_json: bool) -> Iterator[Callable[[str, int, int], None]]:
    if as_json:
        yield lambda stage, done, total: typer.echo(
            json.dumps({"stage": stage, "done": done, "total": total})
        )
        return
    from rich.console import Console
    from rich.progress import Progress

    console, stages = Console(stderr=True), set()
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("")

        def show(stage: str, done: int, total: int) -> None:
            bar.update(task, description=stage, completed=done, total=total)
            if not console.is_terminal and stage not in stages:
                stages.add(stage)
                console.print(f"{stage}...")

        yield show
