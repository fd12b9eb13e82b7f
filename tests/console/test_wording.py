from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.console.training import Training
from inspector.console.wording import plain
from inspector.errors import InputError
from tests.support import wait_for


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("/srv/line 1/var/uploads/0f3a/my job.csv, row 2: no", "my job.csv, row 2: no"),
        ("cannot read the model /opt/models/a.model: gone", "cannot read the model a.model: gone"),
        ("they are 7 pixels tall, or point at the number with --region", "they are 7 pixels tall"),
        (
            "a.csv and b.csv could be the labels; choose one with --labels",
            "a.csv and b.csv could be the labels",
        ),
    ],
)
def test_the_stations_folders_and_options_are_left_out(said, shown):
    assert plain(said, [Path("/srv/line 1/var")]) == shown


@pytest.mark.parametrize("text", ["6 cards/s and 09/31", "rtsp://camera/live/1", "left out: a --b.png"])
def test_other_text_stays(text):
    assert plain(text) == text


@given(st.text(st.characters(exclude_characters="/-")))
def test_text_with_no_path_or_option_stays(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    ("advice", "option"),
    [
        ("take those columns out or give --fields iccid,card no", "--fields=iccid,card no"),
        ("give --skip-weak-codes", "--skip-weak-codes"),
    ],
)
def test_a_refusals_option_becomes_a_choice_at_the_panel(tmp_path, advice, option):
    given, scans = [], Mock(revision="1", all=dict)

    def refuse(*arguments):
        given.append(arguments)
        raise InputError(f"It is faint. To leave it unchecked, {advice}")

    training = Training(tmp_path, scans, tmp_path, plain)
    training._run = refuse
    with pytest.raises(InputError, match="Train again"):
        training.waivers()
    for waivers in list, training.waivers, list:
        training.start(None, None, None, waivers())
        wait_for(lambda: training.progress is None)
        assert training.state()["failure"]["message"] == "It is faint."
    assert [option in arguments for arguments in given] == [False, True, False]
