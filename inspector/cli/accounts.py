"""`inspector account`: who may change the line from the console."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from inspector.errors import InputError

if TYPE_CHECKING:
    from inspector.console.accounts import Accounts

app = typer.Typer()
account = typer.Typer(help="Manage the console's named accounts.", no_args_is_help=True)
app.add_typer(account, name="account")

Config = Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="The line, which may be running.")]
Role = Literal["operator", "supervisor"]


@account.command()
def add(config: Config, name: str, role: Annotated[Role, typer.Option()] = "operator") -> None:
    """Add an account. From the first one on, every change in the console needs a sign-in."""
    _accounts(config).add(name, role, _new_password())
    print(f"{name} can sign in as {role}")


@account.command()
def password(config: Config, name: str) -> None:
    """Give an account a new password, which signs it out."""
    _accounts(config).set_password(name, _new_password())
    print(f"{name} has a new password")


@account.command()
def role(config: Config, name: str, role: Role) -> None:
    """Make an account an operator or a supervisor."""
    _accounts(config).set_role(name, role)
    print(f"{name} can sign in as {role}")


@account.command()
def remove(config: Config, name: str) -> None:
    """Remove an account. Its changes keep its name in the journal."""
    _accounts(config).remove(name)
    print(f"{name} is removed")


@account.command("list")
def listed(config: Config) -> None:
    """Show the accounts and their roles."""
    rows = [f"{each.role:<12}{each.name}" for each in _accounts(config).all().values()]
    print("\n".join(rows) or "there are no accounts, so the console asks nobody to sign in")


def _accounts(config: Path) -> "Accounts":
    from inspector.console.accounts import Accounts
    from inspector.line.config import read_config

    if (console := read_config(config).console) is None:
        raise InputError(f"{config} has no [console] table, so the line has no console to sign in to")
    return Accounts(console.accounts)


def _new_password() -> str:
    """Never an argument, which other users and the shell's history could read."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
