"""A product: a name on a station, with its models, job columns and camera settings."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from inspector.protocol.job_columns import JobColumns
from inspector.protocol.verdict import Message, now

FIRST = 1  # every station has this product, and its config's model and job belong to it
MAX_PRODUCTS = 9_999

ProductId = Annotated[int, Field(ge=1, le=MAX_PRODUCTS)]
ProductName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^\P{Cc}*$")
]
ModelHash = Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$")]


class Exposure(BaseModel):
    """A product's camera settings. What is null is as the config's `[camera]` has it."""

    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid", frozen=True, strict=True)

    exposure_us: float | None = Field(None, gt=0, allow_inf_nan=False)
    gain: int | Annotated[float, Field(allow_inf_nan=False)] | None = None


class DatedModel(Message):
    """One of a product's models, which the station keeps as `models/HASH.model`."""

    hash: ModelHash
    file: str = Field("", max_length=4096)
    """Where it was last loaded from."""
    added: datetime = Field(default_factory=now)


class Product(Message):
    id: ProductId
    """Its number on this station, by which a PLC chooses it. It is never given to another."""
    name: ProductName
    model: ModelHash | None = None
    """The hash of the model that its jobs start with; null until it is taught."""
    models: tuple[DatedModel, ...] = ()
    """The oldest first."""
    columns: JobColumns | None = None
    """Of its job files."""
    exposure: Exposure = Exposure()

    @property
    def earlier_model(self) -> str | None:
        """The one that was added before `model`."""
        hashes = [each.hash for each in self.models]
        return hashes[at - 1] if self.model in hashes and (at := hashes.index(self.model)) else None

    @property
    def model_file(self) -> str | None:
        return next((each.file for each in self.models if each.hash == self.model), None)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def with_model(self, model_hash: str, file: str) -> Self:
        """A model that it has had before keeps its date."""
        models = {each.hash: each for each in self.models}
        known = models.get(model_hash, DatedModel(hash=model_hash))
        models[model_hash] = known.model_copy(update={"file": file})
        return self.but(model=model_hash, models=tuple(models.values()))
