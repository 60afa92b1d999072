"""What the report says of a study's sessions: calibration, loss, late reading, the visual field."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from reports.report_pages import Page, report, run_gazed
from sessions import marker, published, write_session

import gazed
from gazed.bench.npz_file import save_npz
from gazed.geometry import NOMINAL_SCREEN
from gazed.messages import Fallback
from gazed.reports.calibration import validations_in_use
from gazed.samples import RESTART, RawSample
from gazed.sources.simulator import simulate
from gazed.wire.calibration import Calibration, EyeAccuracy
from gazed.wire.protocol import FieldLoss, Frame, Gap, Participant

CAUSE = "the link to the tracker was down"


def validation(t_ms, mean_deg, max_deg):
    text = f"!CAL VALIDATION HV9 R RIGHT GOOD ERROR {mean_deg:.2f} avg. {max_deg:.2f} max"
    return [
        marker(text, t_ms),
        Calibration("validation", "good", text, t_ms, (EyeAccuracy("R", mean_deg, max_deg),)),
    ]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """P01's link was down for 3 s of a 7 s trial. P02 has two files, with neither frames nor validations."""
    folder = tmp_path_factory.mktemp("study")
    truth = []
    samples = [sample for sample in simulate(seconds=7, truth=truth) if not 2000 <= sample.t_ms < 5000]
    samples[2000] = samples[2000]._replace(flags=RESTART)
    onsets_ms = [t_ms for t_ms, _ in truth if 100 < t_ms < 1800]
    messages = [
        Participant("P01"),
        Calibration("calibration", "aborted", "", -9000),
        *validation(-5000, 1.9, 3.0),
        *validation(-1000, 0.38, 0.69),
        Calibration("drift_check", "good", "", -100, (EyeAccuracy("R", offset_deg=0.27),)),
        marker("TRIALID 1", 0),
        marker("!V TRIAL_VAR preview same", 1),
        marker("DISPLAY CHANGE COMPLETED", onsets_ms[0] + 5),
        marker("DISPLAY CHANGE COMPLETED", onsets_ms[1] + 95),
        *published(samples),
        Gap(1999, 3001, CAUSE),
        Fallback(True, False, t_ms=6000),
        *(
            Frame(0, 10 * n, 0, 0, 9, int(n == 7), late_read="unlocked" if n % 9 else "late")
            for n in range(99)
        ),
        FieldLoss(None, None, None, 4, "unlike the training data", t_ms=6000),
        marker("TRIAL_RESULT -1", 7000),
    ]
    session = write_session(folder / "sessions", messages)
    save_npz(folder / "exported" / "copy.npz", gazed.read(session).samples())
    for seed in (1, 2):
        save_npz(folder / f"P02__run{seed}.npz", simulate(seconds=3, seed=seed))
    write_session(folder / "between", published(simulate(seconds=0.2)))
    (folder / "answers.csv").write_text("item,key\n1,left\n")
    return folder


@pytest.fixture(scope="module")
def reported(study, tmp_path_factory):
    return report(next(study.glob("sessions/*.mcap")), tmp_path_factory.mktemp("page"))


def test_time_without_samples_is_lost_everywhere(reported):
    findings, page = reported
    share = (3000 + np.isnan(findings.timeline.gaze_deg[:, 0]).sum()) / 7000
    assert findings.trials.select("lost_share", "result", "preview").row(0) == (
        pytest.approx(share),
        "-1",
        "same",
    )
    assert f"Gaze was lost for {share:.1%} of the time, which includes 3.00 s without samples" in page.text
    assert f"{CAUSE} 2.0 3.00" in page.text


@pytest.mark.parametrize(
    "expected",
    [
        "The mean error at validation was 0.38°, and 0.69° at the worst target. Drift checks found a median",
        "calibration −9.0 aborted",
        "validation −5.0 good R 1.90° 3.00°",
        "drift check −0.1 good R – – 0.27°",
        "Late reading was off for 89% of frames, mostly because flips were not tied to a refresh",
        "just before the refresh for 11.1% of frames",
        "was turned down, in saccades for 25% of the time",
        "No verdict at the end: unlike the training data",
    ],
)
def test_the_page_says(reported, expected):
    assert expected in reported[1].text


def test_a_labs_file_gives_its_calibration(shared, tmp_path):
    findings, page = report(shared / "data" / "formats" / "mono1000.asc", tmp_path)
    assert "The mean error at validation was 0.38°, and 0.69° at the worst target." in page.text
    assert sum(each.procedure == "drift_check" for each in findings.calibrations) == 4
    again = [
        *findings.recording.messages,
        (findings.recording.t_ms[0] - 1, "!CAL CALIBRATION HV13 R RIGHT GOOD"),
    ]
    assert not validations_in_use(replace(findings.recording, messages=again))


def test_a_study_has_a_row_for_each_participant(study, tmp_path):
    for _ in range(2):  # the first page's table is no recording for the second
        result = run_gazed("report", study, "--out", study / "all.html", cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    first, second = pl.read_csv(study / "all.participants.csv").to_dicts()
    assert first["lost_share"] > 3 / 7
    expected = {"participant": "P01", "recordings": 1, "failed_trials": 1, "accuracy_mean_deg": 0.38}
    expected |= {"display_changes": 2, "late_changes": 1, "frames_dropped": 1, "dropped_share": 0.01}
    assert first.items() >= expected.items()
    expected = {"participant": "P02", "recordings": 2, "duration_s": 6}
    assert (
        second.items()
        >= (expected | dict.fromkeys(["accuracy_mean_deg", "late_changes", "frames_dropped"])).items()
    )
    text = Page(study / "all.html").text
    assert "has no participant and no trials" in text and "no trials" not in result.stderr
    assert "copy.npz holds the same recording as P01" in text
    assert "answers.csv" in text and "participants.csv:" not in text and str(study) not in text
    assert "The error at validation was 0.38° (known for one participant)" in text


def test_the_target_in_the_visual_field(tmp_path):
    """Gaze circles 3° left of and 1° below the target in one block, and sits on it in the next."""
    t_ms = np.arange(4000.0)
    gaze = np.where(t_ms < 2000, 2 + 1j + 0.5 * np.exp(2j * np.pi * t_ms / 1000), 5 + 2j)
    x_px, y_px = NOMINAL_SCREEN.to_px(5, 2)
    messages = published(
        RawSample(t, z.real, z.imag) for t, z in zip(t_ms.tolist(), gaze.tolist(), strict=True)
    )
    for start_ms, block in [(0, "first"), (2000, "second")]:
        texts = ["TRIALID", "!V TRIAL_VAR visual_field AMD", f"!V TRIAL_VAR block {block}"]
        messages += [marker(text, start_ms) for text in (*texts, f"!V TARGET_POS TARG1 ({x_px}, {y_px}) 1 0")]
    findings, page = report(write_session(tmp_path, messages), tmp_path)
    first, second = findings.stability
    assert [*first.locus_deg, *second.locus_deg] == pytest.approx([3, 1, 0, 0], abs=0.02)
    assert first.bcea_deg2 == pytest.approx(2.296 * np.pi * 0.5**2 / 2, rel=0.01)
    assert "1 AMD first 1 2.0 +3.00° +1.00° 3.16° 0.90" in page.text


def test_a_full_disk_leaves_no_part_of_a_report(study, tmp_path):
    resource = pytest.importorskip("resource")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    result = run_gazed("report", study / "P02__run1.npz", cwd=tmp_path, preexec_fn=limit)
    assert result.returncode == 1 and "P02__run1.report.html" in result.stderr
    assert not list(tmp_path.iterdir())
