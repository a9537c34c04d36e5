"""Finds mislabelled examples by their multipliers (Ganapathiraju and Picone, 2000).

With a large C, an SVM can fit nearly any example that is labelled right. One whose multiplier stays
at C from pass to pass, and which still lies on the wrong side, is probably labelled wrong.
"""

from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant_svm.solver import Effort, Solution, Solver


def solve_and_clean(solver: Solver, effort: Effort, patience: int) -> tuple[Solution, Array]:
    """Solve classification problems, and drop examples that stay at C for `patience` passes.

    Also return the (N,) distance by which each dropped example was on the wrong side, or else 0.
    """
    p, one_pass = solver.problems, replace(effort, most_passes=1)
    streaks, doubts = np.zeros(p.targets.shape, int), np.zeros(p.targets.shape[1])
    for _ in range(effort.most_passes):
        solution = solver.solve(one_pass)
        excess = p.targets * (solver.rows.residuals(slice(None)) - solution.biases[:, None]) - 1
        bounded = (solver.betas != 0) & (solver.betas == p.lowers + p.uppers) & (excess > 0)
        streaks = np.where(bounded, streaks + 1, 0)
        stuck = np.flatnonzero((streaks >= patience).any(axis=0))
        if len(stuck):
            doubts[stuck] = excess[:, stuck].max(axis=0)
            _drop(solver, stuck)
        elif not bounded.any() and solution.gaps.max() < effort.tolerance:
            break
    return solver.solve(effort), doubts


def _drop(solver: Solver, examples: Array) -> None:
    """Take examples out of every problem, and shrink the heavier side so that Σβ stays zero."""
    betas = solver.betas.copy()
    for array in (betas, solver.problems.lowers, solver.problems.uppers):
        array[:, examples] = 0
    sides = np.maximum(betas, 0), np.minimum(betas, 0)
    masses = [np.abs(side).sum(axis=1, keepdims=True) for side in sides]
    shares = (np.minimum(*masses) / np.maximum(mass, 1e-300) for mass in masses)
    balanced = sum(side * share for side, share in zip(sides, shares, strict=True))
    solver.assign(np.arange(betas.shape[1]), np.asarray(balanced))
