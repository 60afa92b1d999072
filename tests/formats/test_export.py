"""Exports and conversions, tried with the tools that they are for."""

import json
import os
import subprocess
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pymovements
import pytest
from recording_files import EYELINKIO_FILES, asc_text, run_gazed, write

from gazed import GazedError, read
from gazed.export.asc import write_asc
from gazed.export.bids import write_bids
from gazed.export.csv import write_csv
from gazed.formats import Eye, Recording
from gazed.geometry import Screen

SCREEN = Screen.from_size(1920, 1080, 53, 30, 60)
VALIDATION = "!CAL VALIDATION HV9 LR {} GOOD ERROR {} avg. {} max  OFFSET 0.17 deg. -6.0,-0.7 pix."


def pilot(sides="LR", rate_hz=1000, screen=SCREEN):
    """Two trials of two seconds, each with three saccades of 6°, and a blink in the first."""
    in_trial_ms = np.arange(0, 2000, 1000 / rate_hz)
    x_deg = -9 + sum(6 / (1 + np.exp((at_ms - in_trial_ms) / 5)) for at_ms in (400, 800, 1600))
    t_ms, flags = np.r_[in_trial_ms + 10_000, in_trial_ms + 13_000], np.tile(in_trial_ms == 0, 2)
    gaze = np.array([np.tile(x_deg, 2), np.full(len(t_ms), 4), np.full(len(t_ms), 900)])
    gaze += np.random.default_rng(0).normal(0, 0.005, gaze.shape)
    gaze[:, (t_ms >= 11_100) & (t_ms < 11_200)] = np.nan
    messages = [(9000, VALIDATION.format("LEFT ", 0.9, 1.5)), (9500, VALIDATION.format("LEFT ", 0.38, 0.69))]
    for trial, start_ms in ((1, 10_000), (2, 13_000)):
        messages += [(start_ms, f"TRIALID item{trial}"), (start_ms + 500, "=cue\tGröße")]
        messages += [(start_ms + 1900, "TRIAL_RESULT 0"), (start_ms + 2100, f"!V TRIAL_VAR name n{trial}")]
    eyes = {side: Eye(*gaze) for side in sides}
    return Recording(Path("pilot.mcap"), t_ms, eyes, flags.astype(np.uint8), rate_hz, screen, messages)


def test_csv_has_trials_and_messages_that_stay_text(tmp_path):
    write_csv(pilot(), tmp_path / "a.csv")
    samples, messages = pd.read_csv(tmp_path / "a.csv"), pd.read_csv(tmp_path / "a.messages.csv")
    assert samples["trial"].fillna(0).value_counts().to_dict() == {1: 1900, 2: 1900, 0: 200}
    assert messages["trial"].fillna(0).tolist() == [0] * 2 + [1] * 4 + [2] * 4
    assert messages.iloc[3].tolist() == [10_500, 1, "'=cue\tGröße"]


