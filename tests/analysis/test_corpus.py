from pathlib import Path

import pytest

from gazed.analysis.corpus import find_recordings, naming_warning, participant_of, split_by_participant
from gazed.errors import GazedError


@pytest.mark.parametrize(
    ("name", "participant"),
    [
        ("p01__run__2.npz", "p01"),
        ("ann_b__1.asc.gz", "ann_b"),
        ("sub-07_task-read_recording-eye1_physio.tsv.gz", "sub-07"),
        ("lone.asc.gz", "lone"),
    ],
)
def test_participant_comes_from_the_name(name, participant):
    assert participant_of(Path("folder") / name) == participant


def test_names_without_a_participant_are_pointed_out():
    assert naming_warning([Path("a__1.npz"), Path("sub-1_physio.tsv")]) is None
    assert "run2.edf" in naming_warning([Path("a__1.npz"), Path("run2.edf")])


def test_recordings_are_found_once_at_any_depth(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("b.EDF", "deep/a.asc.gz", "notes.md", "._b.edf"):
        (tmp_path / name).touch()
    found = find_recordings([tmp_path, tmp_path / "deep" / ".." / "b.EDF"])
    assert [path.name for path in found] == ["b.EDF", "a.asc.gz"]


def test_missing_and_empty_folders_are_named(tmp_path):
    with pytest.raises(GazedError, match="holds no recordings"):
        find_recordings([tmp_path])
    with pytest.raises(GazedError, match="absent: no such"):
        find_recordings([tmp_path / "absent"])


def test_nobody_is_on_both_sides_of_a_split():
    paths = [Path(task, f"p{person}__{task}.npz") for task in ("read", "look") for person in range(20)]
    splits = [split_by_participant(paths, 0.2, seed) for seed in range(20)]
    for train, aside in splits:
        assert (len(train), len(aside)) == (32, 8)
        assert not set(map(participant_of, train)) & set(map(participant_of, aside))
    assert len({tuple(aside) for _, aside in splits}) > 15
    assert set(split_by_participant(paths[::-1], 0.2, 0)[1]) == set(splits[0][1])


def test_a_split_needs_two_participants():
    assert all(split_by_participant([Path("a__1.npz"), Path("b__1.npz")], 0.01, 0))
    with pytest.raises(GazedError, match="at least two"):
        split_by_participant([Path("a__1.npz"), Path("a__2.npz")], 0.2, 0)
