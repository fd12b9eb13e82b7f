"""The demo's line: the real processes in a temporary folder, with the simulator as their camera."""

import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from rich.console import Console

from inspector.cli.train import train
from inspector.cli.watching import verdict_line
from inspector.errors import InputError
from inspector.line.config import LineConfig, read_config
from inspector.line.process import Child
from inspector.line.supervisor import ENDING_SIGNALS, run_line
from inspector.protocol.client import Subscriber
from inspector.protocol.verdict import Verdict
from inspector.records.images import save_image
from inspector.simulator.cards import Card, line_cards, scans
from inspector.simulator.sets import write_scans
from inspector.simulator.showcase import WHOLE_CARD
from inspector.simulator.values import record

CARDS_PER_S = 6
SCANS = 20
SEED = 0
LONG_JOB = 3600 * CARDS_PER_S  # further cards for a demo that keeps running

CONFIG = """\
model = "demo.model"
camera = {{ kind = "hot_folder", path = "camera", settle_ms = 0 }}
job = {{ file = "job.csv", name = "Demo" }}
zmq = {{ publish = "tcp://127.0.0.1:{}", control = "tcp://127.0.0.1:{}" }}
console = {{ port = {} }}
recording = {{ quota_mb = 200, min_free_mb = 20, when_full = "delete_oldest" }}
"""


def run_demo(cards: int, keep_running: bool) -> None:
    for ending in ENDING_SIGNALS:
        signal.signal(ending, _interrupt_once)
    with suppress(KeyboardInterrupt), TemporaryDirectory(prefix="inspector-demo-") as temporary:
        folder, total = Path(temporary), cards + keep_running * LONG_JOB
        os.environ["XDG_STATE_HOME"] = str(folder / "state")  # its key and witness are no real line's
        _teach(folder)
        config = _configure(folder, total)
        assert config.console
        console = f"http://{config.console.host}:{config.console.port}"
        _heading(f"Running the line at {CARDS_PER_S} cards/s, with its console at {console}")
        with _running(config) as line, Subscriber(config.zmq.publish, seq=0) as subscriber:
            judged = _feed(folder / "camera", total, line, subscriber)
            _show(islice(judged, cards))
            if keep_running:
                _heading(f"The line goes on at {console} until Ctrl-C")
                typer.echo(f"To hear it: inspector watch {config.zmq.publish}")
                typer.echo(f"Its config, model, report and scans are in {folder}")
                for _ in judged:
                    pass
                line.result()


def _teach(folder: Path) -> None:
    typer.echo("Each simulated card bears a 32-digit eid, the same as a QR code, and a batch number.")
    _heading(f"Teaching a model from {SCANS} simulated scans (the first run also compiles, and takes longer)")
    write_scans(folder / "scans", scans(WHOLE_CARD, SCANS, SEED))
    trainer = Child("trainer", partial(_train, folder))
    try:
        trainer.result()
    finally:
        trainer.kill()
        Console(stderr=True).show_cursor()  # which a killed progress bar leaves hidden


def _train(folder: Path) -> None:
    os.chdir(folder)
    train(Path("scans"), Path("demo.model"))


def _configure(folder: Path, cards: int) -> LineConfig:
    (folder / "camera").mkdir()
    records = [record(WHOLE_CARD, SEED, index) for index in range(cards)]
    rows = [list(records[0]), *(list(one.values()) for one in records)]
    (folder / "job.csv").write_text("".join(",".join(row) + "\n" for row in rows), "utf-8")
    with ExitStack() as probes:
        ports = [
            probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(3)
        ]
    (folder / "line.toml").write_text(CONFIG.format(*ports))
    return read_config(folder / "line.toml")


@contextmanager
def _running(config: LineConfig) -> Iterator[Child[None]]:
    line = Child("supervisor", partial(run_line, config))
    try:
        yield line
    finally:
        line.stop()
        with suppress(ChildProcessError):
            line.result()


def _feed(
    camera: Path, cards: int, line: Child[None], subscriber: Subscriber
) -> Iterator[tuple[Card, Verdict]]:
    """Drop cards into the camera's folder while the station is ready, and yield each with its verdict."""
    coming = enumerate(line_cards(WHOLE_CARD, cards, SEED), 1)
    waiting: dict[str, Card] = {}
    due = 0.0
    while cards or waiting:
        if line.exit_status is not None:
            raise InputError("the line has ended early")
        if (now := time.monotonic()) >= due:
            due = max(due + 1 / CARDS_PER_S, now)
            if cards and len(waiting) < CARDS_PER_S and subscriber.status and subscriber.status.ready:
                count, card = next(coming)
                waiting[name := f"card_{count:04}.png"] = card
                save_image(camera / name, card.frame)
                cards -= 1
                for inspected in camera.glob("inspected/*"):
                    inspected.unlink()
        for verdict in subscriber.poll(max(due - time.monotonic(), 0)):
            if verdict.frame in waiting:
                yield waiting.pop(verdict.frame), verdict


def _show(judged: Iterator[tuple[Card, Verdict]]) -> None:
    """Each verdict as it comes, then the score, also if the run is cut short."""
    outcomes: list[tuple[str, Verdict]] = []
    try:
        for card, verdict in judged:
            where = f" in {card.field}" if card.field else ""
            truth = typer.style(f"  [simulated: {card.defect}{where}]", dim=True) if card.defect else ""
            typer.echo(verdict_line(verdict) + truth)
            outcomes.append((card.verdict, verdict))
    finally:
        if outcomes:
            _summarise(outcomes)


def _summarise(outcomes: list[tuple[str, Verdict]]) -> None:
    last = outcomes[-1][1]
    _heading(f"A subscriber receives each verdict as JSON; this is the last, under the topic {last.topic}")
    typer.echo(last.model_dump_json())
    good, bad = (
        [verdict.passed for truth, verdict in outcomes if truth == kind] for kind in ("pass", "fail")
    )
    _heading(f"Against the simulator's truth, of {len(outcomes)} cards")
    typer.echo(f"Bad cards that passed:  {bad.count(True)} of {len(bad)}")
    typer.echo(f"Good cards that failed: {good.count(False)} of {len(good)}")


def _heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)


def _interrupt_once(*_: object) -> None:
    """A second Ctrl-C must not cut the clearing up short."""
    for ending in ENDING_SIGNALS:
        signal.signal(ending, signal.SIG_IGN)
    raise KeyboardInterrupt