@pytest.mark.filterwarnings("ignore:No (eye tracker|mount)")
@pytest.mark.parametrize(
    ("sides", "rate_hz", "screen"), [("LR", 1000, SCREEN), ("R", 2000, None), ("L", 250, SCREEN)]
)
def test_asc_is_read_by_gazed_mne_and_pymovements(tmp_path, sides, rate_hz, screen):
    recording, path = pilot(sides, rate_hz, screen), tmp_path / "a.asc"
    write_asc(recording, path)
    again, eye = read(path), recording.eyes[sides[0]]
    np.testing.assert_allclose(list(again.samples()), list(recording.samples()), atol=0.051)
    np.testing.assert_allclose(again.eyes[sides[0]].x_deg, eye.x_deg, atol=0.004)
    assert again.validations == recording.validations
    assert again.events().trials["trial_label", "name"].rows() == [("item1", "n1"), ("item2", "n2")]
    x_px, y_px = again.screen.to_px(eye.x_deg, eye.y_deg, np)

    raw = mne.io.read_raw_eyelink(path, verbose="error")
    assert (raw.info["sfreq"], raw.n_times) == (rate_hz, 5 * rate_hz)
    np.testing.assert_allclose(
        raw.get_data()[:2, : 2 * rate_hz], [x_px[: 2 * rate_hz], y_px[: 2 * rate_hz]], atol=0.2
    )
    counts = raw.annotations.count()
    assert [counts[name] / len(sides) for name in ("fixation", "saccade", "BAD_blink")] == [9, 6, 1]
    assert counts["TRIALID item2"] == 1

    gaze = pymovements.gaze.from_asc(path, events=True, messages=True, encoding="utf-8")
    np.testing.assert_array_equal(gaze.samples["time"], recording.t_ms)
    np.testing.assert_allclose(gaze.samples["pixel"].list.get(0).to_numpy(), x_px, atol=0.2)
    assert (gaze.experiment.screen.width_px, gaze.experiment.sampling_rate) == (1920, rate_hz)
    onsets_ms = gaze.events.frame.filter(name="saccade_eyelink")["onset"].unique().sort()
    np.testing.assert_allclose(onsets_ms, recording.events().saccades["start_ms"], atol=1000 / rate_hz)
    assert "=cue Größe" in gaze.messages["content"]


def test_asc_keeps_the_pixels_that_the_scripts_interest_areas_are_in(tmp_path):
    recording = pilot("L")
    area = [(9999, "GAZE_COORDS -480 270 480 -270"), (10_001, "!V IAREA RECTANGLE 1 -200 100 -150 50 word")]
    recording = replace(recording, messages=recording.messages + area)
    write_asc(recording, tmp_path / "a.asc")
    for each in (recording, read(tmp_path / "a.asc")):
        assert each.events().fixations["area"][:2].to_list() == ["word", None]


def test_to_pymovements():
    recording = pilot()
    gaze = recording.to_pymovements()
    np.testing.assert_allclose(gaze.samples["position"][0], [-9, -4], atol=0.02)
    np.testing.assert_allclose(gaze.samples["pixel"][0], SCREEN.to_px(-9, 4), atol=1)
    fixations, ours = gaze.events.frame.filter(name="fixation"), recording.events().fixations
    assert (
        fixations["trial", "onset", "duration", "var_name"].rows()
        == ours["trial", "start_ms", "duration_ms", "name"].rows()
    )
    assert (gaze.measure_samples("bcea", column="position").drop_nulls()["bcea"] > 0).to_list() == [True] * 2
    gaze.pos2vel()
    gaze.detect("ivt", velocity_threshold=30, name="theirs")
    assert len(gaze.events.frame.filter(name="theirs").drop_nulls("trial")) == 9
    with pytest.raises(GazedError, match="no eye 'R'"):
        pilot("L", screen=None).to_pymovements("R")


@pytest.mark.parametrize("screen", [SCREEN, None])
def test_to_mne(screen):
    raw = pilot(screen=screen).to_mne()
    assert raw.get_channel_types() == ["eyegaze", "eyegaze", "pupil"] * 2
    first = SCREEN.to_px(-9, 4) if screen else np.radians([-9, -4])
    np.testing.assert_allclose(raw.get_data(["xpos_right", "ypos_right"])[:, 3000], first, rtol=0.005)
    assert np.isnan(raw.get_data()[:, 2000:3000]).all()
    skips = [
        (each["onset"], each["duration"]) for each in raw.annotations if each["description"] == "BAD_ACQ_SKIP"
    ]
    assert skips == [(2, 1)]
    events, _ = mne.events_from_annotations(raw, {"TRIALID item2": 1}, verbose="error")
    assert events[:, 0].tolist() == [3000]
    mne.preprocessing.eyetracking.interpolate_blinks(raw)
    assert np.isfinite(raw.get_data("pupil_left")[0, :2000]).all()


def test_to_mne_refuses_a_pause_of_a_week():
    recording = pilot()
    recording.t_ms[2000:] += 7 * 86_400_000
    with pytest.raises(GazedError, match="spans 168"):
        recording.to_mne()


