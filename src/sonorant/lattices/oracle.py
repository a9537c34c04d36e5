"""The fewest word errors that any path of a lattice makes."""

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import Lattice
from sonorant.numerics import kernel


def oracle_errors(lattice: Lattice, reference: Array) -> int:
    """Return the least edit distance to `reference`, a string of the lattice's word numbers."""
    return _least_errors(lattice.links, len(lattice.times), np.asarray(reference, np.int32))


@kernel
def _least_errors(links: Array, nodes: int, said: Array) -> int:
    """`errors[node, j]` is the least for a path to the node against the first j words."""
    errors = np.full((nodes, len(said) + 1), len(links) + len(said), np.int32)
    for j in range(len(said) + 1):
        errors[0, j] = j
    for link in links:
        before, after, spoken = errors[link.source], errors[link.target], link.word >= 0
        after[0] = min(after[0], before[0] + spoken)
        for j in range(1, len(said) + 1):
            least = min(after[j], before[j] + spoken, after[j - 1] + 1)
            after[j] = min(least, before[j - 1] + (link.word != said[j - 1]))
    return errors[-1, -1]
