"""How a customer's job files are laid out, where the reader cannot tell."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from inspector.protocol.verdict import one_complaint

MAX_COLUMNS = 1000

Column = Annotated[
    Annotated[int, Field(ge=1, le=MAX_COLUMNS)] | Annotated[str, Field(min_length=1, max_length=100)],
    one_complaint("must be a heading, or a column's place from 1"),
]


class JobColumns(BaseModel):
    """Which column of a job file feeds which field. What it leaves out, the model's fields decide."""

    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid", frozen=True, strict=True)

    fields: dict[str, Column] = Field(default_factory=dict, max_length=MAX_COLUMNS)
    """By field: its column's heading, or its place from 1."""
    widths: list[Annotated[int, Field(ge=1, le=10_000)]] = Field(default_factory=list, max_length=MAX_COLUMNS)
    """For rows of fixed width: the characters of every column, with any spaces that follow it."""
