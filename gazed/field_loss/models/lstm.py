"""The window LSTM of the paper's section 3.3."""

import copy
import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.learner import Learner, Settings
from gazed.field_loss.models.model import INPUT_NAME, Card
from gazed.formats.recording import Floats
from gazed.training.onnx_export import export_onnx

# The paper's rate of 0.0001 for up to 500 epochs needs a GPU; these suit a CPU.
_LEARNING_RATE = 0.005
_MOST_EPOCHS = 60
_PATIENCE_EPOCHS = 10
_BATCH = 32
_POOL = 3
_RECENT_MOVE_MS = 45
_NOISE_DEG = 0.05  # moves much shorter than this all look alike


class Network(nn.Module):
    """Two LSTM layers over a pooled window.

    Args:
        windows: The training windows, which set the scale of each channel.
        window_ms: The length of a window.
    """

    def __init__(self, windows: Tensor, window_ms: int) -> None:
        super().__init__()
        self.pool = nn.AvgPool1d(_POOL)
        self._lag = max(1, round(_RECENT_MOVE_MS * windows.shape[1] / window_ms / _POOL))
        steps = self._steps(windows)
        spread = steps.std(dim=(0, 1))
        self.centre = nn.Buffer(steps.mean(dim=(0, 1)))
        self.spread = nn.Buffer(torch.where(spread > 0, spread, 1.0))
        self.first = nn.LSTM(steps.shape[-1], 32, batch_first=True)
        self.second = nn.LSTM(32, 20, batch_first=True)
        self.dropout = nn.Dropout(0.5)
        self.classes = nn.Linear(20, 2)

    def _steps(self, windows: Tensor) -> Tensor:
        """Pool the samples, and add how far gaze has just moved, since drift barely shows in position."""
        steps = self.pool(windows.transpose(1, 2)).transpose(1, 2)
        places = steps[:, :, :2]
        earlier = torch.cat([places[:, :1]] * self._lag + [places], dim=1)[:, : -self._lag]
        moved_deg = (places - earlier).square().sum(dim=2, keepdim=True).sqrt()
        return torch.cat([steps, (moved_deg + _NOISE_DEG).log()], dim=2)

    def logits(self, windows: Tensor) -> Tensor:
        """The scores for control and for scotoma, before the softmax.

        Args:
            windows: A batch of windows.
        """
        steps = (self._steps(windows) - self.centre) / self.spread
        states = self.second(self.dropout(self.first(steps)[0]))[0]
        # The paper reads the last state, which has to remember a saccade for hundreds of steps.
        return self.classes(self.dropout(states.mean(dim=1)))

    def forward(self, windows: Tensor) -> Tensor:
        """The probabilities of control and of scotoma.

        Args:
            windows: A batch of windows.
        """
        return self.logits(windows).softmax(dim=1)


class Lstm(Learner):
    """The network's training. It sets one group of participants aside, and stops early by their loss.

    Args:
        cohort: What to learn from.
        settings: Not used: the LSTM has no grid search.
        seed: For everything random.
        searching: Not used.
    """

    kind = "lstm"
    candidates = ({},)

    def __init__(self, cohort: Cohort, settings: Settings, seed: int, searching: bool) -> None:
        torch.set_num_threads(1)  # the folds already take a core each
        torch.manual_seed(seed)
        aside = cohort.groups() == 0
        learning, watching = _tensors(cohort.select(~aside)), _tensors(cohort.select(aside))
        self._network = network = Network(learning[0], int(cohort.items.duration_ms[0]))
        optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE)
        best_loss, best_epoch, best_state = math.inf, 0, network.state_dict()
        for epoch in range(_MOST_EPOCHS):
            network.train()
            for batch in torch.randperm(len(learning[0])).split(_BATCH):
                optimiser.zero_grad()
                self._loss(*(tensor[batch] for tensor in learning)).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
            network.eval()
            with torch.no_grad():
                batches = zip(*(tensor.split(_BATCH) for tensor in watching), strict=True)
                loss = sum(float(self._loss(*batch)) for batch in batches)
            if loss < best_loss:
                best_loss, best_epoch, best_state = loss, epoch, copy.deepcopy(network.state_dict())
            elif epoch - best_epoch >= _PATIENCE_EPOCHS:
                break
        network.load_state_dict(best_state)

    def _loss(self, windows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        losses = nn.functional.cross_entropy(self._network.logits(windows), labels, reduction="none")
        return (losses * weights).sum() / _BATCH

    def _output(self, inputs: Floats) -> Any:
        with torch.no_grad():
            return torch.cat([self._network(batch) for batch in torch.tensor(inputs).split(_BATCH)]).numpy()

    def export(self, card: Card, example: Floats, path: Path) -> None:
        """Write the network as ONNX.

        Args:
            card: Stored in the file's metadata.
            example: Items on which the file must agree with this model.
            path: The file to write.
        """
        inputs = {INPUT_NAME: torch.tensor(example[:_BATCH])}
        batch_axes = dict.fromkeys([*inputs, "probabilities"], 0)
        export_onnx(self._network, inputs, ["probabilities"], card.metadata(), path, batch_axes)


def _tensors(cohort: Cohort) -> tuple[Tensor, Tensor, Tensor]:
    labels = torch.tensor(cohort.positive).long()
    return torch.tensor(cohort.items.inputs), labels, 1 / labels.bincount()[labels] * len(labels) / 2
