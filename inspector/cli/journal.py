"""Auditing, backing up and restoring a line's journal."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A line's data folder, or a backup.")]


@app.command()
def audit(
    data: Data,
    head: Annotated[str | None, typer.Option(help="A head from an earlier status or report.")] = None,
) -> None:
    """Check that no verdict or event was changed, removed or inserted."""
    from inspector.protocol.text import printable
    from inspector.records import journal_audit

    found = journal_audit.audit(data, head)
    for loss in found.losses:
        print(printable(loss))
    if found.fault:
        print(f"FAILED: {printable(found.fault)}")
        raise typer.Exit(1)
    print(f"{found.head.place:,} verdicts and events are as they were written\nhead: {found.head}")


@app.command()
def backup(data: Data, out: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy the journal, products, lists and models of a line, which may be running."""
    from inspector.records.backup import back_up

    print(f"{out} holds the journal up to card {back_up(data, out).seq}")


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(help="A folder that `inspector backup` made.")],
    config: Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="The line, which must be stopped.")],
) -> None:
    """Put a backup in the place of a line's journal."""
    from inspector.line.config import read_config
    from inspector.line.ports import claim
    from inspector.records import backup as backups

    line = read_config(config)
    with claim(line):
        progress, kept = backups.restore(backup, line.data)
    print(f"{line.data} holds the journal up to card {progress.seq}")
    if kept:
        print(f"the journal that was there is kept in {kept}")
    print("run the line, and then `inspector accept`")
