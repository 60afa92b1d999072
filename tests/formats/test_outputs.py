import subprocess
import sys

import pytest
from recording_files import asc_text, write

from gazed.formats.outputs import whole_files, write_whole

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's limits and permissions")


def files_in(folder):
    return {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_files_that_belong_together_all_appear_or_none(tmp_path):
    write(tmp_path / "a", "old")
    with pytest.raises(KeyboardInterrupt), whole_files() as create:
        with create(tmp_path / "a") as file:
            file.write(b"new")
        with create(tmp_path / "b"):
            raise KeyboardInterrupt
    assert files_in(tmp_path) == {"a": "old"}
    write_whole({tmp_path / "a": "new", tmp_path / "deep" / "b": b"too"}, private=True)
    assert files_in(tmp_path) == {"a": "new", "b": "too"}
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_an_export_that_runs_out_of_room_leaves_nothing(tmp_path):
    script = """
import resource
from gazed import GazedError
from gazed.cli.main import build_app
resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))
for to in ("csv", "bids", "asc"):
    try:
        build_app(["export"])(["export", "a.asc", "--out", "out", "--to", to])
    except GazedError as error:
        print(error)
"""
    write(tmp_path / "a.asc", asc_text())
    printed = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True)
    assert printed.count("was not written: File too large") == 3
    assert files_in(tmp_path / "out") == {}
