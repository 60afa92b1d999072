"""Combines the network's prediction with the places where a script expects the eye to go.

A saccade heads either for one of the candidates or for none of them. Each of these is weighed by how well it
agrees with the network, and the prediction moves towards the likely candidates as far as they are the surer
of the two. Each landing then teaches three things: how often this script's candidates are right, where this
participant's gaze lands when aiming at one, and whether moving the prediction helped.

The constants were fitted to the target jumps of training participants, with true and with random candidates.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazed.messages import Hint
from gazed.pipeline.aim import Aim
from gazed.pipeline.contest import Contest

# The spread of the network's error, along the saccade and across it, is
# factor * radius ** first power * (distance left / radius) ** second power.
_ALONG, _ACROSS = (0.71, 0.8, 0.5), (0.39, 0.7, 0.44)
_SOFTENING_DEG = 0.3  # keeps that ratio sane as both shrink
# Both kinds of error have long tails, those of Student's t with this many degrees of freedom.
_TAIL = 3.0
_ANYWHERE_DEG2 = 475.0  # a saccade that heads for no candidate may land anywhere in about this area
_TOO_NEAR_DEG = 2.4  # a candidate this close to the eye is half as likely to draw a saccade
# Errors are distances, and for those a point near the likeliest candidate beats the mean of all.
_SHARPENING = 2.2
_CAUTION = (1.7, 2.4)  # multiplies a candidate's variance, along and across, where it pulls the prediction
# The squared radius adds up what remains of the network's error, the spread between the candidates, and the
# distance moved if it was none of them.
_RADIUS_WEIGHTS = (1.75, 8.9, 18.0)

_FIRST_TRUST = 0.5
_TRUST_LIMITS = (0.02, 0.97)  # so that a script which changes its ways is noticed
_TRUST_MEMORY = (2, 25)  # in saccades: at first, and at most
_SHARES = (1.0, 0.5, 0.0)  # of the move, for hints that are near enough to be believed and yet mislead
_SHARE_START_DEG, _SHARE_MEMORY = (0.0, 1.0, 2.0), 60


class Verdict(NamedTuple):
    """What the candidates make of one prediction."""

    move_deg: complex  # of the landing point
    radius_deg: float
    candidate: int | None
    probability: float


class Hints:
    """The hint in force, and what has been learned since its script began.

    Attributes:
        number: That of the hint which held when the saccade in flight began; 0 without one.
        active: Whether that hint has any candidates.
    """

    def __init__(self) -> None:
        self.number = 0
        self.active = False
        self._newest = Hint([])
        self._newest_arrays: tuple[NDArray, NDArray] = np.empty(0, complex), np.empty(0)
        self._forget()

    def _forget(self) -> None:
        self._trust, self._trust_memory = _FIRST_TRUST, float(_TRUST_MEMORY[0])
        self._aim = Aim()
        self._contest = Contest((1.0,) * len(_SHARES), _SHARE_START_DEG, _SHARE_MEMORY)
        self._moves: list[tuple[float, complex, complex]] = []  # time, landing point and move

    def take(self, hint: Hint) -> None:
        """Use `hint` from the next saccade on. One in flight was planned before the script spoke.

        Args:
            hint: The script's newest.
        """
        if hint.resets_trust:
            self._forget()
            self.number, self.active = 0, False
        points_deg = np.array(hint.points_deg, float).reshape(-1, 2).view(complex)[:, 0]
        weights = np.array(hint.weights or [1.0] * len(points_deg))
        self._newest, self._newest_arrays = hint, (points_deg, weights / weights.sum())

    def begin(self, origin_deg: complex, adapts: bool) -> None:
        """Work out where a saccade would land for each candidate.

        Args:
            origin_deg: Where the saccade began.
            adapts: Whether to use, and add to, what was learned of the participant's aim.
        """
        self.active = bool(self._newest.points_deg)
        self.number = self._newest.number if self.active else 0
        if not self.active:
            return
        self._points_deg, weights = self._newest_arrays
        self._origin_deg, self._adapts = origin_deg, adapts
        aim = self._aim if adapts else _USUAL_AIM
        self._aims_deg = aim.landings_deg(self._points_deg, origin_deg)
        distance_deg = abs(self._aims_deg - origin_deg)
        self._variances = aim.variances_deg2(distance_deg)
        self._cautious_variances = self._variances * _CAUTION_COLUMN
        self._weights = weights / (1 + (_TOO_NEAR_DEG / (distance_deg + 1e-9)) ** 2)
        self._none_weight = 1 / self._trust - float(self._weights.sum())
        self._moves.clear()

    def weigh(self, t_ms: float, gaze_deg: complex, landing_deg: complex, radius_deg: float) -> Verdict:
        """Judge one prediction of the saccade that `begin` saw.

        Args:
            t_ms: The newest sample's time.
            gaze_deg: The gaze in it.
            landing_deg: Where the network expects the eye to land.
            radius_deg: The network's radius.
        """
        left = (abs(landing_deg - gaze_deg) + _SOFTENING_DEG) / (radius_deg + _SOFTENING_DEG)
        network = np.array([[(k * radius_deg**a * left**b) ** 2] for k, a, b in (_ALONG, _ACROSS)])
        heading, offsets, variances, chances, none = self._chances(landing_deg, network)

        best = int(chances.argmax())
        likeliest = chances.item(best)
        probability = likeliest / (float(chances.sum()) + none)
        scale = max(likeliest, none)
        chances, none_sharp = (chances / scale) ** _SHARPENING, (none / scale) ** _SHARPENING
        total = float(chances.sum()) + none_sharp
        pulls = offsets * network / (network + self._cautious_variances)
        move = complex(*(pulls @ chances).tolist()) / total

        remaining, between, if_none = _RADIUS_WEIGHTS
        moved, none_share = abs(move) ** 2, none_sharp / total
        # The spread of the pulls about the move, from their mean square.
        spread = sum((pulls * pulls @ chances).tolist()) / total - moved * (1 + none_share)
        kept = float(self._variances[0] / variances[0] @ chances) / total
        square = radius_deg**2 * (remaining * kept + none_share)
        square += between * max(spread, 0.0) + if_none * none_share * moved

        move *= heading
        self._moves.append((t_ms, landing_deg, move))
        share = _SHARES[self._contest.leader]
        radius_deg += share * (sqrt(square) - radius_deg)
        if likeliest > none:
            return Verdict(share * move, radius_deg, best, probability)
        return Verdict(share * move, radius_deg, None, 0.0)

    def rehearse(self, gaze_deg: complex) -> None:
        """Go through `weigh` and keep nothing of it, so that the next call finds warm caches.

        Args:
            gaze_deg: The newest gaze.
        """
        self.weigh(0.0, gaze_deg, gaze_deg, 1.0)
        self._moves.pop()

    def learn(self, landed_ms: float, landed_deg: complex) -> None:
        """Learn from the landing of the saccade that `begin` saw.

        Args:
            landed_ms: When it landed.
            landed_deg: Where.
        """
        if moves := [(point - landed_deg, move) for t_ms, point, move in self._moves if t_ms < landed_ms]:
            self._contest.add(
                [sum(abs(miss + share * move) for miss, move in moves) / len(moves) for share in _SHARES]
            )
        *_, chances, none = self._chances(landed_deg, self._aim.doubt_deg2)
        total = float(chances.sum()) + none
        # A saccade that left a lone candidate behind says little about the script.
        distrusted = none * (1 / self._trust - 1) / self._none_weight / total
        self._trust_memory = min(self._trust_memory + 1, _TRUST_MEMORY[1])
        trust = self._trust + (1 - distrusted - self._trust) / self._trust_memory
        self._trust = min(max(trust, _TRUST_LIMITS[0]), _TRUST_LIMITS[1])
        if self._adapts:
            best = int(chances.argmax())
            self._aim.learn(
                self._points_deg.item(best), self._origin_deg, landed_deg, chances.item(best) / total
            )

    def _chances(
        self, point_deg: complex, own_variances: NDArray | float
    ) -> tuple[complex, NDArray, NDArray, NDArray, float]:
        """How well each candidate, and none, explains a landing at about `point_deg`, not yet summing to 1.

        Also the saccade's heading, and two rows, along it and across, of the candidates' offsets from the
        point and of the variances of those offsets.
        """
        jump_deg = point_deg - self._origin_deg + 1e-9
        heading = jump_deg / abs(jump_deg)
        offsets = ((self._aims_deg - point_deg) / heading).view(float).reshape(-1, 2).T
        variances = self._variances + own_variances
        along, across = offsets * offsets / variances
        density = (along + across + _TAIL) ** (-_TAIL / 2 - 1) / np.sqrt(variances[0] * variances[1])
        none = self._none_weight * _DENSITY_SCALE / (_ANYWHERE_DEG2 + abs(jump_deg) ** 2)
        return heading, offsets, variances, self._weights * density, none


_USUAL_AIM = Aim()
_CAUTION_COLUMN = np.array(_CAUTION)[:, None]
_DENSITY_SCALE = 2 * np.pi * _TAIL ** (-_TAIL / 2 - 1)  # what `density` leaves out, applied to "none" instead
