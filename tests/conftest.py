import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import DEMO_MODEL, SHARED_DATA

os.environ["SCIPY_ARRAY_API"] = "1"  # without it, one of scikit-learn's estimator checks skips
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin at the start of each of hundreds of processes
os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="inspector-state-")  # where lines keep their witnesses
atexit.register(shutil.rmtree, os.environ["XDG_STATE_HOME"], ignore_errors=True)

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def demo_model() -> Path:
    """A model taught on the simulator's default set-up."""
    return DEMO_MODEL
