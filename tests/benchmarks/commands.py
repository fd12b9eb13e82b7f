"""Every command from its start to its end, on a small input and on ten times the usual one, all simulated.

python -m tests.benchmarks.commands [--size 0.1]
"""

import os
import time
from typing import NamedTuple

from inspector.simulator.cards import card, scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.benchmarks.line import IN_MEMORY, NEVER_STOPS, fill_journal
from tests.benchmarks.measuring import measured
from tests.benchmarks.replay import linked_frames, run_parts
from tests.line.rig import Line, good_cards, other_model, write_frames, write_numbers
from tests.support import DEMO_MODEL, free_port


class Sizes(NamedTuple):
    shown: int  # cards of the demo
    cards: int
    scans: int
    frames: int
    verdicts: int
    numbers: int


SMALL = Sizes(shown=6, cards=10, scans=30, frames=10, verdicts=100, numbers=1000)
TEN_TIMES = Sizes(shown=600, cards=1000, scans=300, frames=10_000, verdicts=100_000, numbers=1_000_000)
TEN_TIMES_THE_PIXELS = Setup(frame_size=(2048, 1536), char_px=32)


def teaching(folder, sizes, setup):
    yield "--help", "", measured("--help")
    yield "keys", "", measured("keys", folder / "keys")
    yield "demo", f"{sizes.shown} cards at 6 a second", measured("demo", "--cards", sizes.shown)
    made = "--cards", sizes.cards, "--scans", sizes.scans
    yield "simulate", f"{sizes.cards:,} cards, {sizes.scans} scans", measured("simulate", folder, *made)
    yield "train", f"{sizes.scans} scans", measured("train", folder / "scans", "--out", folder / "a.model")

    write_scans(folder / "own", scans(setup))
    measured("train", folder / "own", "--out", model := folder / "own.model")
    write_frames(folder, [(good := card(setup)).frame])
    checked = measured("check", folder / "card_1.bmp", "--model", model, "--expect", good.expected)
    yield "check", "{}×{}".format(*setup.frame_size), checked


def replaying(folder, sizes):
    frames = linked_frames(folder / "linked", Setup(), sizes.frames, ".bmp")
    source, given = (frames, "--expected", frames / "labels.csv"), f"{sizes.frames:,} BMP frames"
    outputs = "--out", folder / "verdicts.jsonl", "--report", folder / "replay.html"
    yield "replay", given, measured("replay", *source, "--model", DEMO_MODEL)
    yield "replay --out --report", given, measured("replay", *source, "--model", DEMO_MODEL, *outputs)
    models = "--model", other_model(folder), "--against", DEMO_MODEL
    yield "compare", given, measured("compare", *source, *models)
    yield "add-scans", given, measured("add-scans", *source, "card_1.bmp", "--to", folder / "added")


def start_to_ready(line):
    """Leaves the line running. Its memory is that of all its processes, with shared pages counted once."""
    began = time.perf_counter()
    line.start(until=lambda status: status.ready)
    seconds = time.perf_counter() - began
    memory = sum(process.memory_full_info().pss for process in line.processes().values())
    return {"s": f"{seconds:.2f}", "peak MB": round(memory / 1e6)}


def running(folder, sizes):
    camera, servers = {"trigger": "software", **IN_MEMORY}, ("modbus", "console")
    tables = {name: {"port": free_port()} for name in servers}
    line = Line(folder, good_cards(20), camera=camera, job=None, station=NEVER_STOPS, **tables)
    numbers = [f"8986{7919 * n + 1:028}" for n in range(max(sizes.numbers, sizes.verdicts))]
    first = line.cards[0].expected
    job = write_numbers(folder / "job.csv", [first, *numbers[1 : sizes.numbers]])
    fill_journal(data := line.config.data, numbers[: sizes.verdicts])
    os.sync()
    journal, listed = f"{sizes.verdicts:,} verdicts", f"a job of {sizes.numbers:,}"
    control = "--control", line.control

    yield "report", journal, measured("report", data, "--out", folder / "report.html")
    for suffix in "csv", "xlsx":
        yield f"export as {suffix}", journal, measured("export", data, "--out", folder / f"all.{suffix}")
    yield "find", journal, measured("find", data, numbers[0])
    captured = measured("capture", line.path, folder / "captured", "--cards", sizes.scans, "--job", job)
    yield "capture", f"{sizes.scans} scans, {listed}", captured
    try:
        yield "run, until ready", journal, start_to_ready(line)
        yield "since", journal, measured("since", *control)
        yield "watch", journal, measured("watch", line.publish, "--since", 0, "--count", sizes.verdicts)
        yield "job load", listed, measured("job", "load", job, "--amend", *control)
        for command, *arguments in (
            ["status"],
            ["trigger"],
            ["void", first],
            ["move", 1],
            ["clear"],
            ["model", other_model(folder)],
        ):
            yield command, listed, measured(command, *arguments, *control)
        line.stop()
        line.configure(job={"file": job})
        yield "preflight", listed, measured("preflight", line.path)
        yield "run again, until ready", f"{journal}, {listed}", start_to_ready(line)
        yield "plc", f"{sizes.cards:,} cards", measured("plc", line.path, "--cards", sizes.cards, "--rate", 0)
        yield "job close", listed, measured("job", "close", *control)
    finally:
        if line.process:
            line.stop()


def timings(folder, sizes, setup):
    folder.mkdir()
    yield from teaching(folder, sizes, setup)
    yield from replaying(folder, sizes)
    yield from running(folder / "station", sizes)


def commands(folder, size):
    import calibration.trainer  # noqa: F401  so that no timing includes compiling

    large = Sizes(*(max(small, round(size * full)) for small, full in zip(SMALL, TEN_TIMES, strict=True)))
    # One after the other, so that no line runs beside the other's timings.
    smalls = list(timings(folder / "small", SMALL, Setup()))
    for (command, small_input, small), (_, large_input, big) in zip(
        smalls, timings(folder / "large", large, TEN_TIMES_THE_PIXELS), strict=True
    ):
        row = {"command": f"`{command}`", "small input": small_input, **small, "large input": large_input}
        yield row | {f"large, {name}": value for name, value in big.items()}


if __name__ == "__main__":
    run_parts(__doc__, commands)
