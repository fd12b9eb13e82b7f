import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import InputError
from inspector.line.config import LineConfig, parse_config, read_config
from tests.support import ROOT

PLAIN = 'model = "línea.model"\n[camera]\nkind = "folder"\npath = "frames"\n'
EXAMPLES = sorted((ROOT / "configs").glob("*.toml"))
PLANT = Path("/plant").absolute()


def parse(text):
    return parse_config(text, PLANT / "line.toml")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_every_example_loads(path):
    assert read_config(path).model == ROOT / "configs" / "line1.model"


def test_the_manual_names_every_key():
    schema = LineConfig.model_json_schema()
    tables = [table for table in (schema, *schema["$defs"].values()) if "properties" in table]
    named = set(
        re.findall(r"\w+", "".join(re.findall("`.+?`", (ROOT / "docs/configuration.md").read_text("utf-8"))))
    )
    assert {key for table in tables for key in table["properties"]} <= named


def test_paths_are_relative_to_the_file():
    config = parse(PLAIN + "[job]\nfile = 'jobs\\today.csv'")
    assert (config.data, config.job.file) == (PLANT / "var", PLANT / "jobs/today.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_is_read_as_editors_save_it(tmp_path, encoding, newline):
    (tmp_path / "line.toml").write_text(PLAIN, encoding, newline=newline)
    assert read_config(tmp_path / "line.toml").model == tmp_path / "línea.model"


def test_an_encoding_that_would_be_a_guess_is_refused(tmp_path):
    (tmp_path / "line.toml").write_text(PLAIN, "cp1252")
    with pytest.raises(InputError, match="line 1: not UTF-8"):
        read_config(tmp_path / "line.toml")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("rat = 6", "camera.rat: unknown key"),
        ("rate = -1", "camera.rate: must be greater"),
        ("rate = nan", "camera.rate"),
        ("rate = 6,5", "line 5"),
        ("[jobs]", "jobs: unknown key"),
        ('[job]\nfile = ""', "job.file: must name"),
        ("[job]", "job: give a file or a counter"),
        ("[job.counter]\nstart = 1234\ncount = 5", "job.counter.start: must be text, in quotes"),
        ('[job]\nfile = "C:\\jobs\\a.csv"', "single quotes"),
        ('[job]\nfile = "jobs\\today.csv"', "single quotes"),
        ("[job]\nfile = “a.csv”", "straight quotes"),
        ('[zmq]\npublish = "5556"', "zmq.publish: must be an endpoint"),
        ('[zmq]\npublish = "tcp://*:5556"', "needs CURVE keys"),
        ('[zmq]\ncontrol = "tcp://192.168.0.2:5557"', "needs CURVE keys"),
        ('[zmq]\ncontrol = "tcp://127.0.0.1:5556"', "different endpoints"),
        ('[console]\nhost = "0.0.0.0"', "needs a password"),
        ("[console]\nport = 80800", "console.port"),
        ("[station]\nstop_after_rejects = true", "station.stop_after_rejects"),
    ],
)
def test_a_mistake_is_named(more, words):
    with pytest.raises(InputError, match=words):
        parse(PLAIN + more)


def test_an_unknown_camera_lists_the_kinds():
    with pytest.raises(InputError, match=r"camera\.kind: must be one of 'folder'"):
        parse(PLAIN.replace("folder", "webcam"))


@pytest.mark.parametrize(
    ("camera", "station", "deadline_ms"),
    [
        ('kind = "basler"', "", 150),
        ('kind = "basler"\ntrigger = "hardware"', "deadline_ms = 40", 40),
        ('kind = "basler"\ntrigger = "free"', "deadline_ms = 40", None),
        ('kind = "folder"\npath = "."\ntrigger = "software"', "", None),
        ('kind = "folder"\npath = "."\ntrigger = "software"', "deadline_ms = 40", 40),
    ],
)
def test_only_triggered_cards_have_a_deadline(camera, station, deadline_ms):
    assert parse(f'model = "m"\n[camera]\n{camera}\n[station]\n{station}').deadline_ms == deadline_ms


@given(st.sampled_from(EXAMPLES), st.integers(0, 900), st.integers(0, 5), st.text(max_size=4))
def test_a_typing_slip_gives_a_config_or_a_message(path, at, cut, typed):
    text = path.read_text()
    with suppress(InputError):
        assert isinstance(parse(text[:at] + typed + text[at + cut :]), LineConfig)
