import json
from dataclasses import replace

import pytest
import torch
from daemons import run_gazed
from signals import noise, raw_samples, saccade, times_ms

from gazed import read
from gazed.analysis.corpus import find_recordings
from gazed.bench.npz_file import save_npz
from gazed.bundled_files import DEFAULT_MODEL
from gazed.errors import GazedError
from gazed.pipeline import features as layout
from gazed.pipeline.model import Model
from gazed.pipeline.pipeline import Pipeline
from gazed.settings import PipelineSettings
from gazed.sources.simulator import simulate
from gazed.training.batches import Batches
from gazed.training.model_file import load_network
from gazed.training.network import MEMORY_SLOTS, Network
from gazed.training.sequences import Sequences
from gazed.training.tape import join, make_tapes
from gazed.training.train import Plan, train_model

SMALL = ("--sequences", 1, "--variants", 2)
TINY = Plan(steps=1, sequences=1, variants=1, aside_share=0.2, seed=0, device="cpu")


def write_people(folder, names, seconds=15):
    for seed, name in enumerate(names):
        save_npz(folder / f"{name}.npz", simulate(seconds=seconds, seed=seed))
    return folder


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("people"), ["a__1", "a__2", "b__1", "b__2", "c__1", "c__2"])


def test_training_makes_a_model_that_the_pipeline_runs(people, tmp_path):
    result = run_gazed(tmp_path, "train", people, "--out", tmp_path / "new.onnx", "--steps", 3, *SMALL)
    assert result.returncode == 0, result.stderr
    assert "ONNX and PyTorch agree" in result.stdout
    assert "on the 2 recordings set aside" in result.stdout
    assert len(json.loads(Model(tmp_path / "new.onnx").metadata["participants"])) == 2
    pipeline = Pipeline(PipelineSettings(model=str(tmp_path / "new.onnx")))
    t_ms = times_ms()
    samples = raw_samples(t_ms, saccade(t_ms, 500, 10) + noise(t_ms))
    assert "prediction" in {message.kind for sample in samples for message in pipeline.push(sample)}


def test_fine_tuning_on_one_person_says_whether_it_helped(tmp_path):
    folder = write_people(tmp_path / "lab", ["me__1", "me__2", "me__3"])
    result = run_gazed(
        tmp_path, "train", folder, "--from", "shipped", "--out", tmp_path / "mine.onnx", "--steps", 30, *SMALL
    )
    assert "fine-tuning helped" in result.stdout, result.stderr
    assert set(load_network(tmp_path / "mine.onnx")[1]) == {"me", *load_network(DEFAULT_MODEL)[1]}


def test_a_papers_approach_trains_through_the_command(people, tmp_path):
    result = run_gazed(tmp_path, "train", people, "--approach", "polynomial", "--out", tmp_path / "p.npz")
    assert result.returncode == 0, result.stderr
    assert run_gazed(tmp_path, "evaluate", people, "--model", tmp_path / "p.npz").returncode == 0


@pytest.mark.parametrize(
    ("names", "seconds", "message"),
    [(["a__1", "a__2"], 2, "at least two"), (["a__1", "b__1"], 2, "at least 50")],
)
def test_too_little_data_is_refused_by_name(tmp_path, names, seconds, message):
    with pytest.raises(GazedError, match=message):
        train_model(
            find_recordings([write_people(tmp_path, names, seconds)]), tmp_path / "m.onnx", None, TINY, read
        )


def test_fine_tuning_never_overwrites_its_start(people, tmp_path):
    start = tmp_path / "m.onnx"
    start.write_bytes(DEFAULT_MODEL.read_bytes())
    with pytest.raises(GazedError, match="would be overwritten"):
        train_model(find_recordings([people]), start, start, TINY, read)


@torch.no_grad()
def test_whole_sequences_give_what_single_steps_do(people):
    torch.manual_seed(0)
    batch = Batches(join(make_tapes(read, 1, 0, {}, people / "a__1.npz")), torch.device("cpu")).draw(1, 12)
    batch.remembered[0] = torch.arange(12) != 4
    network = Network()
    network.slot_bias.normal_()
    at_once = network.run_sequences(batch.steps, batch.probes, batch.last_step, batch.remembered)[0]

    inputs = {name: 0 * example for name, example in network.example_inputs().items()}
    memory, mask = inputs["memory"], inputs["memory_mask"]
    mask[0, :MEMORY_SLOTS] = layout.EMPTY_SLOT
    for movement, steps in enumerate(batch.steps[0]):
        hidden, cell = inputs["hidden"], inputs["cell"]
        for step in range(batch.last_step[0, movement] + 1):
            output, hidden, cell, summary = network(steps[step, None], hidden, cell, memory, mask)
            torch.testing.assert_close(output[0], at_once[movement, step], atol=1e-3, rtol=1e-3)
        if batch.remembered[0, movement]:
            memory[:-1] = torch.cat([summary, memory[:-2]])
            mask[0, :-1] = torch.cat([torch.zeros(1), mask[0, :-2]])


def test_named_participants_are_set_aside_and_unknown_names_are_refused(people, tmp_path):
    paths, out = find_recordings([people]), tmp_path / "m.onnx"
    plan = replace(TINY, aside_participants=["b"], weights={people.name: 2.0})
    assert [path.stem for path in train_model(paths, out, None, plan, read).aside] == ["b__1", "b__2"]
    for wrong, message in [
        ({"aside_participants": ["z"]}, "set aside 'z'"),
        ({"weights": {"x": 2}}, "names 'x'"),
    ]:
        with pytest.raises(GazedError, match=message):
            train_model(paths, out, None, replace(TINY, **wrong), read)


def test_a_weight_makes_its_folder_likelier(people):
    tapes = [
        make_tapes(read, 1, 0, {people.name: n}, people / f"{name}__1.npz")[0]
        for name, n in (("a", 9), ("b", 1))
    ]
    tape = join(tapes)
    torch.manual_seed(0)
    movements, _, _ = Sequences(tape, torch.device("cpu")).draw(300, 4)
    assert (tape.weight[movements[:, 0]] == 9).mean() == pytest.approx(0.9, abs=0.07)


def test_a_jump_in_time_costs_no_memory(tmp_path):
    week_ms = 7 * 24 * 3600e3
    samples = [each._replace(t_ms=each.t_ms + week_ms * (each.t_ms >= 2000)) for each in simulate(seconds=4)]
    (tape,) = make_tapes(read, 1, 0, {}, save_npz(tmp_path / "a__1.npz", samples))
    assert len(tape.seen) < 5000
    assert tape.is_reference.sum() > 3
