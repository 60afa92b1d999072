import runpy
from pathlib import Path

from daemons import private_folders

SCRIPTS = Path(__file__).parents[2] / "scripts"


def test_a_second_of_the_soak_loses_no_sample(tmp_path, monkeypatch):
    for name, value in private_folders(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(SCRIPTS)
    checks = runpy.run_path(str(SCRIPTS / "soak.py"))["soak"](minutes=1 / 60)
    assert [text for passed, text in checks if not passed and "memory" not in text] == []
    assert not checks[0][1].startswith("the tracker sent 0 ")
