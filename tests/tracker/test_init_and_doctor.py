import json
import os
import socket
import subprocess
import sys

import pytest
from bridges.lsl_apps import TOBII, RunningApp
from daemons import free_port, private_folders, run_gazed
from fake_tracker import pylink_replaced, write_config
from typer.testing import CliRunner

from gazed.cli.main import build_app
from gazed.config import Config, load_config
from gazed.errors import GazedError
from gazed.service.priority import drop_raised_priority
from gazed.settings import ScreenSettings
from gazed.sources.eyelink import fake

SIZES = "1920\n1080\n53.1\n29.9\n60\n"


def invoke(*arguments, typed=""):
    arguments = list(map(str, arguments))
    return CliRunner().invoke(build_app(arguments), arguments, input=typed, catch_exceptions=False)


def test_init_asks_for_the_screen_and_writes_a_config_that_loads(tmp_path):
    result = invoke("init", tmp_path / "lab.toml", typed="1920\n1080\n53,1\n53.1\n29.9\n60\n")
    assert "47.7° by 28.0°" in result.output
    assert load_config(tmp_path / "lab.toml") == Config(screen=ScreenSettings(1920, 1080, 53.1, 29.9, 60))


def test_init_overwrites_nothing(tmp_path):
    (path := tmp_path / "lab.toml").write_text("mine")
    with pytest.raises(GazedError, match="exists"):
        invoke("init", path)
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    "mistake", [("60", "600"), ("60", "0.6"), ("53.1", "531"), ("29.9", "nan"), ("60", "0")]
)
def test_init_refuses_sizes_that_are_not_centimetres(tmp_path, mistake):
    with pytest.raises(GazedError, match="centimetres"):
        invoke("init", tmp_path / "lab.toml", typed=SIZES.replace(*mistake))
    assert not (tmp_path / "lab.toml").exists()


def test_init_questions_a_diagonal_given_as_the_width(tmp_path):
    assert "not square" in invoke("init", tmp_path / "lab.toml", typed=SIZES.replace("53.1", "61")).output


@pytest.fixture
def doctor(tmp_path):
    """Gives the exit status and the findings by name."""

    def run(port=None, command=None, **quirks):
        run.host_pc = fake.install(fake.Quirks(**quirks))
        if command:
            run.host_pc.obey(command)
        config = write_config(tmp_path)
        result = invoke(
            "doctor", "--config", config, "--port", port or free_port(), "--seconds", 0.5, "--json"
        )
        return result.exit_code, {finding["check"]: finding for finding in json.loads(result.stdout)}

    with pylink_replaced(fake.pylink):
        yield run
    drop_raised_priority()


def test_doctor_passes_a_healthy_tracker_and_leaves_it_idle(doctor):
    _, findings = doctor(noise_deg=0.01)
    for check in ("pylink", "screen", "link", "rate", "filters", "gaps", "noise"):
        assert findings[check]["level"] == "ok", findings[check]
    assert {"timer", "inference", "clock", "data folder"} < findings.keys()
    assert float(findings["noise"]["found"].partition("°")[0]) == pytest.approx(0.02, abs=0.006)
    assert not doctor.host_pc.recording


def test_doctor_names_each_fault_with_advice(doctor):
    status, findings = doctor(none_every=50, swaps_filters=True, noise_deg=0.1)
    assert status == 1
    assert [findings[check]["level"] for check in ("gaps", "filters", "noise")] == ["fail", "fail", "warn"]
    assert all(finding["advice"] for finding in findings.values() if finding["level"] != "ok")


def test_doctor_without_a_cable_says_what_to_check(doctor):
    status, findings = doctor(command="fake_unplug 1000")
    assert status == 1 and "cable" in findings["link"]["advice"]


def test_doctor_does_not_take_the_tracker_from_a_daemon(doctor):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        status, findings = doctor(port=listener.getsockname()[1])
    assert status == 1 and "gazed stop" in findings["link"]["advice"]
    assert doctor.host_pc.connections == 0


def test_an_unrelated_pylink_is_named_and_does_not_stop_a_replay(tmp_path, monkeypatch):
    (tmp_path / "pylink.py").write_text("class JLink: pass")
    (tmp_path / "gaze.csv").write_text("t_ms,x_deg,y_deg\n" + "".join(f"{t},1,2\n" for t in range(100)))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    served = run_gazed(tmp_path, "serve", "--port", 0, "--config", write_config(tmp_path))
    assert served.returncode == 1 and served.stderr.count("\n") == 1
    assert "unrelated" in served.stderr and "sr-research-pylink" in served.stderr
    assert json.loads(run_gazed(tmp_path, "replay", tmp_path / "gaze.csv", "--json").stdout)["samples"] == 100


def run_on_fake(folder, library, *arguments):
    env = {**os.environ, **private_folders(folder), **fake.environment(fake.Quirks(library=library))}
    command = [sys.executable, "-m", fake.__name__, *map(str, arguments)]
    return subprocess.run(command, env=env, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("library", ["dummy", "real"])
def test_doctor_runs_on_the_real_pylink_whose_printing_does_not_spoil_json(loopback_only, tmp_path, library):
    version = pytest.importorskip("pylink").__version__
    options = "--config", write_config(tmp_path), "--port", free_port(), "--seconds", 1, "--json"
    findings = {
        row["check"]: row for row in json.loads(run_on_fake(tmp_path, library, "doctor", *options).stdout)
    }
    assert version in findings["pylink"]["found"] and findings["link"]["level"] == "ok"
    assert "priority raised" in findings["timer"]["found"]  # whoever can make a namespace may raise it
    if library == "dummy":
        assert findings["samples"]["found"].startswith("0 samples came")
    else:
        assert [findings[check]["level"] for check in ("rate", "filters", "gaps")] == ["ok"] * 3


def test_the_real_pylinks_printing_does_not_hide_the_error_of_detach(loopback_only, tmp_path, monkeypatch):
    """The library really tries to connect here, to this namespace's own loopback, where nothing answers."""
    pytest.importorskip("pylink")
    monkeypatch.delenv("GAZED_NO_REAL_TRACKER")
    served = run_gazed(tmp_path, "serve", "--detach", "--port", 0, "--config", write_config(tmp_path))
    assert (served.returncode, served.stdout) == (1, "")
    assert served.stderr.splitlines()[-1].startswith("gazed: no EyeLink answers at 127.0.0.1")
    assert any("pylink says: Connection timed out" in log.read_text() for log in tmp_path.rglob("*.log"))


def test_doctor_checks_an_lsl_stream_and_says_when_there_is_none(loopback_only, tmp_path):
    pytest.importorskip("pylsl")

    def findings():
        options = "--source", "lsl", "--config", write_config(tmp_path), "--seconds", 1, "--json"
        return {row["check"]: row for row in json.loads(run_gazed(tmp_path, "doctor", *options).stdout)}

    with RunningApp(TOBII, lambda _: (3, 2)):
        found = findings()
    assert [found[check]["level"] for check in ("link", "rate", "gaps", "noise")] == ["ok"] * 4, found
    assert (
        "600 Hz" in found["rate"]["found"] and "ms old" in found["clock"]["found"] and "pylink" not in found
    )
    assert "no LSL stream" in findings()["link"]["advice"]
