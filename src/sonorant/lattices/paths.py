"""The costs of the paths through a lattice, and pruning by them.

Links are in topological order, so one pass each direction gives the Viterbi or the forward-backward
costs of all nodes (Rabiner, 1989).
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import Lattice, Weights
from sonorant.numerics import kernel

_ROUNDING = 1e-6  # Rounding makes the best path's cost differ by this much between its links.


class Sweep(NamedTuple):
    """For each node, the cost between it and one end, and the first link of the best path there."""

    costs: Array
    links: Array


def forward(lattice: Lattice, costs: Array, summed: bool = False) -> Sweep:
    """Sweep from the start. With `summed`, a cost is that of all paths together."""
    return _swept(lattice, costs, "source", "target", 1, summed)


def backward(lattice: Lattice, costs: Array, summed: bool = False) -> Sweep:
    return _swept(lattice, costs, "target", "source", -1, summed)


def extra_costs(lattice: Lattice, costs: Array, summed: bool = False) -> Array:
    """Return how much more the best path through each link costs than the best of all.

    With `summed`, that is the link's negative log posterior.
    """
    before, after = forward(lattice, costs, summed).costs, backward(lattice, costs, summed).costs
    return before[lattice.links["source"]] + costs + after[lattice.links["target"]] - after[0]


def pruned(lattice: Lattice, weights: Weights, beam: float) -> Lattice:
    """Keep the links of the paths that cost at most `beam` more than the best."""
    return lattice.select(extra_costs(lattice, lattice.costs(weights)) <= beam + _ROUNDING)


@kernel
def extended_hash(words_hash: int, word: int) -> int:
    """Return the 64-bit hash of a word string with one more word. The constants are Knuth's."""
    return (words_hash ^ (word + 1)) * 6364136223846793005 + 1442695040888963407


def _swept(
    lattice: Lattice, costs: Array, near: str, far: str, direction: int, summed: bool
) -> Sweep:
    result = Sweep(np.full(len(lattice.times), np.inf), np.full(len(lattice.times), -1))
    result.costs[0 if direction > 0 else -1] = 0
    _sweep(lattice.links[near].copy(), lattice.links[far].copy(), costs, direction, summed, *result)
    return result


@kernel
def _sweep(
    near: Array, far: Array, costs: Array, direction: int, summed: bool, totals: Array, links: Array
) -> None:
    """Carry `totals` from each link's `near` node to its `far` one. `direction` is 1 or -1."""
    for k in range(len(costs)):
        n = k if direction > 0 else len(costs) - 1 - k
        cost, known = totals[near[n]] + costs[n], totals[far[n]]
        if cost < known:
            totals[far[n]], links[far[n]] = cost, n
        if summed and max(cost, known) < np.inf:
            totals[far[n]] -= np.log1p(np.exp(-abs(cost - known)))
