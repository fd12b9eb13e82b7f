"""What every section of a line's config has in common."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


class Section(BaseModel):
    """A table of the config. An unknown key is an error: a misspelt setting must not be ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _beside_the_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / Path(str(path).replace("\\", "/")).expanduser()


ConfigPath = Annotated[Path, AfterValidator(_beside_the_config)]
"""A path that is relative to the config file, whose folder is the validation context's `folder`."""

Port = Annotated[int, Field(ge=1, le=65535)]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
