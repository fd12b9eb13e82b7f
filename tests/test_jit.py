"""The kernel cache, on a small package in processes of its own."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

KERNEL = """
from inspector.jit import kernel
from toy.steps import shift

@kernel("int64(int64)")
def shifted(number):
    return shift(number)
"""
STEPS = """
from inspector.jit import step

@step
def shift(number):
    return number + {}
"""
LATER = """
import os
from pathlib import Path
from inspector.jit import kernel
Path("begun").touch()

@kernel("int64(int64)")
def doubled(number):
    return 2 * number

Path(f"{os.getpid()}.{len(doubled.stats.cache_misses)}.misses").touch()
"""
AFTER_THE_WORKER = """
import pathlib, time
def wait(until):
    deadline = time.monotonic() + 120
    while not until():
        assert time.monotonic() < deadline
        time.sleep(0.01)

wait(pathlib.Path("begun").exists)
from toy.later import doubled
counts = lambda: [file.suffixes[0] for file in pathlib.Path().glob("*.misses")]
wait(lambda: len(counts()) == 2)
assert doubled(2) == 4 and sorted(counts()) == [".0", ".1"]
"""
REPLACING = """
from typing import NamedTuple
import numpy as np
from inspector.vision.kernels.arrays import Floats
from inspector.vision.kernels.compiled import compiled

class Pair(NamedTuple):
    first: Floats
    second: Floats

@compiled
def total(pair: Pair, anew: bool) -> float:
    if anew:
        pair = Pair(pair.first.copy(), pair.first.copy())
    return pair.first[-1] + pair.second[-1]

def shifted(_):
    pair = Pair(*np.float32([[1], [20]]).repeat(10_000_000, axis=1))  # so large that freeing unmaps it
    return int(100 * total(pair, False) + total(pair, True))
"""
CONSTANT = 0x12345678  # easy to find in machine code


@pytest.fixture
def start(tmp_path):
    """Starts the package, and returns what its kernel makes of 0 and whether it said that it compiles."""
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy" / "kernels.py").write_text(KERNEL)
    (tmp_path / "toy" / "steps.py").write_text(STEPS.format(CONSTANT))
    usual = {"PYTHONPATH": ROOT, "NUMBA_CACHE_DIR": tmp_path / "cache", "TMPDIR": tmp_path}

    def run(**variables):
        command = [sys.executable, "-B", "-c", "from toy.kernels import shifted; print(shifted(0))"]
        environment = os.environ | {name: str(value) for name, value in (usual | variables).items()}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return int(done.stdout), done.stderr.startswith("Compiling")

    return run


def test_a_changed_step_in_another_file_is_compiled_again(start, tmp_path):
    assert start() == (CONSTANT, True)
    (tmp_path / "toy" / "steps.py").write_text(STEPS.format(5))
    assert start() == (5, True)


def test_a_damaged_cache_is_never_run_and_is_mended_at_once(start, tmp_path):
    start()
    (code,) = tmp_path.glob("cache/**/*.nbc")
    sound = code.read_bytes()
    for damaged in sound[:100], sound.replace(CONSTANT.to_bytes(4, "little"), bytes(4)):
        code.write_bytes(damaged)
        assert start() == (CONSTANT, damaged != sound)
    assert start() == (CONSTANT, False)


def test_without_a_cache_folder_the_temporary_folder_serves(start):
    assert start(NUMBA_CACHE_DIR=os.devnull) == (CONSTANT, True)
    assert start(NUMBA_CACHE_DIR=os.devnull) == (CONSTANT, False)


def test_a_changed_constant_is_compiled_again_and_other_edits_are_not(start, tmp_path):
    steps, constants = tmp_path / "toy" / "steps.py", tmp_path / "toy" / "constants.py"
    steps.write_text("from toy.constants import BY" + STEPS.format("BY"))
    constants.write_text("BY = 1")
    assert start() == (1, True)
    constants.write_text("BY = 1\nUNUSED = 2")
    steps.write_text("# A comment.\n" + steps.read_text())
    assert start() == (1, False)
    constants.write_text("BY = 3")
    assert start() == (3, True)


def test_a_cached_kernel_still_reaches_a_kernel_that_was_compiled_again(start, tmp_path):
    steps = (
        STEPS.format(5).replace("import step", "import kernel").replace("@step", '@kernel("int64(int64)")')
    )
    (tmp_path / "toy" / "steps.py").write_text(steps)
    assert start() == (5, True)
    assert start() == (5, False)
    shutil.rmtree(*tmp_path.glob("cache/*/shift-*"))
    # Numba numbers what it compiles, and the number is part of the machine code's name.
    (tmp_path / "toy" / "__init__.py").write_text("import numba; numba.njit(lambda: 0)()")
    assert start() == (5, True)


def test_a_spare_core_compiles_what_is_imported_later_and_nothing_is_compiled_twice(start, tmp_path):
    (tmp_path / "toy" / "__init__.py").write_text("import numba; numba.config.NUMBA_DEFAULT_NUM_THREADS = 2")
    (tmp_path / "toy" / "later.py").write_text(LATER)
    kernels = KERNEL.replace('"int64(int64)"', '"int64(int64)", ("toy.later",)')
    (tmp_path / "toy" / "kernels.py").write_text(kernels + AFTER_THE_WORKER)
    assert start() == (CONSTANT, True)


def test_a_kernel_may_put_a_new_tuple_in_place_of_one_that_it_was_given(start, tmp_path):
    (tmp_path / "toy" / "kernels.py").write_text(REPLACING)
    assert start(INSPECTOR_COMPILING=1)[0] == 2102
