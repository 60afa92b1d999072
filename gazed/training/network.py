"""The shipped predictor: an LSTM within each saccade, and attention over the participant's earlier ones."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from gazed.pipeline import features as layout

MEMORY_SLOTS = 96
# Which axis of each of `forward`'s inputs and outputs is the batch. All its items share one memory.
BATCH_AXES = {"features": 0, "output": 0, "summary": 0} | dict.fromkeys(
    ("hidden", "cell", "next_hidden", "next_cell"), 1
)
_SUMMARY_SIZE = 40
_SUMMARISER_WIDTH = 64
_HEADS = 4
_TYPICAL_OFFSET_DEG, _TYPICAL_TIME_MS = 3, 20  # of the outputs

# For each kind of input, the size at which it begins to saturate, and its gain.
_VELOCITY_DEG_MS = (1.0, 8)
_SMALL_MOVE_DEG, _SMALL_MOVE_LAGS_MS = (0.3, 1.5), (1, 2, 3, 5, 8)
_PLACE_DEG = (20, 3)
_TRAVEL_DEG = (2, 1)
_HEADING = (1, 1)
_LOG_PUPIL = ((0.04, 1), (0.4, 1))
_ELAPSED_MS, _STEP_MS = (60, 2), (10, 2)
_REST_MS = ((400, 1), (50, 1))


def _contrasts() -> tuple[Tensor, Tensor]:
    """Fixed differences of the features, and gains, such that gain * tanh(difference) is about 1 in size."""
    unit = torch.eye(layout.FEATURE_COUNT)
    lags = layout.GAZE_LAGS_MS
    rows: list[tuple[Tensor, tuple[float, float]]] = []
    for axis in (unit[: layout.VECTOR_COUNT], unit[layout.VECTOR_COUNT :]):
        velocities = [(axis[i] - axis[j]) / (lags[j] - lags[i]) for i, j in pairwise(range(len(lags)))]
        rows += [(velocity, _VELOCITY_DEG_MS) for velocity in velocities]
        rows += [(axis[lags.index(lag_ms)], _SMALL_MOVE_DEG) for lag_ms in _SMALL_MOVE_LAGS_MS]
        rows += [(axis[index], _PLACE_DEG) for index in range(layout.ORIGIN, layout.GAZE + 1)]
        rows += [(axis[layout.ORIGIN], _TRAVEL_DEG), (axis[layout.HEADING], _HEADING)]
    pupil, *earlier_pupils = unit[layout.PUPIL_RATIOS]
    for earlier in earlier_pupils:
        rows += [(pupil - earlier, kind) for kind in _LOG_PUPIL]
    elapsed, step, rest = unit[layout.ELAPSED_MS :]
    rows += [(elapsed, _ELAPSED_MS), (step, _STEP_MS), *((rest, kind) for kind in _REST_MS)]
    return torch.stack([row / size for row, (size, _) in rows]), torch.tensor(
        [float(gain) for _, (_, gain) in rows]
    )


class Network(nn.Module):
    """An encoder, an LSTM, attention over summaries of earlier saccades, and an output head.

    Args:
        hidden_size: The LSTM's units.
        width: Those of the encoder and the head.
    """

    contrasts: Tensor
    gains: Tensor
    output_scale: Tensor

    def __init__(self, hidden_size: int = 112, width: int = 160) -> None:
        super().__init__()
        contrasts, gains = _contrasts()
        output_scale = torch.ones(layout.OUTPUT_COUNT)
        output_scale[layout.OFFSETS] = _TYPICAL_OFFSET_DEG
        output_scale[[layout.TO_LANDING_MS, layout.SINCE_ONSET_MS]] = _TYPICAL_TIME_MS
        self.register_buffer("contrasts", contrasts)
        self.register_buffer("gains", gains)
        self.register_buffer("output_scale", output_scale)
        self.encoder = nn.Linear(len(gains), width)
        self.lstm = nn.LSTM(width, hidden_size)
        self.summariser = nn.Sequential(
            nn.Linear(hidden_size, _SUMMARISER_WIDTH), nn.ReLU(), nn.Linear(_SUMMARISER_WIDTH, _SUMMARY_SIZE)
        )
        self.query = nn.Linear(hidden_size, _HEADS * _SUMMARY_SIZE)
        # By age, newest first. The last slot is always there and always zero: the choice to recall nothing.
        self.slot_bias = nn.Parameter(0.01 * torch.randn(_HEADS, MEMORY_SLOTS + 1))
        self.head = nn.Sequential(
            nn.Linear(hidden_size + _HEADS * _SUMMARY_SIZE, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, layout.OUTPUT_COUNT),
        )

    def _encode(self, features: Tensor) -> Tensor:
        # Constants scale the weights, here and in `_decode`, so that onnxruntime multiplies them only once.
        squashed = linear(features, self.contrasts).tanh()
        return linear(squashed, self.encoder.weight * self.gains, self.encoder.bias).relu()

    def _decode(self, hidden: Tensor, recalled: Tensor) -> Tensor:
        weight, bias = self.head[-1].parameters()
        thought = self.head[:-1](torch.cat([hidden, recalled], -1))
        return linear(thought, weight * self.output_scale[:, None], bias * self.output_scale)

    def forward(
        self, features: Tensor, hidden: Tensor, cell: Tensor, memory: Tensor, memory_mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """One step, as the pipeline runs it: the output, the next state's two parts, and a summary.

        Args:
            features: From `write_features`, with a row for each item of the batch.
            hidden: The LSTM's state; zeros at a saccade's start.
            cell: Likewise.
            memory: Summaries of earlier saccades, the newest first.
            memory_mask: 0 for each slot in use, and EMPTY_SLOT for the others.
        """
        # Sizes are spelled out, since asking a tensor for its shape would add work to each exported run.
        encoded = self._encode(features).view(1, -1, self.lstm.input_size)
        _, (hidden, cell) = self.lstm(encoded, (hidden, cell))
        flat = hidden.view(-1, self.lstm.hidden_size)
        logits = self.query(flat).view(-1, _HEADS, _SUMMARY_SIZE) @ memory.T + (self.slot_bias + memory_mask)
        recalled = (logits.softmax(-1) @ memory).view(-1, _HEADS * _SUMMARY_SIZE)
        return self._decode(flat, recalled), hidden, cell, self.summariser(flat)

    def example_inputs(self) -> dict[str, Tensor]:
        """Random arguments for `forward`, by name."""
        state = (1, 1, self.lstm.hidden_size)
        shapes = [
            (1, layout.FEATURE_COUNT),
            state,
            state,
            (MEMORY_SLOTS + 1, _SUMMARY_SIZE),
            (1, MEMORY_SLOTS + 1),
        ]
        return {name: torch.randn(shape) for name, shape in zip(layout.INPUT_NAMES, shapes, strict=True)}

    def run_sequences(self, steps: Tensor, probes: Tensor, last_step: Tensor, remembered: Tensor) -> Tensor:
        """What `forward` gives, for whole sequences at once: (sequence, saccade, step or probe, output).

        Args:
            steps: Features, indexed by sequence, saccade and step.
            probes: Likewise, but each is a first step of its own.
            last_step: The step whose summary each saccade leaves.
            remembered: Whether it leaves one for those after it.
        """
        sequences, saccades, step_count, _ = steps.shape
        in_flight, _ = self.lstm(self._encode(steps).flatten(0, 1).transpose(0, 1))
        in_flight = in_flight.transpose(0, 1).reshape(sequences, saccades, step_count, -1)
        probed, _ = self.lstm(self._encode(probes).flatten(0, 2)[None])
        hidden = torch.cat([in_flight, probed.view(*probes.shape[:3], -1)], 2)

        summaries = self.summariser(in_flight.take_along_dim(last_step[..., None, None], 2)[:, :, 0])
        memory = nn.functional.pad(summaries, (0, 0, 0, 1))
        stored = remembered.cumsum(1)
        age = (stored - remembered.long())[:, :, None] - stored[:, None, :]
        absent = (age < 0) | (age >= MEMORY_SLOTS) | ~remembered[:, None, :]
        slot = nn.functional.pad(age.clamp(0, MEMORY_SLOTS - 1), (0, 1), value=MEMORY_SLOTS)
        # As a product, because the gradient of indexing is slow where indices repeat.
        bias = torch.eye(MEMORY_SLOTS + 1, device=slot.device)[slot] @ self.slot_bias.T
        bias = bias.masked_fill(nn.functional.pad(absent, (0, 1))[..., None], layout.EMPTY_SLOT)
        logits = self.query(hidden).view(sequences, -1, _SUMMARY_SIZE) @ memory.transpose(1, 2)
        logits = logits.view(*hidden.shape[:3], _HEADS, -1) + bias.transpose(2, 3)[:, :, None]
        recalled = logits.softmax(-1).view(sequences, -1, saccades + 1) @ memory
        return self._decode(hidden, recalled.view(*hidden.shape[:3], -1))
