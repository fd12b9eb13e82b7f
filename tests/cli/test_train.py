import json
import os
import re
import shutil
import signal
import subprocess

import platformdirs
import pytest

from inspector.records.images import save_image
from inspector.records.model_file import read_model
from inspector.simulator import cards
from inspector.simulator.setup import Setup
from tests.support import INSPECTOR, inspector


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """Named by their numbers, one of them wrongly."""
    folder = tmp_path_factory.mktemp("scans")
    for index, card in enumerate(cards.scans(Setup(), 11)):
        save_image(folder / f"{card.printed if index else '1' + card.printed[1:]}.png", card.frame)
    return folder


@pytest.fixture
def out(tmp_path, demo_model):
    return shutil.copy(demo_model, tmp_path / "line.model")


def test_teaching_repeats_reports_and_keeps_the_old_model(scans, out, tmp_path, demo_model):
    (tmp_path / "file").touch()
    homeless = os.environ | dict.fromkeys(["HOME", "XDG_CONFIG_HOME"], str(tmp_path / "file" / "home"))
    homeless["XDG_CACHE_HOME"] = platformdirs.user_cache_dir()  # or the kernels would compile again
    done = inspector("train", scans, "--out", out, "--method", "qr", env=homeless)
    model = read_model(out)
    assert (done.returncode, model.method) == (0, "qr")
    assert re.fullmatch(r"([A-Za-z ]+\.\.\.\n){4,}", done.stderr)
    assert "position 1 is labelled 1 but shows 8" in done.stdout
    assert model.hash in done.stdout

    page = (tmp_path / "line.model.html").read_text()
    for part in (model.hash, "but shows 8", "Mean cells", "Joint contribution", "Closest pairs", "a blot"):
        assert part in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}

    again = inspector("train", scans, "--out", out, "--method", "qr", "--json")
    *progress, summary = map(json.loads, again.stdout.splitlines())
    assert {tuple(step) for step in progress} == {("stage", "done", "total")}
    assert (summary["model"], summary["scans"], len(summary["left_out"])) == (model.hash, 10, 1)
    assert (tmp_path / "line.model.previous").read_bytes() == demo_model.read_bytes()


def test_an_interrupted_training_leaves_the_old_model(scans, out, demo_model):
    # A shell's background job inherits an ignored Ctrl-C.
    command = ["env", "--default-signal=INT", *INSPECTOR, "train", scans, "--out", out, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "Checking" in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert list(out.parent.iterdir()) == [out]
    assert out.read_bytes() == demo_model.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent --out line.model", "absent"),
        (". --out line.model", "holds no PNG"),
        ("SCANS --out .", "is a folder"),
        ("SCANS --out line.model/new.model", "not a folder that you may write in"),
        ("SCANS --out line.model --region 1,2,3", "X,Y,WIDTH,HEIGHT"),
        ("SCANS --out line.model --labels absent.csv", "absent.csv"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_old_model(scans, out, demo_model, arguments, message):
    done = inspector(
        "train", *(scans if word == "SCANS" else word for word in arguments.split()), cwd=out.parent
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert out.read_bytes() == demo_model.read_bytes()
