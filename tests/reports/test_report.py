import csv
import importlib.util
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reports.report_pages import Page, report, run_gazed
from sessions import marker, published, write_session

import gazed
from gazed.analysis import predictions
from gazed.bench.npz_file import save_npz
from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.reports.findings import Findings
from gazed.reports.page import page_path, table_path
from gazed.settings import PipelineSettings
from gazed.sources.simulator import simulate
from gazed.wire.protocol import FieldLoss, Frame, Latency, Notice, Participant, StageLatency

DOCS = Path(__file__).parents[2] / "docs" / "report.md"
MARKUP = '<script>alert("x")</script> {{ 7*7 }} $\\frac$'
FORMULA = '=HYPERLINK("x"), Größe\nsecond line'


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    settings = PipelineSettings(update_ms=3)
    stages = {"infer": StageLatency(9, 0.1, 0.75, 2, 0.5, 3), "wait": StageLatency(9, 0.1, 0.2, 2, 1, 0)}
    messages = [
        Participant(MARKUP),
        marker(f"TRIALID {MARKUP}", 0),
        marker(f"TRIALID {FORMULA}", 4000),
        Latency({}, 0, 5, 0),
        *published(simulate(seconds=8), settings),
        *(Frame(0, flip_ms, 0, 0, 12, int(flip_ms == 700)) for flip_ms in range(0, 8000, 7)),
        Latency(stages, 8000, 16, 1),
        Notice("error", "recorder", MARKUP),
        FieldLoss(0.25, 0.1, 0.4, 5, t_ms=7000),
    ]
    return write_session(tmp_path_factory.mktemp("session"), messages, settings)


@pytest.fixture(scope="module")
def reported(session):
    return report(session, session.parent)


def test_the_page_needs_nothing_else(reported):
    _, page = reported
    assert len(page.links) >= 5
    assert all(link.startswith("data:image/svg+xml;base64,") for link in page.links)


def test_a_scripts_text_stays_text(reported, session):
    _, page = reported
    assert "script" not in page.tags
    assert page.text.count(MARKUP) == 3  # participant, trial and notice
    with table_path(session.parent / "page.html").open(encoding="utf-8-sig", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)] == [MARKUP, f"'{FORMULA}"]


def test_a_session_gives_its_own_latency_settings_and_losses(reported):
    findings, page = reported
    assert findings.latency_ms == 12 + 5
    for expected in [
        "1 over budget",
        "0.750 (over)",
        "updated every 3 ms",
        "a simulated observer",
        f"SHA-256 {Pipeline(PipelineSettings()).model_sha256[:12]}",
        "Samples that the daemon counted as dropped 11",
        "1,143 frames, 1 dropped",
        "0.25 (95% interval 0.10 to 0.40)",
        "no diagnosis",
    ]:
        assert expected in page.text


def test_frames_are_scored_where_they_were_drawn(reported):
    findings, _ = reported
    landings_deg = findings.timeline.grid_deg[findings.timeline.saccades[:, 1]]
    # Every frame was drawn at the centre.
    assert findings.shown_errors_deg.mean() == pytest.approx(np.hypot(*landings_deg.T).mean(), rel=0.1)


def test_stored_predictions_place_the_stimulus_as_the_pipeline_does(reported):
    findings, _ = reported
    traced = trace(simulate(seconds=8), Pipeline(PipelineSettings(update_ms=3)), findings.latency_ms)
    known = np.isfinite(traced.display_x_deg)
    assert np.allclose(findings.predictions.display_deg[known, 0], traced.display_x_deg[known], atol=1e-5)
    known = np.isfinite(traced.landing_y_deg)
    assert np.allclose(findings.predictions.landing_deg[known, 1], traced.landing_y_deg[known], atol=1e-5)


def test_errors_agree_with_the_independent_scorer(shared):
    specification = importlib.util.spec_from_file_location("score", shared / "tools" / "score.py")
    scorer = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(scorer)
    path = min((shared / "data" / "train" / "video").glob("*.npz"), key=lambda each: each.stat().st_size)
    traced = trace(gazed.read(path).samples(), Pipeline(PipelineSettings()), 20)
    columns = ("t_ms", "in_saccade", "landing_x_deg", "landing_y_deg", "display_x_deg", "display_y_deg")
    rows = pd.DataFrame({name: getattr(traced, name) for name in columns})
    expected = scorer.summarise([scorer.score_recording(dict(np.load(path)), rows, 20)])

    accuracy = Findings(path, gazed.read).accuracy
    after, p95, landing, still = accuracy.rows
    assert len(accuracy.saccades) == expected["saccades"] > 10
    assert [
        after.predicted_deg,
        after.hold_deg,
        p95.predicted_deg,
        landing.predicted_deg,
        landing.hold_deg,
    ] == pytest.approx(
        [
            expected[name + "_deg"]
            for name in ("display", "display_hold", "display_p95", "landing", "landing_hold")
        ],
        abs=0.001,
    )
    assert 1 / still.gain == pytest.approx(expected["still_error_ratio"], abs=0.002)


