"""Recordings laid end to end on a millisecond grid, with their movements model-labelled."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import interpolate, ndimage, signal

from gazed.analysis.corpus import participant_of
from gazed.analysis.grid import (
    BLINK_MARGIN_MS,
    LONGEST_BRIDGED_GAP_MS,
    closed_times_ms,
    merged_eyes,
    runs,
    smoothed_speed,
    widen,
)
from gazed.analysis.reference_saccades import SACCADE_SPEED_DEG_S, reference_saccades
from gazed.formats.recording import Recording

MARGIN_MS = 200  # of lost samples around each recording, so that no snippet reaches into another
# What the detector should say of each sample.
STILL, SACCADE, BLINK, EITHER = range(4)

_SHORTEST_MOVEMENT_MS = 6
_LONGEST_MOVEMENT_MS = 200
_WOBBLE_MS = 30
_MICROSACCADE_DEG = (0.3, 0.7)  # smaller ones must not fire the detector, and larger ones must
_PLAIN_MOVEMENT_DEG = 1.0  # anything larger is not called still, even if it is no saccade
_LID_LEAD_MS = 25  # a movement that ends this close to a loss was the lid's
# The offline rule's edges are only good to a few milliseconds, so labels keep these margins around them.
_LID_EARLY_MS, _SACCADE_EARLY_MS, _UNSURE_MS = 2, 1, 4

# How variants differ from the recording.
_PACE_AND_GAIN_SPREAD = (0.07, 0.14)  # standard deviations of the logarithms
_RINGING_SHARE = 0.7
# Above zero the signal lags and then rings; below, it leads and overshoots, as older eyes do.
_RINGING_STRENGTH = (-0.6, 0.9)
_RINGING_HZ = (24, 70)
_RINGING_DAMPING = (0.12, 0.6)
_FINE_RATE_HZ = 500


@dataclass(frozen=True)
class Tape:
    """Samples, and the movements among them."""

    # By sample. Lost ones hold the next good value, as the pipeline's history does after a blink.
    gaze_deg: NDArray[np.complex64]
    log_pupil: NDArray[np.float32]  # 0 where there is none
    seen: NDArray[np.bool_]
    label: NDArray[np.uint8]
    # By movement: a saccade, or the start of a blink.
    onset: NDArray[np.intp]
    landing: NDArray[np.intp]
    is_blink: NDArray[np.bool_]
    is_reference: NDArray[np.bool_]  # a saccade by the paper's rule
    is_coarse: NDArray[np.bool_]  # recorded below _FINE_RATE_HZ
    observer: NDArray[np.int64]  # the same for one variant of one participant in one folder
    weight: NDArray[np.float32]  # how often its folder is drawn, against the usual


def join(tapes: Sequence[Tape]) -> Tape:
    """One tape, on which the movements of each observer are adjacent.

    Args:
        tapes: Any number, of which at least one holds a movement.
    """
    tapes = sorted((tape for tape in tapes if len(tape.onset)), key=lambda tape: tape.observer[0])
    columns = {
        field.name: np.concatenate([getattr(tape, field.name) for tape in tapes]) for field in fields(Tape)
    }
    lengths = np.array([len(tape.seen) for tape in tapes])
    shift = np.repeat(lengths.cumsum() - lengths, [len(tape.onset) for tape in tapes])
    columns["onset"] += shift
    columns["landing"] += shift
    return Tape(**columns)


def make_tapes(
    read: Callable[[Path], Recording], variants: int, seed: int, weights: Mapping[str, float], path: Path
) -> list[Tape]:
    """The recording itself, then variants that give its participant another speed, size and wobble.

    Args:
        read: Reads a recording.
        variants: How many tapes to make, the recording itself included.
        seed: Of the variants.
        weights: How often each folder is drawn, by its name; 1 for the others.
        path: The recording.
    """
    recording = read(path)
    return [
        _make_tape(recording, variant, seed, weights.get(path.absolute().parent.name, 1.0))
        for variant in range(variants)
    ]


def _make_tape(recording: Recording, variant: int, seed: int, weight: float) -> Tape:
    observer = zlib.crc32(f"{recording.path.parent.name} {participant_of(recording.path)} {variant}".encode())
    rng = np.random.default_rng([seed, observer])
    pace, gain = np.exp(rng.normal(0, _PACE_AND_GAIN_SPREAD)) if variant else (1.0, 1.0)
    gaze, pupil, seen = _resample(recording, pace)
    if variant and rng.random() < _RINGING_SHARE:
        share = rng.uniform(*_RINGING_STRENGTH)
        gaze += share * (_ring(gaze, rng.uniform(*_RINGING_HZ), rng.uniform(*_RINGING_DAMPING)) - gaze)
    gaze *= gain
    xy = np.where(seen[:, None], np.column_stack([gaze.real, gaze.imag]), np.nan)
    label, movements = _label(xy, np.column_stack([gaze.real, gaze.imag]))
    onset, landing, is_blink, is_reference = movements.T
    return Tape(
        gaze.astype(np.complex64),
        np.log(np.where(pupil > 0, pupil, 1)).astype(np.float32),
        seen,
        label,
        onset,
        landing,
        is_blink > 0,
        is_reference > 0,
        np.full(len(onset), recording.rate_hz < _FINE_RATE_HZ),
        np.full(len(onset), observer),
        np.full(len(onset), weight, np.float32),
    )


def _resample(recording: Recording, pace: float) -> tuple[NDArray, NDArray, NDArray[np.bool_]]:
    """By splines: straight lines between slow samples would show corners that no eye makes."""
    sampled_ms, first = np.unique(closed_times_ms(recording), return_index=True)
    x, y, pupil = merged_eyes(recording)[first].T
    good = np.isfinite(x)
    if good.sum() < 2:
        return np.zeros(MARGIN_MS, complex), np.zeros(MARGIN_MS), np.zeros(MARGIN_MS, bool)
    t_ms = np.arange(sampled_ms[0], sampled_ms[-1], pace)
    before = sampled_ms.searchsorted(t_ms, "right") - 1
    seen = good[before] & good[before + 1] & (np.diff(sampled_ms)[before] <= LONGEST_BRIDGED_GAP_MS)
    gaze = interpolate.CubicSpline(sampled_ms[good], (x + 1j * y)[good])(t_ms)
    sized = good & (pupil > 0)
    pupil = np.interp(t_ms, sampled_ms[sized], pupil[sized]) if sized.any() else np.zeros(len(t_ms))
    seen = np.pad(seen, MARGIN_MS)
    kept = np.flatnonzero(seen) if seen.any() else np.array([MARGIN_MS])
    source = kept[np.minimum(kept.searchsorted(np.arange(len(seen))), len(kept) - 1)] - MARGIN_MS
    return gaze[source], pupil[source], seen


def _ring(gaze: NDArray, frequency_hz: float, damping: float) -> NDArray:
    """Gaze as a pupil on a spring would report it."""
    omega = 2 * np.pi * frequency_hz
    b, a = signal.bilinear([omega**2], [1, 2 * damping * omega, omega**2], 1000)
    return signal.lfilter(b, a, gaze - gaze[0]) + gaze[0]


def _label(xy: NDArray, filled_xy: NDArray) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Each sample's label, and a row of onset, landing, is_blink and is_reference for each movement."""
    lost = np.isnan(xy[:, 0])
    # Filled from the nearer side, speed stays meaningful up to the edge of each loss.
    nearest = ndimage.distance_transform_edt(lost, return_distances=False, return_indices=True)[0]
    fast = (smoothed_speed(filled_xy[nearest]) > SACCADE_SPEED_DEG_S) & ~lost
    references = set(reference_saccades(xy)[:, 0].tolist())
    label = np.where(widen(lost, BLINK_MARGIN_MS), EITHER, STILL).astype(np.uint8)
    movements, last_landing = [], 0
    for onset, landing in runs(fast).tolist():
        amplitude_deg = float(np.hypot(*(filled_xy[landing - 1] - filled_xy[onset])))
        is_reference = onset in references
        if landing - onset < _SHORTEST_MOVEMENT_MS or amplitude_deg < _MICROSACCADE_DEG[0]:
            continue
        if lost[onset - BLINK_MARGIN_MS : onset].any():
            label[onset:landing] = EITHER
        elif lost[landing : landing + _LID_LEAD_MS].any():
            label[onset - _LID_EARLY_MS : landing] = BLINK
            movements.append((onset, landing, True, False))
        elif is_reference or (onset - last_landing > _WOBBLE_MS and landing - onset <= _LONGEST_MOVEMENT_MS):
            label[onset - _UNSURE_MS : landing] = EITHER
            if amplitude_deg > _MICROSACCADE_DEG[1]:
                label[onset - _SACCADE_EARLY_MS : landing - _UNSURE_MS] = SACCADE
            movements.append((onset, landing, False, is_reference))
            last_landing = landing
        elif amplitude_deg > _PLAIN_MOVEMENT_DEG:
            label[onset:landing] = EITHER
    return label, np.array(movements, np.intp).reshape(-1, 4)
