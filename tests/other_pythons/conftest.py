"""The Pythons that scripts/setup_environments.sh makes."""

from pathlib import Path

import pytest
from isolation import skip_for_lack_of

ENVIRONMENTS = Path(__file__).parents[2] / ".environments"


@pytest.fixture(scope="session")
def environment():
    """Gives an environment's folder by its name."""

    def find(name):
        if not (ENVIRONMENTS / name).is_dir():
            skip_for_lack_of(f"there is no .environments/{name}; scripts/setup.sh makes it, with micromamba")
        return ENVIRONMENTS / name

    return find
