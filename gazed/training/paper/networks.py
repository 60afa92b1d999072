"""The paper's models. Each maps the first N ms of saccades to their landing points."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gazed.training.losses import fine_grained_loss
from gazed.training.paper.approaches import Approach

# Typical sizes, which bring inputs and outputs near 1.
_POSITION_DEG = 10.0
_STEP_DEG = 0.05
_REMAINDER_DEG = 5.0
_FEATURES = 4

_CELLS_A_SIDE = 8
_SCREEN_DEG = 40.0  # the side of the square that the cells divide


class Flight(NamedTuple):
    """The first N ms of some saccades."""

    path_deg: Tensor  # (saccade, N, xy)
    samples: Tensor  # how many each has up to its landing; later ones are never looked at

    @property
    def newest_deg(self) -> Tensor:
        """The last position of each, or its landing point if it has landed."""
        last = self.samples.clamp(max=self.path_deg.shape[1]) - 1
        return self.path_deg[torch.arange(len(last)), last]

    def features(self) -> Tensor:
        """Each position and the step to it, padded with zeros after the landing as in the paper."""
        steps = self.path_deg.diff(dim=1, prepend=self.path_deg[:, :1])
        in_flight = torch.arange(self.path_deg.shape[1]) < self.samples[:, None]
        return torch.cat([self.path_deg / _POSITION_DEG, steps / _STEP_DEG], dim=2) * in_flight[..., None]

    def to_polar(self, point_deg: Tensor) -> tuple[Tensor, Tensor]:
        """The displacement and angle of a point from the start.

        Args:
            point_deg: One for each saccade.
        """
        x, y = (point_deg - self.path_deg[:, 0]).T
        return torch.hypot(x, y), torch.atan2(y, x)

    def from_polar(self, displacement_deg: Tensor, angle_rad: Tensor) -> Tensor:
        """The point at this displacement and angle from each start.

        Args:
            displacement_deg: One for each saccade.
            angle_rad: Anticlockwise from rightward.
        """
        return self.path_deg[:, 0] + torch.view_as_real(torch.polar(displacement_deg, angle_rad))


class Polynomial(nn.Module):
    """Amplitude as a quadratic in the displacement so far, along the direction so far."""

    def __init__(self) -> None:
        super().__init__()
        self.coefficients = nn.Parameter(torch.zeros(3), requires_grad=False)

    def fit(self, flight: Flight, landing_deg: Tensor) -> None:
        """Find the coefficients by least squares.

        Args:
            flight: The saccades so far.
            landing_deg: Where each landed.
        """
        powers = torch.vander(flight.to_polar(flight.newest_deg)[0].double(), len(self.coefficients))
        self.coefficients.copy_(torch.linalg.pinv(powers) @ flight.to_polar(landing_deg)[0].double())

    def forward(self, flight: Flight) -> Tensor:
        """The landing points.

        Args:
            flight: The saccades so far.
        """
        so_far_deg, angle_rad = flight.to_polar(flight.newest_deg)
        powers = torch.vander(so_far_deg, len(self.coefficients))
        return flight.from_polar(powers @ self.coefficients, angle_rad)


class Layers(nn.Module):
    """Two hidden layers and a linear output.

    Args:
        approach: A row of the paper's table.
        update_ms: The milliseconds of each saccade that the model is given.
        outputs: How many numbers it gives.
    """

    def __init__(self, approach: Approach, update_ms: int, outputs: int) -> None:
        super().__init__()
        units = approach.units
        self.hidden: nn.Module
        if approach.method == "feed-forward":
            self.hidden = nn.Sequential(
                nn.Flatten(),
                nn.Linear(update_ms * _FEATURES, units),
                nn.ReLU(),
                nn.Linear(units, units),
                nn.ReLU(),
            )
        else:
            recurrent = nn.RNN if approach.method == "RNN" else nn.LSTM
            self.hidden = recurrent(
                _FEATURES, units, 2, batch_first=True, bidirectional=approach.bidirectional
            )
        self._directions = 2 if approach.bidirectional else 1
        self.output = nn.Linear(units * self._directions, outputs)

    def forward(self, features: Tensor) -> Tensor:
        """The outputs for each saccade.

        Args:
            features: From `Flight.features`.
        """
        if not isinstance(self.hidden, nn.RNNBase):
            return self.output(self.hidden(features))
        _, state = self.hidden(features)
        final = state[0] if isinstance(self.hidden, nn.LSTM) else state
        return self.output(final[-self._directions :].transpose(0, 1).flatten(1))


class CoordinateNetwork(nn.Module):
    """Gives the landing point, and, if fine-grained, also learns which cell of the screen holds it.

    Args:
        approach: A row of the paper's table.
        update_ms: The milliseconds of each saccade that the model is given.
    """

    def __init__(self, approach: Approach, update_ms: int) -> None:
        super().__init__()
        self._fine_grained = approach.fine_grained
        self.layers = Layers(approach, update_ms, 2 + approach.fine_grained * _CELLS_A_SIDE**2)

    def _landing_and_logits(self, flight: Flight) -> tuple[Tensor, Tensor]:
        outputs = self.layers(flight.features())
        return flight.newest_deg + _REMAINDER_DEG * outputs[:, :2], outputs[:, 2:]

    def forward(self, flight: Flight) -> Tensor:
        """The landing points.

        Args:
            flight: The saccades so far.
        """
        return self._landing_and_logits(flight)[0]

    def loss(self, flight: Flight, landing_deg: Tensor) -> Tensor:
        """Each saccade's loss.

        Args:
            flight: The saccades so far.
            landing_deg: Where each landed.
        """
        predicted_deg, cell_logits = self._landing_and_logits(flight)
        error_deg = (predicted_deg - landing_deg).norm(dim=1)
        if not self._fine_grained:
            return error_deg
        column, row = ((landing_deg / _SCREEN_DEG + 0.5) * _CELLS_A_SIDE).clamp(0, _CELLS_A_SIDE - 1).long().T
        return fine_grained_loss(error_deg, cell_logits, row * _CELLS_A_SIDE + column)


class PolarNetworks(nn.Module):
    """One network for the displacement and one for the angle.

    Args:
        approach: A row of the paper's table.
        update_ms: The milliseconds of each saccade that the model is given.
    """

    def __init__(self, approach: Approach, update_ms: int) -> None:
        super().__init__()
        self.displacement = Layers(approach, update_ms, 1)
        self.angle = Layers(approach, update_ms, 1)

    def _polar(self, flight: Flight) -> tuple[Tensor, Tensor]:
        features = flight.features()
        so_far_deg, angle_rad = flight.to_polar(flight.newest_deg)
        return (
            so_far_deg + _REMAINDER_DEG * self.displacement(features)[:, 0],
            angle_rad + self.angle(features)[:, 0],
        )

    def forward(self, flight: Flight) -> Tensor:
        """The landing points.

        Args:
            flight: The saccades so far.
        """
        return flight.from_polar(*self._polar(flight))

    def loss(self, flight: Flight, landing_deg: Tensor) -> Tensor:
        """Each saccade's loss.

        Args:
            flight: The saccades so far.
            landing_deg: Where each landed.
        """
        displacement_deg, angle_rad = self._polar(flight)
        true_deg, true_rad = flight.to_polar(landing_deg)
        turn_rad = (angle_rad - true_rad + math.pi) % math.tau - math.pi
        return (displacement_deg - true_deg).abs() + turn_rad.abs()


Model = Polynomial | CoordinateNetwork | PolarNetworks


def build_model(approach: Approach, update_ms: int) -> Model:
    """An untrained model.

    Args:
        approach: A row of the paper's table.
        update_ms: The milliseconds of each saccade that the model is given.
    """
    if approach.method == "polynomial":
        return Polynomial()
    return (CoordinateNetwork if approach.target == "coordinates" else PolarNetworks)(approach, update_ms)


def count_parameters(model: Model) -> int:
    """How many numbers a model learns.

    Args:
        model: Trained or not.
    """
    return sum(weights.numel() for weights in model.parameters())
