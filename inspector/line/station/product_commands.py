"""The requests that change the library of products, or capture a product's scans. Each returns its reply."""

from typing import Any

from inspector.errors import InputError
from inspector.line.station.changeover import Changeover, Target
from inspector.line.station.ledger import Ledger
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.product import FIRST, Product
from inspector.protocol.requests import AddProduct, Capture, EditProduct, RemoveProduct

Reply = dict[str, Any]


class ProductCommands:
    def __init__(self, ledger: Ledger, changeover: Changeover) -> None:
        self._ledger, self._changeover, self._library = ledger, changeover, changeover.library

    def add(self, request: AddProduct) -> Reply:
        self._library.require_free(request.name)
        return self.enter(Product(id=self._library.new_id(), name=request.name), request.by)

    def enter(self, product: Product, by: str | None, origin: str = "") -> Reply:
        """Give a reserved folder its record."""
        self._library.require_free(product.name)
        self._changeover.save(product, "product_added", f"{product.name}, number {product.id}{origin}", by)
        return {"product": product}

    def edit(self, request: EditProduct) -> Reply:
        before = self._changeover.find(request.product)
        given = request.model_dump(include={"name", "columns", "exposure"}, exclude_none=True)
        product = before.but(**{name: getattr(request, name) for name in given})
        if product.columns == JobColumns():
            product = product.but(columns=None)
        if product != before:
            self._library.require_free(product.name, product.id)
            news = (name for name in given if getattr(product, name) != getattr(before, name))
            what = ", ".join(f"{name} {given[name]}" for name in news)
            self._changeover.edit(product, f"{before.name}: {what}", request.by)
        return {"product": product}

    def remove(self, request: RemoveProduct) -> Reply:
        product = self._changeover.find(request.product)
        if product.id == self._changeover.in_use.id:
            raise InputError(f"{product.name} is in use; change over to another product first")
        if product.id == FIRST:
            raise InputError(f"{product.name} is the config's own product, and stays")
        self._ledger.note("product_removed", f"{product.name}, number {product.id}", request.by)
        self._library.remove(product.id)
        return {}

    def capture(self, request: Capture, target: Target) -> Reply:
        if request.cards:
            self._changeover.require_idle()
        with self._changeover.to(target, request.by):
            if request.cards or self._ledger.progress.capturing:
                what = f"{request.cards} cards for {target.product.name}" if request.cards else "ended"
                self._ledger.note("capture", what, request.by, capturing=request.cards)
        return {"scans": str(self._library.scans(target.product.id))}
