"""The station's models. It keeps a copy of each, for restarts, rolling back and replays."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.errors import InputError
from inspector.jobs.loading import check_fit
from inspector.protocol.status import Listing
from inspector.records.files import write_atomically
from inspector.records.model_file import MAX_MODEL_BYTES, parse_model
from inspector.records.products import kept_model as kept_model
from inspector.system import system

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
            check_fit(listing, name, self.inspector.model.fields)
            if listing.has_aliases != self.inspector.model.secrecy.key:
                raise InputError(
                    f"the numbers of {name} are {'' if listing.has_aliases else 'not '}kept secret, "
                    "unlike this model's. With it in use and no job open, load the list again"
                )


def load_kept_model(data: Path, model_hash: str | None, file: str | None) -> LoadedModel | None:
    """`file` is where it came from."""
    if model_hash is None:
        return None
    kept = load_model(kept_model(data, model_hash), data)
    return replace(kept, file=Path(file or kept.file))


def load_model(file: Path, data: Path) -> LoadedModel:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the model {file}: {error.strerror}") from error
    model = parse_model(content, str(file))
    copy = kept_model(data, model.hash)
    if not (copy.is_file() and copy.read_bytes() == content):
        copy.parent.mkdir(exist_ok=True)
        write_atomically(copy, content)
        system.sync_folder(copy.parent)
    from inspector.api import Inspector  # only now, since it loads the kernels

    return LoadedModel(Inspector(model), content, file)
