"""A running line with its journal on, on simulated cards: throughput, latency, large jobs and memory.

python -m tests.benchmarks.line [--part throughput|latency|million|memory] [--size 0.1] [--against CHECKOUT]

For `latency`, the floor (see floor.py), this checkout's line with each of three models, and any other
checkout's line all run at once. They take cards in turn, so that each meets the same machine.
"""

import argparse
import os
import random
import sqlite3
import tempfile
import threading
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from inspector.line.job_files import prepare_list
from inspector.protocol.client import Client
from inspector.protocol.requests import Void
from inspector.protocol.status import Counters, Job
from inspector.protocol.verdict import Verdict, now
from inspector.records.journal import Journal
from inspector.records.journal_audit import audit
from inspector.records.journal_migration import chain_rows
from inspector.simulator.cards import line_cards, scans
from inspector.simulator.sets import write_scans
from inspector.simulator.setup import Setup
from inspector.vision.reason import Reason
from tests.benchmarks.floor import bare_line
from tests.benchmarks.tables import print_table
from tests.line.rig import SLOW_START_S, Line, good_cards, write_frames, write_numbers
from tests.support import ROOT, inspector, wait_for

LARGE = Setup(frame_size=(1280, 960), char_px=20)
IN_MEMORY = {"loop": True, "preload": True}
NEVER_STOPS = {"stop_after_rejects": 0}


def throughput(folder, size):
    numbers = []
    cards = line_cards(Setup(), round(3000 * size), bad=0)
    write_frames(folder / "frames", (numbers.append(card.expected) or card.frame for card in cards))
    write_numbers(folder / "job.csv", numbers)
    os.sync()  # or the first commits would wait for these files
    line, began = Line(folder, job={"file": "job.csv"}), time.monotonic()
    with line.subscriber() as subscriber:
        line.launch()
        next(iter(subscriber))
        ready_s = time.monotonic() - began
    while not line.status().finished:
        time.sleep(0.5)
    line.stop()
    verdicts = line.verdicts()
    yield {
        "640×480 cards, BMP from the page cache": len(verdicts),
        "passed": sum(verdict.passed for verdict in verdicts),
        "cards/s": round((len(verdicts) - 1) / (verdicts[-1].time - verdicts[0].time).total_seconds()),
        "start to first verdict, s": f"{ready_s:.1f}",
    }


def running(checkout):
    """Options for a command, so that it and its children import this checkout's code."""
    return {"cwd": checkout, "env": os.environ | {"PYTHONPATH": str(checkout)}}


def large_line(folder, *teaching, checkout=ROOT, **tables):
    write_scans(folder / "scans", scans(LARGE))
    taught = inspector(
        "train", folder / "scans", "--out", folder / "large.model", *teaching, **running(checkout)
    )
    assert taught.returncode == 0, taught.stderr
    camera = {"trigger": "software", **IN_MEMORY}
    cards = line_cards(LARGE, 20, bad=0)
    return Line(folder, cards, "large.model", camera=camera, job=None, station={"deadline_ms": 150}, **tables)


def timed_cards(line, label, rate, count, while_=lambda: False):
    """From the client's send to its reply. Each pass is voided, untimed, so that its frame can pass again."""
    times_ms, passed = [], 0
    with line.client() as client:
        seq, due = line.status().seq, time.monotonic()
        shown = line.frames_shown = getattr(line, "frames_shown", 0)
        while len(times_ms) < count or while_():
            time.sleep(max(0, (due := due + 1 / rate) - time.monotonic()))
            number, began = (
                line.cards[(shown + len(times_ms)) % len(line.cards)].expected,
                time.perf_counter(),
            )
            verdict = client.trigger(seq + len(times_ms), number)
            times_ms.append(1000 * (time.perf_counter() - began))
            if verdict.passed:
                passed += 1
                client.ask(Void(seq=verdict.seq))
    line.frames_shown += len(times_ms)
    percentiles = np.percentile(times_ms, [50, 99, 100])
    row = {"1280×960 over ZeroMQ": label, "cards/s": rate, "cards": len(times_ms), "passed": passed}
    return row | {
        f"{name}, ms": f"{ms:.2f}" for name, ms in zip(("median", "p99", "worst"), percentiles, strict=True)
    }


