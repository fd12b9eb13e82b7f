"""`inspector check`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from inspector.errors import InputError

if TYPE_CHECKING:
    from inspector.protocol.verdict import FieldVerdict, Verdict
    from inspector.vision.result import Result

app = typer.Typer()


@app.command()
def check(
    image: Annotated[Path, typer.Argument(help="A picture of one card.")],
    model: Annotated[Path, typer.Option(help="The model file.")],
    expect: Annotated[
        list[str] | None,
        typer.Option(metavar="[FIELD=]VALUE", help="What the card should show; repeat it for each field."),
    ] = None,
    picture: Annotated[Path | None, typer.Option(help="Save the image here with its faults marked.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as on the wire.")] = False,
) -> None:
    """Inspect one image. The exit status is 0 if it passes and 1 if it fails."""
    from inspector.api import Inspector
    from inspector.jobs.records import parse_expected, record_for
    from inspector.protocol.verdict import Verdict
    from inspector.records.images import load_image, save_image
    from inspector.secrecy.covering import cover
    from inspector.vision.card_picture import labelled
    from inspector.vision.drawing import Overlay, captioned

    if picture and picture.resolve() == image.resolve():
        raise InputError("--picture would overwrite the image; give it another name")
    frame = load_image(image)
    inspector = Inspector.load(model)
    result = inspector.inspect(
        frame, record_for(parse_expected(expect or []), inspector.model.names, strict=True)
    )
    verdict = "PASS" if result.passed else f"FAIL {result.reason}"
    if result.field and len(result.fields) > 1:
        verdict += f" in {result.field}"
    told = Verdict.of(result, seq=1, frame=image.name, model=inspector.model.hash)
    if picture:
        shown = cover(frame, result, inspector.model).image
        if len(result.reading.prints) > 1:
            marked, caption = labelled(shown, result, inspector.model), _caption(told)
        else:
            marked, caption = Overlay.of(result).drawn_on(shown), f"{verdict}   {told.read}"
        save_image(picture, captioned(marked, caption, result.passed))
    if as_json:
        typer.echo(told.model_dump_json())
    else:
        typer.echo("\n".join([verdict, *_details(result)]))
    raise typer.Exit(0 if result.passed else 1)


def _caption(told: "Verdict") -> str:
    field = told.other_field or told
    if told.reason == "mismatch" and field.read and field.expected:
        return f"FAIL   {told.field} reads {field.read}, expected {field.expected}"
    return f"{told.verdict.upper()}   {told.message or told.read}"


def _details(result: "Result") -> Iterator[str]:
    from inspector.protocol.verdict import FieldVerdict

    several = len(result.fields) > 1
    for name in result.fields:
        field = FieldVerdict.of(result, name)
        if several:
            yield f"{name}: {field.reason}{' (secret)' * field.secret}"
        yield from (f"  {line}" if several else line for line in _field_details(field))
    if result.read:
        yield f"focus    {result.focus:.2f}  contrast {result.contrast:.2f}  glare {result.glare:.0%}"
    if result.message:
        yield result.message
    if several and (lacking := [name for name in result.fields if name not in result.record]):
        yield f"To pass, it needs {' '.join(f'--expect {name}=VALUE' for name in lacking)}"
    elif not (result.message or result.expected):
        yield "Only a card that matches --expect NUMBER can pass."


def _field_details(field: "FieldVerdict") -> Iterator[str]:
    from inspector.vision.drawing import is_whole_number

    if field.expected:
        yield f"expected {field.expected}"
    if field.read:
        yield f"read     {field.read}"
        if is_whole_number(field.positions, len(field.read)):
            yield "at fault the whole number"
        elif positions := field.positions:
            carets = "".join("^" if i in positions else " " for i in range(1, positions[-1] + 1))
            yield f"at fault {carets} {', '.join(map(str, positions))}"
