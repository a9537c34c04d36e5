"""Finds mislabelled examples by their multipliers (Ganapathiraju and Picone, 2000).

With a large C, an SVM can fit nearly any example that is labelled right. One whose multiplier stays
at C from pass to pass, and which still lies on the wrong side, is probably labelled wrong.
"""

from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant_svm.solver import Solution, Solver, SolverOptions


def solve_and_clean(
    solver: Solver, options: SolverOptions, patience: int
) -> tuple[Solution, Array]:
    """Solve classification problems, and drop examples that stay at C for `patience` passes.

    Also return the (N,) distance by which each dropped example was on the wrong side, or else 0.
    """
    problems = solver.problems
    one_pass = replace(options, most_passes=1)
    streaks = np.zeros(problems.targets.shape, int)
    distances = np.zeros(problems.targets.shape[1])
    for _ in range(options.most_passes):
        solution = solver.solve(one_pass)
        errors = solver.matrix.residuals(slice(None)) - solution.biases[:, None]
        # This is -y·f(x), which is positive on the wrong side of the boundary.
        excess = problems.targets * errors - 1
        # One of an example's two bounds is zero, so their sum is the other: C or -C.
        at_bound = (solver.betas != 0) & (solver.betas == problems.lowers + problems.uppers)
        suspect = at_bound & (excess > 0)
        streaks = np.where(suspect, streaks + 1, 0)
        stuck = np.flatnonzero((streaks >= patience).any(axis=0))
        if len(stuck):
            distances[stuck] = excess[:, stuck].max(axis=0)
            _drop(solver, stuck)
        elif not suspect.any() and solution.gaps.max() < options.tolerance:
            break
    return solver.solve(options), distances


def _drop(solver: Solver, examples: Array) -> None:
    """Take examples out of every problem, and shrink the heavier side so that Σβ stays zero."""
    betas = solver.betas.copy()
    for array in (betas, solver.problems.lowers, solver.problems.uppers):
        array[:, examples] = 0
    sides = np.maximum(betas, 0), np.minimum(betas, 0)
    masses = [np.abs(side).sum(axis=1, keepdims=True) for side in sides]
    shares = (np.minimum(*masses) / np.maximum(mass, 1e-300) for mass in masses)
    balanced = sum(side * share for side, share in zip(sides, shares, strict=True))
    solver.set_betas(np.arange(betas.shape[1]), np.asarray(balanced))
