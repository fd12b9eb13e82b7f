"""Commands to a running station."""

from pathlib import Path
from typing import Annotated, Any

import typer

from inspector.cli.job_columns import Columns, Widths, job_columns
from inspector.cli.run import Keys

app = typer.Typer()
job = typer.Typer(help="Load, check or close a running station's job.", no_args_is_help=True)
app.add_typer(job, name="job")

CONTROL = "tcp://127.0.0.1:5557"
_SLOW_S = 300  # for a list of millions on a busy machine
_SLOW = "load_job", "close_job", "void", "model", "capture", "import_product"

Control = Annotated[str, typer.Option(envvar="INSPECTOR_CONTROL", help="The station's control socket.")]
Json = Annotated[bool, typer.Option("--json", help="Print the reply as JSON.")]


def ask(control: str, keys: Path | None, op: str, **fields: Any) -> dict[str, Any]:
    from inspector.protocol.client import Client

    request = {"op": op} | {name: value for name, value in fields.items() if value is not None}
    with Client(control, keys, timeout_s=3) as client:
        return client.ask(request, _SLOW_S if op in _SLOW else 10)


def show(reply: dict[str, Any], as_json: bool, *lines: str) -> None:
    import json

    from inspector.protocol.text import printable

    print(json.dumps(reply) if as_json else "\n".join(map(printable, lines)))


@app.command()
def status(control: Control = CONTROL, keys: Keys = None, json: Json = False) -> None:
    """Show a running station's state, counters and job."""
    from inspector.cli.watching import status_lines
    from inspector.protocol.status import Status

    reply = ask(control, keys, "status")
    show(reply, json, *status_lines(Status.model_validate(reply)))


@app.command()
def trigger(
    tag: Annotated[str | None, typer.Option(help="Comes back in the verdict.")] = None,
    expect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[FIELD=]VALUE", help="The card's key, or each of its fields, in place of the job's next."
        ),
    ] = None,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Inspect one card on a running station."""
    from inspector.cli.watching import verdict_line
    from inspector.jobs.records import parse_expected
    from inspector.protocol.verdict import Verdict

    numeric = int(tag) if tag and tag.isdecimal() and len(tag) < 19 and str(int(tag)) == tag else tag
    verdict = Verdict.model_validate(
        ask(control, keys, "trigger", tag=numeric, expected=parse_expected(expect or []))["verdict"]
    )
    typer.echo(verdict.model_dump_json() if json else verdict_line(verdict))


@app.command()
def since(
    seq: Annotated[int, typer.Argument(min=0)] = 0,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Print a running station's verdicts after SEQ."""
    from inspector.cli.watching import verdict_line
    from inspector.protocol.client import Client

    with Client(control, keys) as client:
        last = client.status().seq
        while seq < last and (page := client.since(seq)):
            typer.echo("\n".join(each.model_dump_json() if json else verdict_line(each) for each in page))
            seq = page[-1].seq


@job.command()
def load(
    file: Annotated[Path | None, typer.Argument(help="A list of numbers, on the station's machine.")] = None,
    product: Annotated[str | None, typer.Option(help="Change over to this product with the job.")] = None,
    columns: Columns = None,
    widths: Widths = None,
    start: Annotated[str | None, typer.Option(help="A counter's first number, without check digits.")] = None,
    count: Annotated[int | None, typer.Option(help="How many numbers the counter has.")] = None,
    check: Annotated[str | None, typer.Option(help="The counter's check digits: luhn or mod97.")] = None,
    suffix: Annotated[str | None, typer.Option(help="What ends each of the counter's numbers.")] = None,
    name: Annotated[str | None, typer.Option(help="Given alone, numbers come with the triggers.")] = None,
    reprint: Annotated[bool, typer.Option("--reprint", help="The list remakes cards of a job.")] = False,
    amend: Annotated[bool, typer.Option("--amend", help="The list replaces a job's order.")] = False,
    job: Annotated[int | None, typer.Option(metavar="ID", help="The job to reprint or amend.")] = None,
    reuse: Annotated[bool, typer.Option("--reuse", help="Let other jobs' numbers pass again.")] = False,
    check_only: Annotated[bool, typer.Option("--check-only", help="Check the list; change nothing.")] = False,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Open a job from a file or a counter."""
    from inspector.protocol.status import Overlap

    given = {"start": start, "count": count, "check": check, "suffix": suffix}
    counter, layout = {key: value for key, value in given.items() if value}, job_columns(columns, widths)
    source: dict[str, Any] = {"file": file and str(file.absolute()), "counter": counter or None, "name": name}
    source["columns"] = layout and layout.model_dump()
    how = {"reprint": reprint, "amend": amend, "job": job, "reuse": reuse, "check_only": check_only}
    reply = ask(control, keys, "load_job", product=product, **source, **how)
    listing = reply["listing"] if check_only else reply["job"]["listing"]
    lines = [] if check_only else [f"{reply['job']['name']} is open"]
    if listing:
        lines.append("{count} numbers, from {first} to {last}".format(**listing))
        lines += reply.get("notes", ())
        lines += [f"passed already: {Overlap(**each)}" for each in reply.get("overlaps", ())]
        lines += [] if check_only else [f"the next card is record {reply['job']['position']}"]
    show(reply, json, *lines)


@job.command()
def close(
    for_good: Annotated[bool, typer.Option("--for-good", help="Also destroy its secrets.")] = False,
    job: Annotated[int | None, typer.Option(metavar="ID", help="With --for-good, a closed job.")] = None,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Close the open job, and reconcile it."""
    from inspector.protocol.status import Reconciliation

    reply = ask(control, keys, "close_job", for_good=for_good, job=job)
    account = Reconciliation.model_validate(reply["reconciliation"])
    reprint = f"reprint list: {account.reprint_file or 'none'}"
    show(reply, json, f"{account.job.name} is closed{' for good' * for_good}", str(account), reprint)


@app.command()
def move(record: int, control: Control = CONTROL, keys: Keys = None, json: Json = False) -> None:
    """Set the record of the job that the next card uses."""
    reply = ask(control, keys, "move", record=record)
    show(reply, json, "the next card is record {position} of {name}".format(**reply["job"]))


@app.command()
def clear(
    record: Annotated[int | None, typer.Option(help="First move to this record.")] = None,
    follow: Annotated[bool, typer.Option("--follow", help="First move to where the cards now are.")] = False,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Clear the stop, which confirms the job's position."""
    show(ask(control, keys, "clear", record=record, follow=follow), json, "cleared")


@app.command()
def accept(
    record: Annotated[int | None, typer.Option(help="First move to this record.")] = None,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Go on with a journal that was lost, replaced or restored."""
    show(ask(control, keys, "accept_journal", record=record), json, "the journal is accepted")


@app.command()
def void(
    number: Annotated[str | None, typer.Argument(help="The card's number.")] = None,
    seq: Annotated[int | None, typer.Option(help="Or its verdict's seq.")] = None,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Take back the pass of a card that was ejected or destroyed."""
    reply = ask(control, keys, "void", number=number, seq=seq)
    show(reply, json, "card {seq} is void, and {number} can pass again".format(**reply))


@app.command()
def model(
    file: Annotated[Path, typer.Argument(help="A model, on the station's machine.")],
    product: Annotated[str | None, typer.Option(help="Its product, if that is not the one in use.")] = None,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Change a running station's model, between two cards."""
    reply = ask(control, keys, "model", file=str(file.absolute()), product=product)
    show(reply, json, f"the model{f' of {product}' if product else ''} is {reply['model']}")
