"""Whether someone's gaze is like the gaze that a model was trained on.

A classifier answers whatever it is asked, and is surest far from its training data. So a model also keeps a
profile of that data: the level and the spread of each measure of a fixation, and how much these vary between
people and over time. Someone whose own profile lies too far from it gets no verdict.
"""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from gazed.analysis.events import Columns
from gazed.errors import GazedError
from gazed.formats.recording import Floats

BATCH_FIXATIONS = 12  # levels and spreads are taken over this many at a time
FEWEST_FIXATIONS = 2 * BATCH_FIXATIONS  # with fewer, another task cannot be told from chance

# In standard deviations: the root mean square over the profile, any one figure, and the pupil's level.
_FARTHEST, _FARTHEST_ALONE, _FARTHEST_PUPIL = 1.5, 20.0, 4.0
_MOST_FOR_ONE = 3.0  # a person has a few odd habits, whereas another task changes many figures at once
# A few participants can agree by luck, so people are always taken to differ by this much.
_LEAST_PERSONAL_SHARE = 0.1  # of the variance between one person's batches
_LEAST_PUPIL_SPREAD = 0.25  # in the logarithm of its size
_LEAST_SPREAD = 1e-3
_ROUNDING_DEG = 0.3  # added before a logarithm, so that tiny distances look alike

# The measures that a profile compares, and how a reason names each.
_MEASURES = {
    "x_deg": "where gaze rests",
    "y_deg": "where gaze rests",
    "duration_ms": "fixation durations",
    "pupil": "pupil size",
    "saccade_ms": "saccade durations",
    "amplitude_deg": "saccade lengths",
    "peak_speed_deg_s": "saccade speeds",
    "saccade_ms_for_length": "saccade durations",
    "peak_speed_for_length": "saccade speeds",
    "step_x_deg": "horizontal movements",
    "step_width_deg": "horizontal movements",
    "step_y_deg": "vertical movements",
    "step_height_deg": "vertical movements",
    "turn_cosine": "turns of the scan path",
    "return_deg": "turns of the scan path",
}
_POSITIONS = ["x_deg", "y_deg"]
_SIGNED = (*_POSITIONS, "step_x_deg", "step_y_deg", "turn_cosine")
# The main sequence: a saccade's duration and speed grow about as the square root of its length.
_FOR_LENGTH = {"saccade_ms_for_length": "saccade_ms", "peak_speed_for_length": "peak_speed_deg_s"}


