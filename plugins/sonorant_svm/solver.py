"""Solves many support vector problems that share one kernel, by chunking (Osuna et al., 1997).

Classification and regression have one dual form. For targets y, minimise over β

    ½ β·Kβ - y·β + ε Σ|β|,   with lower ≤ β ≤ upper and Σβ = 0.

In classification y is ±1, ε is 0 and β is yα, for the usual multipliers 0 ≤ α ≤ C. In regression β
is α - α*, between -C and C. The trained function is f(x) = Σ β_n kernel(x, x_n) + bias, and the
examples whose β is not zero are its support vectors.

The N × N matrix K may not fit in memory, so each pass of `Solver.solve` does this:

1. Test the optimality (KKT) conditions on all examples. A problem's *gap* is the size of its worst
   violation, and not the duality gap. Stop if every gap is within tolerance.
2. Shuffle the examples that violate the conditions, and cut those into working sets (chunks).
3. For each working set, optimise its β by SMO while all others stay fixed (`smo.py`). Then update
   every example's residual y - Kβ with the kernel rows of the β that moved (`cache.py`).

The problems, such as one for each phone or each articulator, share their working sets, so that
one kernel row serves them all. In the shapes of arrays, K counts those problems and is not the
matrix, N counts all examples, and Q those of one working set.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sonorant.data import Array
from sonorant.runtime.executor import Executor
from sonorant_svm.cache import KernelCache
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.smo import check_optimality, optimise_working_set

_WORKING_SET = 512  # examples that are optimised together
_SMALL_PROBLEM = 1024  # A problem of up to this many examples is a single working set.
_LARGE_PROBLEM = 20_000  # Above this many examples, working sets double, which saves passes.
_INNER_GAP = 0.1  # SMO leaves a working set once its gap is this share of the whole problem's.
_LEAST_VIOLATION = 0.1  # A pass visits the examples that are off by this share of the gap.
_STEPS_PER_EXAMPLE = 20  # This bounds the SMO steps in one working set.


@dataclass(frozen=True)
class Problems:
    """K problems on N examples: `targets`, `lowers` and `uppers` are float64 (K, N)."""

    targets: Array
    lowers: Array
    uppers: Array
    epsilon: float = 0.0

    @classmethod
    def classification(cls, signs: Array, costs: Array | float) -> "Problems":
        """`signs` (K, N) is 1 or -1 for the two sides of each problem, or 0 to take no part."""
        signs = np.ascontiguousarray(signs, float)
        return cls(signs, np.minimum(signs * costs, 0), np.maximum(signs * costs, 0))

    @classmethod
    def regression(cls, targets: Array, costs: Array | float, epsilon: float) -> "Problems":
        """`targets` is (K, N). An example whose cost is 0 takes no part in that problem."""
        targets = np.ascontiguousarray(targets, float)
        return cls(targets, -costs * np.ones_like(targets), costs * np.ones_like(targets), epsilon)


@dataclass(frozen=True)
class SolverOptions:
    """When to stop, and the size of the kernel cache. `report` is given the gap after each pass."""

    tolerance: float
    cache_mb: float
    most_passes: int = 10_000
    report: Callable[[float], None] | None = None


@dataclass(frozen=True)
class Solution:
    """The (K, N) `betas`, and each problem's bias and remaining gap after `passes`."""

    betas: Array
    biases: Array
    gaps: Array
    passes: int

    @property
    def support(self) -> Array:
        return np.flatnonzero(self.betas.any(axis=0))

    def machine(self, function: Kernel, vectors: Array) -> KernelMachine:
        coefficients = np.ascontiguousarray(self.betas[:, self.support].T, vectors.dtype)
        return KernelMachine(function, vectors[self.support], coefficients, self.biases)


class KernelMatrix(Protocol):
    """A kernel matrix K, exact or approximate, which tracks the residuals y - Kβ from β = 0."""

    def start(self, targets: Array, working_set_size: int) -> None:
        """Take the (K, N) targets, and the most examples that `update` will be given."""

    def submatrix(self, examples: Array) -> Array:
        """Return the float32 (Q, Q) kernel among Q examples. Further columns are ignored."""

    def residuals(self, examples: Array | slice) -> Array:
        """Return the float64 (K, Q) residuals of Q examples."""

    def update(self, examples: Array, changes: Array) -> None:
        """Update all residuals for (K, Q) changes to the β of Q examples."""


def solve(
    function: Kernel, vectors: Array, problems: Problems, options: SolverOptions, executor: Executor
) -> Solution:
    """Solve the problems on the exact kernel of (N, D) vectors. Time grows about as N²."""
    matrix = KernelCache(function, vectors, options.cache_mb, executor)
    return Solver(matrix, problems, executor).solve(options)


