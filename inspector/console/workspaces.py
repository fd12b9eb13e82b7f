"""Each product's scans and training."""

import threading
from dataclasses import dataclass
from pathlib import Path

from inspector.console.scans import Scans
from inspector.console.training import Training
from inspector.console.wording import Wording
from inspector.errors import InputError
from inspector.protocol.product import FIRST, Product, ProductId
from inspector.records.products import Library, kept_model


@dataclass(frozen=True)
class Workspace:
    """Where one product is taught."""

    product: Product  # as it is at this request
    scans: Scans
    training: Training
    models: list[Path]  # that may know its cards, the newest first


class Workspaces:
    def __init__(self, library: Library, worded: Wording) -> None:
        self.library, self._worded = library, worded
        self._opened: dict[int, tuple[Scans, Training]] = {}
        self._lock = threading.Lock()

    def of(self, product: ProductId = FIRST) -> Workspace:
        """As a dependency of a route, it takes the product from the query."""
        found = self.library.find(product)
        with self._lock:
            if product not in self._opened:
                scans = Scans(self.library.scans(product))
                training = Training(self.library.folder(product), scans, self.library.data, self._worded)
                self._opened[product] = scans, training
            scans, training = self._opened[product]
        active = [kept_model(self.library.data, found.model)] if found.model else []
        return Workspace(found, scans, training, [training.model, *active])

    def require_no_training(self) -> None:
        """One at a time, as they share the machine with the line."""
        for product, (_, training) in self._opened.copy().items():
            if training.progress:
                raise InputError(f"{self.library.get(product).name} is being trained. Wait for that to end.")

    def cancel_trainings(self) -> None:
        for _, training in self._opened.copy().values():
            training.cancel()
