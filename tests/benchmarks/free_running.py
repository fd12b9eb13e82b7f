"""Free-running: verdicts against the truth and against triggered cards, and the frame rate kept up with."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from inspector.api import Inspector
from inspector.cameras.camera import Frame
from inspector.judging.views import judge_views
from inspector.line.free_running.tracker import cards_in
from inspector.simulator.belt import Belt
from inspector.simulator.cards import scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from inspector.simulator.showcase import WHOLE_CARD
from tests.benchmarks.tables import print_table
from tests.line.rig import Line, write_frames, write_numbers
from tests.support import DEMO_MODEL, inspector

CARDS_PER_S, FRAMES_PER_S = 6, 60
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
    with Line(folder, camera={"trigger": "free", "rate": FRAMES_PER_S}, job=job) as line:
        line.wait(lambda status: status.finished or status.stop, 60 + len(belt) / 20)
        yield errors("free-running", belt.truth, [verdict.verdict == "pass" for verdict in line.verdicts()])
    stills = (card.middle_view for card in cards_in(Frame("", image) for image in belt))
    passes = [
        reader.inspect(still, truth.expected).passed for still, truth in zip(stills, belt.truth, strict=True)
    ]
    yield errors("one frame of each, as if triggered", belt.truth, passes)


def speed(folder, name, setup, frames_per_card, seconds):
    """A looped belt of good cards in memory: at full speed, and then at the camera's rate."""
    write_scans(folder / "scans", scans(setup, 20))
    assert inspector("train", folder / "scans", "--out", folder / "large.model").returncode == 0
    belt = Belt(setup, 8, bad=0, frames_per_card=frames_per_card, stops=0, lulls=0)
    images, reader = list(belt), Inspector.load(folder / "large.model")

    def row(path, rate, share):
        return {"cards": name, "path": path, "frames/s": round(rate), "share of a core": f"{share:.0%}"}

    began = time.process_time()
    cards = zip(cards_in(Frame("", image) for image in images), belt.truth, strict=True)
    passed = sum(judge_views(reader, card.images, truth.record)[0].passed for card, truth in cards)
    rate = len(images) / (time.process_time() - began)
    yield row(f"tracking and judging; {passed} of {belt.cards} passed", rate, 1)
    yield row("the same at the camera's rate, by proportion", FRAMES_PER_S, FRAMES_PER_S / rate)

    write_frames(folder / "frames", images)
    for path, rate in (("all processes of the line", 0), ("the same at the camera's rate", FRAMES_PER_S)):
        cards_per_s, share = on_the_line(folder, rate, seconds)
        yield row(path, cards_per_s * len(images) / belt.cards, share)


def on_the_line(folder, rate, seconds):
    """Cards a second, and the share of a core that all processes take together."""
    with Line(
        folder,
        model="large.model",
        data=f"var-{rate}",
        camera={"trigger": "free", "loop": True, "preload": True, "rate": rate},
        station={"stop_after_rejects": 0},
        recording={"frames": "none"},
    ) as line:
        processes = line.processes().values()

        def counts():
            """Just after a verdict, so that no part of a card is counted."""
            last = line.status().seq
            seq = line.wait(lambda status: status.seq > last).seq
            return np.array([seq, sum(sum(one.cpu_times()[:2]) for one in processes), time.monotonic()])

        first = counts()
        time.sleep(seconds)
        cards, cpu_s, taken_s = counts() - first
    return cards / taken_s, cpu_s / taken_s


def speeds(seconds):
    for case in (
        ("one number, grey, 50 frames a card", LARGE, 300 / CARDS_PER_S),
        ("whole, colour, 10 frames a card", WHOLE_CARD, FRAMES_PER_S / CARDS_PER_S),
    ):
        with tempfile.TemporaryDirectory() as folder:
            yield from speed(Path(folder), *case, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=500)
    cards = parser.parse_args().cards
    with tempfile.TemporaryDirectory() as folder:
        print_table("A simulated belt at 6 cards/s and 60 frames/s", list(accuracy(Path(folder), cards)))
    print_table("Free-running at 1280×960, from memory", speeds(3 + cards / 100))


if __name__ == "__main__":
    main()
