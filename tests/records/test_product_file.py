"""A product's file is input like any other."""

import json
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.jobs.lists import read_records
from inspector.line.models import load_model
from inspector.protocol.job_columns import JobColumns
from inspector.protocol.product import Exposure, Product
from inspector.records.images import encode_image, image_names, load_image
from inspector.records.product_file import export_product, unpack_product
from inspector.records.products import Library, kept_model
from tests.support import DEMO_MODEL
from tests.two_fields import KI, two_field_model

SCAN = np.arange(64 * 48, dtype=np.uint8).reshape(48, 64)


@pytest.fixture
def exported(tmp_path):
    library = Library(tmp_path)
    settings = {"columns": JobColumns(widths=[20, 4]), "exposure": Exposure(gain=3)}
    product = Product(id=library.new_id(), name="Ünïcom 卡", **settings)
    library.save(product.with_model(load_model(DEMO_MODEL, tmp_path).hash, str(DEMO_MODEL)))
    library.add_scan(2, "a.png", encode_image(SCAN))
    library.add_scan(2, "labels.csv", f"file,number,ki\na.png,12345678,{KI}\n".encode())
    library.add_picture(2, SCAN)
    assert export_product(tmp_path, 2, tmp_path / "out.product") == 1
    return tmp_path / "out.product"


def unpacked(file):
    library = Library(file.parent / "other")
    return library, unpack_product(file, library.data, library.new_id())


def rewritten(file, changes):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(file.with_name("changed"), "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return file.with_name("changed")


def test_a_product_arrives_whole_without_paths_or_columns_that_are_not_printed(exported):
    library, product = unpacked(exported)
    original = Library(exported.parent).get(2)
    assert product == original.with_model(original.model, DEMO_MODEL.name)
    assert kept_model(library.data, product.model).read_bytes() == DEMO_MODEL.read_bytes()
    assert (load_image(library.scans(2) / "a.png") == SCAN).all() and library.picture(2).exists()
    assert read_records(library.scans(2) / "labels.csv").numbers == ["12345678"]
    assert KI.encode() not in exported.read_bytes()


@pytest.mark.parametrize("taught", [False, True])
def test_scans_stay_behind_with_no_model_or_with_any_that_reads_a_pin(exported, taught):
    library = Library(exported.parent)
    product, pin = library.get(2), load_model(two_field_model(library.data), library.data).hash
    library.save(product.with_model(pin, "") if taught else product.but(model=None, models=()))
    assert export_product(library.data, 2, exported) == 0
    assert not any(name.startswith("scans") for name in zipfile.ZipFile(exported).namelist())


def test_members_that_are_no_plain_scans_are_never_written(exported):
    strays = "scans/../../b.png", "/c.png", "scans/sub/d.png", "scans/e.exe", "scans/..\\f.png"
    library, _ = unpacked(rewritten(exported, dict.fromkeys(strays, encode_image(SCAN))))
    assert [path.name for path in library.data.rglob("*.png")] == image_names(library.scans(2)) == ["a.png"]


def test_a_part_that_is_missing_or_not_what_it_says_is_refused(exported):
    record = json.loads(zipfile.ZipFile(exported).read("product.json"))
    product, model = record["product"], f"models/{record['product']['model']}.model"
    renamed = product | {"model": "ab", "models": [{"hash": "ab"}]}
    for changes in (
        {model: None},
        {model: b"no model"},
        {"scans/a.png": b"no image"},
        {"product.json": json.dumps(record | {"format": 2})},
        {"product.json": json.dumps({"product": product | {"model": "ab"}})},
        {"product.json": json.dumps({"product": product | {"models": [{"hash": "../../x"}]}})},
        {"product.json": json.dumps({"product": renamed}), "models/ab.model": DEMO_MODEL.read_bytes()},
    ):
        with pytest.raises(InputError, match="changed"):
            unpacked(rewritten(exported, changes))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.integers(-450, 450), patch=st.binary(min_size=1, max_size=4), cut=st.booleans())
def test_a_damaged_file_is_refused_or_gives_the_same_product(exported, place, patch, cut):
    content = exported.read_bytes()
    place %= len(content)
    damaged = exported.with_name("damaged")
    damaged.write_bytes(content[:place] + patch + (b"" if cut else content[place + len(patch) :]))
    try:
        _, product = unpacked(damaged)
    except InputError:
        return
    original = Library(exported.parent).get(2)
    assert (product.name, product.model, product.columns) == (original.name, original.model, original.columns)
