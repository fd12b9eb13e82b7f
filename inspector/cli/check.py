"""`inspector check`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from inspector.errors import InputError

if TYPE_CHECKING:
    from inspector.vision.result import Result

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
    from inspector.vision.drawing import annotate, captioned

    if picture and picture.resolve() == image.resolve():
        raise InputError("--picture would overwrite the image; give it another name")
    frame = load_image(image)
    inspector = Inspector.load(model)
    result = inspector.inspect(frame, expect)
    verdict = "PASS" if result.passed else f"FAIL {result.reason}"
    if picture:
        marked = annotate(frame, result.boxes, result.positions)
        save_image(picture, captioned(marked, f"{verdict}   {result.read}", result.passed))
    if as_json:
        from inspector.protocol.verdict import Verdict

        typer.echo(Verdict.of(result, seq=1, frame=image.name, model=inspector.model.hash).model_dump_json())
    else:
        typer.echo("\n".join([verdict, *_details(result)]))
    raise typer.Exit(0 if result.passed else 1)


def _details(result: "Result") -> Iterator[str]:
    from inspector.vision.drawing import is_whole_number

    if result.expected:
        yield f"expected {result.expected}"
    if result.read:
        yield f"read     {result.read}"
        if is_whole_number(result.positions, len(result.read)):
            yield "at fault the whole number"
        elif positions := result.positions:
            marks = "".join("^" if i in positions else " " for i in range(1, positions[-1] + 1))
            yield f"at fault {marks} {', '.join(map(str, positions))}"
        yield f"focus    {result.focus:.2f}  contrast {result.contrast:.2f}  glare {result.glare:.0%}"
    if result.message:
        yield result.message
    elif not result.expected:
        yield "Only a card that matches --expect NUMBER can pass."
