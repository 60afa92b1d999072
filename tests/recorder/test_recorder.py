import errno
import os
import threading
import time
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from daemons import wait_for
from mcap.reader import make_reader
from sessions import Taping, marker, published, status

import gazed
from gazed.config import Config
from gazed.errors import GazedError
from gazed.formats import outputs
from gazed.formats.session.reader import read_session
from gazed.messages import Blink, Sample
from gazed.recorder import recorder
from gazed.recorder.progress import Checkpoint
from gazed.samples import NEW_PARTICIPANT, RawSample
from gazed.service import unsaved
from gazed.service.sidecar_link import Batch
from gazed.settings import RecordingSettings
from gazed.sources.simulator import simulate
from gazed.wire.calibration import Calibration
from gazed.wire.protocol import AnyMessage, FieldLoss, Marker, Notice, Participant, RecordingFile, Status


def gaze(seconds=1.0):
    return published(simulate(seconds=seconds))


def feed_until(taping, condition):
    deadline_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline_s
        taping.feed(after_s=0)
        time.sleep(0.001)


def replies(taping, kind):
    return [reply for reply in taping.replies if isinstance(reply, kind)]


def feed_in_half_seconds(taping, messages):
    for start in range(0, len(messages), 500):
        taping.feed(messages[start : start + 500], after_s=0.5)


@pytest.fixture
def disk(monkeypatch):
    """A real file that takes only `room` more bytes, and whose writes wait for `answering`."""

    class Disk(outputs.FileIO):
        room = 10**12
        answering = threading.Event()

        def write(self, piece):
            Disk.answering.wait()
            if not Disk.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            saved = super().write(piece[: Disk.room])
            Disk.room -= saved
            return saved

    Disk.answering.set()
    monkeypatch.setattr(outputs, "FileIO", Disk)
    yield Disk
    Disk.answering.set()


def test_a_daemon_that_only_idles_leaves_no_file(tmp_path):
    taping = Taping(tmp_path, first=status("idle"))
    taping.feed([status("idle"), Notice("warning", "service", "slow")], after_s=1)
    taping.feed([Participant(""), Participant("", named_by_script=False)], after_s=1)
    assert taping.close() == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_the_file_and_a_new_folder_are_the_owners_alone(tmp_path):
    taping = Taping(tmp_path / "new")
    taping.feed(gaze(0.1))
    (path,) = taping.close()
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.parent.stat().st_mode & 0o777 == 0o700


def test_files_begun_in_the_same_second_never_overwrite_each_other(tmp_path):
    taping = Taping(tmp_path)
    for count in range(1, 6):
        taping.feed([Participant("P01"), *gaze(count / 100)])
    assert sorted(len(gazed.read(path).t_ms) for path in taping.close()) == [10, 20, 30, 40, 50]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("P01", "P01"),
        ("../../up", "up"),
        ("a__b: c?", "a_b_c"),
        ("Jörg 王", "Jörg_王"),
        ("x" * 999, "x" * 40),
    ],
)
def test_a_participants_name_is_safe_in_the_file_name_and_whole_in_the_header(tmp_path, name, label):
    taping = Taping(tmp_path)
    taping.feed([Participant(name), *gaze(0.01)])
    (path,) = taping.close()
    assert path.name.split("__")[0] == label
    assert read_session(path).header.participant == name


def test_each_participant_has_only_their_own_messages(tmp_path):
    taping = Taping(tmp_path)
    taping.feed([Participant("A"), marker("for A", 0), *gaze(0.1)])
    taping.feed([Participant("B"), marker("for B, before any sample", 150)])
    late = [FieldLoss(0.9, 0.8, 1.0, 3, t_ms=99), RecordingFile("A.mcap", 2)]
    taping.feed([*late, *published([RawSample(200, 0, 0, flags=NEW_PARTICIPANT), RawSample(201, 0, 0)])])
    first, second = map(read_session, taping.close())
    assert [each.text for each in first.messages(Marker)] == ["for A"]
    assert [each.text for each in second.messages(Marker)] == ["for B, before any sample"]
    assert second.columns["t_ms"].tolist() == [200, 201]
    assert second.messages(FieldLoss) == second.messages(RecordingFile) == []


