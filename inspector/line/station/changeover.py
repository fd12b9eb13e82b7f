"""The product in use. The journal says which it is, and its model and exposure change only with it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from inspector.errors import InputError
from inspector.line.config import LineConfig
from inspector.line.frames import CameraLink
from inspector.line.models import LoadedModel, load_kept_model
from inspector.line.station.decider import Decider
from inspector.line.station.ledger import Ledger
from inspector.protocol.product import Exposure, Product
from inspector.records.products import Library, kept_model


class Target(NamedTuple):
    """The product that a request is for, made ready away from the cards."""

    product: Product
    model: LoadedModel | None
    leaving: int  # the product that was in use when the request came

    def loaded(self, data: Path) -> "Target":
        if self.product.id == self.leaving:
            return self
        return self._replace(model=load_kept_model(data, self.product.model, self.product.model_file))


class Changeover:
    def __init__(self, config: LineConfig, ledger: Ledger, decider: Decider, link: CameraLink) -> None:
        self.library = Library(config.data)
        self._camera, self._ledger, self._decider, self._link = config.camera, ledger, decider, link
        self.in_use = self.library.get(ledger.progress.product)
        if not self.in_use.models:  # the data folder is from before there were products
            for earlier in filter(None, (ledger.progress.previous_model, ledger.progress.model)):
                self.in_use = self.in_use.with_model(earlier, str(kept_model(config.data, earlier)))
            self.library.save(self.in_use)

    def resume(self) -> None:
        """After the journal has failed. One that was put in its place may have another product or model."""
        progress, model = self._ledger.progress, self._decider.model
        self.in_use = self.library.get(progress.product)
        if progress.model != (model.hash if model else None):
            self._decider.model = load_kept_model(self.library.data, progress.model, progress.model_file)
        self._link.adjust(self.in_use.exposure)

    def find(self, wanted: int | str | None) -> Product:
        return self.in_use if wanted in (None, self.in_use.id) else self.library.find(wanted or "")

    def target(self, wanted: int | str | None) -> Target:
        return Target(self.find(wanted), self._decider.model, self.in_use.id)

    def model_of(self, target: Target) -> LoadedModel | None:
        """As it is now, which is refused if that is not what the request was prepared for."""
        product = self.find(target.product.id)
        staying = product.id == self.in_use.id
        if target.leaving != self.in_use.id or not (staying or product == target.product):
            raise InputError("the product was changed meanwhile; try again")
        return self._decider.model if staying else target.model

    @contextmanager
    def to(self, target: Target, by: str | None) -> Iterator[None]:
        """Change over in one commit with what the block changes. If either raises, nothing has changed."""
        product, model = target.product, self.model_of(target)
        if product.id == self.in_use.id:
            yield
            return
        if job := self._ledger.progress.job:
            raise InputError(f"the job {job.name} of {self.in_use.name} is open; close it first")
        with self._exposed(product.exposure), self._ledger.together():
            yield
            self._ledger.note(
                "product",
                f"{product.name}, with " + (f"model {product.model}" if model else "no model"),
                by,
                product=product.id,
                model=product.model,
                model_file=product.model_file,
                previous_model=product.earlier_model,
            )
        self.in_use, self._decider.model = product, model

    def use_model(
        self, model: LoadedModel, product: Product, by: str | None, configured: str | None = None
    ) -> None:
        """Make it the product's model. `configured` is the hash of the config's model, at a start."""
        progress, live = self._ledger.progress, product.id == self.in_use.id
        changes: dict[str, Any] = {}
        if live and progress.job:
            model.check_fit(progress.job.listing, f"the open job {progress.job.name}")
        if live and model.hash != progress.model:
            changes = {"model": model.hash, "previous_model": progress.model}
        if live and (changes or str(model.file) != progress.model_file):
            changes["model_file"] = str(model.file)
        if configured and configured != progress.configured_model:
            changes["configured_model"] = configured
        taught = product.with_model(model.hash, str(model.file))
        if changes or taught != product:
            detail = f"{model.hash} from {model.file}" + ("" if live else f", for {product.name}")
            self.save(taught, "model", detail, by, **changes)
        if live:
            self._decider.model = model

    def edit(self, product: Product, detail: str, by: str | None) -> None:
        self._require_configured(product.exposure)
        exposure = product.exposure if product.id == self.in_use.id else self.in_use.exposure
        if exposure != self.in_use.exposure:
            self.require_idle()
        with self._exposed(exposure):
            self.save(product, "product_edited", detail, by)

    def save(self, product: Product, kind: str, detail: str, by: str | None, **changes: Any) -> None:
        """After a kill between the two writes, the next start gives the record the journal's model."""
        with self._ledger.together():
            self._ledger.note(kind, detail, by, **changes)
            self.library.save(product)
        if product.id == self.in_use.id:
            self.in_use = product

    def require_idle(self) -> None:
        """For a change in which cards would go by without using their records."""
        if self._decider.model and (job := self._ledger.progress.job):
            raise InputError(f"the job {job.name} is open; close it first")

    @contextmanager
    def _exposed(self, exposure: Exposure) -> Iterator[None]:
        if exposure != self.in_use.exposure:
            self._require_configured(exposure)
            self._require_configured(self.in_use.exposure)  # the config may have changed since
        self._link.adjust(exposure)
        try:
            yield
        except BaseException:
            with suppress(InputError):  # the camera is then away, with its reason
                self._link.adjust(self.in_use.exposure)
            raise

    def _require_configured(self, exposure: Exposure) -> None:
        """Or the next product, which has no value of its own, would be left with this one's."""
        for name, value in exposure:
            if self._camera.live and value is not None and getattr(self._camera, name) is None:
                raise InputError(
                    f"a product can have its own {name} only if the config's [camera] sets one for the others"
                )
