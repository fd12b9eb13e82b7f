"""What every section of a line's config has in common."""

import os
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

BACKSLASH_HINT = "write a path with forward slashes, or put it in single quotes"


class Section(BaseModel):
    """A table of the config. An unknown key is an error: a misspelt setting must not be ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _not_empty(path: object) -> object:
    if path == "":
        raise ValueError("must name a file or folder")
    return path


def _beside_the_config(path: Path, info: ValidationInfo) -> Path:
    if any(character < " " for character in str(path)):  # "jobs\today.csv" has a tab in it
        raise ValueError(BACKSLASH_HINT)
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / os.path.expanduser(str(path).replace("\\", "/"))  # noqa: PTH111 (never raises)


ConfigPath = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(_beside_the_config)]
"""A path that is relative to the config file, whose folder is the validation context's `folder`."""

Port = Annotated[int, Field(ge=1, le=65535)]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
