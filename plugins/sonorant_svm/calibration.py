"""Three ways from an SVM's distance to a posterior probability.

The hybrid recogniser adds log posteriors to HMM scores, but an SVM gives only a signed distance
from its boundary. The usual remedy is a sigmoid that is fitted on held-out examples (Platt, 1999).
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sonorant.data import Array
from sonorant.options import option


@dataclass(frozen=True)
class Sigmoids:
    """For each class, P = 1 / (1 + exp(-(slope · score + offset)))."""

    slopes: Array
    offsets: Array

    def log_posteriors(self, scores: Array) -> Array:
        return -np.logaddexp(0, -(self.slopes * scores + self.offsets))


@dataclass(frozen=True)
class Sigmoid:
    """Platt's sigmoid for each class, fitted on held-out examples."""

    needs_held_out: ClassVar[bool] = True
    pooling: float = option(
        2.0, "pull towards the sigmoid of all classes; guards rare ones", above=0
    )

    def fit(self, scores: Array, classes: Array) -> Sigmoids:
        is_class = classes[:, None] == np.arange(scores.shape[1])
        pooled = _logistic(scores.ravel(), is_class.ravel(), np.array([2.0, 0.0]), 0.1)
        fits = [
            _logistic(column, labels, pooled, self.pooling)
            for column, labels in zip(scores.T, is_class.T, strict=True)
        ]
        return Sigmoids(*np.array(fits).T)


def _logistic(scores: Array, labels: Array, prior: Array, strength: float) -> Array:
    """Return the MAP slope and offset of a logistic regression, under a Gaussian prior."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss(point: Array) -> tuple[float, Array]:
        logits = point[0] * scores + point[1]
        offset = point - prior
        excess = expit(logits) - labels
        value = np.logaddexp(0, logits).sum() - logits @ labels + strength * offset @ offset / 2
        return value, np.array([excess @ scores, excess.sum()]) + strength * offset

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x


@dataclass(frozen=True)
class SoftmaxCalibration:
    """The classes compete with each other, and with "none of them", whose score is fixed."""

    slope: float
    none: float

    def log_posteriors(self, scores: Array) -> Array:
        logits = self.slope * scores
        return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True, initial=self.none)


@dataclass(frozen=True)
class Softmax:
    """A softmax over all classes' scores, with one temperature fitted on held-out examples."""

    needs_held_out: ClassVar[bool] = True

    def fit(self, scores: Array, classes: Array) -> SoftmaxCalibration:
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        def loss(point: Array) -> float:
            logits = np.column_stack([point[0] * scores, np.full(len(scores), point[1])])
            return -log_softmax(logits, axis=1)[np.arange(len(scores)), classes].mean()

        return SoftmaxCalibration(*minimize(loss, [2, 0], bounds=[(0.1, 20), (-20, 20)]).x.tolist())


@dataclass(frozen=True)
class Bayes:
    """Posteriors without held-out data, from the SVM's reading as a Gaussian process.

    The SVM is the most probable function under the likelihood exp(-C · hinge loss), normalised over
    the two sides (Sollich, 2002). Inside the margin that is a sigmoid of slope 2C. The function's
    own uncertainty then flattens the sigmoid (MacKay, 1992; Kwok, 1999).
    """

    needs_held_out: ClassVar[bool] = False
    C: float = option(8.0, "the classifier's cost of an error", above=0)
    variance: float = option(0.25, "posterior variance of a score, in squared margins", least=0)

    def fit(self, scores: Array, classes: Array) -> Sigmoids:
        slope = 2 * self.C / np.sqrt(1 + np.pi / 8 * (2 * self.C) ** 2 * self.variance)
        return Sigmoids(np.full(scores.shape[1], slope), np.zeros(scores.shape[1]))
