import json

import msgspec
import pytest
from daemons import run_gazed, running_daemon, wait_for

import gazed
from gazed.bench.npz_file import save_npz
from gazed.latency.trial_run import follow, lead
from gazed.messages import GazeMessage
from gazed.pipeline.pipeline import Pipeline
from gazed.settings import BudgetSettings, PipelineSettings
from gazed.sources.simulator import simulate


def essence(messages):
    """Bytes, so that NaN equals NaN."""
    unstamped = {"seq": 0, "captured_s": 0.0, "acquired_s": 0.0, "sent_s": 0.0}
    gaze = [message for message in messages if isinstance(message, GazeMessage)]
    return [msgspec.msgpack.encode(as_floats(msgspec.structs.replace(each, **unstamped))) for each in gaze]


def as_floats(message):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(message), type=GazeMessage)


def offline(path):
    pipeline = Pipeline(PipelineSettings())
    return [message for sample in gazed.read(path).samples() for message in pipeline.push(sample)]


def served(folder, path, *arguments, **options):
    with (
        running_daemon(folder, "--wait", *arguments, source=path, **options) as daemon,
        daemon.connect() as gaze,
    ):
        return list(gaze.stream(timeout_s=60))


@pytest.mark.parametrize("speed", [10, 10_000])
def test_a_replay_gives_what_the_pipeline_gives_offline(tmp_path, recording, speed):
    messages = served(tmp_path, recording, "--speed", speed)
    assert {"prediction", "blink"} <= {message.kind for message in messages}
    assert essence(messages) == essence(offline(recording))
    assert messages[-1].state == "finished"


def test_a_replay_at_full_speed_waits_for_its_own_subscriber_alone(tmp_path):
    arguments = "--wait", "--private", "--speed", 10_000, "--seconds", 25
    with running_daemon(tmp_path, *arguments) as daemon, daemon.connect() as gaze:
        bystander = gaze.stream()
        assert next(bystander).state == "idle"
        messages = lead(gaze)
        next(messages)
        wait_for(lambda: gaze.status.seq > 15_000)
        assert gaze.call("status")["samples"] < 16_000
        outcome = follow(messages, BudgetSettings())
    assert (outcome.samples, outcome.samples_dropped) == (25_000, 0)


def test_a_session_replays_with_its_own_flags_and_settings(tmp_path):
    arguments = "--record", "--wait", "--speed", 5, "--seconds", 6
    with (
        running_daemon(tmp_path, *arguments, config="pipeline.update_ms = 2") as daemon,
        daemon.connect() as gaze,
    ):
        gaze.new_participant("P01")
        gaze.set_adaptation(False)
        live = []
        for message in gaze.stream(timeout_s=60):
            live.append(message)
            if len(live) == 100:
                gaze.send("set_adaptation", True)
    (path,) = tmp_path.rglob("P01*.mcap")
    assert {6, 4} <= {message.raw.flags for message in live if message.kind == "sample"}
    assert essence(served(tmp_path, path, "--speed", 1000)) == essence(live)


def test_jumps_in_time_and_impossible_gaze_are_played_through(tmp_path):
    samples = list(simulate(seconds=0.6))
    for index, sample in enumerate(samples):
        samples[index] = sample._replace(t_ms=sample.t_ms + (0, 3_600_000, -5000)[index // 200])
    for index, x_deg in [(50, -32768), (51, 1e8), (52, float("nan"))]:
        samples[index] = samples[index]._replace(left_x_deg=x_deg)
    messages = served(tmp_path, save_npz(tmp_path / "jumps.npz", samples))
    played = [message for message in messages if message.kind == "sample"]
    assert played[-1].captured_s - played[0].captured_s == pytest.approx(0.599)
    assert not any(sample.valid for sample in played[50:53])
    assert all(abs(sample.steady_x_deg) < 20 for sample in played[49:54])


def test_a_loop_starts_again(tmp_path):
    path = save_npz(tmp_path / "short.npz", simulate(seconds=0.1))
    messages = served(tmp_path, path, "--loop", "--seconds", 0.25)
    assert [each.raw.t_ms for each in messages if each.kind == "sample"] == [
        *range(100),
        *range(100),
        *range(50),
    ]


def test_replay_reports_json_and_check_passes_within_budget(tmp_path, recording, monkeypatch):
    (tmp_path / "pylink.py").write_text("'The unrelated package of that name.'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    stages = ("wait", "detect", "infer", "publish", "delivery")
    (tmp_path / "c.toml").write_text("\n".join(f"budget.{stage}_ms = 60000" for stage in stages))
    result = run_gazed(
        tmp_path, "replay", recording, "--speed", 50, "--json", "--check", "--config", tmp_path / "c.toml"
    )
    assert result.returncode == 0, result.stderr
    report, kinds = json.loads(result.stdout), [message.kind for message in offline(recording)]
    assert (report["samples"], report["samples_dropped"]) == (8000, 0)
    assert (report["saccades"], report["predictions"]) == (kinds.count("onset"), kinds.count("prediction"))
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["p99"] <= report["latency_ms"]["max"]
    assert report["stages"]["detect"]["count"] == 8000
    assert report["landing_error_deg"] < report["hold_error_deg"]


def test_check_fails_on_a_broken_budget(tmp_path, recording):
    (tmp_path / "c.toml").write_text("budget.detect_ms = 0.00001")
    result = run_gazed(
        tmp_path, "replay", recording, "--seconds", 0.5, "--check", "--config", tmp_path / "c.toml"
    )
    assert result.returncode == 1
    assert "500 samples (0 dropped)" in result.stdout
    assert "detect" in result.stderr.splitlines()[-1]


def test_a_real_asc_replays(tmp_path, shared):
    path = shared / "data" / "formats" / "reading_eyetrack.asc"
    report = json.loads(run_gazed(tmp_path, "replay", path, "--speed", 100, "--json").stdout)
    assert (report["samples"], report["samples_dropped"]) == (len(gazed.read(path).t_ms), 0)
    assert report["predictions"] > report["saccades"] > 10


def test_demo_needs_no_settings(tmp_path):
    result = run_gazed(tmp_path, "demo", "--seconds", 1)
    assert result.returncode == 0, result.stderr
    assert "1000 samples (0 dropped)" in result.stdout
    assert "Mean landing error" in result.stdout
    assert not list(tmp_path.rglob("*.mcap"))
