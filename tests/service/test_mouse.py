import math
from itertools import islice

import pytest
from daemons import running_daemon

from gazed.errors import GazedError
from gazed.geometry import NOMINAL_SCREEN
from gazed.pipeline.pipeline import Pipeline
from gazed.settings import PipelineSettings
from gazed.sources.mouse import MouseSource


def events_while_pointing(path_deg, frame_ms):
    """Without the pacing: each position is held for a frame."""
    source, pipeline, messages = MouseSource(None), Pipeline(PipelineSettings()), []
    for position_deg in path_deg:
        source.call("pointer", NOMINAL_SCREEN.to_px(*position_deg), None)
        for sample in islice(source._samples, frame_ms):
            messages += pipeline.push(sample)
    return [message for message in messages if message.kind != "sample"], messages[-1]


@pytest.mark.parametrize("target_deg", [(2, 0), (-6, 8), (20, -3)])
def test_a_jump_becomes_one_main_sequence_saccade_despite_no_noise(target_deg):
    events, last = events_while_pointing([(0, 0), target_deg], 300)
    kinds = [event.kind for event in events]
    assert (kinds.count("onset"), kinds[-1]) == (1, "landing") and "prediction" in kinds
    assert events[-1].landed_ms - events[-1].began_ms == pytest.approx(
        21 + 2.2 * math.hypot(*target_deg), abs=20
    )
    assert (last.x_deg, last.y_deg) == pytest.approx(target_deg)


def test_a_slow_pointer_is_pursued_without_saccades():
    events, last = events_while_pointing([(frame * 0.08, 0) for frame in range(60)], 16)
    assert not events
    assert last.x_deg == pytest.approx(59 * 0.08)


@pytest.mark.parametrize("position", [[1], ["a", 2], [math.nan, 0], [0, math.inf]])
def test_a_bad_pointer_is_refused(position):
    with pytest.raises(GazedError, match="pointer"):
        MouseSource(None).call("pointer", position, None)


def test_a_client_moves_the_eye(tmp_path):
    with running_daemon(tmp_path, source="mouse") as daemon, daemon.connect() as gaze:
        messages = gaze.stream()
        assert any(message.kind == "sample" and message.t_ms > 200 for message in messages)
        gaze.move_pointer(1400, 300)
        landing = next(message for message in messages if message.kind == "landing")
    assert NOMINAL_SCREEN.to_px(landing.x_deg, landing.y_deg) == pytest.approx((1400, 300), abs=20)
