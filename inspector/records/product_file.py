"""A product as one file: a zip of its record, its models, its picture and its scans."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from inspector.errors import InputError
from inspector.jobs.tables import read_bytes
from inspector.protocol.product import Product
from inspector.records.files import open_atomically, write_atomically
from inspector.records.images import (
    MAX_IMAGE_BYTES,
    decode_image,
    image_names,
    is_image_name,
    read_image_file,
)
from inspector.records.model_file import MAX_MODEL_BYTES, parse_model, read_model
from inspector.records.products import PICTURE, RECORD, SCANS, Library, kept_model
from inspector.records.scans import LABELS, labels_bytes
from inspector.secrecy.sealing import opened
from inspector.system import system
from inspector.vision.model import Model

MAX_MEMBERS = 5_000
MAX_UNPACKED_BYTES = 4_000_000_000
_PLAIN_NAME = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,199}")
_UNREADABLE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, UnicodeError, csv.Error


class Manifest(BaseModel):
    format: Literal[1] = 1
    product: Product


def export_product(data: Path, product_id: int, out: Path) -> int:
    """Returns how many scans went along. Only a model can say that they show no secret."""
    library = Library(data)
    product = library.get(product_id)
    models = {each.hash: read_model(kept_model(data, each.hash)) for each in product.models}
    scans = library.scans(product_id)
    names = image_names(scans) if scans.is_dir() and _shows_no_secret(models) else []
    dated = tuple(each.model_copy(update={"file": Path(each.file).name}) for each in product.models)
    with open_atomically(out) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(RECORD, Manifest(product=product.but(models=dated)).model_dump_json(indent=1))
        for model_hash in models:
            archive.writestr(_model_member(model_hash), kept_model(data, model_hash).read_bytes())
        if library.picture(product_id).exists():
            archive.writestr(PICTURE, library.picture(product_id).read_bytes())
        for name in names:
            archive.writestr(f"{SCANS}/{name}", read_image_file(scans / name))
        if names and product.model and (scans / LABELS).exists():
            labels = _labels(read_bytes(scans / LABELS), names, models[product.model])
            archive.writestr(f"{SCANS}/{LABELS}", labels)
    return len(names)


def unpack_product(file: Path, data: Path, product_id: int) -> Product:
    """Check every part and store it, in a reserved folder. The record is left for the station to write."""
    try:
        with zipfile.ZipFile(opened(file)) as archive:
            return _unpack(archive, file.name, Library(data), product_id)
    except (*_UNREADABLE, ValidationError) as error:
        raise InputError(
            f"{file.name} is damaged, or is no product that this version can read; export it again"
        ) from error


def _unpack(archive: zipfile.ZipFile, name: str, library: Library, product_id: int) -> Product:
    members = archive.infolist()
    if len(members) > MAX_MEMBERS or sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} holds more than {MAX_MEMBERS:,} files or {MAX_UNPACKED_BYTES:,} bytes")
    product = Manifest.model_validate_json(_read(archive, RECORD, MAX_MODEL_BYTES)).product
    models = {}
    for each in dict.fromkeys(each.hash for each in product.models):
        content = _read(archive, _model_member(each), MAX_MODEL_BYTES)
        models[each] = parse_model(content, f"the model {each} in {name}")
        if models[each].hash != each:
            raise zipfile.BadZipFile
        kept_model(library.data, each).parent.mkdir(exist_ok=True)
        write_atomically(kept_model(library.data, each), content)
    model = models[product.model] if product.model else None
    if PICTURE in archive.namelist():
        write_atomically(library.picture(product_id), _image(archive, PICTURE, name))
    scans = list(_scan_names(archive))
    for scan in scans:
        library.add_scan(product_id, scan, _image(archive, f"{SCANS}/{scan}", name))
    if model and f"{SCANS}/{LABELS}" in archive.namelist():
        labels = _labels(_read(archive, f"{SCANS}/{LABELS}", MAX_MODEL_BYTES), scans, model)
        library.add_scan(product_id, LABELS, labels)
    return product.but(id=product_id)


def _shows_no_secret(models: dict[str, Model]) -> bool:
    return bool(models) and not any(model.conceals for model in models.values())


def _labels(content: bytes, scans: list[str], model: Model) -> bytes:
    """Of these scans, and without the columns that are not printed, such as a SIM's keys."""
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), restval="")
    key, *others = [column for column in rows.fieldnames or () if column != "file"] or [model.names[0]]
    kept, known = [key, *(column for column in others if column in model.names)], set(scans)
    labels = {Path(row["file"]).name: {column: row[column] for column in kept} for row in rows}
    return labels_bytes({name: label for name, label in labels.items() if name in known})


def _scan_names(archive: zipfile.ZipFile) -> Iterator[str]:
    for folder, _, name in (member.partition("/") for member in archive.namelist()):
        plain = _PLAIN_NAME.fullmatch(name) and not system.is_reserved(name)
        if folder == SCANS and plain and is_image_name(name):
            yield name


def _image(archive: zipfile.ZipFile, member: str, name: str) -> bytes:
    content = _read(archive, member, MAX_IMAGE_BYTES)
    decode_image(content, f"{member} in {name}")
    return content


def _read(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    member = archive.getinfo(name)
    encrypted = member.flag_bits & 1
    usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.file_size > limit or member.header_offset < 0 or encrypted or not usual:
        raise zipfile.BadZipFile
    with archive.open(member) as opened:
        return opened.read(member.file_size)


def _model_member(model_hash: str) -> str:
    return f"models/{model_hash}.model"
