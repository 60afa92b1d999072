import re
from collections import Counter
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader
from mcap.writer import Writer
from sessions import marker, published, write_session

import gazed
from gazed.errors import GazedError
from gazed.formats.session.layout import SAMPLE_COLUMNS, Header
from gazed.formats.session.reader import model_mismatch, pipeline_settings_for, read_session
from gazed.formats.session.writer import SessionWriter
from gazed.messages import Blink, Landing, Onset, Prediction, Sample
from gazed.samples import NO_ADAPTATION, RESTART, RawSample
from gazed.settings import PipelineSettings
from gazed.sources.simulator import Observer, simulate
from gazed.wire.protocol import AnyMessage, FieldLoss, Frame, Latency, Marker, Notice, Participant, Status

VERSION_1 = (
    Path(__file__).parent / "version-1.mcap"
)  # never remake it: later releases must open this very file
DOCS = Path(__file__).parents[2] / "docs" / "session-files.md"
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def session_path(tmp_path_factory):
    return write_session(tmp_path_factory.mktemp("session"), published(simulate(seconds=3)))


def header_only(path, **changes):
    fields = {"gazed_version": "0", "started": "", "participant": "", "model_sha256": "abc", "config": {}}
    with path.open("wb") as file:
        SessionWriter(file, Header(**fields | changes), []).finish()
    return path


def test_the_version_1_file_opens():
    recording = gazed.read(VERSION_1)
    assert (len(recording.t_ms), recording.rate_hz, list(recording.eyes)) == (500, 500, ["L", "R"])
    assert recording.screen.width_px == 1920
    assert recording.messages[0] == (0, "TRIALID Übung")
    assert recording.eyes["R"].y_deg[7] == -0.0029034991343905026
    session = read_session(VERSION_1)
    assert (session.header.version, session.header.participant, session.faults) == (1, "simulated", [])
    for kind in (
        Onset,
        Prediction,
        Landing,
        Blink,
        Status,
        Participant,
        Marker,
        Frame,
        Latency,
        Notice,
        FieldLoss,
    ):
        assert session.messages(kind), kind
    assert session.messages(Prediction)[0].x_deg == 0.017711979437873178
    assert pipeline_settings_for(VERSION_1).update_ms == 10


def test_the_first_releases_file_opens_whole(shared):
    session = read_session(shared / "released" / "b545721" / "session.mcap")
    assert (session.header.participant, session.faults, session.gaps) == ("S01", [], [])
    assert session.traits.is_live
    assert session.traits.has_tracker_calls
    stored = {kind.kind: session.messages(kind) for kind in get_args(AnyMessage) if kind is not Sample}
    with session.path.open("rb") as file:
        counts = Counter()
        for _, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
            payload = msgspec.msgpack.decode(message.data)
            counts[channel.topic] += len(payload["seq"]) // 8 if channel.topic == "sample" else len(payload)
    del counts["header"]
    assert counts.pop("sample") == len(session.recording().t_ms) > 0
    assert counts == {kind: len(messages) for kind, messages in stored.items() if messages}
    assert sum(each.text.startswith("TRIALID") for each in stored["marker"]) == 2


def test_the_pipeline_gives_the_stored_predictions_again(tmp_path):
    chosen = PipelineSettings(update_ms=2)
    samples = list(simulate(2000, 6, seed=3, observer=Observer(binocular=True, blinks_per_min=40)))
    samples[3000] = samples[3000]._replace(flags=RESTART)
    samples[8000:] = [sample._replace(flags=NO_ADAPTATION) for sample in samples[8000:]]
    path = write_session(tmp_path, published(samples, chosen), chosen)

    stored = read_session(path).messages(Prediction)
    replayed = published(gazed.read(path).samples(), pipeline_settings_for(path))
    assert len(stored) > 50
    assert [msgspec.structs.replace(m, seq=0) for m in stored] == [
        m for m in replayed if type(m) is Prediction
    ]


@quick
@given(
    rows=st.lists(st.tuples(*[st.floats()] * 7, st.sampled_from([0, RESTART, NO_ADAPTATION])), min_size=1),
    text=st.text(),
)
def test_any_input_and_any_text_come_back_unchanged(tmp_path_factory, rows, text):
    samples = [Sample(0, 0, 0, True, False, 0, 0, 0, 0, RawSample(*row)) for row in rows]
    recording = gazed.read(write_session(tmp_path_factory.mktemp("any"), [*samples, marker(text, 1.5)]))
    assert np.array_equal(list(recording.samples()), rows, equal_nan=True)
    assert recording.messages == [(1.5, text)]


