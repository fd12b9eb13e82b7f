import io
import pickle
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.api import Inspector
from inspector.errors import InputError
from inspector.records.model_file import VERSION, model_hash, parse_model, read_model, write_model
from inspector.simulator.cards import card
from inspector.simulator.setup import Setup
from inspector.vision.model import Model
from tests.support import DEMO_MODEL

DATA, MODEL = DEMO_MODEL.read_bytes(), read_model(DEMO_MODEL)
PRINT = MODEL.prints[0].model
STRICTER = Model.of(replace(PRINT, limits=PRINT.limits._replace(added=0.01)))
FIELDS = [
    (part, field)
    for part in ("search", "layout", "glyphs", "classifier", "limits")
    for field in getattr(PRINT, part)._fields
]
FRAME = card(Setup()).frame


def archive(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def test_a_stored_model_comes_back_the_same_byte_for_byte(tmp_path):
    stored = write_model(MODEL, tmp_path / "a")
    write_model(read_model(tmp_path / "a"), tmp_path / "b")
    assert stored.hash == model_hash(MODEL) != model_hash(STRICTER)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_the_replaced_model_is_kept_even_when_the_new_one_is_stored_twice(tmp_path):
    for model in (MODEL, STRICTER, STRICTER):
        write_model(model, tmp_path / "line.model")
    assert read_model(tmp_path / "line.model").hash == model_hash(STRICTER)
    assert read_model(tmp_path / "line.model.previous").hash == model_hash(MODEL)


def test_a_damaged_model_does_not_displace_the_one_kept_for_rollback(tmp_path):
    (tmp_path / "line.model.previous").write_bytes(DATA)
    (tmp_path / "line.model").write_bytes(DATA[:999])
    write_model(STRICTER, tmp_path / "line.model")
    assert (tmp_path / "line.model.previous").read_bytes() == DATA


def test_a_model_that_could_not_be_loaded_is_never_stored(tmp_path):
    with pytest.raises(InputError, match="usable model"):
        write_model(Model.of(replace(PRINT, alphabet="012")), tmp_path / "line.model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["absent.model", "."])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=re.escape(f"cannot read the model {tmp_path}")):
        read_model(tmp_path / name)


@pytest.mark.parametrize("data", [b"", b"file,number\n", pickle.dumps([1]), archive(x=np.ones(3))], ids=len)
def test_another_kind_of_file_is_not_a_model(data):
    with pytest.raises(InputError, match="is not a model"):
        parse_model(data, "file")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": VERSION + 1}, "later release"),
        ({"version": 1}, "before the first release"),
        ({"limits.added": 9.0}, "damaged"),
        ({"alphabet": np.array([{}])}, "damaged"),
    ],
)
def test_a_newer_or_edited_model_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        parse_model(archive(**dict(np.load(DEMO_MODEL)) | change), "file")


@given(st.integers(0, len(DATA) - 1))
def test_a_truncated_model_is_refused(size):
    with pytest.raises(InputError):
        parse_model(DATA[:size], "file")


@given(st.integers(0, len(DATA) - 1), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(at, bits):
    data = bytearray(DATA)
    data[at] ^= bits
    with suppress(InputError):
        assert model_hash(parse_model(bytes(data), "file")) == model_hash(MODEL)


def mutated(model, part, field, rng):
    """With one array cut short, scaled, or given one odd value."""
    value = np.array(getattr(getattr(model, part), field))
    odd = rng.choice([0, -1, 1, 0.5, 3, 40, -40, 4000, -4000, 1e9, -1e9])
    how = rng.integers(3)
    if how == 0 and value.size > 1:
        value = np.delete(value, -1, rng.integers(value.ndim))
    elif how == 1 and value.dtype.kind == "f":
        value *= odd
    elif value.size:
        value.flat[rng.integers(value.size)] = odd
    return replace(model, **{part: getattr(model, part)._replace(**{field: value})})


@settings(max_examples=150)
@given(st.sampled_from(FIELDS), st.integers(0, 2**32))
def test_a_model_with_odd_values_is_refused_or_safe_to_run(tmp_path_factory, place, seed):
    path = tmp_path_factory.mktemp("odd") / "line.model"
    with suppress(InputError):
        write_model(Model.of(mutated(PRINT, *place, np.random.default_rng(seed))), path)
        assert len(Inspector.load(path).inspect(FRAME).read) in (0, 32)
