import socket

import cv2
import pytest

from inspector.line.commissioning.preflight import check_line
from inspector.line.config import tcp_address
from tests.cameras.sources import live
from tests.line.rig import Line, good_cards, write_frames, write_numbers
from tests.support import WINDOWS, inspector


def failures(line):
    return {subject: detail for subject, ok, detail in check_line(line.config) if not ok}


def test_a_sound_line_passes_every_check_and_is_left_untouched(tmp_path):
    done = inspector("preflight", Line(tmp_path, good_cards(3)).path)
    assert (done.returncode, [row[:2] for row in done.stdout.splitlines()]) == (0, ["ok"] * 9), done.stdout
    assert [path.name for path in (tmp_path / "var").iterdir()] == (["lock"] if WINDOWS else [])


def test_each_fault_is_named_and_none_hides_another(tmp_path):
    line = Line(tmp_path, good_cards(3), recording={"min_free_mb": 1e12})
    write_numbers(tmp_path / "job.csv", ["12345"])
    with socket.create_server(tcp_address(line.control)):
        assert set(failures(line)) == {"job", "ports", "disk space"}
    line.configure(model="absent.model", camera={"kind": "folder", "path": "absent"}, recording=None)
    assert set(failures(line)) == {"model", "camera", "focus", "exposure", "reading"}
    assert inspector("preflight", line.path).returncode == 1


@pytest.mark.parametrize(
    ("spoil", "subject"),
    [(lambda frame: cv2.GaussianBlur(frame, (0, 0), 1.3), "focus"), (lambda frame: frame // 5, "exposure")],
)
def test_a_poor_image_is_caught(spoil, subject, tmp_path):
    line = Line(tmp_path, good_cards(3))
    write_frames(tmp_path / "frames", [spoil(card.frame) for card in line.cards])
    assert subject in failures(line)


def test_a_wired_camera_is_checked_with_no_pulse(tmp_path):
    with live("basler", tmp_path) as (table, show):
        show(good_cards(1)[0].frame)
        camera = table | {"trigger": "hardware", "region": [0, 0, 640, 480]}
        assert not failures(Line(tmp_path, camera=camera, station={"deadline_ms": 10_000}))
