"""`inspector demo`: the whole product on simulated cards."""

from typing import Annotated

import typer

from inspector.cli.simulate import MAX_CARDS

app = typer.Typer()


@app.command()
def demo(
    cards: Annotated[int, typer.Option(min=1, max=MAX_CARDS, help="Cards to show and score.")] = 60,
    keep_running: Annotated[
        bool, typer.Option("--keep-running", help="Then keep the line and its console going until Ctrl-C.")
    ] = False,
) -> None:
    """Simulate cards, teach a model, run a line at 6 cards/s and score its verdicts."""
    from inspector.cli.demo_line import run_demo

    run_demo(cards, keep_running)
