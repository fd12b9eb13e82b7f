"""`inspector simulate`: make scans to teach from, and cards to inspect."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from inspector.errors import InputError

app = typer.Typer()

MAX_CARDS = 100_000


@app.command()
def simulate(
    out: Annotated[Path, Argument(help="Gets the folders scans and line.")],
    cards: Annotated[int, Option(min=1, max=MAX_CARDS, help="Cards on the line.")] = 100,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same files.")] = 0,
    scans: Annotated[int, Option(min=1, max=MAX_CARDS, help="Good cards to teach from.")] = 30,
    bad: Annotated[float, Option(min=0, max=1, help="Share of the line's cards that have a defect.")] = 0.2,
    defect: Annotated[list[str] | None, Option(help="Only this defect; may be repeated.")] = None,
    conditions: Literal["ordinary", "hard"] = "ordinary",
    setup: Annotated[
        Literal["demo", "tuning", "held-back"],
        Option(help="The demo's set-up, or one that the seed draws from a pool. The next options change it."),
    ] = "demo",
    typeface: Annotated[str | None, Option(help="Such as ocr-a, sans, serif or dot-matrix.")] = None,
    artwork: Annotated[str | None, Option(help="Such as plain, guilloche or stripes.")] = None,
    length: Annotated[int | None, Option(help="Characters in the number.")] = None,
    rows: Annotated[int | None, Option(help="Rows that the number is printed in.")] = None,
    group: Annotated[int | None, Option(help="Characters between gaps; 0 for no gaps.")] = None,
    letters: Annotated[str | None, Option(help="Start each number with one of these capitals.")] = None,
    light_on_dark: Annotated[bool | None, Option("--light-on-dark/--dark-on-light")] = None,
    quarter_turns: Annotated[int | None, Option(help="Of the picture, anticlockwise.")] = None,
    frame: Annotated[str | None, Option(help="Width and height, such as 1280x960.")] = None,
    char_px: Annotated[float | None, Option(help="A digit's height; by default it follows --frame.")] = None,
    colour: Annotated[bool | None, Option("--colour/--grey")] = None,
    belt: Annotated[
        Literal["frames", "video"] | None, Option(help="Make the line free-running, with many frames a card.")
    ] = None,
) -> None:
    """Make simulated scans to teach from, and a line of good and bad cards with their truth."""
    from dataclasses import replace

    from rich import progress

    from inspector.simulator import cards as simulated
    from inspector.simulator import sets
    from inspector.simulator.belt import BELT_DEFECTS, Belt
    from inspector.simulator.setup import Setup, random_setup

    track = partial(progress.track, transient=True, disable=not sys.stdout.isatty())
    base = Setup() if setup == "demo" else random_setup(seed, setup)
    frame_size = base.frame_size if frame is None else _frame_size(frame)
    zoom = min(new / old for new, old in zip(frame_size, base.frame_size, strict=True))
    changes: dict[str, Any] = {
        "conditions": conditions,
        "typeface": typeface,
        "artwork": artwork,
        "length": length,
        "rows": rows,
        "group": group,
        "letters": letters,
        "light_on_dark": light_on_dark,
        "quarter_turns": quarter_turns,
        "frame_size": frame_size,
        "char_px": base.char_px * zoom if char_px is None else char_px,
        "colour": colour,
    }
    chosen = replace(base, **{name: value for name, value in changes.items() if value is not None})
    usual = BELT_DEFECTS if belt else simulated.DEFECTS
    if unknown := set(defect or ()) - {"speck", *usual}:
        raise InputError(f"unknown defect {min(unknown)!r}; choose from speck, {', '.join(usual)}")
    if belt == "video" and any(side % 2 for side in chosen.frame_size):
        raise InputError("a video's width and height must be even")
    sets.require_unused(out / "scans", out / "line")

    sets.write_scans(out / "scans", track(simulated.scans(chosen, scans, seed), "Scans", scans))
    if belt:
        moving = Belt(chosen, cards, seed, bad, defect or usual)
        truths = moving.truth
        sets.write_belt(out / "line", chosen, track(moving, "Frames"), truths, belt == "video")
    else:
        line = simulated.line_cards(chosen, cards, seed, bad, defect or usual)
        truths = list(sets.write_line(out / "line", track(line, "Cards", cards)).values())
    print(f"{out / 'scans'}: {scans} scans and labels.csv")
    failing = sum(truth.verdict == "fail" for truth in truths)
    print(f"{out / 'line'}: {cards} cards ({failing} bad), expected.csv and truth.csv")


def _frame_size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX×,]\s*(\d{1,9})\s*", text)):
        raise InputError(f"--frame takes a width and a height, such as 1280x960, not {text!r}")
    return int(sides[1]), int(sides[2])
