import shutil
from functools import partial

import pytest

from inspector.api import Inspector
from inspector.protocol.verdict import Verdict
from inspector.records.recorder import Recorder
from inspector.records.recording import FOLDER
from inspector.records.recording_settings import RecordingSettings
from inspector.simulator.cards import card
from inspector.simulator.sets import write_line
from inspector.simulator.setup import Setup
from inspector.vision.drawing import Overlay
from inspector.vision.reason import Reason
from tests.support import DEMO_MODEL


@pytest.fixture(scope="session")
def cards():
    """Cards 3, 5 and 8 are bad."""
    defects = ["", "", "wrong", "", "blot", "", "", "no-card", "", ""]
    return [card(Setup(), 7, index, defect) for index, defect in enumerate(defects)]


@pytest.fixture(scope="session")
def _frames(tmp_path_factory, cards):
    write_line(folder := tmp_path_factory.mktemp("frames"), cards)
    return folder


@pytest.fixture
def frames(_frames, tmp_path):
    """A folder of the cards with expected.csv and truth.csv, free to change."""
    return shutil.copytree(_frames, tmp_path / "frames")


@pytest.fixture
def recording(tmp_path, cards):
    """Every card, a tenth of a second apart; the line failed card 2 as late and card 4 as a duplicate."""
    inspector, recorder = (
        Inspector.load(DEMO_MODEL),
        Recorder(tmp_path, RecordingSettings(frames="all", min_free_mb=0)),
    )
    for seq, one in enumerate(cards, 1):
        result = inspector.inspect(one.frame, one.expected)
        time = f"2026-03-01T08:00:{seq / 10:04.1f}Z"
        verdict = Verdict.of(
            result, seq=seq, frame=f"card_{seq:04}.png", tag=seq, model=inspector.model.hash, time=time
        )
        if reason := {2: Reason.LATE, 4: Reason.DUPLICATE}.get(seq):
            verdict = verdict.failed(reason, "on the line")
        recorder.record(verdict, DEMO_MODEL.read_bytes(), one.frame, partial(Overlay.of, result))
    recorder.close(60)
    return tmp_path / FOLDER
