"""The random forest and the SVM, with the settings that their grid searches try."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.learner import Learner, Settings
from gazed.field_loss.models.model import INPUT_NAME, Card, Model
from gazed.formats.recording import Floats
from gazed.training.checked_onnx import save_checked

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", ".*enable_iterative_imputer")  # skl2onnx's own import, and harmless
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType

_MISSING = -10_000  # the paper's -1 is a valid position in degrees
_AGREEMENT = 0.02


class _Classifier(Learner):
    _pipeline: Pipeline

    def export(self, card: Card, example: Floats, path: Path) -> None:
        classifier = self._pipeline[-1]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # skl2onnx reads deprecated attributes
            graph = convert_sklearn(
                self._pipeline,
                initial_types=[(INPUT_NAME, FloatTensorType([None, len(card.names)]))],
                options={id(classifier): {"zipmap": False, "raw_scores": self.kind == "svm"}},
                target_opset={"": 17, "ai.onnx.ml": 3},
            )

        def difference_of(saved: Path) -> float:
            return float(np.abs(Model(saved).evidence(example) - self.evidence(example)).max())

        save_checked(graph, card.metadata(), path, difference_of, _AGREEMENT, "scikit-learn")


class Forest(_Classifier):
    """A random forest on events.

    Args:
        cohort: What to learn from.
        settings: One of `candidates`.
        seed: For everything random.
        searching: True during the grid search, where a cheaper fit will do.
    """

    kind = "forest"
    candidates = tuple(
        ParameterGrid(
            {
                "criterion": ["gini", "entropy"],
                "max_depth": [12, None],
                "min_samples_split": [6, 20],
                "max_features": ["sqrt", 0.4],
            }
        )
    )
    # More trees only ever cost time, so their number is not searched.
    _TREES, _TREES_IN_SEARCH = 200, 30
    _MOST_EVENTS_A_TREE = 5000

    def __init__(self, cohort: Cohort, settings: Settings, seed: int, searching: bool) -> None:
        forest = RandomForestClassifier(
            self._TREES_IN_SEARCH if searching else self._TREES,
            max_samples=min(len(cohort.positive), self._MOST_EVENTS_A_TREE),
            random_state=seed,
            **settings,
        )
        imputer = SimpleImputer(strategy="constant", fill_value=_MISSING, keep_empty_features=True)
        self._pipeline = make_pipeline(imputer, forest)
        self._pipeline.fit(
            cohort.items.inputs,
            cohort.positive.astype(int),
            randomforestclassifier__sample_weight=cohort.weights(),
        )

    def _output(self, inputs: Floats) -> Any:
        return self._pipeline.predict_proba(inputs)

    def importances(self, inputs: Floats) -> Floats:
        """The mean decrease in impurity, as in the paper's Figure 3.

        Args:
            inputs: Not used: the fit has already measured it.
        """
        return self._pipeline[-1].feature_importances_


class Svm(_Classifier):
    """A support vector machine on standardised events.

    Args:
        cohort: What to learn from.
        settings: One of `candidates`.
        seed: For everything random.
        searching: True during the grid search, where a cheaper fit will do.
    """

    kind = "svm"
    candidates = tuple(
        ParameterGrid(
            [
                {"kernel": ["linear"], "C": [0.1, 1]},
                {"kernel": ["rbf"], "C": [1, 10, 100, 1000], "gamma": [0.003, 0.02, 0.1]},
            ]
        )
    )
    # Fitting takes time with the square of the events, and scoring grows with them too.
    _MOST_EVENTS, _MOST_EVENTS_IN_SEARCH = 6000, 1500

    def __init__(self, cohort: Cohort, settings: Settings, seed: int, searching: bool) -> None:
        most = self._MOST_EVENTS_IN_SEARCH if searching else self._MOST_EVENTS
        cohort = cohort.select(np.random.default_rng(seed).permutation(len(cohort.positive))[:most])
        cohort = cohort.select(cohort.weights() > 0)
        self._pipeline = make_pipeline(
            SimpleImputer(keep_empty_features=True), StandardScaler(), SVC(**settings)
        )
        self._pipeline.fit(
            cohort.items.inputs, cohort.positive.astype(int), svc__sample_weight=cohort.weights()
        )

    def _output(self, inputs: Floats) -> Any:
        return self._pipeline.decision_function(inputs)
