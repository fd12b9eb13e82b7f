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
    conditions: Literal["ordinary", "hard"] | None = None,
    setup: Annotated[
        Literal["demo", "whole-card", "tuning", "held-back"],
        Option(help="A card with one number, a whole card, or one that the seed draws from a pool."),
    ] = "demo",
    design: Annotated[
        Literal["number", "whole"] | None, Option(help="Draw the card's whole layout from the pool too.")
    ] = None,
    typeface: Annotated[str | None, Option(help="Such as ocr-a, sans, serif or dot-matrix.")] = None,
    artwork: Annotated[str | None, Option(help="Such as plain, guilloche or photograph.")] = None,
    length: Annotated[int | None, Option(help="Characters in the number.")] = None,
    rows: Annotated[int | None, Option(help="Rows that the number is printed in.")] = None,
    group: Annotated[int | None, Option(help="Characters between gaps; 0 for no gaps.")] = None,
    letters: Annotated[str | None, Option(help="Start each number with one of these capitals.")] = None,
    light_on_dark: Annotated[bool | None, Option("--light-on-dark/--dark-on-light")] = None,
    quarter_turns: Annotated[int | None, Option(help="Of the picture, anticlockwise.")] = None,
    frame: Annotated[str | None, Option(help="Width and height, such as 1280x960.")] = None,
    char_px: Annotated[float | None, Option(help="A digit's height; by default it follows --frame.")] = None,
    colour: Annotated[bool | None, Option("--colour/--grey")] = None,
    finish: Annotated[
        Literal["ink", "laser", "embossed", "embossed-tipped", "indented", "indented-tipped"] | None,
        Option(help="How the number is marked."),
    ] = None,
    spacing: Literal["fixed", "proportional", "uneven"] | None = None,
    depth: Annotated[float | None, Option(help="The artwork's strength, as a share of the ink's.")] = None,
    bolder_mm: Annotated[
        float, Option(help="Widen the strokes of the line's cards, but not the scans'.")
    ] = 0,
    sharpening: Annotated[float, Option(min=0, help="Sharpen the line's frames, but not the scans.")] = 0,
    belt: Annotated[
        Literal["frames", "video"] | None, Option(help="Make the line free-running, with many frames a card.")
    ] = None,
) -> None:
    """Make simulated scans to teach from, and a line of good and bad cards with their truth."""
    from dataclasses import replace

    from rich import progress

    from inspector.simulator import cards as simulated
    from inspector.simulator import sets
    from inspector.simulator.belt import BELT_DEFECTS, NOT_ON_A_BELT, Belt
    from inspector.simulator.design import Design
    from inspector.simulator.random_designs import random_design
    from inspector.simulator.setup import Setup, random_setup
    from inspector.simulator.showcase import WHOLE_CARD

    track = partial(progress.track, transient=True, disable=not sys.stdout.isatty())
    changes: dict[str, Any] = {
        "typeface": typeface,
        "artwork": artwork,
        "length": length,
        "rows": rows,
        "group": group,
        "letters": letters,
        "light_on_dark": light_on_dark,
        "quarter_turns": quarter_turns,
        "frame_size": None if frame is None else _frame_size(frame),
        "char_px": char_px,
        "colour": colour,
        "finish": finish,
        "spacing": spacing,
        "depth": depth,
    }
    changes = {name: value for name, value in changes.items() if value is not None}
    chosen: Design
    if design or setup == "whole-card":
        if changes or (design and setup == "whole-card"):
            option = next(iter(changes), "design").removesuffix("_size").replace("_", "-")
            raise InputError(f"--{option} cannot change a whole card or a random design; leave it out")
        pool: Literal["tuning", "held-back"] = "held-back" if setup == "held-back" else "tuning"
        chosen = random_design(seed, pool, design == "whole") if design else WHOLE_CARD
    else:
        base = Setup() if setup == "demo" else random_setup(seed, setup)
        sides = zip(changes.get("frame_size", base.frame_size), base.frame_size, strict=True)
        changes.setdefault("char_px", base.char_px * min(new / old for new, old in sides))
        chosen = replace(base, **changes).design
    chosen = replace(chosen, conditions=conditions or chosen.conditions)
    on_line = replace(chosen, bolder_mm=bolder_mm, sharpening=chosen.sharpening + sharpening)
    usual = BELT_DEFECTS if belt else simulated.usual_defects(chosen)
    known = simulated.possible(chosen, simulated.ALL_DEFECTS)
    known = [name for name in known if name not in NOT_ON_A_BELT] + ["repeat"] if belt else known
    if unknown := set(defect or ()) - set(known):
        raise InputError(f"unknown defect {min(unknown)!r}; choose from {', '.join(known)}")
    if belt == "video" and any(side % 2 for side in chosen.frame_size):
        raise InputError("a video's width and height must be even")
    sets.require_unused(out / "scans", out / "line")

    sets.write_scans(out / "scans", track(simulated.scans(chosen, scans, seed), "Scans", scans))
    if belt:
        moving = Belt(on_line, cards, seed, bad, defect or usual)
        truths = moving.truth
        sets.write_belt(out / "line", chosen, track(moving, "Frames"), truths, belt == "video")
    else:
        line = simulated.line_cards(on_line, cards, seed, bad, defect or usual)
        truths = list(sets.write_line(out / "line", track(line, "Cards", cards)).values())
    print(f"{out / 'scans'}: {scans} scans and labels.csv")
    failing = sum(truth.verdict == "fail" for truth in truths)
    print(f"{out / 'line'}: {cards} cards ({failing} bad), expected.csv and truth.csv")


def _frame_size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX×,]\s*(\d{1,9})\s*", text)):
        raise InputError(f"--frame takes a width and a height, such as 1280x960, not {text!r}")
    return int(sides[1]), int(sides[2])
