import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import platformdirs
import psutil

from inspector.protocol.client import Subscriber
from inspector.simulator.cards import line_cards
from inspector.simulator.showcase import WHOLE_CARD
from tests.support import INSPECTOR, wait_for


@contextmanager
def demo(*options):
    """The demo with no home folder. However it ends, it must end quietly and leave nothing behind."""
    with TemporaryDirectory() as temporary:  # shorter than tmp_path, for the sockets in it
        cache = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        environment = os.environ | {"HOME": os.devnull, "TMPDIR": temporary, "NUMBA_CACHE_DIR": cache}
        environment.pop("XDG_STATE_HOME", None)
        with subprocess.Popen(
            [*INSPECTOR, "demo", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=environment,
            start_new_session=True,
        ) as process:
            try:
                yield process
                assert "Traceback" not in process.stdout.read()
                assert process.wait() == 0
            finally:
                process.terminate()
        assert not [path for path in Path(temporary).iterdir() if path.name.startswith("inspector-")]


def read_until(process, text):
    output = ""
    while text not in output:
        line = process.stdout.readline()
        assert line, output
        output += line
    assert "Traceback" not in output
    return output


def answers(url):
    with suppress(httpx.ConnectError):
        return httpx.get(url, trust_env=False, timeout=60).is_success


def test_the_demo_teaches_runs_scores_and_ends():
    with demo("--cards", "12") as process:
        output = read_until(process, "Good cards that failed")
    cards = list(line_cards(WHOLE_CARD, 12))
    bad = sum(card.verdict == "fail" for card in cards)
    assert 0 < bad < 12
    assert re.findall(r"\d  (PASS|FAIL)  ", output) == [card.verdict.upper() for card in cards]
    at_fault = [card.field for card in cards if card.field]
    assert at_fault
    assert re.findall(r"  in (\w+).*\[simulated: \S+ in \1\]", output) == at_fault
    assert f"Bad cards that passed:  0 of {bad}\nGood cards that failed: 0 of {12 - bad}" in output
    assert json.loads(re.search(r'^{"seq".*', output, re.MULTILINE)[0])["expected"] == cards[-1].expected


def test_it_keeps_running_with_its_console_until_ctrl_c():
    with demo("--cards", "1", "--keep-running") as process:
        output = read_until(process, "inspector watch")
        wait_for(lambda: answers(re.search(r"http://\S+", output)[0]))
        with Subscriber(re.search(r"inspector watch (\S+)", output)[1], seq=0) as subscriber:
            wait_for(lambda: any(verdict.frame == "card_0003.png" for verdict in subscriber.poll()))
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
    assert len(children) >= 4
    assert not psutil.wait_procs(children, 10)[1]


def test_ctrl_c_while_it_teaches_ends_it_cleanly():
    with demo() as process:
        read_until(process, "Teaching a model")
        assert process.stdout.readline(), "the trainer has started"
        [trainer] = [each for each in psutil.Process(process.pid).children() if "trainer" in each.name()]
        os.killpg(process.pid, signal.SIGINT)
    assert not trainer.is_running()
