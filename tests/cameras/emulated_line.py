"""The real line, with a camera emulator that is shown cards and made to fail.

`python -m tests.cameras.emulated_line FOLDER KIND TRIGGER CARDS` prints the score as JSON.
"""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from inspector.api import Inspector
from inspector.simulator.cards import line_cards
from inspector.simulator.setup import Setup
from tests.cameras.basler_emulator import basler_table, faulty_environment
from tests.cameras.gige import ADDRESS, ISOLATED, gige_emulator, is_isolated
from tests.cameras.scene import TIMEOUT_MS, Scene
from tests.line.rig import SLOW_START_S, Line, write_numbers
from tests.support import DEMO_MODEL, ROOT

# Each leaves its card with no sound frame. A late or untaken frame shows only with a software trigger.
FAULTS = {
    "hardware": ["lost", "incomplete", "repeated", "out of order"],
    "software": ["lost", "incomplete", "repeated", "out of order", "reset", "no frame", "late"],
}
RESET_AFTER = 120  # Aravis takes a GigE id less than 100 behind for a late packet, and ignores its frame


def plan_faults(trigger, count):
    spacing = 3 if count < 100 else 10
    kinds = FAULTS[trigger] * count
    faults = dict(zip(range(2, count - 1, spacing), kinds, strict=False))
    if trigger == "hardware":
        faults |= dict.fromkeys(range(RESET_AFTER + 5, count - 1, RESET_AFTER), "reset")
    return faults


def score(folder, kind, trigger, count):
    command = [sys.executable, "-m", __name__, str(folder), kind, trigger, str(count)]
    done = subprocess.run([*ISOLATED, *command], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def run(folder, kind, trigger, count):
    cards, faults = list(line_cards(Setup(), count, seed=6)), plan_faults(trigger, count)
    scene = Scene(folder)
    scene.show(cards[0].frame)
    gige = {"kind": "aravis", "address": ADDRESS, "frame_rate": 500, "trigger_line": "Line0"}
    table = basler_table(scene) if kind == "basler" else gige
    line = Line(
        folder,
        camera=table | {"trigger": trigger, "region": [0, 0, 640, 480], "timeout_ms": TIMEOUT_MS},
        job={"file": write_numbers(folder / "job.csv", [card.expected for card in cards])},
        station={"deadline_ms": 10_000, "stop_after_rejects": 0},
    )
    with ExitStack() as stack:
        if kind == "aravis":
            stack.enter_context(gige_emulator(scene))
        line.launch(env=faulty_environment(scene) if kind == "basler" else None)
        stack.callback(line.stop)
        line.wait(lambda status: status.ready, SLOW_START_S)
        for index, card in enumerate(cards):
            scene.show(card.frame, faults.get(index, ""))
            line.trigger(tag=index) if trigger == "software" else scene.pulse()
        verdicts = line.verdicts(count)
    pairs = list(zip(cards, verdicts, strict=False))
    bad_frames = {index for index, verdict in enumerate(verdicts) if verdict.reason == "bad_frame"}
    seen = [pair for index, pair in enumerate(pairs) if index not in bad_frames]
    owners = {card.printed: card for card in cards if not card.defect}
    reader = Inspector.load(DEMO_MODEL)
    return {
        "verdicts": len(verdicts),
        "faults": len(faults),
        "faults missed": len(faults.keys() - bad_frames),
        "other bad frames": len(bad_frames - faults.keys()),
        "on another card": sum(
            verdict.expected != card.expected
            or (not card.defect and owners.get(verdict.read, card) is not card)
            for card, verdict in pairs
        ),
        "not as the image alone": sum(
            verdict.reason != reader.inspect(card.frame, card.expected).reason for card, verdict in seen
        ),
        "wrong passes": sum(card.verdict == "fail" and verdict.verdict == "pass" for card, verdict in pairs),
        "good rejected": sum(card.verdict == "pass" and verdict.verdict == "fail" for card, verdict in seen),
    }


if __name__ == "__main__":
    assert is_isolated()
    folder, kind, trigger, count = sys.argv[1:]
    print(json.dumps(run(Path(folder), kind, trigger, int(count))))
