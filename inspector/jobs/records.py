"""A card's record as a trigger or a person gives it."""

from collections.abc import Mapping, Sequence

from inspector.errors import InputError
from inspector.jobs.headings import number_among
from inspector.jobs.numbers import clean_number, clean_value
from inspector.jobs.tables import column_name

Given = str | Mapping[str, str] | None  # the key's value, or values by name


def parse_expected(words: Sequence[str]) -> Given:
    """From a command line's `FIELD=VALUE`. A value without a name is the key's, and gets the name ""."""
    record: dict[str, str] = {}
    for word in words:
        name, _, value = word.rpartition("=")
        if name in record:
            raise InputError(f"--expect gives {name or 'the key'} twice; write FIELD=VALUE for each field")
        record[name] = value
    return (record.get("") or None) if set(record) <= {""} else record


def record_for(given: Given, fields: Sequence[str], strict: bool = False) -> dict[str, str]:
    """The clean values of these fields, the key first; empty if nothing is given.

    Names are compared as a list's headings are. Those of no field, such as Ki, are dropped, or if `strict`
    refused. A record that lacks the key's name has its key under the name that a list's number column would.
    """
    if given is None or isinstance(given, str):
        return {} if given is None else {fields[0]: clean_number(given)}
    values = {column_name(name): value for name, value in given.items()}
    key, *others = map(column_name, fields)
    spare = [name for name in values if name not in others]
    if key not in values:
        found = "" if "" in values else spare[0] if len(values) == len(spare) == 1 else number_among(spare)
        if found is None:
            raise InputError(f'the record has no "{fields[0]}", which is the key')
        key = found
    if len(values) < len(given):
        raise InputError("the record names a field twice")
    if strict and len(spare) > 1:
        raise InputError(f"the model's fields are {', '.join(fields)}, and no others")
    record = {}
    for field, name in zip(fields, [key, *others], strict=True):
        if name in values:
            try:
                record[field] = (clean_number if name == key else clean_value)(values[name])
            except InputError as error:
                raise InputError(f"{field}: {error}") from None
    return record
