"""The costs of the paths through a lattice, and pruning by them."""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import Lattice, Weights
from sonorant.numerics import kernel

_ROUNDING = 1e-6  # the best path's cost differs this much between its links


class Sweep(NamedTuple):
    """For each node, the cost between it and one end, and the first link of the best way there."""

    costs: Array
    links: Array


def forward(lattice: Lattice, costs: Array, summed: bool = False) -> Sweep:
    """Sweep from the start. With `summed`, a cost is that of all paths together."""
    return _swept(lattice, costs, "source", "target", 1, summed)


def backward(lattice: Lattice, costs: Array, summed: bool = False) -> Sweep:
    return _swept(lattice, costs, "target", "source", -1, summed)


def regrets(lattice: Lattice, costs: Array, summed: bool = False) -> Array:
    """Return how much more the best path through each link costs than the best of all.

    With `summed`, that is the link's negative log posterior.
    """
    before, after = forward(lattice, costs, summed).costs, backward(lattice, costs, summed).costs
    return before[lattice.links["source"]] + costs + after[lattice.links["target"]] - after[0]


def pruned(lattice: Lattice, weights: Weights, beam: float) -> Lattice:
    """Keep the links of the paths that cost at most `beam` more than the best."""
    return lattice.select(regrets(lattice, lattice.costs(weights)) <= beam + _ROUNDING)


def _swept(lattice: Lattice, costs: Array, near: str, far: str, way: int, summed: bool) -> Sweep:
    result = Sweep(np.full(len(lattice.times), np.inf), np.full(len(lattice.times), -1))
    result.costs[0 if way > 0 else -1] = 0
    _sweep(lattice.links[near].copy(), lattice.links[far].copy(), costs, way, summed, *result)
    return result


@kernel
def _sweep(
    near: Array, far: Array, costs: Array, way: int, summed: bool, totals: Array, links: Array
) -> None:
    for step in range(len(costs)):
        n = step if way > 0 else len(costs) - 1 - step
        cost, known = totals[near[n]] + costs[n], totals[far[n]]
        if cost < known:
            totals[far[n]], links[far[n]] = cost, n
        if summed and max(cost, known) < np.inf:
            totals[far[n]] -= np.log1p(np.exp(-abs(cost - known)))
