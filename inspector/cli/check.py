"""`inspector check`."""

from pathlib import Path
from typing import Annotated

import typer

from inspector.errors import InputError

app = typer.Typer()


@app.command()
def check(
    image: Annotated[Path, typer.Argument(help="A picture of one card.")],
    model: Annotated[Path, typer.Option(help="The model file.")],
    expect: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="The number that the card should show.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(help="Save the image here with its characters marked.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as on the wire.")] = False,
) -> None:
    """Inspect one image. The exit status is 0 if it passes and 1 if it fails."""
    from inspector.api import Inspector
    from inspector.records.images import load_image, save_image
    from inspector.vision.drawing import annotate

    if picture and picture.resolve() == image.resolve():
        raise InputError("--picture would overwrite the image; give it another name")
    frame = load_image(image)
    inspector = Inspector.load(model)
    result = inspector.inspect(frame, expect)
    if picture:
        save_image(picture, annotate(frame, result.boxes, result.positions))
    if as_json:
        from inspector.protocol.verdict import Verdict

        typer.echo(Verdict.of(result, seq=1, frame=image.name, model=inspector.model.hash).model_dump_json())
    else:
        typer.echo("PASS" if result.passed else f"FAIL {result.reason}")
        marks = "".join(
            "^" if i in result.positions else " " for i in range(1, len(result.read) + 1)
        ).rstrip()
        levels = f"{result.focus:.2f}  contrast {result.contrast:.2f}  glare {result.glare:.0%}" * bool(
            result.read
        )
        advice = "" if expect else "Only a card that matches --expect NUMBER can pass."
        lines = {"expected": result.expected, "read": result.read, "at fault": marks, "focus": levels}
        for label, value in (*lines.items(), ("", result.message or advice)):
            if value:
                typer.echo(f"{label:<9}{value}" if label else value)
    raise typer.Exit(0 if result.passed else 1)
