"""Two smooth measures of how well some weights rank N-best lists, with their gradients."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sonorant.data import Array

Objective = Callable[[Array], tuple[float, Array]]


@dataclass(frozen=True)
class TuningLists:
    """The (H, S) `scores` and (H,) word `errors` of all hypotheses. List n starts at `offsets[n]`.

    Under (S,) weights, the posteriors of a list's hypotheses are the softmax of their totals.
    """

    scores: Array
    errors: Array
    offsets: Array

    def scaled(self, factor: float) -> "TuningLists":
        return replace(self, scores=factor * self.scores)

    def log_loss(self, weights: Array) -> tuple[float, Array]:
        """Return minus the log posterior of each list's best hypotheses, summed over the lists."""
        is_best = self.errors == self._of_list(np.minimum, self.errors)
        totals = self.scores @ weights
        log_all, posteriors = self._softmax(totals)
        log_best, among_best = self._softmax(np.where(is_best, totals, -np.inf))
        return log_all - log_best, (posteriors - among_best) @ self.scores

    def expected_errors(self, weights: Array) -> tuple[float, Array]:
        """Return the expected word errors, if each list's output is drawn by its posterior."""
        _, posteriors = self._softmax(self.scores @ weights)
        excess = self.errors - self._of_list(np.add, posteriors * self.errors)
        return float(posteriors @ self.errors), (posteriors * excess) @ self.scores

    def chosen_errors(self, weights: Array) -> Array:
        """Return the word errors of each list's best hypothesis."""
        lists = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        return self.errors[np.lexsort((-self.scores @ weights, lists))[self.offsets[:-1]]]

    def _softmax(self, totals: Array) -> tuple[float, Array]:
        """Return log Σ exp(total) summed over lists, and each hypothesis's share of its list."""
        log_sums = self._of_list(np.logaddexp, totals)
        return float(log_sums[self.offsets[:-1]].sum()), np.exp(totals - log_sums)

    def _of_list(self, operation: np.ufunc, values: Array) -> Array:
        """Reduce the (H,) values within each list, and give each hypothesis its list's result."""
        return np.repeat(operation.reduceat(values, self.offsets[:-1]), np.diff(self.offsets))
