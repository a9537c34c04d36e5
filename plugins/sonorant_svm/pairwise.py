"""One-vs-one classification: an SVM for each pair of classes, and a vote (Knerr et al., 1990).

As in libsvm, the class with most votes wins. An example is a support vector against several other
classes, so its kernel value is computed once for all of them.
"""

from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.runtime.executor import Executor
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.solver import Problems, Solution, SolverOptions, solve

_GROUP = 128  # Classes of fewer examples are solved together, which saves calls to the solver.


@dataclass(frozen=True)
class OneVsOne:
    """Machine a has the support vectors of class a, and a function for each opponent b.

    Its value less that of machine b's function a is how far class a wins over class b.
    """

    machines: tuple[KernelMachine, ...]

    def margins(self, vectors: Array) -> Array:
        """Return (N, C, C) margins for (N, D) vectors."""
        halves = np.stack([machine.evaluate(vectors) for machine in self.machines], axis=1)
        return halves - halves.transpose(0, 2, 1)

    def evaluate(self, vectors: Array) -> Array:
        """Return the (N, C) counts of votes, with the sum of the margins as a fraction for ties."""
        margins = self.margins(vectors)
        totals = margins.sum(axis=2)
        return wins(margins) + totals / (3 * (np.abs(totals) + 1))


def wins(margins: Array) -> Array:
    """Count each class's wins in (N, C, C) margins. The later class wins a draw."""
    earlier = np.tri(margins.shape[1], k=-1, dtype=bool)
    return np.where(earlier, margins >= 0, margins > 0).sum(axis=2)


def solve_pairs(
    function: Kernel,
    vectors: Array,
    classes: Array,
    costs: Array,
    count: int,
    options: SolverOptions,
    executor: Executor,
) -> tuple[OneVsOne, Array, list[Solution]]:
    """Train on (N, D) vectors with (N,) classes and costs.

    Return the classifier, the (N, C) multiplier of each example against each class, and the
    solution of each block. A block holds the pairs of classes between two groups.
    """
    sizes = np.bincount(classes, minlength=count)
    groups = _groups(sizes)
    blocks = [
        list(combinations(a, 2) if a is b else product(a, b))
        for a, b in combinations_with_replacement(groups, 2)
    ]
    blocks = [pairs for pairs in blocks if pairs]
    # The largest go first, so that no thread is left with one at the end.
    blocks.sort(key=lambda pairs: -sizes[np.unique(pairs)].sum())
    alphas = np.zeros((len(vectors), count))
    biases = np.zeros((count, count))
    members = [np.flatnonzero(classes == number) for number in range(count)]
    solvers_at_once = max(min(executor.jobs, len(blocks)), 1)
    block_options = replace(options, cache_mb=options.cache_mb / solvers_at_once)

    def solve_block(pairs: list[tuple[int, int]]) -> Solution:
        first, second = np.array(pairs).T[:, :, None]
        rows = np.concatenate([members[number] for number in np.unique(pairs)])
        signs = (classes[rows] == first).astype(int) - (classes[rows] == second)
        problems = Problems.classification(signs, costs[rows])
        solution = solve(function, vectors[rows], problems, block_options, executor)
        problem, example = np.nonzero(solution.betas)
        opponents = (first + second)[problem, 0] - classes[rows[example]]
        alphas[rows[example], opponents] = np.abs(solution.betas[problem, example])
        biases[first[:, 0], second[:, 0]] = solution.biases
        return solution

    solutions = list(executor.map(solve_block, blocks))
    supports = (alphas.any(axis=1) & (classes == number) for number in range(count))
    machines = (
        KernelMachine(function, vectors[support], alphas[support].astype(vectors.dtype), bias)
        for support, bias in zip(supports, biases, strict=True)
    )
    return OneVsOne(tuple(machines)), alphas, solutions


def _groups(sizes: Array) -> list[list[int]]:
    """Divide the class numbers into runs of about `_GROUP` examples."""
    runs = offsets_of(sizes)[:-1] // _GROUP
    return [np.flatnonzero(runs == run).tolist() for run in np.unique(runs)]