class Contender:
    """A line of any checkout, or the floor. It is asked in plain JSON, which all of them take."""

    def __init__(self, label, client, station_pid, numbers):
        self.label, self._client, self._numbers, self._cards = label, client, numbers, 0
        self._threads = Path(f"/proc/{station_pid}/task")

    def card(self, slot_s):
        """Its latency and the station's CPU time, in ms, and whether it passed. Voiding it is in neither."""
        request = {
            "op": "trigger",
            "tag": self._cards,
            "expected": self._numbers[self._cards % len(self._numbers)],
        }
        self._cards += 1
        cpu_ms, began = self._cpu_ms(), time.perf_counter()
        reply = self._client.ask(request)
        latency_ms = 1000 * (time.perf_counter() - began)
        time.sleep(max(0, began + slot_s / 2 - time.perf_counter()))
        cpu_ms = self._cpu_ms() - cpu_ms
        if passed := reply["verdict"]["verdict"] == "pass":
            self._client.ask({"op": "void", "seq": reply["seq"]})
        time.sleep(max(0, began + slot_s - time.perf_counter()))
        return latency_ms, cpu_ms, passed

    def _cpu_ms(self):
        return sum(int(file.read_text().split()[0]) for file in self._threads.glob("*/schedstat")) / 1e6


def contender(stack, label, folder, checkout, *teaching):
    line = large_line(folder, *teaching, checkout=checkout, zmq={"control": f"ipc://{folder}/control"})
    stack.callback(line.launch(**running(checkout)).stop)
    client = stack.enter_context(Client(line.control, timeout_s=SLOW_START_S))
    wait_for(lambda: client.ask({"op": "status"})["ready"])
    [station] = (
        each
        for each in line.processes()["supervisor"].children()
        if "station" in " ".join(each.cmdline()).split()
    )
    return Contender(label, client, station.pid, [card.expected for card in line.cards])


def latency(folder, size, against=()):
    with ExitStack() as stack:
        pid = stack.enter_context(bare_line(folder / "floor", int(np.prod(LARGE.frame_size))))
        client = stack.enter_context(Client(f"ipc://{folder}/floor/control", timeout_s=SLOW_START_S))
        contenders = [
            Contender("the floor", client, pid, ["8" * 32]),
            contender(stack, "one number", folder / "number", ROOT, "--no-design"),
            contender(
                stack, "one secret number", folder / "secret", ROOT, "--no-design", "--secret", "number"
            ),
            contender(stack, "number and design", folder / "design", ROOT),
            *(contender(stack, each.name, folder / str(n), each) for n, each in enumerate(against)),
        ]
        os.sync()
        order = random.Random(0)
        for rate, count in (100, 100), (6, round(200 * size)), (60, round(900 * size)):
            cards = {each: [] for each in contenders}
            for _ in range(count):
                for each in order.sample(contenders, len(contenders)):
                    cards[each].append(each.card(1 / rate))
            floor_ms = np.median([ms for ms, _, _ in cards[contenders[0]]])
            for each in contenders if rate < 100 else ():  # the first round only warms up
                times_ms, cpu_ms, passed = zip(*cards[each], strict=True)
                median, p99, worst = np.percentile(times_ms, [50, 99, 100])
                yield {
                    "1280×960 over ZeroMQ": each.label,
                    "cards/s, of all together": rate,
                    "cards": count,
                    "passed": sum(passed),
                    "median, ms": f"{median:.2f}",
                    "times the floor": f"{median / floor_ms:.2f}",
                    "p99, ms": f"{p99:.2f}",
                    "worst, ms": f"{worst:.2f}",
                    "station's CPU, ms": f"{np.median(cpu_ms):.2f}",
                }


