import os
import time
from functools import partial

import psutil
import pytest

from inspector.errors import InputError
from inspector.line.process import Child, report, start_worker
from tests.line.rig import title
from tests.support import WINDOWS, wait_for


def family(fork):
    children = [Child("sleeper", partial(time.sleep, 300), fork=fork) for _ in range(2)]
    report(os.getpid())
    children[0].result()


def test_a_worker_takes_keyword_arguments_and_ignores_modules_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    assert start_worker(int, "ff", base=16).result() == 255


def test_a_refusal_and_a_death_reach_the_parent(tmp_path):
    with pytest.raises(InputError, match=r"absent: \w"):
        start_worker(os.stat, tmp_path / "absent").result()
    with pytest.raises(ChildProcessError, match="ended with status 7"):
        start_worker(os._exit, 7).result()


def test_a_child_that_is_killed_as_it_starts_is_not_waited_for():
    child = start_worker(time.sleep, 300)
    child.kill()
    with pytest.raises(ChildProcessError):
        child.result()


@pytest.mark.parametrize("fork", [False, True])
def test_children_end_with_a_parent_that_is_killed_even_if_they_hang(fork):
    parent = Child("parent", partial(family, fork))
    process = psutil.Process(next(parent.reports()))

    def sleepers():
        found = [each for each in process.children() if "sleeper" in title(each)]
        return len(found) == 2 and found

    children = wait_for(sleepers)
    children[0].suspend()
    # The kernel ends an orphan only if every thread of it has stopped by then.
    threads = [psutil.Process(thread.id) for thread in children[0].threads()] if not WINDOWS else []
    wait_for(lambda: all(thread.status() == psutil.STATUS_STOPPED for thread in threads))
    parent.kill()
    _, alive = psutil.wait_procs(children, 20)
    assert not alive