class Solver:
    """Keeps the kernel matrix and the solution so far, so that a changed problem restarts warm.

    With `at_once`, all the examples are one working set, so there may be at most `MOST_AT_ONCE`.
    """

    def __init__(
        self, matrix: KernelMatrix, problems: Problems, executor: Executor, at_once: bool = False
    ) -> None:
        self.matrix = matrix
        self.problems = problems
        self.executor = executor
        self.betas = np.zeros_like(problems.targets)
        count = problems.targets.shape[1]
        self._set_size = max(count, 1) if at_once else _working_set_size(count)
        self._random = np.random.default_rng(0)
        matrix.start(problems.targets, self._set_size)

    def solve(self, options: SolverOptions) -> Solution:
        """Pass over the examples that are not optimal, a random working set at a time."""
        problems = self.problems
        passes = 0
        while True:
            biases, gaps, worst_pairs, violations = check_optimality(
                self.matrix.residuals(slice(None)),
                self.betas,
                problems.lowers,
                problems.uppers,
                problems.epsilon,
                options.tolerance,
            )
            unsolved = gaps >= options.tolerance
            if options.report:
                options.report(gaps.max())
            if not unsolved.any() or passes == options.most_passes:
                return Solution(self.betas.copy(), biases, gaps, passes)
            if len(violations) == self._set_size:  # `violations` has an entry for every example.
                # One working set holds everything, so SMO can go straight to the final tolerance.
                order = np.arange(len(violations))
                tolerances = np.full(len(gaps), 0.9 * options.tolerance)
            else:
                order = self._visiting_order(worst_pairs[unsolved], violations)
                tolerances = _INNER_GAP * gaps
            if passes == 0:
                # At β = 0 every example is a violator, but one working set satisfies most of them.
                order = order[: self._set_size]
            for working_set in np.array_split(order, math.ceil(len(order) / self._set_size)):
                self._optimise(working_set, biases, np.where(unsolved, tolerances, np.inf))
            passes += 1

    def set_betas(self, examples: Array, betas: Array) -> None:
        """Set the (K, Q) β of Q examples. The caller keeps each problem's sum at zero."""
        for first in range(0, len(examples), self._set_size):
            part = slice(first, first + self._set_size)
            self.matrix.update(examples[part], betas[:, part] - self.betas[:, examples[part]])
            self.betas[:, examples[part]] = betas[:, part]

    def _visiting_order(self, worst_pairs: Array, violations: Array) -> Array:
        """Return the examples for one pass: the maximal violating pairs, then others at random.

        Those pairs come first so that each lies within one working set, which ensures progress.
        """
        worst = np.array(list(dict.fromkeys(worst_pairs.ravel().tolist())))
        violations[worst] = np.inf
        # The last set is filled up with near-violators, since a violator needs a partner to move.
        set_count = math.ceil((violations > _LEAST_VIOLATION).sum() / self._set_size)
        count = min(set_count * self._set_size, len(violations))
        chosen = np.argpartition(-violations, count - 1)[:count]
        others = chosen[violations[chosen] < np.inf]
        return np.concatenate([worst, self._random.permutation(others)])

    def _optimise(self, working_set: Array, biases: Array, tolerances: Array) -> None:
        """Run SMO on one working set, with the problems shared out among the threads.

        A problem whose tolerance is infinite is solved already, and SMO leaves it as it is.
        """
        self.executor.raise_if_closed()
        gram = self.matrix.submatrix(working_set)
        betas = self.betas.take(working_set, axis=1)
        lowers = self.problems.lowers.take(working_set, axis=1)
        uppers = self.problems.uppers.take(working_set, axis=1)
        # SMO ignores a constant in the residuals, and float32 is more precise without the bias.
        residuals = self.matrix.residuals(working_set) - biases[:, None]

        def optimise_problems(numbers: range) -> None:
            share = slice(numbers.start, numbers.stop)
            optimise_working_set(
                gram,
                residuals[share],
                betas[share],
                lowers[share],
                uppers[share],
                self.problems.epsilon,
                tolerances[share],
                _STEPS_PER_EXAMPLE * len(working_set),
            )

        self.executor.share_out(optimise_problems, len(betas))
        self.set_betas(working_set, betas)


def _working_set_size(example_count: int) -> int:
    if example_count <= _SMALL_PROBLEM:
        return max(example_count, 1)
    return 2 * _WORKING_SET if example_count > _LARGE_PROBLEM else _WORKING_SET
