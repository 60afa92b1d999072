import numpy as np
import pytest

from gazed.analysis.corpus import find_recordings
from gazed.formats import read
from gazed.training.paper.approaches import APPROACHES
from gazed.training.paper.dataset import load_saccades
from gazed.training.paper.protocol import Protocol
from gazed.training.paper.scores import COLUMNS, Repeat, Result

A = [APPROACHES["A"]]


@pytest.fixture(scope="module")
def saccades(corpus):
    return load_saccades(find_recordings([corpus]), read, workers=1)


def repeat(*rows):
    participant, amplitude_deg, error_deg = map(np.array, zip(*rows, strict=True))
    return Repeat(participant, amplitude_deg, np.repeat(error_deg[:, None], 6, axis=1))


def test_errors_are_averaged_by_participant_and_then_over_repeats():
    result = Result("x", [repeat(*[("a", 2, 1.0)] * 9, ("b", 10, 3.0)), repeat(("a", 2, 4.0))])
    assert result.error().mean_deg == 3
    assert result.error().sd_deg == pytest.approx(2**0.5)
    assert result.error().p95_deg == 3.5
    assert result.error(COLUMNS["under_5"]).mean_deg == 2.5
    assert result.error(COLUMNS["over_15"]) is None
    assert {each.name: each.error().mean_deg for each in result.by_participant()} == {"a": 2.5, "b": 3}


def test_a_stopped_run_resumes_to_the_same_result_in_any_number_of_processes(saccades, tmp_path):
    protocol = Protocol(saccades, seed=0, epochs=1, out=tmp_path)
    whole = protocol.evaluate(A, repeats=2, workers=1)[1]
    files = sorted(tmp_path.rglob("*.npz"))
    assert len(files) == 12
    for path in files[:3]:
        path.unlink()
    written_ns = [path.stat().st_mtime_ns for path in files[3:]]

    resumed = protocol.evaluate(A, repeats=2, workers=2)[1]
    assert resumed.errors_by_update() == whole.errors_by_update()
    assert [path.stat().st_mtime_ns for path in files[3:]] == written_ns


def test_errors_of_other_data_or_settings_are_not_taken_up(saccades, tmp_path):
    for data, seed, epochs in [(saccades, 0, 1), (saccades, 1, 1), (saccades, 0, 2), (saccades[1:], 0, 1)]:
        Protocol(data, seed, epochs, tmp_path).evaluate(A, repeats=1, workers=1)
    assert len(list(tmp_path.rglob("*.npz"))) == 4 * 6


def test_each_repeat_tests_on_a_fifth_of_the_participants_whole(saccades, tmp_path):
    tested = [Protocol(saccades, 0, 1, tmp_path).tested(repeat) for repeat in range(10)]
    for rows in tested:
        (person,) = set(saccades.participant[rows])
        assert person not in saccades.participant[~rows]
    assert len({rows.tobytes() for rows in tested}) > 1