def test_a_long_marker_is_kept_whole(tmp_path):
    text = "Größe 视野\n" * 20_000
    path = write_session(tmp_path, [marker(text, 0), *published(simulate(seconds=0.01))])
    assert gazed.read(path).messages == [(0, text)]


@quick
@given(st.floats(0, 0.97))
def test_a_file_cut_anywhere_gives_its_beginning_or_a_reason(session_path, share):
    whole = session_path.read_bytes()
    cut = session_path.with_name("cut.mcap")
    cut.write_bytes(whole[: int(share * len(whole))])
    if cut.stat().st_size < 1500:
        with pytest.raises(GazedError, match=r"cut\.mcap"):
            read_session(cut).recording()
        return
    session = read_session(cut)
    x_deg = session.columns["left_x_deg"]
    assert "cut off" in session.faults[0]
    assert len(x_deg) > 3000 * share - 700
    assert np.array_equal(x_deg, gazed.read(session_path).eyes["L"].x_deg[: len(x_deg)], equal_nan=True)


@quick
@given(st.data())
def test_a_garbled_file_never_gives_a_wrong_value_or_a_silent_loss(session_path, data):
    garbled = bytearray(session_path.read_bytes())
    garbled[data.draw(st.integers(0, 1500) | st.integers(0, len(garbled) - 1))] ^= data.draw(
        st.integers(1, 255)
    )
    path = session_path.with_name("garbled.mcap")
    path.write_bytes(garbled)
    try:
        session = read_session(path)
    except GazedError:
        return
    t_ms, true_x_deg = session.columns["raw_t_ms"], gazed.read(session_path).eyes["L"].x_deg
    assert np.array_equal(session.columns["left_x_deg"], true_x_deg[t_ms.astype(int)], equal_nan=True)
    assert len(t_ms) == 3000 or session.faults


def test_damage_in_the_middle_costs_only_its_own_half_second(session_path, tmp_path):
    damaged = bytearray(session_path.read_bytes())
    middle = int(len(damaged) * 0.4)
    damaged[middle : middle + 20] = bytes(20)
    (tmp_path / "damaged.mcap").write_bytes(damaged)
    with pytest.warns(UserWarning, match="checksum"):
        t_ms = gazed.read(tmp_path / "damaged.mcap").t_ms
    assert t_ms[-1] == 2999
    assert 2400 < len(t_ms) < 3000


def test_a_newer_version_is_refused_by_name(tmp_path):
    with pytest.raises(GazedError, match=r"version 2 .* upgrade gazed"):
        gazed.read(header_only(tmp_path / "new.mcap", version=2))


def test_a_file_without_samples_says_so(tmp_path):
    with pytest.raises(GazedError, match="holds no samples"):
        gazed.read(write_session(tmp_path, [marker("only this", 0)]))


def test_another_programs_mcap_file_is_refused(tmp_path):
    writer = Writer(str(tmp_path / "robot.mcap"))
    writer.start("ros2")
    writer.finish()
    with pytest.raises(GazedError, match="not one that gazed recorded"):
        gazed.read(tmp_path / "robot.mcap")


def test_stored_settings_apply_unless_the_user_chose_others(tmp_path):
    stored = {
        "model": str(tmp_path / "gone.onnx"),
        "update_ms": 7.0,
        "adapt": False,
        "from_a_later_release": 1,
    }
    path = header_only(tmp_path / "session.mcap", config={"pipeline": stored})
    assert pipeline_settings_for(path) == PipelineSettings(update_ms=7, adapt=False)
    chosen = PipelineSettings(adapt=False)
    with pytest.warns(UserWarning, match="update_ms = 7.0, which --config overrides"):
        assert pipeline_settings_for(path, chosen) == chosen
    assert pipeline_settings_for(Path(__file__)) == PipelineSettings()


def test_another_model_is_pointed_out(tmp_path):
    path = header_only(tmp_path / "session.mcap")
    assert "recorded with model abc, and this is def" in model_mismatch(path, "def")
    assert model_mismatch(path, "abc") is None
    assert model_mismatch(Path(__file__), "def") is None


def test_the_docs_read_a_file_with_and_without_gazed(session_path, monkeypatch):
    monkeypatch.chdir(session_path.parent)
    Path("P01.mcap").write_bytes(session_path.read_bytes())
    text = DOCS.read_text(encoding="utf-8")
    with_gazed, without = ({}, {})
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    exec(examples[1], with_gazed)
    exec(examples[2], without)
    assert with_gazed["predictions"]
    assert np.array_equal(without["x_deg"], with_gazed["session"].columns["x_deg"], equal_nan=True)
    assert all(f"`{name}`" in text for name in SAMPLE_COLUMNS.names)
