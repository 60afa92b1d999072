"""The daemon on Windows's own Python and wheels, under Wine. The checks are in on_windows.py."""

import ast
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from isolation import skip_for_lack_of

ROOT = Path(__file__).parents[2]
SCRIPT = Path(__file__).with_name("on_windows.py")
KEEP_DESKTOP = (
    "import ctypes, time; ctypes.windll.user32.GetDesktopWindow(); print('ready'); time.sleep(9999)"
)
CHECKS = [
    node.name
    for node in ast.parse(SCRIPT.read_text(encoding="utf-8")).body
    if isinstance(node, ast.FunctionDef) and node.name.startswith("check_")
]


def add_random_bytes_library(system_folder):
    """Windows has this library and Wine 8 does not. Whatever is written in Rust needs it, such as Polars."""
    exports = system_folder / "bcryptprimitives.def"
    exports.write_text("LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    link = ["ld", "-m", "i386pep", "--shared", "--entry", "0", "-o", exports.with_suffix(".dll"), exports]
    subprocess.run(link, check=True)


@pytest.fixture(scope="module")
def wine(loopback_only, environment, tmp_path_factory):
    """Runs Windows's Python with these arguments."""
    python = environment("windows")
    if not (shutil.which("wine") and shutil.which("ld")):
        skip_for_lack_of("Wine or binutils is not installed")
    prefix = tmp_path_factory.mktemp("wine")
    env = {
        **{name: value for name, value in os.environ.items() if name not in ("DISPLAY", "PYTHONHOME")},
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEPATH": f"Z:{python}/Library/bin",
        # Microsoft's own C runtime in place of Wine's, and no offer to download Mono or Gecko.
        # No WMI either: Wine 8 crashes on the query in Python's `platform`, which can do without.
        "WINEDLLOVERRIDES": "ucrtbase,msvcp140,msvcp140_1,vcruntime140,vcruntime140_1=n,b;"
        "mscoree,mshtml,wbemprox=",
        "PYTHONPATH": f"Z:{ROOT};Z:{ROOT}/tests",
    }
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # Wine starts its services and its desktop as children of the first program that needs them, and they
    # hold that program's pipes open. So another program goes first, and keeps them running.
    subprocess.run(["wineserver", "--persistent"], env=env, check=True, **quiet)
    try:
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=env, check=True, **quiet)
        add_random_bytes_library(prefix / "drive_c" / "windows" / "system32")
        first = subprocess.Popen(
            ["wine", python / "python.exe", "-uc", KEEP_DESKTOP],
            env=env,
            **{**quiet, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT},
        )
        assert first.stdout.readline().strip() == b"ready"
        yield lambda *arguments, cwd: subprocess.run(
            ["wine", python / "python.exe", *arguments],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=360,  # against a hang alone
        )
    finally:
        subprocess.run(["wineserver", "--kill"], env=env, **quiet)  # the programs of this prefix alone
        subprocess.run(["wineserver", "--wait"], env=env, **quiet)
        shutil.rmtree(prefix)


@pytest.mark.parametrize("check", CHECKS)
def test_on_windows(wine, check, tmp_path):
    run = wine(f"Z:{SCRIPT}", check, cwd=tmp_path)
    assert (run.returncode, run.stdout.splitlines()[-1:]) == (0, ["passed on win32"]), run.stdout + run.stderr
