"""Messages for someone at the panel, who has no command line and does not know the station's folders."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from pydantic_core import ErrorDetails

Wording = Callable[[str], str]

_ADVICE_ON_AN_OPTION = re.compile(r"(?:[,;:] | or )[^,;:.\n]*? --[a-z-]+(?![\w.]*\.\w)[^,;.\n]*")


def plain(text: str, folders: Iterable[Path] = ()) -> str:
    """With each file by its name alone. `folders` are known ones, whose paths may have spaces."""
    starts = "|".join([*(re.escape(str(folder)) for folder in folders), r"(?<![^\s'\"(])/[^/\s]+"])
    return _ADVICE_ON_AN_OPTION.sub("", re.sub(rf"(?:{starts})(?:/[^/\s]+)*/(?=\S)", "", text))


def complaint(fault: ErrorDetails) -> str:
    """What is wrong with something that was typed."""
    name, limits = str(fault["loc"][-1]) if fault["loc"] else "request", fault.get("ctx", {})
    match fault["type"]:
        case "greater_than_equal":
            return f"The {name} must be at least {limits['ge']:,}."
        case "less_than_equal":
            return f"The {name} may be at most {limits['le']:,}."
        case "less_than" | "int_parsing_size" | "int_from_float":
            return f"The {name} is too large."
        case "string_too_long":
            return f"The {name} may have at most {limits['max_length']:,} characters."
        case "missing" | "string_too_short":
            return f"The {name} is missing."
        case "value_error":
            return fault["msg"].removeprefix("Value error, ")
    return f"The console cannot use that {name}. Reload the page, and try again."
