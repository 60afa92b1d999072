"""Batches: the pipeline's view of each movement, step by step, and what turned out to be true."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor

from gazed.pipeline import features as layout
from gazed.training import snippets
from gazed.training.sequences import Sequences
from gazed.training.snippets import LENGTH, ONSET
from gazed.training.tape import BLINK, EITHER, STILL, Tape

STEPS = 24
_EARLIEST = layout.GAZE_LAGS_MS[-1]
_END_MARGIN_MS = 13  # for the wait until the tracker's next sample
_LATEST = LENGTH - _END_MARGIN_MS - layout.PATH_STEP_MS * (layout.PATH_LENGTH - 1)
_BEFORE_LID = ONSET - 3

# Pairs are the ranges of whole milliseconds that are drawn from.
_DETECTION_MS, _LATE_DETECTION_MS, _LATE_SHARE = (0, 5), (0, 10), 0.15
_USUAL_STEP_MS, _LONGER_STEP_SHARE = 4, 0.3  # in that share of movements it is one more
_ODD_STEP_MS, _USUAL_STEP_SHARE = (1, 7), 0.6
_SETTLING_MS = (4, 14)
_ONSET_PROBE_MS, _LANDING_PROBE_MS = (-3, 7), (0, 30)
_ADAPTING_SHARE = 0.95  # the other sequences recall nothing, as when adaptation is off
_WITH_PAST_SHARE = 0.9  # the other saccades look like the first of a block
_WOBBLING_MS = 60  # a landing this recent is never hidden, since its wobble still shows


@dataclass(frozen=True)
class Batch:
    """Leading axes are (sequence, movement, step). Offsets are from gaze, along its heading."""

    steps: Tensor
    probes: Tensor  # lone first steps, on which the detector is trained
    last_step: Tensor
    remembered: Tensor
    counts: Tensor  # false for padding
    is_blink: Tensor
    is_reference: Tensor
    since_onset_ms: Tensor
    to_landing_ms: Tensor
    landing_deg: Tensor
    path_deg: Tensor
    path_seen: Tensor
    probe_label: Tensor


class Batches:
    """Draws random batches from a tape.

    Args:
        tape: The recordings.
        device: Where the tensors are kept.
    """

    def __init__(self, tape: Tape, device: torch.device) -> None:
        self._tape = {
            field.name: torch.as_tensor(getattr(tape, field.name), device=device) for field in fields(tape)
        }
        saccade = ~self._tape["is_blink"]
        self._landings = self._tape["landing"][saccade]
        self._origins_deg = self._tape["gaze_deg"][self._tape["onset"][saccade]]
        self._sequences = Sequences(tape, device)
        self._device = device
        self._gaze_lags = torch.tensor(layout.GAZE_LAGS_MS, device=device)
        self._pupil_lags = torch.tensor(layout.PUPIL_LAGS_MS, device=device)

    def draw(self, count: int, length: int) -> Batch:
        """A new batch.

        Args:
            count: How many sequences.
            length: How many movements in each.
        """
        movement, real, shuffled = self._sequences.draw(count, length)
        onset, landing, is_blink, is_reference, is_coarse = (
            self._tape[name][movement, None]
            for name in ("onset", "landing", "is_blink", "is_reference", "is_coarse")
        )
        start, landing = onset - ONSET, (landing - onset + ONSET).clamp(max=LENGTH - 1)
        span = start + torch.arange(LENGTH, device=self._device)
        gaze_deg, log_pupil, seen, label = (
            self._tape[name][span] for name in ("gaze_deg", "log_pupil", "seen", "label")
        )
        cut = snippets.distorted(gaze_deg, log_pupil, label, is_blink, is_coarse, shuffled[..., None])

        # A blink in which the pupil stays whole would teach the network to ignore the pupil.
        real = real & ~(cut.made_up_pupil & is_blink)[..., 0]
        label = torch.where(cut.made_up_pupil & (label == BLINK), EITHER, label)

        t_ms = cut.next_sample.gather(-1, self._step_times(count, length))
        settled = landing + self._integers(*_SETTLING_MS, count, length, 1)
        counts = torch.where(is_blink, t_ms < landing, t_ms - t_ms.diff(prepend=t_ms[..., :1]) < settled)
        counts &= seen.gather(-1, t_ms) & real[..., None]
        steps, heading = self._features(cut, start, t_ms, t_ms[..., :1], t_ms.diff(prepend=t_ms[..., :1]))
        probe_ms = cut.next_sample.gather(-1, self._probe_times(cut, label, landing))
        probes, _ = self._features(cut, start, probe_ms, probe_ms, 0 * probe_ms)

        gaze_now = cut.measured_deg.gather(-1, t_ms)[..., None]
        frame_ms = t_ms[..., None] + layout.PATH_STEP_MS * torch.arange(
            layout.PATH_LENGTH, device=self._device
        )
        # Through a blink the stimulus should stay where it was.
        shown_ms = torch.where(is_blink[..., None], _BEFORE_LID, frame_ms.clamp(max=LENGTH - 1))
        landed_deg = cut.true_deg.gather(-1, torch.where(is_blink, _BEFORE_LID, landing))[..., None]
        adapts = self._uniform(count, 1) < _ADAPTING_SHARE
        return Batch(
            steps=steps,
            probes=probes,
            last_step=(counts.sum(-1) - 1).clamp(min=0),
            remembered=real & ~is_blink[..., 0] & adapts,
            counts=counts,
            is_blink=is_blink,
            is_reference=is_reference,
            since_onset_ms=t_ms - ONSET,
            to_landing_ms=landing - t_ms,
            landing_deg=((landed_deg - gaze_now) * heading.conj())[..., 0],
            path_deg=(_at(cut.true_deg, shown_ms) - gaze_now) * heading.conj(),
            path_seen=_at(seen, shown_ms),
            probe_label=torch.where(
                real[..., None] & seen.gather(-1, probe_ms), label.gather(-1, probe_ms), EITHER
            ),
        )

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self._device)

    def _integers(self, low: int, high: int, *shape: int) -> Tensor:
        return torch.randint(low, high + 1, shape, device=self._device)

    def _step_times(self, count: int, length: int) -> Tensor:
        """Detection a few milliseconds after the onset, now and then much later; then mostly every 4 or 5."""
        shape = (count, length, STEPS)
        usual = _USUAL_STEP_MS + (self._uniform(count, length, 1) < _LONGER_STEP_SHARE).long()
        gaps = torch.where(
            self._uniform(*shape) < _USUAL_STEP_SHARE, usual, self._integers(*_ODD_STEP_MS, *shape)
        )
        late = self._integers(*_LATE_DETECTION_MS, count, length) * (
            self._uniform(count, length) < _LATE_SHARE
        )
        gaps[..., 0] = ONSET + self._integers(*_DETECTION_MS, count, length) + late
        return gaps.cumsum(-1).clamp(max=_LATEST)

    def _probe_times(self, cut: snippets.Snippets, label: Tensor, landing: Tensor) -> Tensor:
        """Around the onset, in flight, around the landing, and wherever a still eye seems to move fastest."""
        shape = landing.shape[:2]
        speed = (cut.measured_deg - cut.measured_deg.roll(2, -1)).abs() * (label == STILL)
        thirds = (speed * (0.5 + self._uniform(*speed.shape)))[..., _EARLIEST:_LATEST].unflatten(-1, (3, -1))
        times = [
            ONSET + self._integers(*_ONSET_PROBE_MS, *shape, 2),
            ONSET + ((landing - ONSET) * self._uniform(*shape, 1)).long(),
            landing + self._integers(*_LANDING_PROBE_MS, *shape, 1),
            _EARLIEST + thirds.argmax(-1) + thirds.shape[-1] * torch.arange(3, device=self._device),
        ]
        return torch.cat(times, -1).clamp(max=_LATEST)

    def _features(
        self, cut: snippets.Snippets, start: Tensor, t_ms: Tensor, detected_ms: Tensor, step_ms: Tensor
    ) -> tuple[Tensor, Tensor]:
        origin = cut.measured_deg.gather(-1, detected_ms - layout.ORIGIN_LAG_MS)
        last = (torch.searchsorted(self._landings, start + detected_ms) - 1).clamp(min=0)
        rest_ms = (start + detected_ms - self._landings[last]).clamp(0, layout.LONGEST_REST_MS)
        has_past = self._uniform(*start.shape) < _WITH_PAST_SHARE
        earlier = [
            torch.where(has_past, cut.place(self._origins_deg[last - back]), origin) for back in (0, 1)
        ]
        rest_ms = torch.where(has_past | (rest_ms < _WOBBLING_MS), rest_ms, layout.LONGEST_REST_MS)
        landmarks = torch.stack([origin, *earlier, 0 * origin], -1).expand(*t_ms.shape, -1)
        times = torch.stack([t_ms - detected_ms, step_ms, rest_ms.expand_as(t_ms)], -1)
        points = torch.cat([_at(cut.measured_deg, t_ms[..., None] - self._gaze_lags), landmarks], -1)
        log_pupil = _at(cut.log_pupil, t_ms[..., None] - self._pupil_lags)
        features = log_pupil.new_empty(*t_ms.shape, layout.FEATURE_COUNT)
        features[..., layout.PUPIL_RATIOS] = log_pupil - log_pupil[..., :1]
        features[..., layout.ELAPSED_MS :] = times
        heading = layout.write_features(features.movedim(-1, 0), points.movedim(-1, 0))
        return features, heading[..., None]


def _at(values: Tensor, t_ms: Tensor) -> Tensor:
    """`values` (sequence, movement, millisecond) at times (sequence, movement, step, any)."""
    return values.gather(-1, t_ms.flatten(2)).view(t_ms.shape)