@pytest.mark.parametrize("name", ["reading_eyetrack.asc", "ten_blocks.edf"])
def test_a_labs_old_file_gets_what_it_has_data_for(shared, tmp_path, name):
    findings, page = report(shared / "data" / "formats" / name, tmp_path)
    assert "Replaying the recording" in page.text
    assert "Latency" not in page.text
    assert len(pd.read_csv(tmp_path / "page.trials.csv")) == len(findings.trials) >= 4


def test_what_gazed_would_buy_on_a_given_display(session, tmp_path):
    slow, page = report(session, tmp_path, refresh_hz=60)
    fast = Findings(session, gazed.read, refresh_hz=240)
    assert slow.visible.gain > slow.visible.late_gain > fast.visible.late_gain > 1
    assert "What gazed would buy at 60 Hz" in page.text
    assert f"The usual loop {slow.visible.usual_deg.mean():.2f}° 1.00×" in page.text


def test_a_long_file_is_predicted_in_part_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "MOST_SAMPLES_RUN", 10_000)
    path = save_npz(tmp_path / "long.npz", simulate(seconds=40))
    part, page = report(path, tmp_path)
    whole = Findings(path, gazed.read, whole=True)
    assert "25% of the file" in page.text
    assert "covering 25% of the recording" in page.text
    assert len(part.timeline.saccades) == len(whole.timeline.saccades)
    assert 0 < len(part.accuracy.saccades) < len(whole.accuracy.saccades) / 3
    assert part.accuracy.rows[0].gain > 1


@pytest.mark.parametrize("x_deg", [[0.0] * 2, [np.nan] * 500], ids=["two samples", "no gaze"])
def test_a_session_without_saccades_still_gets_a_page(tmp_path, x_deg):
    samples = [sample._replace(left_x_deg=x) for sample, x in zip(simulate(), x_deg, strict=False)]
    _, page = report(write_session(tmp_path, published(samples)), tmp_path)
    assert "no saccade to score" in page.text
    assert not re.search(r"\bnan\b", page.text)


def test_a_cut_off_session_says_so_on_the_page(session, tmp_path):
    (tmp_path / "cut.mcap").write_bytes(session.read_bytes()[:150_000])
    assert "cut off" in report(tmp_path / "cut.mcap", tmp_path)[1].text


def test_a_second_report_of_the_same_name_leaves_the_first(tmp_path):
    (tmp_path / "data.report.html").touch()
    assert page_path("data", tmp_path) == tmp_path / "data-2.report.html"


def test_the_input_is_never_overwritten(session, tmp_path):
    shutil.copy(session, tmp_path / "a.trials.csv")
    result = run_gazed("report", "a.trials.csv", "--out", "a.html", cwd=tmp_path)
    assert result.returncode == 1
    assert "would be overwritten" in result.stderr
    assert (tmp_path / "a.trials.csv").read_bytes() == session.read_bytes()


def test_the_commands_in_the_docs(session, shared, tmp_path):
    (tmp_path / "study").mkdir()
    for name in ("P01.mcap", "study/P01.mcap"):
        shutil.copy(session, tmp_path / name)
    shutil.copy(shared / "data" / "formats" / "mono250.asc", tmp_path / "old.asc")
    text = DOCS.read_text(encoding="utf-8")
    for line in re.findall(r"^gazed (.*)", text.split("```")[1], re.MULTILINE):
        result = run_gazed(*shlex.split(line), cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert (tmp_path / "P01.report.trials.csv").exists()
    assert "25 ms after the eye was sampled (as given)" in Page(tmp_path / "old.html").text
    columns = [
        pd.read_csv(tmp_path / name).columns
        for name in ("P01.report.trials.csv", "study.report.participants.csv")
    ]
    assert not [
        name
        for name in (*columns[0], *columns[1])
        if f"`{name}`" not in text + DOCS.with_stem("events").read_text(encoding="utf-8")
    ]
