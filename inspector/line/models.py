"""The station's models. It keeps a copy of each, for restarts, rolling back and replays."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.errors import InputError
from inspector.jobs.loading import check_fit
from inspector.protocol.status import Listing
from inspector.records.files import write_atomically

if TYPE_CHECKING:
    from inspector.api import Inspector


@dataclass(frozen=True)
class LoadedModel:
    inspector: "Inspector"
    content: bytes
    file: Path

    @property
    def hash(self) -> str:
        return self.inspector.model.hash

    def check_fit(self, listing: Listing | None, name: str) -> None:
        if listing:
            check_fit(listing, name, self.inspector.model.length, self.inspector.model.alphabet)


def kept_model(data: Path, model_hash: str) -> Path:
    return data / "models" / f"{model_hash}.model"


def load_model(file: Path, data: Path) -> LoadedModel:
    from inspector.api import Inspector  # a second or two, which a station spends beside reading its job

    copy = kept_model(data, Inspector.load(file).model.hash)
    content = file.read_bytes()
    if not (copy.is_file() and copy.read_bytes() == content):
        copy.parent.mkdir(exist_ok=True)
        write_atomically(copy, content)
    loaded = LoadedModel(Inspector.load(copy), content, file)
    if loaded.hash != copy.stem:
        copy.unlink()
        raise InputError(f"{file} changed while it was being loaded; try again")
    return loaded
