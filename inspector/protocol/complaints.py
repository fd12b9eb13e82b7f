"""Validation errors, in the words of the config or request that has them."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

_SHOWN = 5


def complaints(error: ValidationError, unions: tuple[str, ...] = ()) -> str:
    """One line. `unions` names the tagged unions (`""` for the root), whose tags are left out of the keys."""
    return "; ".join(_complaint(detail, unions) for detail in error.errors()[:_SHOWN])


def _complaint(detail: ErrorDetails, unions: tuple[str, ...]) -> str:
    path = [str(part)[:60] for part in detail["loc"]]
    if "" in unions:
        del path[:1]
    elif path and path[0] in unions:
        del path[1:2]
    context = detail.get("ctx", {})
    match detail["type"]:
        case "extra_forbidden":
            words = "unknown key"
        case "missing":
            words = "is missing"
        case "string_type":
            words = "must be text, in quotes"
        case "union_tag_not_found" | "union_tag_invalid":
            path.append(context["discriminator"].strip("'"))
            words = f"must be one of {context['expected_tags']}" if "tag" in context else "is missing"
        case _:
            words = detail["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return f"{'.'.join(path)}: {words}" if path else words
