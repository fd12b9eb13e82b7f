"""With NUMBA_DISABLE_JIT=1, plain Python reads a card as the compiled kernels do."""

import os
import subprocess
import sys

import numpy as np

from inspector.api import Inspector
from inspector.simulator.cards import card
from inspector.simulator.setup import Setup
from tests.support import ROOT

MODEL = ROOT / "tests" / "released" / "line1" / "line1.model"
PROGRAM = """
import sys, numpy
from inspector.api import Inspector
inspector = Inspector.load(sys.argv[1])
for expected, frame in numpy.load(sys.argv[2]).items():
    print(inspector.inspect(frame, expected))
"""


def test_a_good_and_a_blotted_card_get_the_same_verdicts_without_the_compiler(tmp_path):
    cards = [card(Setup(), 0, index, defect) for index, defect in enumerate(("", "blot"))]
    np.savez(tmp_path / "cards.npz", **{one.expected: one.frame for one in cards})
    results = [Inspector.load(MODEL).inspect(one.frame, one.expected) for one in cards]
    command = [sys.executable, "-W", "error", "-c", PROGRAM, MODEL, tmp_path / "cards.npz"]
    done = subprocess.run(
        command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True
    )
    assert [result.passed for result in results] == [True, False]
    assert done.stdout.splitlines() == list(map(repr, results)), done.stderr
