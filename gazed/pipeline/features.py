"""What goes into the network and what comes out. Training and the pipeline both follow this.

Positions are complex numbers, x + iy in degrees, so that a rotation is one multiplication.
"""

from typing import Any

MODEL_VERSION = 2  # version 1 has the same network, with no batch axis and no thresholds in its metadata
MODEL_RATE_HZ = 1000  # any other rate is interpolated to the lags below

GAZE_LAGS_MS = (*range(25), *range(26, 41, 2), *range(44, 65, 4))
PUPIL_LAGS_MS = (0, 3, 8, 20, 48)
ORIGIN_LAG_MS = 8  # a saccade's origin is where gaze was this long before the detector fired
LONGEST_REST_MS = 1000.0

# After the trail of gaze, `points` has the origin, those of the last two saccades and the screen centre.
ORIGIN = len(GAZE_LAGS_MS)
POINT_COUNT = ORIGIN + 4
# The input has the x of each of those, of gaze and of the heading; then each y; then the log pupil sizes;
# then the time since detection, since the last step and at rest before.
GAZE, HEADING, VECTOR_COUNT = range(POINT_COUNT, POINT_COUNT + 3)
_ALONG, _ACROSS = slice(POINT_COUNT), slice(VECTOR_COUNT, VECTOR_COUNT + POINT_COUNT)
PUPIL_RATIOS = slice(2 * VECTOR_COUNT, 2 * VECTOR_COUNT + len(PUPIL_LAGS_MS))
ELAPSED_MS, STEP_MS, REST_MS, FEATURE_COUNT = range(PUPIL_RATIOS.stop, PUPIL_RATIOS.stop + 4)

PATH_STEP_MS = 5
PATH_LENGTH = 13
# The output starts with x, y pairs, relative to gaze and its heading: the landing point, then the path.
OFFSETS = slice(0, 2 + 2 * PATH_LENGTH)
LOG_RADIUS, TO_LANDING_MS, SINCE_ONSET_MS, SACCADE_LOGIT, BLINK_LOGIT = range(OFFSETS.stop, OFFSETS.stop + 5)
CELL_LOGITS = slice(BLINK_LOGIT + 1, BLINK_LOGIT + 65)
OUTPUT_COUNT = CELL_LOGITS.stop

INPUT_NAMES = ("features", "hidden", "cell", "memory", "memory_mask")
OUTPUT_NAMES = ("output", "next_hidden", "next_cell", "summary")
BATCH_AXIS = "batch"  # in the shapes of all but the memory and its mask
EMPTY_SLOT = -1e4  # in `memory_mask`, which is added to the attention's logits

# A model's metadata must say exactly this. It also holds "version" and "tuning".
MODEL_CONTRACT = {
    "kind": "gazed landing predictor",
    "rate_hz": str(MODEL_RATE_HZ),
    "inputs": ",".join(INPUT_NAMES),
    "gaze_lags_ms": ",".join(map(str, GAZE_LAGS_MS)),
    "pupil_lags_ms": ",".join(map(str, PUPIL_LAGS_MS)),
}


def write_features(features: Any, points: Any) -> Any:
    """Turn `points` to face along the saccade, put them in the network's input, and return that heading.

    It takes numpy's arrays or PyTorch's. Axes after the first are a batch, so that without one the heading is
    a mere number, which numpy handles much faster than an array.

    Args:
        features: FEATURE_COUNT numbers. The caller fills those from PUPIL_RATIOS on.
        points: POINT_COUNT positions, the newest gaze first.
    """
    gaze = points[0]
    heading = 1e-6 - (points[ORIGIN] - gaze)
    heading = heading / abs(heading)
    offsets = (points - gaze) * (1 / heading)
    features[_ALONG], features[_ACROSS] = offsets.real, offsets.imag
    features[GAZE], features[VECTOR_COUNT + GAZE] = gaze.real, gaze.imag
    features[HEADING], features[VECTOR_COUNT + HEADING] = heading.real, heading.imag
    return heading
