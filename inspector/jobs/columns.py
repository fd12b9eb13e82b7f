"""Choosing the column of each field: by the job's columns, else by heading, else by what the model reads."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from inspector.errors import InputError
from inspector.jobs import headings
from inspector.jobs.header import Rows, is_number, number_columns
from inspector.jobs.headings import STANDARD, UNKNOWN, rank
from inspector.jobs.numbers import MOST_LOST_ZEROS, as_printed, bare
from inspector.jobs.tables import cell, column_name
from inspector.vision.model import NUMBER, Field

_NAMED = 12  # columns in a message
_COUNTERS = {"no", "nr", "num", "id"}  # these often only count the rows
_ANYTHING = {"code", "value", "text", "digits"}


class Column(NamedTuple):
    place: int  # from 0
    heading: str  # as written; empty if it has none
    values: tuple[str, ...]  # of the first rows
    filled: bool  # with numbers

    @property
    def length(self) -> int:
        return Counter(map(len, self.values)).most_common(1)[0][0]

    @property
    def spoilt(self) -> bool:
        """Most of its values hold more than digits and letters, such as an exponent."""
        return 2 * sum(value.isalnum() or not value for value in self.values) < len(self.values)

    def __str__(self) -> str:
        named = headings.is_words(self.heading)
        return f'"{self.heading.strip()[:40]}"' if named else str(self.place + 1)


def columns_of(header: Sequence[str], rows: Rows) -> list[Column]:
    filled = number_columns(rows) or [at for at, text in enumerate(header) if rank(text) <= STANDARD]
    rows = [cells for cells in rows if any(map(is_number, cells))] or rows  # titles may stand among them
    return [
        Column(
            at, cell(header, at), tuple(bare(cell(row, at)).replace("/", "") for row in rows), at in filled
        )
        for at in range(max(len(header), *map(len, rows)))
    ]


def choose(
    columns: list[Column], fields: Sequence[Field], declared: Mapping[str, str | int], name: str
) -> dict[str, Column]:
    """A column for each field, the key first. A field's length is 0 if it is not known."""
    chosen = {field: _declared(columns, field, wanted, name) for field, wanted in declared.items()}

    def settle(field: Field, find: Callable[[list[Column], Field], list[Column]]) -> None:
        free = [column for column in columns if column not in chosen.values()]
        if field.name not in chosen and (found := _distinct(find(free, field))):
            if len(found) > 1:
                raise _doubt(found, field.name, name)
            chosen[field.name] = found[0]

    # Each step is taken for all fields, so that none takes a column to which another has a better claim.
    for by_heading in _named, _mentioned:
        for field in fields:
            settle(field, by_heading)
    settle(fields[0], key_candidates)
    for field in fields:
        settle(field, lambda free, field: _fitting(_open(free, field), field))
        if field.name not in chosen:
            have = _listed([column for column in columns if headings.is_words(column.heading)])
            raise InputError(
                f'{name} has no column headed "{field.name}", and that field needs one'
                + (f"; it has {have}. Name the right one in the job's columns" if have else "")
            )
    return {field.name: chosen[field.name] for field in fields}


def key_candidates(columns: list[Column], key: Field) -> list[Column]:
    """The columns that could be the card's number, the likeliest first. More than one means doubt."""
    filled = [column for column in columns if column.filled]
    named = any(rank(one.heading) < UNKNOWN and column_name(one.heading) not in _COUNTERS for one in columns)
    sure = [column for column in filled if rank(column.heading) <= STANDARD]
    # A number that a spreadsheet has damaged must be refused, and not passed over for some other column.
    fitting = _fitting(sure, key) or _fitting(
        [] if any(_damaged(one, key) for one in sure) else _open(filled, key), key
    )
    pool = fitting or sure or (_open(filled, key) if named else filled)
    if key.length and not fitting and (spoilt := [column for column in pool if column.spoilt]):
        return spoilt[:1]

    best = min((rank(column.heading) for column in pool), default=UNKNOWN)
    found = [column for column in pool if rank(column.heading) == best]
    names = {column_name(column.heading) for column in found}
    if names <= _COUNTERS:
        return found + [column for column in pool if column not in found]
    if fitting or not names <= _ANYTHING | {NUMBER}:
        return found
    # `Number` may be a telephone's, and `Code` anything, if a longer number stands beside it.
    rivals = [column for column in pool if names <= _ANYTHING or rank(column.heading) == STANDARD]
    return [column for column in rivals if column.length > found[0].length] + found


def _declared(columns: list[Column], field: str, wanted: str | int, name: str) -> Column:
    if isinstance(wanted, int):
        found = columns[wanted - 1 : wanted]
    else:
        found = _distinct([column for column in columns if headings.names(column.heading, wanted)])
    if len(found) > 1:
        raise _doubt(found, field, name)
    if not found:
        raise InputError(
            f"{name} has no column {wanted!r}, which the job's columns give for {field}; "
            f"it has {_listed(columns)}"
        )
    return found[0]


def _named(columns: list[Column], field: Field) -> list[Column]:
    """Any model of one field calls it "number", so that name says little."""
    return [one for one in columns if field.name != NUMBER and headings.names(one.heading, field.name)]


def _mentioned(columns: list[Column], field: Field) -> list[Column]:
    found = [column for column in columns if headings.mentions(column.heading, field.name)]
    return _fitting(found, field) or [one for one in found if one.filled or not any(one.values)]


def _open(columns: list[Column], field: Field) -> list[Column]:
    """A secret goes only to a secret field, and one such as a PUK only to the field of its name."""
    if headings.is_secret(field.name):
        particular = headings.PARTICULAR_SECRET.fullmatch
        return [one for one in columns if one.filled and not particular(column_name(one.heading))]
    return [one for one in columns if one.filled and not headings.is_secret(one.heading)]


def _fitting(columns: list[Column], field: Field) -> list[Column]:
    """Those whose values mostly have the field's length, and of them, any that keep to its alphabet."""

    def mostly(column: Column, holds: Callable[[str], bool]) -> bool:
        return 2 * sum(holds(as_printed([value], field)[0]) for value in column.values) >= len(column.values)

    sized = [one for one in columns if mostly(one, lambda value: 0 < len(value) == field.length)]
    return [one for one in sized if mostly(one, lambda value: not value.strip(field.alphabet))] or sized


def _damaged(column: Column, field: Field) -> bool:
    """It may be the field's, with an exponent or without its leading zeros."""
    return column.spoilt or 0 < field.length - column.length <= MOST_LOST_ZEROS


def _distinct(columns: list[Column]) -> list[Column]:
    return columns if len({column.values for column in columns}) > 1 else columns[:1]


def _doubt(columns: list[Column], field: str, name: str) -> InputError:
    return InputError(
        f"{name}: columns {_listed(sorted(columns))} could each be the {field}; "
        f"name the right one in the job's columns, or delete the others"
    )


def _listed(columns: list[Column]) -> str:
    names = list(map(str, columns))
    if len(set(names)) < len(names):
        names = [str(column.place + 1) for column in columns]
    *first, last = names[:_NAMED] + [f"{len(names) - _NAMED} more"] * (len(names) > _NAMED) or [""]
    return f"{', '.join(first)} and {last}" if first else last