def test_a_flagged_sample_starts_a_file_and_takes_its_events_along(tmp_path):
    taping = Taping(tmp_path)
    taping.feed([Participant("A"), *gaze(0.1)])
    (sample,) = [m for m in published([RawSample(100, 0, 0, flags=NEW_PARTICIPANT)]) if type(m) is Sample]
    taping.feed([Blink(100, True, t_ms=100)], after_s=1)
    taping.feed([sample])
    sessions = {session.header.participant: session for session in map(read_session, taping.close())}
    assert [blink.t_ms for blink in sessions[""].messages(Blink)] == [100]
    assert len(sessions["A"].columns["t_ms"]) == 100


def test_the_path_is_announced_once_for_its_participant(tmp_path):
    taping = Taping(tmp_path)
    participant = Participant("A")
    taping.feed([participant])
    feed_until(taping, lambda: taping.replies)
    taping.feed(gaze(0.1), after_s=1)
    (path,) = taping.close()
    assert taping.replies == [RecordingFile(str(path), participant.seq)]


def test_changes_of_state_are_kept_and_heartbeats_are_not(tmp_path):
    taping = Taping(tmp_path)
    taping.feed([*gaze(0.01), status(), status("idle"), status("idle"), status()])
    (path,) = taping.close()
    assert [each.state for each in read_session(path).messages(Status)] == ["streaming", "idle", "streaming"]


def test_a_stalled_disk_neither_blocks_nor_loses(tmp_path, disk):
    disk.answering.clear()
    taping = Taping(tmp_path)
    feed_in_half_seconds(taping, gaze(3))  # would never return if it waited for the disk
    disk.answering.set()
    (path,) = taping.close()
    assert np.array_equal(gazed.read(path).t_ms, np.arange(3000))
    assert not replies(taping, Notice)


def test_a_disk_that_hangs_is_loud(tmp_path, disk):
    disk.answering.clear()
    taping = Taping(tmp_path)
    feed_in_half_seconds(taping, gaze(30))
    assert "the disk does not answer" in replies(taping, Notice)[0].text
    disk.answering.set()
    taping.close()


def test_a_full_disk_is_loud_and_loses_nothing_if_room_is_made(tmp_path, disk):
    disk.room = 50_001
    taping = Taping(tmp_path)
    feed_in_half_seconds(taping, gaze(4))
    feed_until(taping, lambda: replies(taping, Notice))
    (alarm,) = replies(taping, Notice)
    assert alarm.level == "error"
    assert "No space left on device" in alarm.text

    taping.feed(after_s=31)
    assert [notice.text for notice in replies(taping, Notice)] == [alarm.text] * 2

    disk.room = 10**12
    feed_until(taping, lambda: "again" in replies(taping, Notice)[-1].text)
    (path,) = taping.close()
    session = read_session(path)
    assert np.array_equal(session.columns["t_ms"], np.arange(4000))
    assert not session.faults


def test_a_disk_that_stays_full_leaves_a_file_that_opens(tmp_path, disk):
    disk.room = 100_001
    taping = Taping(tmp_path)
    feed_in_half_seconds(taping, gaze(8))
    with pytest.raises(GazedError, match=r"end of the recording is lost.*No space left"):
        taping.close()
    (path,) = tmp_path.iterdir()
    with pytest.warns(UserWarning, match="cut off"):
        t_ms = gazed.read(path).t_ms
    assert 1000 < len(t_ms) < 8000
    assert np.array_equal(t_ms, np.arange(len(t_ms)))


