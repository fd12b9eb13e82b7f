import json
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.protocol.requests import Request, Trigger, parse_request

OPS = [kind.model_fields["op"].default for kind in get_args(Request)]
KEYS = sorted({name for kind in get_args(Request) for name in kind.model_fields})
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=2),
)


@given(st.sampled_from(OPS), st.dictionaries(st.sampled_from(KEYS), values, max_size=3) | st.binary())
def test_anything_is_a_request_or_gets_an_error(op, fields):
    text = fields if isinstance(fields, bytes) else json.dumps({"op": op} | fields).encode()
    try:
        request = parse_request(text)
    except InputError as error:
        assert str(error)
    else:
        assert parse_request(request.model_dump_json().encode()) == request


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"op": "trigger", "expect": "1234"}, "expect: unknown key"),
        ({"op": "trigger", "expected": 1234}, "expected: must be text"),
        ({"op": "trigger", "tag": 1.5}, "tag: must be a whole number or text"),
        ({"op": "since", "seq": -1}, "seq: must be greater"),
        ({"op": "dance"}, "op: must be one of 'trigger'"),
        ({}, "op: is missing"),
        ({"op": "void"}, "either seq or number"),
        ({"op": "load_job"}, "a file or a counter"),
        ({"op": "note", "what": "x" * 70_000}, "at most 65536 bytes"),
    ],
)
def test_an_error_names_the_field(request_, words):
    with pytest.raises(InputError, match=words):
        parse_request(json.dumps(request_).encode())


@pytest.mark.parametrize("tag", [7, "7", None])
def test_a_tag_keeps_its_type(tag):
    assert parse_request(Trigger(tag=tag).model_dump_json().encode()).tag == tag
