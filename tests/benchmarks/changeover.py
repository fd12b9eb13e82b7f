"""How long a changeover takes, and what a kill of the station in the middle of one leaves.

python -m tests.benchmarks.changeover [--rounds 100] [--records 10000]
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import zmq

from inspector.protocol.client import Refused, connect
from inspector.records.model_file import read_model
from tests.benchmarks.tables import print_table
from tests.cameras.basler_emulator import basler_table
from tests.cameras.scene import Scene
from tests.line.rig import Line, good_cards, other_model, write_numbers
from tests.support import DEMO_MODEL


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--records", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, [card] = Path(name), good_cards(1)
        scene = Scene(folder)
        scene.show(card.frame)
        with Line(folder, camera=basler_table(scene) | {"region": [0, 0, 640, 480]}) as line:
            models = {1: read_model(DEMO_MODEL).hash, 2: add_second_product(line)}
            for product in models:
                numbers = (f"{product}{index:0{len(card.expected) - 1}}" for index in range(options.records))
                write_numbers(folder / f"{product}.csv", numbers)
            took_s = [timed(line) for _ in range(options.rounds)]
            draw, usual_s = random.Random(0), statistics.median(took_s)
            left = Counter(
                killed(line, models, draw.uniform(0.7, 1.3) * usual_s) for _ in range(options.rounds)
            )
    row = {"median s": f"{usual_s:.2f}", "longest s": f"{max(took_s):.2f}"}
    row |= {f"kills that left {what}": left[what] for what in ("the old", "the new", "a mix")}
    print_table(
        f"{options.rounds} changeovers to a job of {options.records:,} records, Basler's emulator", [row]
    )
    raise SystemExit(left["a mix"] > 0)


def add_second_product(line):
    line.ask("add_product", name="Second")
    line.ask("edit_product", product=2, exposure={"exposure_us": 200})
    return line.ask("model", file=str(other_model(line.folder)), product=2)["model"]


def next_job(line):
    with suppress(Refused):
        line.ask("close_job")
    product = 3 - line.status().product
    return {"op": "load_job", "product": product, "file": f"{product}.csv"}


def timed(line):
    request, began = next_job(line), time.perf_counter()
    line.ask(**request)
    return time.perf_counter() - began


def killed(line, models, after_s):
    time.sleep(1)  # the supervisor waits ever longer to restart a station that dies at once
    request, station, started = next_job(line), line.processes()["station"], line.status().started
    with connect(zmq.REQ, line.config.local("control")) as socket:
        socket.send_json(request)
        time.sleep(after_s)
        station.kill()
    status, new = (
        line.wait(lambda status: status.started != started and not status.camera),
        request["product"],
    )
    found = status.product, status.model, status.job and (status.job.product, status.job.name)
    whole = {(3 - new, models[3 - new], None): "the old", (new, models[new], (new, f"{new}.csv")): "the new"}
    return whole.get(found, "a mix")


if __name__ == "__main__":
    main()
