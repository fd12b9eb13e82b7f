from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import DEMO_MODEL, SHARED_DATA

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
