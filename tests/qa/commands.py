"""The QA commands, run in this process to spare each test the start of the kernels."""

import json

from typer.testing import CliRunner

from inspector.cli.qa import app
from tests.support import DEMO_MODEL


def run(*arguments):
    """InputError comes through as it is."""
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def replay_folder(frames, *options, expected="expected.csv"):
    return run("replay", frames, "--model", DEMO_MODEL, "--expected", frames / expected, *options)


def read_verdicts(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
