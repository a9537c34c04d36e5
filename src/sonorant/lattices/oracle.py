"""The fewest word errors that any path of a lattice makes: its oracle error.

This is the edit distance recursion (Wagner and Fischer, 1974), with a row for each lattice node.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import Lattice
from sonorant.numerics import kernel


def oracle_errors(lattice: Lattice, reference: Array) -> int:
    """Return the least edit distance to `reference`, a string of the lattice's word numbers."""
    return _least_errors(lattice.links, len(lattice.times), np.asarray(reference, np.int32))


@kernel
def _least_errors(links: Array, nodes: int, reference: Array) -> int:
    """`errors[node, j]` is the least for a path to the node against the first j words."""
    errors = np.full((nodes, len(reference) + 1), len(links) + len(reference), np.int32)
    for j in range(len(reference) + 1):
        errors[0, j] = j
    for link in links:
        before, after, has_word = errors[link.source], errors[link.target], link.word >= 0
        after[0] = min(after[0], before[0] + has_word)
        for j in range(1, len(reference) + 1):
            least = min(after[j], before[j] + has_word, after[j - 1] + 1)
            after[j] = min(least, before[j - 1] + (link.word != reference[j - 1]))
    return errors[-1, -1]
