"""One-vs-one classification: an SVM for each pair of classes, and a vote (Knerr et al., 1990).

As in libsvm, the class with most votes wins. An example is a support vector against several other
classes, so its kernel value is computed once for all of them.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, combinations, product
from typing import NamedTuple

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.runtime.executor import Executor
from sonorant_svm.kernels import Kernel, KernelMachine
from sonorant_svm.pair_kernel import PairKernel
from sonorant_svm.smo import MOST_AT_ONCE
from sonorant_svm.solver import Problems, Solution, Solver, SolverOptions, solve

_GROUP = 256  # Classes of fewer examples are solved together, which saves calls to the solver.
Pair = tuple[int, int]


class _Group(NamedTuple):
    """Some classes, and the numbers of their examples."""

    classes: list[int]
    rows: Array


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
    groups = sorted(_groups(classes, count), key=lambda group: -len(group.rows))
    alphas = np.zeros((len(vectors), count))
    biases = np.zeros((count, count))
    share = replace(options, cache_mb=options.cache_mb / min(executor.jobs, len(groups)))
    most_at_once = min(MOST_AT_ONCE, math.isqrt(int(share.cache_mb * 2**20 / 4)))

    def solve_block(pairs: Iterable[Pair], rows: Array, matrix: PairKernel | None) -> Solution:
        first, second = np.sort(list(pairs)).T[:, :, None]
        signs = (classes[rows] == first).astype(int) - (classes[rows] == second)
        problems = Problems.classification(signs, costs[rows])
        if matrix:
            solution = Solver(matrix, problems, executor, at_once=True).solve(share)
        else:
            solution = solve(function, vectors[rows], problems, share, executor)
        problem, example = np.nonzero(solution.betas)
        opponents = (first + second)[problem, 0] - classes[rows[example]]
        alphas[rows[example], opponents] = np.abs(solution.betas[problem, example])
        biases[first[:, 0], second[:, 0]] = solution.biases
        return solution

    def solve_blocks(group: _Group, opponents: list[_Group]) -> list[Solution]:
        """Solve the group against each opponent. The first of those is the largest."""
        size, solutions = len(group.rows) + len(opponents[0].rows), []
        matrix = PairKernel(function, vectors[group.rows], size) if size <= most_at_once else None
        for opponent in opponents:
            if matrix:
                matrix.set_opponent(vectors[opponent.rows])
            pairs = product(group.classes, opponent.classes)
            solutions.append(solve_block(pairs, np.append(group.rows, opponent.rows), matrix))
        return solutions

    def solve_within(group: _Group) -> Solution:
        return solve_block(combinations(group.classes, 2), group.rows, None)

    tasks = _tasks(groups, most_at_once)
    solutions = list(chain.from_iterable(executor.map(lambda task: solve_blocks(*task), tasks)))
    mixed = [group for group in groups if len(group.classes) > 1 and len(group.rows)]
    solutions += executor.map(solve_within, mixed)
    supports = (alphas.any(axis=1) & (classes == number) for number in range(count))
    machines = (
        KernelMachine(function, vectors[support], alphas[support].astype(vectors.dtype), bias)
        for support, bias in zip(supports, biases, strict=True)
    )
    return OneVsOne(tuple(machines)), alphas, solutions


def _groups(classes: Array, count: int) -> list[_Group]:
    """Divide the classes into runs of about `_GROUP` examples."""
    runs = offsets_of(np.bincount(classes, minlength=count))[:-1] // _GROUP
    return [
        _Group(np.flatnonzero(runs == run).tolist(), np.flatnonzero(runs[classes] == run))
        for run in np.unique(runs)
    ]


def _tasks(groups: list[_Group], most_at_once: int) -> list[tuple[_Group, list[_Group]]]:
    """Pair each group with the smaller ones after it, so that the longest tasks come first.

    Those that fit in a working set with it share one task, and so one `PairKernel`.
    """
    tasks = []
    for n, group in enumerate(groups):
        room, later = most_at_once - len(group.rows), groups[n + 1 :]
        tasks += [(group, [other]) for other in later if len(other.rows) > room]
        if fitting := [other for other in later if len(other.rows) <= room]:
            tasks.append((group, fitting))
    return tasks
