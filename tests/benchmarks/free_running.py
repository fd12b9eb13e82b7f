"""Free-running: verdicts against the truth and against triggered cards, and the frame rate kept up with."""

import argparse
import tempfile
import time
from pathlib import Path

from inspector.api import Inspector
from inspector.cameras.camera import Frame
from inspector.judging.views import judge_views
from inspector.line.free_running.tracker import cards_in
from inspector.simulator.belt import Belt
from inspector.simulator.cards import scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.benchmarks.tables import print_table
from tests.line.rig import Line, write_frames, write_numbers
from tests.support import DEMO_MODEL, inspector

CARDS_PER_S = 6
LARGE = Setup(frame_size=(1280, 960), char_px=20)


def errors(way, truths, passes):
    pairs = list(zip(truths, passes, strict=False))
    good = [passed for truth, passed in pairs if truth.verdict == "pass"]
    bad = [passed for truth, passed in pairs if truth.verdict == "fail"]
    return {
        "way": way,
        "cards": len(truths),
        "verdicts": len(passes),
        "good rejected": f"{good.count(False)} of {len(good)}",
        "bad passed": f"{bad.count(True)} of {len(bad)}",
    }


def accuracy(folder, cards):
    """The belt goes through the real line at 60 frames/s, from files in `folder`."""
    belt, reader = Belt(Setup(), cards, seed=6), Inspector.load(DEMO_MODEL)
    write_frames(folder / "frames", belt)
    job = {"file": write_numbers(folder / "job.csv", [truth.expected for truth in belt.truth])}
    with Line(folder, camera={"trigger": "free", "rate": 10 * CARDS_PER_S}, job=job) as line:
        line.wait(lambda status: status.finished or status.stop, 60 + len(belt) / 20)
        yield errors("free-running", belt.truth, [verdict.verdict == "pass" for verdict in line.verdicts()])
    stills = (card.middle_view for card in cards_in(Frame("", image) for image in belt))
    passes = [
        reader.inspect(still, truth.expected).passed for still, truth in zip(stills, belt.truth, strict=True)
    ]
    yield errors("one frame of each, as if triggered", belt.truth, passes)


def speed(folder, seconds):
    """A looped belt in memory, with as many frames of each card as 300 frames/s would give."""
    write_scans(folder / "scans", scans(LARGE))
    assert inspector("train", folder / "scans", "--out", folder / "large.model").returncode == 0
    belt = Belt(LARGE, 8, bad=0, frames_per_card=300 / CARDS_PER_S, stops=0, lulls=0)
    images, reader = list(belt), Inspector.load(folder / "large.model")
    began = time.process_time()
    for card in cards_in(Frame("", image) for image in images):
        judge_views(reader, card.images, None)
    yield {
        "path": "tracking and judging, one core",
        "frames/s": round(len(images) / (time.process_time() - began)),
    }

    write_frames(folder / "frames", images)
    camera = {"trigger": "free", "loop": True, "preload": True}
    with Line(
        folder,
        model="large.model",
        camera=camera,
        station={"stop_after_rejects": 0},
        recording={"frames": "none"},
    ) as line:
        first, began = line.wait(lambda status: status.seq).seq, time.monotonic()
        time.sleep(seconds)
        rate = (line.status().seq - first) / (time.monotonic() - began) * len(images) / belt.cards
    yield {"path": "grabber, station and journal", "frames/s": round(rate)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=500)
    cards = parser.parse_args().cards
    with tempfile.TemporaryDirectory() as folder:
        print_table("A simulated belt at 6 cards/s and 60 frames/s", list(accuracy(Path(folder), cards)))
    with tempfile.TemporaryDirectory() as folder:
        print_table("Free-running at 1280×960, from memory", list(speed(Path(folder), 3 + cards / 100)))


if __name__ == "__main__":
    main()
