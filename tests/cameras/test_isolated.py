"""Whatever needs the GigE emulator runs in a network namespace that has nothing but loopback."""

import subprocess
import sys

import pytest

from tests.cameras.emulated_line import score
from tests.cameras.gige import ADDRESS, ISOLATED, gige_emulator, is_isolated
from tests.cameras.scene import Scene
from tests.line.rig import Line, good_cards, write_numbers
from tests.support import ROOT


@pytest.fixture(scope="module")
def namespace():
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("a network namespace cannot be made here")


def test_the_gige_emulator_passes_the_suite(namespace, tmp_path):
    pytest.importorskip("gi")
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 't'}"]
    done = subprocess.run(
        [*ISOLATED, *command, "tests/cameras", "-k", "aravis"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("library", ["gi", "pypylon"])
@pytest.mark.parametrize(("trigger", "cards"), [("software", 22), ("hardware", 14)])
def test_frame_faults_fail_their_own_cards_and_shift_none(library, trigger, cards, namespace, tmp_path):
    pytest.importorskip(library)
    found = score(tmp_path, {"gi": "aravis", "pypylon": "basler"}[library], trigger, cards)
    assert found.pop("verdicts") == cards
    assert found.pop("faults") >= 4
    assert not any(found.values()), found


@pytest.mark.parametrize(
    ("library", "kind", "trigger"),
    [("cv2", "opencv", "software"), ("pypylon", "basler", "hardware"), ("gi", "aravis", "hardware")],
    ids=["stream", "pypylon", "gi"],
)
def test_cards_that_keep_moving_are_captured_with_no_model_and_followed_through_a_slip(
    library, kind, trigger, namespace, tmp_path
):
    pytest.importorskip(library)
    command = [sys.executable, "-m", "tests.cameras.moving_cards", tmp_path, kind, trigger]
    done = subprocess.run([*ISOLATED, *command], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if is_isolated():

    def test_an_aravis_camera_that_vanishes_takes_ready_down_and_is_reconnected(tmp_path):
        first, second = good_cards(2)
        scene = Scene(tmp_path)
        scene.show(first.frame)
        camera = {"kind": "aravis", "address": ADDRESS, "region": [0, 0, 640, 480], "timeout_ms": 3000}
        job = {"file": write_numbers(tmp_path / "job.csv", [first.expected, second.expected])}
        line = Line(tmp_path, camera=camera, job=job, station={"deadline_ms": 10_000})
        with gige_emulator(scene) as emulator, line:
            assert line.trigger().reason == "ok"
            emulator.kill()
            assert line.wait(lambda status: status.stop and not status.ready).stop.cause == "outage"
            scene.show(second.frame)
            with gige_emulator(scene):
                assert not line.wait(lambda status: not status.camera).ready
                line.ask("clear")
                assert line.trigger().reason == "ok"