def test_the_backlog_is_bounded_and_the_gap_is_owned_up_to(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(recorder, "BACKLOG_LIMIT_BYTES", 40_000)
    disk.room = 0
    taping = Taping(tmp_path)
    feed_in_half_seconds(taping, gaze(8))
    assert "NOT being recorded" in replies(taping, Notice)[-1].text
    disk.room = 10**12
    (path,) = taping.close()
    assert path.stat().st_size < 100_000
    session = read_session(path)
    assert "gaps" in session.faults[0]
    (gap,) = session.gaps
    missing_ms = np.setdiff1d(np.arange(8000), session.columns["t_ms"])
    assert gap.began_ms <= missing_ms[0] < missing_ms[-1] <= gap.began_ms + gap.duration_ms
    assert gap.duration_ms <= len(missing_ms) + 1


def test_a_successor_goes_on_in_the_same_file_from_any_checkpoint(tmp_path):
    messages = [status(), Participant("P01"), *gaze(3)]
    for seq, message in enumerate(messages, 1):
        message.seq = seq
    ends = [
        index + 1 for index, each in enumerate(messages) if type(each) is Sample and each.t_ms % 500 == 499
    ]
    config = Config(recording=RecordingSettings(folder=str(tmp_path)))
    checkpoint = Checkpoint()
    for confirmed, written in pairwise(ends[:-1]):
        successor = recorder.Recorder(config, "")
        successor.take_over(checkpoint)
        successor.handle(messages[:confirmed], urgent=True)
        wait_for(lambda own=successor, seq=confirmed: [own.handle([]), own.progress().saved.seq == seq][1])
        checkpoint = msgspec.msgpack.decode(
            msgspec.msgpack.encode(successor.progress().saved), type=Checkpoint
        )
        successor.handle(messages[confirmed:written], urgent=True)  # saved, but the daemon never hears of it
        successor._disk.close()
    successor = recorder.Recorder(config, "")
    successor.take_over(checkpoint)
    successor.handle(messages)
    successor.close()
    (path,) = tmp_path.iterdir()
    session = read_session(path)
    assert np.array_equal(session.columns["t_ms"], np.arange(3000))
    assert (session.header.participant, session.faults, session.gaps) == ("P01", [], [])
    with path.open("rb") as file:  # a reader that would use an index finds everything too
        batches = [
            msgspec.msgpack.decode(each.data) for *_, each in make_reader(file).iter_messages(["sample"])
        ]
    assert sum(len(batch["t_ms"]) for batch in batches) == 3000 * 8


def test_a_successor_that_comes_too_late_states_the_loss_and_mixes_nobody_up(tmp_path, monkeypatch):
    monkeypatch.setattr(unsaved, "MOST_BYTES", 50_000)
    config = Config(recording=RecordingSettings(folder=str(tmp_path)))
    first, successor, kept = recorder.Recorder(config, ""), recorder.Recorder(config, ""), unsaved.Unsaved()
    participants = Participant("A"), Participant("B")
    messages = [status(), participants[0], *gaze(0.1), participants[1], *gaze(1)]
    for seq, message in enumerate(messages, 1):
        message.seq = seq
        batch = Batch(msgspec.Raw(msgspec.msgpack.encode([message])))
        kept.add(msgspec.msgpack.encode(batch), seq, participants[participants[1].seq > 0])
    first.handle(messages[:50], urgent=True)
    first._disk.close()
    kept.confirm(first.progress())
    for encoded in kept.for_successor():
        batch = msgspec.msgpack.decode(encoded, type=Batch)
        if batch.take_over:
            successor.take_over(batch.take_over)
        successor.handle(msgspec.msgpack.decode(batch.messages, type=list[AnyMessage]))
    successor.close()
    a, b = map(read_session, sorted(tmp_path.iterdir()))
    assert (a.header.participant, a.columns["t_ms"][-1], a.gaps[0].began_ms) == ("A", 47, 47)
    assert (b.header.participant, b.columns["t_ms"][-1]) == ("B", 999)
    assert b.gaps


def test_a_calibration_before_the_name_goes_into_that_participants_file(tmp_path):
    taping = Taping(tmp_path, first=status("idle"))
    taping.feed([Calibration("validation", "good", "GOOD", 5.0), marker("!CAL VALIDATION", 5)], after_s=1)
    feed_until(taping, lambda: replies(taping, RecordingFile))
    taping.feed([Participant("P01"), *gaze(0.1)])
    (session,) = map(read_session, taping.close())
    assert [each.outcome for each in session.calibrations] == ["good"]
    assert (session.header.participant, session.messages(Marker)[0].text) == ("P01", "!CAL VALIDATION")


def test_messages_that_never_reached_the_recorder_are_reported(tmp_path):
    taping = Taping(tmp_path)
    taping.feed(gaze(0.1))
    taping.seq += 7
    taping.feed([marker("later", 200)])
    (path,) = taping.close()
    assert "lacks 7 messages" in replies(taping, Notice)[0].text
    assert "gaps" in read_session(path).faults[0]


def test_a_folder_that_cannot_be_made_is_loud_until_it_can(tmp_path):
    (tmp_path / "blocked").touch()
    taping = Taping(tmp_path / "blocked")
    taping.feed(gaze(0.1))
    feed_until(taping, lambda: taping.replies)
    assert "cannot write to" in taping.replies[0].text
    (tmp_path / "blocked").unlink()
    (path,) = taping.close()
    assert len(gazed.read(path).t_ms) == 100
