"""A seeded simulated observer, as a plain generator and as a source."""

import cmath
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from gazed.geometry import NOMINAL_SCREEN, Screen
from gazed.samples import RawSample
from gazed.sources.replay import PacedSource
from gazed.sources.saccade_shape import WOBBLE_MS, SaccadeShape
from gazed.wire.protocol import SourceTraits

_FIELD_DEG = (14.0, 9.0)  # half the width and height of what is looked at
_LOST = complex(math.nan, math.nan)
_LID_MS = 25.0  # the lid drags gaze down and hides the pupil for this long before and after a blink
_VERGENCE_DEG = 0.2

# Where the eye points, and the share of the pupil that the lid leaves in view.
Pose = tuple[complex, float]


@dataclass(frozen=True)
class Observer:
    """How a simulated person's eyes behave.

    Attributes:
        noise_deg: The standard deviation of the noise on each axis.
        pupil: Its mean size, in a tracker's arbitrary units.
        pupil_variation: Its slow changes, as a share of the mean.
        blinks_per_min: On average.
        pursuit_share: The share of fixations that follow something.
        scotoma_deg: Its diameter. It makes fixation less stable, and saccades more frequent and smaller.
        binocular: Give both eyes, and not only the left.
    """

    noise_deg: float = 0.01
    pupil: float = 1000.0
    pupil_variation: float = 0.05
    blinks_per_min: float = 10.0
    pursuit_share: float = 0.08
    scotoma_deg: float = 0.0
    binocular: bool = False


def simulate(
    rate_hz: float = 1000.0,
    seconds: float | None = None,
    seed: int = 0,
    observer: Observer | None = None,
    truth: list[tuple[float, SaccadeShape]] | None = None,
) -> Iterator[RawSample]:
    """An observer's samples, from time 0.

    Args:
        rate_hz: The sampling rate.
        seconds: For how long; None goes on for ever.
        seed: The same seed gives the same samples.
        observer: How the eyes behave; by default as `Observer()`.
        truth: A list that gains each saccade's start in milliseconds, and its shape.
    """
    observer = observer or Observer()
    step_ms = 1000 / rate_hz
    poses = _Movements(observer, step_ms, random.Random(seed), truth).poses()
    noise = random.Random(f"noise {seed}")
    gauss, noise_deg = noise.gauss, observer.noise_deg
    pupil_phase = noise.uniform(0, math.tau)
    indices = count() if seconds is None else range(round(seconds * rate_hz))
    for index, (gaze, openness) in zip(indices, poses, strict=False):
        t_ms = index * step_ms
        swell = observer.pupil_variation * math.sin(t_ms / 900 + pupil_phase)
        pupil = observer.pupil * openness * (1 + swell + gauss(0, noise_deg / 10))
        left = (gaze.real + gauss(0, noise_deg), gaze.imag + gauss(0, noise_deg), pupil)
        if observer.binocular:
            right_x_deg = gaze.real + _VERGENCE_DEG + gauss(0, noise_deg)
            yield RawSample(t_ms, *left, right_x_deg, gaze.imag + gauss(0, noise_deg), pupil)
        else:
            yield RawSample(t_ms, *left)


class _Movements:
    """Fixations, pursuit, blinks and saccades, one noiseless pose a step."""

    def __init__(
        self,
        observer: Observer,
        step_ms: float,
        chance: random.Random,
        truth: list[tuple[float, SaccadeShape]] | None,
    ) -> None:
        self._observer, self._step_ms, self._chance, self._truth = observer, step_ms, chance, truth
        self._impairment = observer.scotoma_deg / (observer.scotoma_deg + 5)  # 0 to 1
        self._gaze = 0j
        self._steps = 0

    def poses(self) -> Iterator[Pose]:
        chance, observer = self._chance, self._observer
        while True:
            dwell_ms = 80 + chance.lognormvariate(math.log(190), 0.4) * (1 - 0.5 * self._impairment)
            if chance.random() < observer.pursuit_share:
                inwards = cmath.phase(-self._gaze) + chance.gauss(0, 0.5)
                yield from self._dwell(2 * dwell_ms, cmath.rect(chance.uniform(4, 12), inwards))
            else:
                yield from self._dwell(dwell_ms)
            if chance.random() < observer.blinks_per_min * (dwell_ms + 100) / 60_000:
                yield from self._blink()
                yield from self._dwell(150)
            yield from self._saccade()

    def _elapsed_ms(self, duration_ms: float) -> Iterator[float]:
        for step in range(math.ceil(duration_ms / self._step_ms)):
            yield step * self._step_ms
            self._steps += 1

    def _dwell(self, duration_ms: float, pursuit_deg_s: complex = 0j) -> Iterator[Pose]:
        drift_deg_s = 0.3 + 2.5 * self._impairment
        velocity_deg_s = pursuit_deg_s + complex(*(self._chance.gauss(0, drift_deg_s) for _ in "xy"))
        for _ in self._elapsed_ms(duration_ms):
            self._gaze += velocity_deg_s * self._step_ms / 1000
            yield self._gaze, 1.0

    def _blink(self) -> Iterator[Pose]:
        duration_ms = 2 * _LID_MS + self._chance.uniform(60, 160)
        for elapsed_ms in self._elapsed_ms(duration_ms):
            closed = min(elapsed_ms, duration_ms - elapsed_ms) / _LID_MS
            yield (_LOST, math.nan) if closed >= 1 else (self._gaze - 5j * closed**2, 1 - 0.7 * closed)

    def _saccade(self) -> Iterator[Pose]:
        chance = self._chance
        shape = SaccadeShape(self._gaze, self._target(), chance.gauss(0, 0.03), chance.uniform(0.02, 0.1))
        if self._truth is not None:
            self._truth.append((self._steps * self._step_ms, shape))
        for elapsed_ms in self._elapsed_ms(shape.duration_ms + WOBBLE_MS):
            yield shape.position(elapsed_ms), 1.0
        self._gaze = shape.end

    def _target(self) -> complex:
        chance = self._chance
        while True:
            amplitude_deg = 1 + chance.gammavariate(2.5, 2.4) * (1 - 0.7 * self._impairment)
            sideways = chance.choice((0, math.pi)) + chance.gauss(0, 0.25)
            direction = sideways if chance.random() < 0.4 else chance.uniform(0, math.tau)
            target = self._gaze + cmath.rect(amplitude_deg, direction)
            if abs(target.real) < _FIELD_DEG[0] and abs(target.imag) < _FIELD_DEG[1]:
                return target


class SimulatorSource(PacedSource):
    """Plays `simulate` in real time.

    Args:
        screen: What converts between degrees and pixels; a nominal one if None.
        rate_hz: The sampling rate.
        seed: The same seed gives the same samples.
        observer: How the eyes behave.
        speed: How many times as fast as real time to play.
        seconds: After how much gaze to end; None goes on for ever.
    """

    traits = SourceTraits(description="a simulated observer")

    def __init__(
        self,
        screen: Screen | None = None,
        rate_hz: float = 1000.0,
        seed: int = 0,
        observer: Observer | None = None,
        speed: float = 1.0,
        seconds: float | None = None,
    ) -> None:
        samples = simulate(rate_hz, None, seed, observer)
        super().__init__("simulate", samples, screen or NOMINAL_SCREEN, rate_hz, speed, seconds)
