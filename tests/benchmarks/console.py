"""The console's cost to a running line, and its pages on a large journal. Cards are simulated."""

import argparse
import random
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event

import numpy as np

from inspector.simulator.cards import line_cards, scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from tests.benchmarks.tables import print_table
from tests.console.rig import ConsoleLine, chromium, go, touch_screen
from tests.line.rig import write_numbers
from tests.support import inspector

SETUP = Setup(frame_size=(1280, 960), char_px=20)
RATE = 6
DEADLINE_MS = 150
VIEWS = ("Line", "Rejects", "Teach")


def grow_journal(line, rows):
    """Add a closed job's verdicts in bulk, one in fifty a reject. Returns its numbers."""
    draw = random.Random(0)
    numbers = [f"8986{draw.randrange(10**28):028}" for _ in range(rows)]
    with line:
        line.ask("load_job", file=str(write_numbers(line.folder / "large.csv", numbers)))
        model = line.trigger()
        line.ask("close_job")

    def verdicts():
        for seq, number in enumerate(numbers[1:], 2):
            fields = {"seq": seq, "record": seq, "expected": number, "read": number, "positions": ()}
            outcome = ("pass", "ok") if seq % 50 else ("fail", "print_defect")
            verdict = model.model_copy(update=fields | dict(zip(("verdict", "reason"), outcome, strict=True)))
            yield seq, model.job_id, outcome[1], number, number, verdict.model_dump_json(warnings=False)

    with closing(sqlite3.connect(line.config.data / "journal.sqlite")) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        database.executemany("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, 0, ?)", verdicts())
        database.execute("UPDATE line SET progress = json_set(progress, '$.counters.cards', ?)", (rows,))
    return numbers


def run_cards(line, seconds):
    """Trigger at the line's rate. Returns each verdict with the time that its PLC waited, in ms."""
    line.ask("load_job", name="shift", reuse=True)
    with line.journal() as journal:
        shown = journal.progress().frames
    answers, start = [], time.monotonic()
    with line.client() as client:
        for index in range(round(seconds * RATE)):
            time.sleep(max(0, start + index / RATE - time.monotonic()))
            card = line.cards[(shown + index) % len(line.cards)]
            asked = time.monotonic()
            verdict = client.trigger(index, card.expected)
            answers.append((verdict, 1000 * (time.monotonic() - asked)))
            if verdict.passed:  # the frames come round again, and must not be duplicates
                client.ask({"op": "void", "seq": verdict.seq})
    line.ask("close_job")
    return answers


def keep_training(line, done):
    finished = 0
    while not done.is_set():
        line.post("training").raise_for_status()
        while (state := line.get("training"))["progress"] and not done.wait(0.2):
            pass
        assert not state["error"], state["error"]
        finished += state["candidate"] is not None
    line.post("training/cancel")
    return finished


def line_row(load, answers, trainings="–"):
    waits = [wait_ms for _, wait_ms in answers]
    return {
        "load": load,
        "cards": len(answers),
        "late": sum(verdict.reason == "late" for verdict, _ in answers),
        **{
            name: f"{np.percentile(waits, at):.1f}"
            for name, at in (("median ms", 50), ("p99 ms", 99), ("worst ms", 100))
        },
        "trainings finished": trainings,
    }


def line_rows(line, browser, seconds):
    yield line_row("no browser", run_cards(line, seconds / 3))
    with ExitStack() as stack:
        pages = [stack.enter_context(touch_screen(browser, line.url, (1920, 1080))) for _ in VIEWS]
        for page, view in zip(pages, VIEWS, strict=True):
            go(page, view)
        done = Event()
        training = stack.enter_context(ThreadPoolExecutor(1)).submit(keep_training, line, done)
        try:
            answers = run_cards(line, seconds)
        finally:
            done.set()
        yield line_row("three browsers and a training", answers, training.result())


def timed(what, work, times=5):
    took = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        took.append(1000 * (time.perf_counter() - start))
    return {"what": what, "median ms": f"{np.median(took):,.0f}", "worst ms": f"{max(took):,.0f}"}


def page_rows(line, browser, numbers):
    drawn = {
        "line": "#latest .number",
        "rejects": "#cards .tile",
        "job": "#jobs .tile",
        "teach": "#scans .tile",
        "log": "#events tr",
    }
    with touch_screen(browser, line.url, (1920, 1080)) as page:

        def load(view):
            page.goto("about:blank")
            page.goto(f"{line.url}/#{view}")
            page.wait_for_function("selector => document.querySelector(selector)", arg=drawn[view])

        for view in drawn:
            yield timed(f"Chromium loads and draws {view.title()}", lambda view=view: load(view))
    for what, path, times in (
        ("a page of the oldest rejects", f"cards?before={len(numbers) // 10}", 5),
        ("rejects of a reason that never occurred", "cards?reason=fault", 5),
        ("search by a whole number", f"cards?number={numbers[1]}", 5),
        ("search by its last four digits", f"cards?number={numbers[1][-4:]}", 5),
        ("a reject's picture", f"cards/{line.get('cards')['cards'][0]['seq']}/picture", 5),
        ("the large job's reconciliation", "jobs/1", 1),
        ("its reprint list as xlsx", "jobs/1/reprint.xlsx", 1),
        ("its report", "jobs/1/report", 1),
    ):
        yield timed(what, lambda path=path: line.http.get(f"/api/{path}").raise_for_status(), times)
    yield timed("/metrics", lambda: line.http.get("/metrics").raise_for_status())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="verdicts in the journal")
    parser.add_argument("--seconds", type=float, default=60, help="of cards under load")
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folder = Path(scratch)
        write_scans(folder / "scans", scans(SETUP, 30))
        inspector("train", folder / "scans", "--out", folder / "line.model", check=True)
        line = ConsoleLine(
            folder,
            line_cards(SETUP, 60, bad=0.1),
            model="line.model",
            camera={"trigger": "software", "loop": True, "preload": True},
            station={"deadline_ms": DEADLINE_MS, "stop_after_rejects": 0},
            job=None,
        )
        numbers = grow_journal(line, size.rows)
        with line:
            batch = line.upload({path.name: path.read_bytes() for path in (folder / "scans").iterdir()})
            line.post("scans/upload", batch=batch).raise_for_status()
            title = f"Trigger to verdict at {RATE} cards/s, 1280×960, with a deadline of {DEADLINE_MS} ms"
            print_table(title, line_rows(line, browser, size.seconds))
            print_table(f"The console on {size.rows:,} verdicts", page_rows(line, browser, numbers))


if __name__ == "__main__":
    main()
