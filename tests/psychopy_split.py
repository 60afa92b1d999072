"""PsychoPy does not run on the Python that gazed is developed on, so its tests run in a second one."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from isolation import skip_for_lack_of

_TESTS = Path(__file__).parent
_NEED_PSYCHOPY = [
    path
    for pattern in (
        "bridges/test_builder.py",
        "bridges/test_iohub*.py",
        "field_loss/test_experiment.py",
        "stimuli/*.py",
        "studies/*.py",
        "test_tutorial.py",
        "tracker/test_lab_page.py",
    )
    for path in _TESTS.glob(pattern)
]


class _OtherPythons(pytest.File):
    """A file that is not even imported here."""

    def collect(self):
        return []


class _LacksPsychoPy(pytest.File):
    def collect(self):
        skip_for_lack_of("this Python has no PsychoPy; scripts/setup.sh makes one that has, with micromamba")


def pytest_addoption(parser):
    parser.addoption("--psychopy", choices=("only", "without"), help="Take only one half of the tests.")


def pytest_pycollect_makemodule(module_path, parent):
    needs_psychopy = module_path in _NEED_PSYCHOPY
    if parent.config.getoption("psychopy") == ("without" if needs_psychopy else "only"):
        return _OtherPythons.from_parent(parent, path=module_path)
    if needs_psychopy and not find_spec("psychopy"):
        return _LacksPsychoPy.from_parent(parent, path=module_path)
    return None
