"""The options that describe a job file's columns."""

from typing import TYPE_CHECKING, Annotated

import typer

from inspector.errors import InputError

if TYPE_CHECKING:
    from inspector.protocol.job_columns import JobColumns

Columns = Annotated[
    str | None,
    typer.Option(
        metavar="FIELD=COLUMN,…", help="The job file's column for a field: its heading, or its place from 1."
    ),
]
Widths = Annotated[
    str | None,
    typer.Option(metavar="WIDTH,…", help="The width of every column, in a job file of fixed width."),
]


def job_columns(columns: str | None, widths: str | None) -> "JobColumns | None":
    if not (columns or widths):
        return None
    from inspector.protocol.job_columns import JobColumns

    try:
        pairs = [[word.strip() for word in pair.split("=")] for pair in columns.split(",")] if columns else []
        fields = {field: int(column) if column.isdecimal() else column for field, column in pairs if field}
        if len(fields) == len(pairs):
            return JobColumns(fields=fields, widths=list(map(int, (widths or "").replace(",", " ").split())))
    except ValueError:
        pass
    raise InputError(
        "--columns names each field once, as in iccid=1,pin=PIN2, and --widths takes numbers, as in 20,4,8"
    )