def test_bids_keeps_the_last_validation_and_a_very_long_message(tmp_path):
    recording = pilot()
    recording.messages.append((15_500, 'a "long" one ' * 100_000))
    left, right = write_bids(recording, tmp_path, tmp_path / "sub-1" / "beh" / "sub-1_task-a")
    assert read(left).messages[-1] == recording.messages[-1]
    sidecars = [json.loads(path.with_suffix("").with_suffix(".json").read_text()) for path in (left, right)]
    keys = ("CalibrationCount", "CalibrationType", "AverageCalibrationError", "MaximalCalibrationError")
    assert [[sidecar.get(key) for key in keys] for sidecar in sidecars] == [
        [2, "HV9", 0.38, 0.69],
        [None] * 4,
    ]


def test_bids_names(tmp_path):
    def export(names, *options):
        inputs = [write(tmp_path / name, asc_text()) for name in names]
        outputs = run_gazed("export", *inputs, "--out", tmp_path / "out", "--to", "bids", *options).split()
        return [Path(output).name.partition("_recording")[0].replace("_task-gaze", "") for output in outputs]

    first, second = "P01__2027-01-04_140559.asc", "P01__2027-01-05_090000.asc"
    assert export([first]) == ["sub-P01"]
    assert export([second]) == ["sub-P01_run-2"]  # and the first is not replaced
    assert export([first]) == ["sub-P01"]
    assert export(["Zoë__a.asc", "zoë__b.asc", "Zo-e__a.asc"]) == [
        "sub-Zoe_run-1",
        "sub-Zoe_run-2",
        "sub-Zoex2",
    ]
    assert export([first], "--subject", "07", "--session", "pre") == ["sub-07_ses-pre"]
    assert (tmp_path / "out" / "sub-07" / "ses-pre" / "beh").is_dir()
    with pytest.raises(GazedError, match="--subject 'P_1': a BIDS label has only letters and digits"):
        export([first], "--subject", "P_1")


def validate(root):
    """The official validator's errors. It would fetch a schema only if asked to."""
    program = next(
        file for file in metadata.files("bids-validator-deno") if file.stem == "bids-validator-deno"
    )
    environment = {name: value for name, value in os.environ.items() if name != "BIDS_SCHEMA"}
    result = subprocess.run(
        [
            program.locate(),
            root,
            "--format",
            "json",
            "--max-rows",
            "-1",
        ],
        env=environment | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(root.parent / "deno")},
        capture_output=True,
        text=True,
    )
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    errors = [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"]
    assert bool(errors) == bool(result.returncode)
    return errors, len(report["summary"]["subjects"])


@pytest.mark.filterwarnings("ignore:.*count as lost")
def test_bids_passes_the_validator(tmp_path, loopback_only):
    root = tmp_path / "study"
    run_gazed("export", *EYELINKIO_FILES.glob("*.edf"), "--out", root, "--to", "bids", "--session", "1")
    recording = pilot()
    recording.messages.extend([(15_500, "long " * 100_000), (15_501, 'say "go\nnow'), (15_502, " ")])
    write_bids(recording, root, root / "sub-1" / "ses-1" / "beh" / "sub-1_ses-1_task-a_run-2")
    assert validate(root) == ([], 4)


def test_bids_of_every_real_file_passes_the_validator(tmp_path, shared, loopback_only):
    root, folder = tmp_path / "study", shared / "data" / "formats"
    without_geometry = folder / "samples_only.asc"
    files = {*folder.glob("*.asc"), *folder.glob("*.edf")} - {without_geometry, folder / "events_only.asc"}
    run_gazed("export", *files, *shared.glob("released/*/*.mcap"), "--out", root, "--to", "bids")
    run_gazed(
        "export", without_geometry, "--out", root, "--to", "bids", "--config", shared / "data/tables/lab.toml"
    )
    assert validate(root) == ([], 17)
