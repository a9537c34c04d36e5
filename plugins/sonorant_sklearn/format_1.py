"""Loads the estimators of format 1 models, which kept the bytes of skops in a plain array."""

from sonorant.data import Array
from sonorant_sklearn.adapters import FittedClassifier, FittedRegressor
from sonorant_sklearn.storage import estimator_from_bytes


def classifier(contents: Array, count: int) -> FittedClassifier:
    return FittedClassifier(estimator_from_bytes(contents), count)


def regressor(contents: Array) -> FittedRegressor:
    return FittedRegressor(estimator_from_bytes(contents))
