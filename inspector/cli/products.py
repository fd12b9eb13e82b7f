"""A station's library of products."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inspector.cli.control import CONTROL, Control, Json, ask, show
from inspector.cli.job_columns import Columns, Widths, job_columns
from inspector.cli.journal import Data
from inspector.cli.run import Keys
from inspector.errors import InputError

if TYPE_CHECKING:
    from inspector.protocol.product import Product

app = typer.Typer()
products = typer.Typer(help="List, add, teach or move a station's products.", no_args_is_help=True)
app.add_typer(products, name="product")

Which = Annotated[str, typer.Argument(metavar="PRODUCT", help="Its name or number.")]

_POLL_S = 0.2


@products.command("list")
def list_products(control: Control = CONTROL, keys: Keys = None, json: Json = False) -> None:
    """Show a running station's products, each with its models."""
    reply = ask(control, keys, "products")
    lines = (_lines(each, each["id"] == reply["in_use"]) for each in reply["products"])
    show(reply, json, *(line for group in lines for line in group))


@products.command()
def add(name: str, control: Control = CONTROL, keys: Keys = None, json: Json = False) -> None:
    """Add a product that is still to be taught."""
    reply = ask(control, keys, "add_product", name=name)
    show(reply, json, *_lines(reply["product"]))


@products.command()
def edit(
    product: Which,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    columns: Columns = None,
    widths: Widths = None,
    exposure_us: Annotated[float | None, typer.Option(help="In place of the config's.")] = None,
    gain: Annotated[float | None, typer.Option(help="In place of the config's.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="First forget its columns and exposure.")] = False,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Change a product's name, job columns or exposure. What is left out stays."""
    before = ask(control, keys, "edit_product", product=product)["product"]
    kept = {} if reset else before
    layout = job_columns(columns, widths)
    given = {name: value for name, value in layout or () if value}
    camera = {"exposure_us": exposure_us, "gain": int(gain) if gain is not None and gain % 1 == 0 else gain}
    reply = ask(
        control,
        keys,
        "edit_product",
        product=before["id"],
        name=name,
        columns=(kept.get("columns") or {}) | given,
        exposure=kept.get("exposure", {})
        | {key: value for key, value in camera.items() if value is not None},
    )
    show(reply, json, *_lines(reply["product"]))


@products.command()
def remove(product: Which, control: Control = CONTROL, keys: Keys = None, json: Json = False) -> None:
    """Delete a product that is not in use, with its scans."""
    show(ask(control, keys, "remove_product", product=product), json, f"{product} is removed")


@products.command()
def capture(
    product: Which,
    cards: Annotated[int, typer.Option(help="How many; 0 ends a capture.")] = 15,
    control: Control = CONTROL,
    keys: Keys = None,
) -> None:
    """Change over to a product, and wait while the station keeps the next cards as its scans."""
    scans, shown = ask(control, keys, "capture", product=product, cards=cards)["scans"], None
    while left := (status := ask(control, keys, "status"))["capturing"]:
        if status["finished"]:
            raise InputError(
                f"the camera's images ran out with {left} still to capture; the rest are in {scans}"
            )
        if (line := status["camera"] or f"waiting for {left} more") != shown:
            show(status, False, shown := line)
        time.sleep(_POLL_S)
    show(status, False, f"the scans of {status['product_name']} are in {scans}")


@products.command()
def export(data: Data, product: Which, out: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Write a product as one file, for another station. The line may be running."""
    from inspector.records.journal_schema import FILE
    from inspector.records.product_file import export_product
    from inspector.records.products import Library

    if not (data / FILE).exists():
        raise InputError(f"{data} is no line's data folder: it has no {FILE}")
    if out.exists():
        raise InputError(f"{out} exists; give the name of a new file")
    found = Library(data).find(product)
    scans = export_product(data, found.id, out)
    show({}, False, f"{out} holds {found.name}; models: {len(found.models)}, scans: {scans}")


@products.command("import")
def import_product(
    file: Annotated[Path, typer.Argument(help="An exported product, on the station's machine.")],
    name: Annotated[str | None, typer.Option(help="In place of the name that it has.")] = None,
    control: Control = CONTROL,
    keys: Keys = None,
    json: Json = False,
) -> None:
    """Add an exported product to a running station."""
    reply = ask(control, keys, "import_product", file=str(file.absolute()), name=name)
    show(reply, json, *_lines(reply["product"]))


def _lines(fields: dict[str, Any], in_use: bool = False) -> list[str]:
    from json import dumps

    from inspector.protocol.product import Product

    product = Product.model_validate_json(dumps(fields))
    lines = [f"{name} = {value}" for name, value in product.exposure if value is not None]
    lines += _column_lines(product)
    for each in reversed(product.models):
        current = " (current)" if each.hash == product.model else ""
        lines.append(f"model {each.hash} of {each.added.astimezone():%Y-%m-%d %H:%M}{current}")
    lines += [] if product.model else ["no model yet"]
    return [f"{product.id}: {product.name}" + " (in use)" * in_use, *(f"   {line}" for line in lines)]


def _column_lines(product: "Product") -> list[str]:
    if not product.columns:
        return []
    fields = ",".join(f"{field}={column}" for field, column in product.columns.fields.items())
    widths = ",".join(map(str, product.columns.widths))
    return [f"{name} {text}" for name, text in (("columns", fields), ("widths", widths)) if text]
