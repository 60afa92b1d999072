"""What the forest and the SVM see of a fixation. Nothing looks ahead, or back beyond two fixations."""

from collections.abc import Sequence

import numpy as np

from gazed.analysis.events import Columns
from gazed.formats.recording import Floats

FIXATIONS_LOOKED_BACK = 2


def with_context(fixations: Columns) -> Columns:
    """Add the features that say how each fixation continues the scan path.

    Args:
        fixations: Consecutive fixations.
    """
    features = dict(fixations)
    if "x_deg" in fixations:
        place = fixations["x_deg"] + 1j * fixations["y_deg"]
        step = place - _previous(place)
        features.setdefault("start_x_deg", _previous(fixations["x_deg"]))
        features.setdefault("start_y_deg", _previous(fixations["y_deg"]))
        features.setdefault("amplitude_deg", np.abs(step))
        features |= {
            "step_x_deg": step.real,
            "step_y_deg": step.imag,
            "step_width_deg": np.abs(step.real),
            "step_height_deg": np.abs(step.imag),
            "turn_cosine": np.cos(np.angle(step) - _previous(np.angle(step))),
            "return_deg": np.abs(step + _previous(step)),  # from the fixation before last
        }
    features["previous_amplitude_deg"] = _previous(features["amplitude_deg"])
    features["previous_duration_ms"] = _previous(features["duration_ms"])
    return features


def feature_matrix(features: Columns, names: Sequence[str]) -> Floats:
    """A row for each fixation, as the models take it.

    Args:
        features: A column for each feature.
        names: Those to use, in order.
    """
    return np.column_stack([features[name] for name in names]).astype(np.float32)


def _previous(values: np.ndarray) -> np.ndarray:
    unknown = np.full_like(values[:1], np.nan) * np.nan  # the product makes both parts of a complex NaN
    return np.concatenate([unknown, values[:-1]])
