"""A real line, run by the real command in a folder of its own."""

import json
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import replace

import psutil

from inspector.line.config import read_config
from inspector.protocol.client import Client, NoAnswer, Subscriber
from inspector.records.images import save_image
from inspector.records.journal_reader import JournalReader
from inspector.records.model_file import read_model, write_model
from inspector.simulator.cards import line_cards
from inspector.simulator.setup import Setup
from inspector.vision.model import Model
from tests.support import DEMO_MODEL, INSPECTOR, INTERRUPTIBLE, WINDOWS, end, free_port, wait_for

SLOW_START_S = 200  # the first start on a loaded machine compiles the kernels
USER = psutil.Process().username()


def good_cards(count, seed=0):
    """Cards that the demo model passes."""
    return list(line_cards(Setup(), count, seed=seed, bad=0))


def other_model(folder):
    """A model with another hash, which judges cards as the demo model does."""
    model = read_model(DEMO_MODEL).prints[0].model
    write_model(
        Model.of(replace(model, layout=model.layout._replace(jitter=model.layout.jitter * 1.001))),
        folder / "other.model",
    )
    return folder / "other.model"


def write_frames(folder, frames):
    folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(frames, 1):
        save_image(folder / f"card_{index}.bmp", frame)


def write_numbers(path, numbers):
    path.write_text("number\n" + "".join(f"{number}\n" for number in numbers))
    return path


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, default=str, ensure_ascii=False)


class Line:
    """`with Line(tmp_path, cards) as line:` starts it, waits until it is ready, and ends it afterwards.

    `cards` (the simulator's) become the folder `frames` and the job `job.csv`. Other arguments are the
    config's tables, and None leaves one out. `camera` and `zmq` are merged into the usual ones: a folder at
    full speed, and free ports. `camera={"trigger": "software"}` gives each trigger the next image.
    """

    def __init__(self, folder, cards=(), model=DEMO_MODEL, **tables):
        self.folder, self.cards, self.process = folder, list(cards), None
        folder.mkdir(parents=True, exist_ok=True)
        self.tables = {"model": model, "data": "var"}
        if self.cards:
            write_frames(folder / "frames", [card.frame for card in self.cards])
            write_numbers(folder / "job.csv", [card.expected for card in self.cards])
            self.tables["job"] = {"file": "job.csv"}
        camera = tables.pop("camera", {})
        usual = (
            {"kind": "folder", "path": "frames", "rate": 0}
            if camera.get("kind", "folder") == "folder"
            else {}
        )
        ports = {name: f"tcp://127.0.0.1:{free_port()}" for name in ("publish", "control")}
        self.path = folder / "line.toml"
        self.configure(camera=usual | camera, zmq=ports | tables.pop("zmq", {}), **tables)

    def configure(self, **tables):
        """Replace tables of the config file, for the next start."""
        self.tables |= tables
        lines = [f"{key} = {toml(value)}\n" for key, value in self.tables.items() if value is not None]
        self.path.write_text("".join(lines), "utf-8")
        self.config = read_config(self.path)
        self.publish, self.control = self.config.zmq.publish, self.config.zmq.control

    def launch(self, *options, **popen):
        with (self.folder / "run.log").open("a") as log:
            command = [*INSPECTOR, "run", str(self.path), *options]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **INTERRUPTIBLE, **popen)
        return self

    def start(self, *options, until=lambda status: status.state != "no_camera"):
        """Launch it, and wait for a station that has its camera or is halted."""
        self.launch(*options)
        try:
            self.wait(until, SLOW_START_S)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        end(self.process, how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def kill(self):
        """Its children end a moment later, and until then the station would answer for its successor."""
        processes = self.processes().values()
        self.process.kill()
        self.process.wait()
        assert not survivors(processes)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return (self.folder / "run.log").read_text("utf-8")

    def client(self, timeout_s=30):
        return Client(self.config.local("control"), timeout_s=timeout_s)

    def subscriber(self, seq=0):
        return Subscriber(self.config.local("publish"), self.config.local("control"), seq=seq)

    def journal(self):
        return JournalReader(self.config.data)

    def ask(self, op, **fields):
        with self.client(120) as client:
            return client.ask({"op": op, **fields})

    def trigger(self, tag=None, expected=None):
        with self.client() as client:
            return client.trigger(tag, expected)

    def status(self, timeout_s=30):
        """None if no station answers."""
        assert self.process.poll() is None, f"the line has ended:\n{self.log}"
        with self.client(timeout_s) as client, suppress(NoAnswer):
            return client.status()

    def wait(self, condition, timeout_s=60):
        """The first status that meets the condition."""
        return wait_for(lambda: (status := self.status(0.5)) and condition(status) and status, timeout_s)

    def verdicts(self, count=0):
        """All of them, once there are at least `count`."""
        if count:
            self.wait(lambda status: status.seq >= count)
        with self.journal() as journal:
            return list(journal.verdicts())

    def processes(self):
        """By name: supervisor, station, grabber, and gateway and console if they are on."""
        found = {"supervisor": psutil.Process(self.process.pid)}
        for child in found["supervisor"].children():
            with suppress(psutil.Error, IndexError):
                found[title(child).split()[1]] = child
        return found


def title(process):
    """As `setproctitle` gave it. On Windows that is only the name of an event, so it has to be guessed."""
    if not WINDOWS:
        return " ".join(process.cmdline())
    import pywintypes
    import win32event

    for name in "station", "grabber", "gateway", "console", "worker", "sleeper":
        with suppress(pywintypes.error):
            win32event.OpenEvent(win32event.SYNCHRONIZE, False, f"python({process.pid}): inspector {name}")
            return f"inspector {name}"
    return ""


def survivors(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    give_up_at = time.monotonic() + 60
    while (left := list(filter(alive, processes))) and time.monotonic() < give_up_at:
        time.sleep(0.02)
    return left
