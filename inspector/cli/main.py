"""The `inspector` command."""

import atexit
import gc
import os
import sys

import typer

from inspector.cli import (
    accounts,
    cameras,
    check,
    control,
    demo,
    journal,
    plc,
    products,
    qa,
    run,
    simulate,
    train,
)
from inspector.errors import InputError
from inspector.protocol.text import printable

app = typer.Typer(
    help="Inspect the numbers, codes and artwork of IC cards.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (demo, simulate, train, check, run, control, products, cameras, plc, qa, journal, accounts):
    app.add_typer(commands.app)


def main() -> None:
    """Run a command; bad input ends it with one message and status 2."""
    os.umask(0o077)  # whatever a command or its children make is closed to other users
    atexit.register(gc.freeze)  # searching the libraries' objects for garbage would add 0.2 s to the exit
    try:
        from inspector.system import system  # which may refuse this Python

        system.prepare_output()
        app()
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _refuse(message: str) -> None:
    print("inspector:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(2)
