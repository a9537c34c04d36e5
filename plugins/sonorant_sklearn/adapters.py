"""Scikit-learn's estimators behind the classifier and regressor interfaces."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.interfaces.inversion import Estimate, Examples
from sonorant.options import option
from sonorant.runtime.workspace import Workspace
from sonorant_sklearn.estimators import parse_estimator

_ESTIMATOR = "its class, with any parameters, such as {}; in Python, also the object"
_LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class FittedClassifier:
    """An estimator that has learnt some of `count` classes."""

    estimator: Any
    count: int

    def scores(self, vectors: Array) -> Array:
        """Return log odds, or else decision values, or else 1 for the predicted class and -1."""
        classes = self.estimator.classes_
        # Having a method is how a scikit-learn estimator declares what it offers.
        if hasattr(self.estimator, "predict_proba"):
            probabilities = self.estimator.predict_proba(vectors).clip(
                _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY
            )
            values = np.log(probabilities / (1 - probabilities))
        elif hasattr(self.estimator, "decision_function"):
            values = self.estimator.decision_function(vectors)
            values = np.column_stack([-values, values]) if values.ndim == 1 else values
        else:
            values = np.where(self.estimator.predict(vectors)[:, None] == classes, 1.0, -1.0)
        # A class without examples trails the rest. Class -1 lands in the spare last column.
        scores = np.repeat(values.min(axis=1, keepdims=True) - 1, self.count + 1, axis=1)
        scores[:, classes] = values
        return scores[:, :-1]


@dataclass(frozen=True)
class Classifier:
    """A scikit-learn classifier. Wrong segments are one more class to it."""

    estimator: str = option("LogisticRegression(max_iter=300)", _ESTIMATOR.format("SVC(C=2)"))
    standardise: bool = option(True, "scale the vectors first")

    def fit(
        self, vectors: Array, classes: Array, count: int, workspace: Workspace
    ) -> FittedClassifier:
        estimator = parse_estimator(self.estimator)
        if not is_classifier(estimator):
            raise SonorantError(f"{self.estimator} is not a classifier. Choose one.")
        scaled = make_pipeline(StandardScaler(), estimator) if self.standardise else estimator
        return FittedClassifier(_fitted(scaled, vectors, classes, self.estimator), int(count))


@dataclass(frozen=True)
class FittedRegressor:
    estimator: Any

    def predict(self, inputs: Array) -> Estimate:
        return Estimate(self.estimator.predict(inputs).reshape(len(inputs), -1))


@dataclass(frozen=True)
class Regressor:
    """A scikit-learn regressor. One that takes a single target is fitted to each channel."""

    estimator: str = option("Ridge()", _ESTIMATOR.format("KNeighborsRegressor(20)"))
    examples: int = option(40_000, "most examples to train on", least=2)

    def fit(self, examples: Examples, workspace: Workspace) -> FittedRegressor:
        estimator = parse_estimator(self.estimator)
        chosen = examples.at_most(self.examples)
        if not is_regressor(estimator):
            raise SonorantError(f"{self.estimator} is not a regressor. Choose one.")
        if not get_tags(estimator).target_tags.multi_output:
            estimator = MultiOutputRegressor(estimator)
        return FittedRegressor(
            _fitted(estimator, chosen.inputs, chosen.filled_targets(), self.estimator)
        )


def _fitted(estimator: Any, inputs: Array, targets: Array, name: str) -> Any:
    try:
        return estimator.fit(inputs, targets)
    except ValueError as error:
        raise SonorantError(f"{name} cannot be fitted: {' '.join(str(error).split())}") from error
