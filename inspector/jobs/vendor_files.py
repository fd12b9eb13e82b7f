"""A SIM vendor's files: a block of `Name : value` lines, then in an output file `var_Out:` and the rows."""

import re
from collections.abc import Iterator
from itertools import chain

from inspector.errors import InputError
from inspector.jobs.check_digits import with_check
from inspector.jobs.counters import counted
from inspector.jobs.numbers import bare, unpadded
from inspector.jobs.tables import MAX_ROW_BYTES, MAX_ROWS, Row, Sheet, column_name, lines_of, numbered
from inspector.vision.model import Field

_VAR_OUT = re.compile(r"""(?i)[\s"]*var[_ ]?out(?:[_ ]?list)?\s*:(.*)""", re.DOTALL)
_ENTRY = re.compile(r"""[\s"]*([^\W\d][^:]*):(.*)""", re.DOTALL)
_QUANTITY = re.compile(r"(card|order)?(quantity|qty)")
_FIRST = re.compile(r"(start(ing)?|first)?(iccid|sernb)(start|from)?")
_LAST = re.compile(r"(end(ing)?|last)(iccid|sernb)|iccid(end|to)")
_ICCID_LENGTHS = (19, 20)  # with the check digit


def vendor_sheet(text: str, name: str, key: Field) -> Sheet | None:
    """None if the text is no such file."""
    entries: list[tuple[str, str]] = []
    for row, line in enumerate(lines_of(text[:MAX_ROW_BYTES]), 1):
        if found := _VAR_OUT.match(line):
            header = re.findall(r'[^/,;"\s][^/,;"\r\n]*' if "/" in found[1] else r'[^,;"\s]+', found[1])
            rows = _rows(text, row, header, entries, name)
            if first := next(rows, None):
                return Sheet(chain([(row, header), first], rows))
        elif found := _ENTRY.match(line):
            entries.append((column_name(found[1]), found[2].strip('",; \t\r\n')))
        elif not _is_remark(line) and re.search(r"\d{4}", line) and not re.match(r"\W*[^\W\d]{3}", line):
            return None  # a record, so the lines above are only a title
    return _input_sheet(entries, name, key)


def _is_remark(line: str) -> bool:
    return line.lstrip('" \t').startswith(("*", "# "))


def _rows(
    text: str, after: int, header: list[str], entries: list[tuple[str, str]], name: str
) -> Iterator[Row]:
    spaced = text.replace(",", " ").replace(";", " ")
    count = 0
    for row, cells in numbered(map(str.split, lines_of(spaced)), name):
        if row <= after or cells[0].lstrip('"')[:1] in "*#" or (not count and ":" in "".join(cells)):
            continue
        if len(cells) != len(header):
            raise InputError(
                f"{name}, row {row}: it has {len(cells)} values, and var_Out names {len(header)}"
            )
        count += 1
        yield row, cells
    if count and (quantity := _quantity(entries, name)) not in (None, count):
        raise InputError(
            f"{name} has {count:,} records, and its Quantity is {quantity:,}; "
            "fetch the whole file, or if it was split on purpose, correct the Quantity"
        )


def _entry(entries: list[tuple[str, str]], pattern: re.Pattern[str], name: str) -> str:
    found = {value: each for each, value in entries if value and pattern.fullmatch(each)}
    if len(found) > 1:
        raise InputError(f"{name} gives {next(iter(found.values()))} twice; load one batch at a time")
    return next(iter(found), "")


def _quantity(entries: list[tuple[str, str]], name: str) -> int | None:
    if not (text := _entry(entries, _QUANTITY, name)):
        return None
    found = re.fullmatch(r"([0-9]{1,3}(?:[,.' ][0-9]{3}){1,3}|[0-9]{1,12})(\s*[^\W\d]{3,}\.?)?", text)
    if not found or not 0 < (quantity := int(re.sub(r"\D", "", found[1]))) <= MAX_ROWS:
        raise InputError(f"{name}: its Quantity must be a whole number from 1 to {MAX_ROWS:,}")
    return quantity


def _input_sheet(entries: list[tuple[str, str]], name: str, key: Field) -> Sheet | None:
    first, last = (bare(_entry(entries, each, name)) for each in (_FIRST, _LAST))
    if not (first and (quantity := _quantity(entries, name))):
        return None
    try:
        start, check = _counter(first, key)
        numbers = counted(start, quantity, check)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not numbers[-1].startswith(unpadded(last)):
        raise InputError(f"{name}: its first ICCID and its Quantity do not lead to its last ICCID")
    how = "each with its Luhn digit" if check == "luhn" else "with no check digit"
    rows = chain([(0, ["ICCID"])], ((row, [number]) for row, number in enumerate(numbers, 1)))
    return Sheet(rows, (f"The file has no rows, so its ICCIDs are counted from the first, {how}.",))


def _counter(written: str, key: Field) -> tuple[str, str]:
    """Its start and its check. The file does not say whether its ICCID has a check digit, or lacks one."""
    first = unpadded(written)
    if not re.fullmatch("[0-9]{2,}", first):
        return first, "none"
    lengths = (key.length,) if key.length and "F" not in key.alphabet else _ICCID_LENGTHS
    may_lack_it = first == written and len(first) + 1 in lengths
    if may_lack_it and len(first) not in lengths:
        return first, "luhn"
    if with_check([first[:-1]], "luhn") == [first]:
        return first[:-1], "luhn"
    if may_lack_it:
        raise InputError(
            f"its ICCID has {len(first)} digits and no Luhn digit, which the cards may or may not have; "
            "give its numbers as a counter"
        )
    return first, "none"
