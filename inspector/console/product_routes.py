"""The Products view. The station makes every change to the library; the console only reads it."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from inspector.console.feed import Feed
from inspector.console.reports import attachment
from inspector.console.sessions import require_supervisor
from inspector.console.uploads import Uploads, plain_name
from inspector.console.workspaces import Workspaces
from inspector.errors import InputError
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.product import Exposure, Product, ProductId, ProductName
from inspector.protocol.requests import AddProduct, Capture, EditProduct, ImportProduct, RemoveProduct
from inspector.records.images import image_names
from inspector.records.journal_reader import JournalReader
from inspector.records.model_file import read_model
from inspector.records.product_file import export_product
from inspector.records.products import kept_model

Text = Annotated[str, Body(embed=True)]
Name = Annotated[ProductName, Body(embed=True)]


def product_routes(feed: Feed, uploads: Uploads, workspaces: Workspaces) -> APIRouter:
    routes, library = APIRouter(), workspaces.library

    def shown(product: Product) -> dict[str, Any]:
        picture, scans = library.picture(product.id), library.scans(product.id)
        return product.model_dump(mode="json", exclude={"models": {"__all__": {"file"}}}) | {
            "picture": str(picture.stat().st_mtime_ns) if picture.exists() else None,
            "scans": len(image_names(scans)) if scans.exists() else 0,
            "fields": _fields(kept_model(library.data, product.model)) if product.model else (),
        }

    @routes.get("/products")
    def listed() -> dict[str, Any]:
        with JournalReader(library.data) as journal:
            in_use = journal.progress().product
        return {"products": list(map(shown, library.all())), "in_use": in_use}

    @routes.post("/products")
    def add(name: Name, request: Request) -> dict[str, Any]:
        return feed.ask(AddProduct(name=name, by=request.state.by))

    @routes.post("/products/import")
    def imported(
        batch: Text, file: Text, request: Request, name: Annotated[ProductName | None, Body()] = None
    ) -> dict[str, Any]:
        require_supervisor(request, "import a product with its models")
        with uploads.used_up(batch) as folder:
            return feed.ask(
                ImportProduct(file=str(folder / plain_name(file)), name=name, by=request.state.by)
            )

    @routes.post("/products/{product}")
    def edit(
        product: ProductId, name: Name, columns: JobColumns, exposure: Exposure, request: Request
    ) -> dict[str, Any]:
        return feed.ask(
            EditProduct(product=product, name=name, columns=columns, exposure=exposure, by=request.state.by)
        )

    @routes.post("/products/{product}/remove")
    def remove(product: ProductId, request: Request) -> None:
        require_supervisor(request, "remove a product")
        with workspaces.of(product).training.idle():
            feed.ask(RemoveProduct(product=product, by=request.state.by))

    @routes.get("/products/{product}/picture")
    def picture(product: ProductId) -> Response:
        return Response(library.picture(product).read_bytes(), media_type="image/jpeg")

    @routes.get("/products/{product}/export")
    def export(product: ProductId) -> Response:
        headers = attachment(f"{library.find(product).name}.product")
        file = uploads.folder(uploads.open_batch()) / "export"
        export_product(library.data, product, file)
        return FileResponse(file, headers=headers, background=BackgroundTask(file.unlink))

    @routes.post("/capture")
    def capture(product: ProductId, cards: Annotated[int, Body(embed=True)], request: Request) -> None:
        with workspaces.of(product).training.idle():
            feed.ask(Capture(product=product, cards=cards, by=request.state.by))

    @routes.post("/capture/end")
    def end_capture(request: Request) -> None:
        feed.ask(Capture(cards=0, by=request.state.by))

    return routes


@cache
def _fields(model: Path) -> tuple[str, ...]:
    """A kept model is named by its content, so it is read once."""
    with suppress(InputError):
        return read_model(model).names
    return ()
