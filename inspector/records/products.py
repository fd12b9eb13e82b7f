"""The library of products, with a folder for each. Anyone may read it; only the station changes it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from inspector.errors import InputError
from inspector.protocol.product import FIRST, MAX_PRODUCTS, Product
from inspector.records.files import write_atomically, write_sealed
from inspector.records.images import encode_image

RECORD = "product.json"
PICTURE = "picture.jpg"
SCANS = "scans"
FOLDERS = "teach", "products"  # of the first product, and of the others


def kept_model(data: Path, model_hash: str) -> Path:
    return data / "models" / f"{model_hash}.model"


class Library:
    def __init__(self, data: Path) -> None:
        self.data = data

    def folder(self, product_id: int) -> Path:
        return self.data / FOLDERS[0] if product_id == FIRST else self.data / FOLDERS[1] / str(product_id)

    def scans(self, product_id: int) -> Path:
        return self.folder(product_id) / SCANS

    def picture(self, product_id: int) -> Path:
        """Of its first card that passed, so there may be none."""
        return self.folder(product_id) / PICTURE

    def get(self, product_id: int) -> Product:
        """A product that has no record, as the first has at first, is named after its number."""
        path = self.folder(product_id) / RECORD
        try:
            return Product.model_validate_json(path.read_bytes()).but(id=product_id)
        except FileNotFoundError:
            return Product(id=product_id, name=f"Product {product_id}")
        except ValidationError as error:
            raise InputError(f"{path} is damaged; restore it from a backup") from error

    def all(self) -> list[Product]:
        kept = [each for each in self._used_ids() if (self.folder(each) / RECORD).exists()]
        return [self.get(each) for each in sorted({FIRST, *kept})]

    def find(self, wanted: int | str) -> Product:
        """By its number, or by text that is its name in any letter case or else its number."""
        products = self.all()
        named = [each for each in products if isinstance(wanted, str) and _is_named(each, wanted)]
        for product in named or [each for each in products if str(each.id) == str(wanted)]:
            return product
        raise InputError(f"there is no product {wanted}")

    def new_id(self) -> int:
        """Reserves it with a folder, which is no product until it has a record."""
        product_id = max([FIRST, *self._used_ids()]) + 1
        if product_id > MAX_PRODUCTS:
            raise InputError(f"a station numbers at most {MAX_PRODUCTS:,} products")
        self.folder(product_id).mkdir(parents=True)
        return product_id

    def require_free(self, name: str, product_id: int | None = None) -> None:
        for other in self.all():
            if other.id != product_id and _is_named(other, name):
                raise InputError(f"there is already a product named {other.name}; give another name")

    def save(self, product: Product) -> None:
        self.folder(product.id).mkdir(parents=True, exist_ok=True)
        write_atomically(self.folder(product.id) / RECORD, product.model_dump_json(indent=1).encode())

    def add_scan(self, product_id: int, name: str, content: bytes) -> None:
        self.scans(product_id).mkdir(parents=True, exist_ok=True)
        write_sealed(self.scans(product_id) / name, content)

    def add_picture(self, product_id: int, image: NDArray[np.uint8]) -> None:
        if not self.picture(product_id).exists():
            write_atomically(self.picture(product_id), encode_image(image, ".jpg"))

    def remove(self, product_id: int) -> None:
        """Its models stay, for replays, and so does its empty folder, which keeps its number from reuse."""
        (self.folder(product_id) / RECORD).unlink(missing_ok=True)
        for path in self.folder(product_id).iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    @contextmanager
    def removed_on_error(self, product_id: int) -> Iterator[None]:
        """Gives up a reserved folder, with its number."""
        try:
            yield
        except BaseException:
            shutil.rmtree(self.folder(product_id), ignore_errors=True)
            raise

    def _used_ids(self) -> list[int]:
        return [int(path.name) for path in (self.data / FOLDERS[1]).glob("[1-9]*") if path.name.isdecimal()]


def _is_named(product: Product, name: str) -> bool:
    return product.name.casefold() == name.strip().casefold()
