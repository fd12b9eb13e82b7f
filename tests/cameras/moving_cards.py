"""A new product on a station with no model, and then a slip, while cards go past a live camera.

`python -m tests.cameras.moving_cards FOLDER KIND TRIGGER` runs it, in a namespace with nothing but loopback.
"""

import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from inspector.api import Inspector
from inspector.records.images import list_images, load_image
from tests.cameras.basler_emulator import basler_table, faulty_environment
from tests.cameras.gige import ADDRESS, gige_emulator, is_isolated
from tests.cameras.scene import Scene
from tests.cameras.stream import mjpeg_stream
from tests.line.rig import SLOW_START_S, Line, good_cards, write_numbers
from tests.support import DEMO_MODEL

CARDS = 14


def filmed(frame):
    """A speck flickers in the corner, since a stream's repeated frames are ignored."""
    for count in itertools.count():
        image = frame.copy()
        image[:8, :8] = 7 * count % 256
        yield image


def run(folder, kind, trigger):
    cards, scene = good_cards(CARDS), Scene(folder)
    scene.show(cards[0].frame)
    with ExitStack() as stack:
        genicam = {"region": [0, 0, 640, 480], "exposure_us": 100}
        if kind == "opencv":
            stack.enter_context(
                patch("tests.cameras.stream.RATE", 10)
            )  # which a loaded machine keeps up with
            stream = stack.enter_context(mjpeg_stream(filmed(cards[0].frame)))
            table = {"kind": kind, "source": stream.url, "latency_ms": 200}
        elif kind == "basler":
            table = basler_table(scene) | genicam
        else:
            stack.enter_context(gige_emulator(scene))
            table = {"kind": kind, "address": ADDRESS, "frame_rate": 500, "trigger_line": "Line0"} | genicam
        camera = table | {"trigger": trigger, "timeout_ms": 5000}
        line = Line(folder, model=None, camera=camera, station={"deadline_ms": 20_000})
        line.launch(env=faulty_environment(scene) if kind == "basler" else None)
        stack.callback(line.stop)
        line.wait(lambda status: not status.camera, SLOW_START_S)

        def feed(card):
            seq = line.status().seq + 1
            setattr(stream, "image", filmed(card.frame)) if kind == "opencv" else scene.show(card.frame)
            line.trigger() if trigger == "software" else scene.pulse()
            return line.verdicts(seq)[-1]

        line.ask("add_product", name="New")
        if kind != "opencv":
            line.ask("edit_product", product="New", exposure={"exposure_us": 101})
        capture(line, feed, cards)
        line.ask("model", file=str(DEMO_MODEL))
        line.ask("load_job", file=str(write_numbers(folder / "job.csv", [card.expected for card in cards])))
        slip(line, feed, cards)


def capture(line, feed, cards):
    scans = Path(line.ask("capture", product="New", cards=2)["scans"])
    assert [(each.reason, each.record) for each in map(feed, cards[:3])] == [("stopped", None)] * 3
    reader = Inspector.load(DEMO_MODEL)
    kept = [reader.inspect(load_image(path)).read for path in list_images(scans)]
    assert kept == [card.expected for card in cards[:2]], kept


def slip(line, feed, cards):
    """The second card goes missing. The last waits for the clear, in case the machine is slow."""
    cleared = threading.Event()

    def belt():
        verdicts = list(map(feed, [cards[0], *cards[2:-1]]))
        assert cleared.wait(60)
        return [*verdicts, feed(cards[-1])]

    with ThreadPoolExecutor(1) as pool:
        fed = pool.submit(belt)
        line.wait(lambda status: status.stop and status.stop.resume_at > 6)
        line.ask("clear", follow=True, premise={"stop": "slip"})
        cleared.set()
    reasons = [verdict.reason for verdict in fed.result()]
    stopped = reasons.count("stopped")
    assert reasons == ["ok", "mismatch", "mismatch", *["stopped"] * stopped, *["ok"] * (CARDS - 4 - stopped)]
    assert stopped >= 2 and fed.result()[-1].record == CARDS, reasons


if __name__ == "__main__":
    assert is_isolated()
    run(Path(sys.argv[1]), *sys.argv[2:])
