"""The recorder dies or hangs, or its file or disk fails it. All with default settings."""

import shutil
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from daemons import is_alive, run_gazed, running_daemon, wait_for

import gazed
from gazed.formats.session import read_session
from gazed.stimuli.trials import trial


def recorder_of(gaze):
    return psutil.Process(wait_for(lambda: gaze.call("status")["sidecars"]["recorder"], 60))


def wait_for_notice(gaze, words):
    wait_for(lambda: any(words in each.text and each.level == "error" for each in gaze.notices), 60)


def wait_until_saved(gaze, path):
    now_ms = gaze.status.t_ms
    wait_for(lambda: read_session(path).columns["t_ms"].max(initial=0) > now_ms, 60)


def assert_whole(session):
    assert (session.faults, session.gaps) == ([], [])
    assert set(np.diff(session.columns["t_ms"])) == {1}


def test_a_recorder_that_dies_or_hangs_is_replaced_and_the_file_lacks_nothing(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        gaze.new_participant("P01")
        path = gaze.recording_path(30)
        wait_until_saved(gaze, path)
        recorder_of(gaze).kill()
        wait_for_notice(gaze, "it ended with code")
        wait_until_saved(gaze, path)

        (hung := recorder_of(gaze)).suspend()
        gaze.new_participant("P02")
        gaze.begin_trial()  # it waits for the successor
        wait_for_notice(gaze, "has not answered for 3 s")
        assert not is_alive(hung)
        paths = [path, gaze.recording_path(30)]
        wait_until_saved(gaze, paths[1])

        (hung := recorder_of(gaze)).suspend()
        last_ms = gaze.status.t_ms
        assert run_gazed(tmp_path, "stop", "--port", daemon.port).returncode == 0
        assert not is_alive(hung)
    first, second = map(read_session, paths)
    assert_whole(first)
    assert_whole(second)
    assert first.columns["t_ms"][-1] + 1 == second.columns["t_ms"][0]
    assert second.columns["t_ms"][-1] > last_ms
    assert sorted(path.parent.glob("P0*")) == paths


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody move an open file")
def test_a_file_that_is_moved_to_another_disk_goes_on_in_a_new_one(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        gaze.new_participant("P01")
        path = gaze.recording_path(30)
        wait_until_saved(gaze, path)
        moved = Path(shutil.copy(path, tmp_path))  # as a move to another disk does
        path.unlink()
        wait_for_notice(gaze, "was moved or deleted")
        new_path = wait_for(lambda: (now := gaze.recording_path()) != path and now)
        recorder_of(gaze).kill()
        wait_until_saved(gaze, new_path)
    session = read_session(new_path)
    assert_whole(session)
    assert session.header.participant == "P01"
    assert session.columns["t_ms"][0] == read_session(moved).columns["t_ms"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of another process's files")
def test_a_file_that_is_moved_off_a_full_disk_is_continued_without_a_copy(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        gaze.new_participant("P01")
        path = gaze.recording_path(30)
        wait_until_saved(gaze, path)
        recorder_of(gaze).rlimit(psutil.RLIMIT_FSIZE, (0, 0))
        wait_for_notice(gaze, "cannot write")
        moved = Path(shutil.copy(path, tmp_path))
        path.unlink()
        wait_for_notice(gaze, "goes on in a new file")
        wait_for(lambda: not gaze.call("status")["problems"])
    (new_path,) = path.parent.glob("P01*")
    assert_whole(rest := read_session(new_path))
    assert rest.columns["t_ms"][0] == read_session(moved).columns["t_ms"][-1] + 1


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of another process's files")
def test_a_full_disk_refuses_trials_and_fails_status_and_stop(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        gaze.new_participant("P01")
        path = gaze.recording_path(30)
        wait_until_saved(gaze, path)
        recorder_of(gaze).rlimit(psutil.RLIMIT_FSIZE, (0, 0))
        wait_for_notice(gaze, "cannot write")
        with pytest.raises(gazed.GazedError, match="could not be recorded: cannot write"), trial(gaze, 1):
            pass
        status = run_gazed(tmp_path, "status", "--port", daemon.port)
        assert (status.returncode, "cannot write" in status.stderr) == (1, True)
        gaze.new_participant("P02")
        stop = run_gazed(tmp_path, "stop", "--port", daemon.port)
        assert (stop.returncode, stop.stdout) == (1, "")
        for words in ("is lost", " samples", path.name, "P02"):
            assert words in stop.stderr
        with pytest.raises(gazed.GazedError, match="is lost"):
            daemon.stop()
    assert read_session(path).gaps[-1].duration_ms is None
    assert not list(path.parent.glob("P02*"))


def test_no_trial_starts_without_a_folder_even_before_anything_was_written(tmp_path):
    (tmp_path / "blocked").touch()
    config = f"recording.folder = '{tmp_path / 'blocked' / 'data'}'"
    with running_daemon(tmp_path, "--record", "--wait", config=config) as daemon, daemon.connect() as gaze:
        with pytest.raises(gazed.GazedError, match="could not be recorded"):
            gaze.tracker.startRecording()
        (tmp_path / "blocked").unlink()
        wait_for(lambda: not gaze.call("status")["problems"])
        assert gaze.tracker.startRecording() == 0
