import json
import signal
import socket
import sys

import msgspec
import psutil
import pytest
from daemons import free_port, run_gazed, running_daemon, wait_for

import gazed
from gazed.field_loss import DISCLAIMER
from gazed.service import logs
from gazed.service.report_text import report_text
from gazed.wire.calls import DaemonReport
from gazed.wire.protocol import FieldLoss


def refusal(result):
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    return line


def test_detach_status_second_daemon_stop(tmp_path):
    port = free_port()
    started = run_gazed(tmp_path, "serve", "--source", "simulate", "--port", port, "--detach")
    try:
        assert started.returncode == 0, started.stderr
        status = json.loads(run_gazed(tmp_path, "status", "--port", port, "--json").stdout)
        assert (status["state"], status["errors"]) == ("streaming", [])
        assert "raised" in status["priority"]
        processes = [psutil.Process(pid) for pid in (status["pid"], *status["sidecars"].values())]
        addresses = {each.laddr.ip for process in processes for each in process.net_connections()}
        assert addresses == {"127.0.0.1"}
        second = run_gazed(tmp_path, "serve", "--source", "simulate", "--port", port, "--detach")
        assert f"port {port}" in refusal(second)
        assert f"pid {status['pid']}" in refusal(second) or "busy gazed" in refusal(second)
    finally:
        stopped = run_gazed(tmp_path, "stop", "--port", port)
    assert stopped.returncode == 0
    assert not processes[1].is_running()
    assert "gazed serve" in refusal(run_gazed(tmp_path, "status", "--port", port))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these to one process")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_file_and_leaves_no_child(tmp_path, number, recwarn):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        children, path = psutil.Process(daemon.pid).children(), gaze.recording_path()
        messages = gaze.stream(timeout_s=60)
        daemon.process.send_signal(number)
        next(message for message in messages if message.kind == "status" and message.state == "stopping")
        wait_for(lambda: gaze.status.state == "stopping")
        assert not gaze.latest().valid
        assert daemon.process.wait(30) == 0
        assert not any(child.is_running() for child in children)
        assert gazed.read(path).t_ms[-1] == gaze.status.t_ms
    assert not [warning for warning in recwarn if "cut" in str(warning.message)]


def test_a_port_that_another_program_holds(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"port {port} is in use" in refusal(run_gazed(tmp_path, "demo", "--port", port))


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("pipeline.model = 'bad.onnx'", "bad.onnx"),
        ("field_loss.model = 'bad.onnx'", "bad.onnx"),
        ("network.host = '192.0.2.1'", "gazed keys"),
        ("network.keys = 'nowhere'", "gazed keys"),
    ],
)
def test_bad_settings_end_serve_in_one_line(tmp_path, config, words):
    (tmp_path / "bad.onnx").write_text("not a model")
    (tmp_path / "c.toml").write_text(config)
    result = run_gazed(
        tmp_path, "serve", "--source", "simulate", "--port", 0, "--config", tmp_path / "c.toml"
    )
    assert words in refusal(result)


def test_a_missing_or_unreadable_file_ends_replay_in_one_line(tmp_path):
    path = tmp_path / "gaze.npz"
    assert "gaze.npz" in refusal(run_gazed(tmp_path, "replay", path))
    path.write_bytes(bytes(range(256)))
    assert "gaze.npz" in refusal(run_gazed(tmp_path, "replay", path))


def test_logs_rotate(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "user_log_path", lambda *_, **__: tmp_path)
    log = logs.Log(1234, to_terminal=False)
    for index in range(80):
        log.write("info", f"{index} 100% " + "x" * 100_000)
    log.close()
    assert len(list(tmp_path.iterdir())) == 6
    assert "79 100%" in log.path.read_text()


def test_field_loss_is_shown_with_its_disclaimer(gaze):
    text = report_text(msgspec.convert(gaze.call("status"), DaemonReport), FieldLoss(0.4, 0.2, 0.6, 12))
    assert "likelihood 0.40 (0.20 to 0.60)" in text
    assert DISCLAIMER in text
