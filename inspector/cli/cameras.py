"""Setting a line up: taking scans with its camera, and checking it before a shift."""

import time
from pathlib import Path
from typing import Annotated

import typer

from inspector.errors import InputError

app = typer.Typer()

Config = Annotated[Path, typer.Argument(metavar="CONFIG.toml")]


@app.command()
def capture(
    config: Config,
    out: Annotated[Path, typer.Argument(help="The folder of scans; it is added to.")],
    cards: Annotated[int, typer.Option(min=1, max=5000, help="How many to take.")] = 30,
    job: Annotated[Path | None, typer.Option(help="Label the scans with this list's records.")] = None,
    record: Annotated[int, typer.Option(min=1, help="The first card's place in that list.")] = 1,
    every: Annotated[
        float | None,
        typer.Option(
            min=0, max=3600, help="Seconds between software triggers, instead of waiting for Enter."
        ),
    ] = None,
) -> None:
    """Save frames from a line's camera as scans for teaching."""
    from inspector.jobs.lists import read_records
    from inspector.line.commissioning.capture import capture_scans
    from inspector.line.config import read_config

    def present(number: str | None) -> None:
        if every is not None:
            return time.sleep(every)
        try:
            input(f"Put {number or 'a card'} under the camera, and press Enter: ")
        except EOFError:
            raise InputError("nobody can press Enter here; give --every SECONDS") from None

    listed = read_records(job) if job else None
    saved = capture_scans(read_config(config), out, cards, listed, record, present, typer.echo)
    if not saved:
        raise InputError("the camera gave no frame of a card")
    print(
        f"Saved {saved} scans in {out}." + ("" if job else " Give their numbers in labels.csv (file,number).")
    )


@app.command()
def preflight(config: Config) -> None:
    """Check a line before a shift, with a good card under its camera."""
    from inspector.line.commissioning.preflight import check_line
    from inspector.line.config import read_config

    ready = True
    for subject, ok, detail in check_line(read_config(config)):
        print(f"{'ok' if ok else 'FAIL':<5} {subject:<12} {detail}", flush=True)
        ready &= ok
    raise typer.Exit(0 if ready else 1)
