"""Recording a real line of simulated cards: exact replay, latency, a full disk, and names that stay text.

python -m tests.benchmarks.recording [--part round_trip|latency|full_disk|names] [--size 0.1]
"""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl

from inspector.records.images import save_image
from inspector.records.recording import FOLDER, Recording
from inspector.simulator.cards import line_cards
from inspector.simulator.setup import Setup
from tests.benchmarks.line import NEVER_STOPS, large_line, timed_cards
from tests.benchmarks.replay import run_parts
from tests.console.rig import chromium
from tests.line.rig import Line, good_cards
from tests.support import inspector


def round_trip(folder, size):
    cards = list(line_cards(Setup(), round(1000 * size)))
    with Line(
        folder / "line", cards, camera={"rate": 60}, station=NEVER_STOPS, recording={"frames": "all"}
    ) as line:
        line.verdicts(len(cards))
    moved = (line.config.data / FOLDER).rename(folder / "moved")
    shutil.rmtree(line.folder)

    def replayed(state):
        found = json.loads(inspector("replay", moved, "--json").stdout)
        changed = [change["seq"] for change in found["changes"]]
        return {
            "recording": state,
            "cards": found["cards"],
            "differences": found["changed"],
            "in cards": changed,
        }

    yield replayed("moved to another folder")
    save_image(Recording(moved).find(5).image, cards[5].frame)
    yield replayed("card 5's frame replaced")


def latency(folder, size):
    line = large_line(folder)
    for frames in "none", "all":
        line.configure(recording={"frames": frames})
        with line:
            timed_cards(line, "warming up", 30, 20)
            row = timed_cards(line, f'frames = "{frames}"', 30, round(900 * size))
            status = line.status()
        yield row | {"saved": status.recorded, "unsaved": status.unrecorded}


def full_disk(folder, size):
    """The data folder is a small disk in memory, mounted in a namespace of this benchmark's own."""
    for min_free_mb in 20, 0:
        (place := folder / str(min_free_mb) / "var").mkdir(parents=True)
        mount = [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            'mount -t tmpfs -o size=30m none "$0" && exec "$@"',
        ]
        code = f"from {__spec__.name} import fill_disk; fill_disk({str(place.parent)!r}, {min_free_mb})"
        done = subprocess.run([*mount, place, sys.executable, "-c", code], stdout=subprocess.PIPE, check=True)
        yield json.loads(done.stdout)


def fill_disk(folder, min_free_mb):
    cards, heard = good_cards(400), []
    recording = {"frames": "all", "min_free_mb": min_free_mb}
    line = Line(Path(folder), cards, camera={"rate": 60}, station=NEVER_STOPS, recording=recording)
    with line.subscriber() as subscriber, line:
        while not (status := subscriber.status) or not (status.finished or status.state == "no_journal"):
            heard += subscriber.poll()
    # SQLite needs a little room even to read.
    copy = shutil.copytree(line.config.data, line.folder / "copy")
    line.configure(data=copy)
    kept = {verdict.seq: verdict for verdict in line.verdicts()}
    row = {
        "30 MB disk, min_free_mb": min_free_mb,
        "published": len(heard),
        "missing from the journal": sum(kept.get(verdict.seq) != verdict for verdict in heard),
        "frames saved": status.recorded,
        "unsaved": status.unrecorded,
        "state at the end": status.state,
    }
    print(json.dumps(row))


def names(folder, size):
    name, cards = "=1+1<img id=injected src=x>", list(line_cards(Setup(), 5, bad=1))
    line = Line(folder, cards, job={"file": "job.csv", "name": name})
    for path in list((folder / "frames").iterdir()):
        path.rename(path.with_name(name + path.name))
    with line:
        line.verdicts(len(cards))
    data = line.config.data
    inspector("report", data, "--job", "last", "--out", folder / "job.html")
    inspector("replay", data, "--report", folder / "replay.html")
    with chromium() as browser:
        for file in "job.html", "replay.html":
            (page := browser.new_page()).goto((folder / file).as_uri())
            shown, live = page.inner_text("body").count(name), page.locator("#injected").count()
            yield {"output": file, "names as text": shown, "as markup or formula": live}
    for file in "verdicts.csv", "verdicts.xlsx":
        inspector("export", data, "--out", folder / file)
        if file.endswith(".csv"):
            rows = csv.reader((folder / file).read_text().splitlines())
            formulas = [cell.startswith("=") for row in rows for cell in row if name in cell]
        else:
            rows = openpyxl.load_workbook(folder / file).active
            formulas = [cell.data_type == "f" for row in rows for cell in row if name in str(cell.value)]
        yield {"output": file, "names as text": formulas.count(False), "as markup or formula": sum(formulas)}


if __name__ == "__main__":
    run_parts(__doc__, round_trip, latency, full_disk, names)