def fill_journal(data, numbers):
    """As if a closed job had passed all but one in fifty, in one transaction rather than a million."""
    data.mkdir()
    measures = {"confidence": 0.987, "quality": 0.912, "focus": 1.013, "contrast": 0.994, "glare": 0.0}
    passed = Verdict(
        seq=0,
        verdict="pass",
        reason="ok",
        expected="N",
        read="N",
        frame="card.png",
        model="0" * 16,
        **measures,
    )
    texts = {
        reason: each.model_dump_json().replace('"seq":0', '"seq":%d').replace('"N"', '"%s"')
        for reason, each in {"ok": passed, "mismatch": passed.failed(Reason.MISMATCH, "")}.items()
    }
    rows = (
        (n, reason := "ok" if n % 50 else "mismatch", each, each, texts[reason] % (n, each, each))
        for n, each in enumerate(numbers, 1)
    )
    with Journal(data) as journal:
        with sqlite3.connect(journal.path) as database:
            database.execute("PRAGMA cache_size = -400000")
            database.executemany("INSERT INTO verdicts VALUES (?, 1, ?, ?, ?, 0, ?)", rows)
            chain_rows(database)
        database.close()
    with Journal(data) as journal:
        order = prepare_list(write_numbers(data / "filled.csv", numbers), data, keep=True).listing
        job = Job(id=1, name="filled", order=order, listing=order, cards=len(numbers), closed=now())
        progress = journal.progress().but(counters=Counters(cards=len(numbers)), last_closed=1)
        journal.add_event(progress, "note", "filled", jobs=[job])


def million(folder, size):
    line, generator, seconds = large_line(folder), random.Random(0), {}
    numbers = [f"8986{generator.randrange(10**28):028}" for _ in range(round(1_000_000 * size))]
    write_numbers(folder / "million.csv", numbers)
    fill_journal(line.config.data, numbers)
    os.sync()

    def timed(label, function, *arguments, **fields):
        began = time.perf_counter()
        function(*arguments, **fields)
        seconds[label] = time.perf_counter() - began

    def beside(label, op, **fields):
        work = threading.Thread(target=timed, args=[label, line.ask, op], kwargs=fields)
        work.start()
        return timed_cards(line, f"during: {label}", 60, 1, work.is_alive)

    with line:
        timed_cards(line, "warming up", 100, 20)
        rows = [beside("load the job file", "load_job", file="million.csv")]
        rows.append(timed_cards(line, f"{len(numbers):,} numbers and rows", 60, round(900 * size)))
        with line.journal() as journal:
            timed("search by number", journal.search, numbers[len(numbers) // 2])
            timed("a page of rejects", journal.rejects, len(numbers) // 2)
        timed("a page of `since`", line.ask, "since", seq=len(numbers) // 2)
        rows.append(beside("close and reconcile", "close_job"))
        timed(
            "check it against the passes",
            line.ask,
            "load_job",
            file="million.csv",
            reuse=True,
            check_only=True,
        )
        timed("audit", audit, line.config.data)
        for what, *job in ("the journal",), ("the job", "--job", 1):
            command = "report", line.config.data, "--out", folder / "report.html", *job
            timed(f"`inspector report` of {what}", inspector, *command, check=True)
        timed(
            "load a counter",
            line.ask,
            "load_job",
            counter={"start": "8" * 30, "count": len(numbers), "check": "mod97"},
        )
    steps = [
        {f"with {len(numbers):,} numbers and rows": name, "s": f"{s:.3f}"} for name, s in seconds.items()
    ]
    print_table("A large job", steps)
    return rows


def memory(folder, size):
    total = round(500_000 * size)
    job = {"counter": {"start": "8" * 32, "count": 1_000_000}}
    tables = {"camera": IN_MEMORY, "job": job, "station": NEVER_STOPS, "recording": {"frames": "none"}}
    with Line(folder, good_cards(50), **tables) as line:
        seq, then = line.status().seq, time.monotonic()
        for share in 0.05, 0.25, 0.5, 0.75, 1:
            while (status := line.status()) is None or status.seq < share * total:
                time.sleep(0.5)
            rate = (status.seq - seq) / (time.monotonic() - then)
            seq, then = status.seq, time.monotonic()
            sizes = {
                f"{name}, MB": round(each.memory_info().rss / 1e6) for name, each in line.processes().items()
            }
            yield {"cards (all rejected)": f"{seq:,}", "cards/s": round(rate), **sizes}


def main():
    parts = {part.__name__: part for part in (throughput, latency, million, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts, action="append", help="by default all but memory")
    parser.add_argument("--size", type=float, default=1, help="a share of the full size")
    parser.add_argument(
        "--against", type=Path, action="append", default=[], help="another checkout, for latency"
    )
    options = parser.parse_args()
    parts["latency"] = partial(latency, against=[each.resolve() for each in options.against])
    for name in options.part or list(parts)[:-1]:
        with tempfile.TemporaryDirectory() as folder:
            print_table(name.capitalize(), parts[name](Path(folder), options.size))


if __name__ == "__main__":
    main()