class Profile(msgspec.Struct, frozen=True):
    """The training data, summed up.

    The last four lists hold each measure's level, then each one's spread, then for each position how far
    gaze strays from `centre_deg`. None stands for what the data did not tell.

    Attributes:
        measures: The names of what is compared.
        centre_deg: The mean of each position.
        low: The lower of the two classes' means. Anything between the classes is familiar.
        high: The higher of the two.
        personal_variance: Between people of one class.
        batch_variance: Between the batches of one person.
    """

    measures: list[str]
    centre_deg: list[float]
    low: list[float | None]
    high: list[float | None]
    personal_variance: list[float | None]
    batch_variance: list[float | None]

    @classmethod
    def fit(cls, viewers: Sequence[Columns], has_scotoma: Sequence[bool]) -> "Profile":
        """Sum up the training data.

        Args:
            viewers: The fixations of each participant in each condition, in viewing order.
            has_scotoma: For each of those.

        Raises:
            GazedError: Too few people were watched for long enough.
        """
        measures = [name for name in _MEASURES if set(_sources(name)) <= set(viewers[0])]
        positions = [name for name in _POSITIONS if name in measures]
        centre_deg = [float(_mean(np.concatenate([own[name] for own in viewers]))) for name in positions]
        batches = [_batch_profiles(_scaled(own, measures), centre_deg) for own in viewers]
        classes = np.array([int(side) for side, own in zip(has_scotoma, batches, strict=True) if len(own)])
        batches = [own for own in batches if len(own)]
        if min(np.sum(classes == 0), np.sum(classes == 1)) < 2:
            raise GazedError(
                f"too little viewing to learn from: each class needs two people with {BATCH_FIXATIONS} "
                "fixations or more"
            )
        people = np.array([_mean(own) for own in batches])
        means = np.array([_mean(people[classes == side]) for side in (0, 1)])
        total = _mean((people - means[classes]) ** 2) * len(people) / (len(people) - 2)
        within = [_variance(own) * len(own) / (len(own) - 1) for own in batches if len(own) > 1]
        batch = _mean(np.array(within)) if within else total
        personal = np.maximum(total - batch * np.mean([1 / len(own) for own in batches]), 0)
        # The last term is the doubt about the classes' own means.
        personal += _LEAST_PERSONAL_SHARE * batch + _LEAST_SPREAD**2 + 2 * total / len(people)
        if "pupil" in measures:
            personal[measures.index("pupil")] += _LEAST_PUPIL_SPREAD**2
        columns = means.min(axis=0), means.max(axis=0), personal, batch
        return cls(measures, centre_deg, *(column.tolist() for column in columns))

    @property
    def features(self) -> list[str]:
        """The features of a fixation that the comparison needs."""
        return list(dict.fromkeys(source for name in self.measures for source in _sources(name)))

    def objection(self, fixations: Columns) -> str:
        """Why these fixations get no verdict, or "" if they are like the training data.

        Args:
            fixations: One person's, in viewing order, with the columns named by `features`.
        """
        values = _scaled(fixations, self.measures)
        if len(values) < FEWEST_FIXATIONS:
            return (
                f"{len(values)} fixations are too few to tell whether this gaze is like the training data; "
                f"{FEWEST_FIXATIONS} are needed"
            )
        batches = _batch_profiles(values, self.centre_deg)
        low, high, personal, batch = np.array(
            [self.low, self.high, self.personal_variance, self.batch_variance], float
        )
        own = _mean(batches)
        squares = (own - own.clip(low, high)) ** 2 / (personal + batch / len(batches))
        names = [*self.measures, *self.measures, *_POSITIONS[: len(self.centre_deg)]]
        odd_pupil = "pupil" in names and squares[names.index("pupil")] > _FARTHEST_PUPIL**2
        odd_alone = odd_pupil or (squares > _FARTHEST_ALONE**2).any()
        if _mean(np.minimum(squares, _MOST_FOR_ONE**2)) <= _FARTHEST**2 and not odd_alone:
            return ""
        worst = list(dict.fromkeys(_MEASURES[names[place]] for place in np.argsort(-squares)))[:2]
        return f"this gaze is unlike the model's training data, most in {' and '.join(worst)}"


def joined(parts: Sequence[Columns], names: Iterable[str]) -> Columns:
    """Runs of fixations, laid end to end.

    Args:
        parts: The runs, in viewing order.
        names: The columns to keep.
    """
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def _sources(measure: str) -> list[str]:
    return [_FOR_LENGTH[measure], "amplitude_deg"] if measure in _FOR_LENGTH else [measure]


def _scaled(fixations: Columns, measures: Sequence[str]) -> Floats:
    """A row for each fixation. Sizes become logarithms, since they differ between people by ratios."""
    columns = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for name in measures:
            values = fixations[_sources(name)[0]]
            if name in _FOR_LENGTH:
                values = values / np.sqrt(fixations["amplitude_deg"])
            if name not in _SIGNED:
                values = np.log(values + (_ROUNDING_DEG if name.endswith("_deg") else 0))
            columns.append(values)
    scaled = np.column_stack(columns)
    return np.where(np.isfinite(scaled), scaled, np.nan)


def _batch_profiles(values: Floats, centre_deg: Sequence[float]) -> Floats:
    """A row for each of the latest whole batches, in the order of a `Profile`'s lists."""
    batches = values[len(values) % BATCH_FIXATIONS :].reshape(-1, BATCH_FIXATIONS, values.shape[1])
    batches = batches.swapaxes(0, 1)
    strays = _mean((batches[..., : len(centre_deg)] - centre_deg) ** 2)
    spreads = np.sqrt(np.hstack([_variance(batches), strays]))
    return np.hstack([_mean(batches), np.log(spreads + _LEAST_SPREAD)])


def _mean(values: Floats) -> Floats:
    """Of the known values along the first axis. Unlike `np.nanmean`, it is silent where none is known."""
    known = ~np.isnan(values)
    return np.where(known, values, 0).sum(axis=0) / np.where(known.any(axis=0), known.sum(axis=0), np.nan)


def _variance(values: Floats) -> Floats:
    return _mean((values - _mean(values)) ** 2)
