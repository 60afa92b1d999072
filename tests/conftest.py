import os
import runpy
from pathlib import Path

import pytest
from isolation import enter_loopback_namespace, has_only_loopback, skip_for_lack_of

# With this set, here and in every child, the EyeLink source accepts no pylink but the fake.
os.environ["GAZED_NO_REAL_TRACKER"] = "1"

SHARED = Path(__file__).parents[2] / "shared"
WHY_NOT_ISOLATED = enter_loopback_namespace()


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the real recordings in ../shared/data are absent")
    return SHARED


@pytest.fixture(scope="session")
def loopback_only():
    """Every test that runs real pylink, ioHub, LSL or Wine must ask for this."""
    if WHY_NOT_ISOLATED:
        skip_for_lack_of(WHY_NOT_ISOLATED)
    assert has_only_loopback()
    os.environ["GAZED_LOOPBACK_ONLY"] = "1"  # without it, the fake refuses to load the real pylink


@pytest.fixture(scope="session")
def scorer(shared):
    """The independent scorer's functions, by name."""
    return runpy.run_path(str(shared / "tools" / "score.py"))
