"""Merges the nodes of a deterministic graph that have the same future (Moore, 1956).

A node's future is known by a 64-bit hash, which looks one arc further in each round. Two of ten
million nodes are confused about once in 400,000 graphs.

With kaldifst's minimisation in its place, `decode --lm` with a 20,000-word trigram takes 17.9 s and
not 10.6.
"""

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import Graph
from sonorant.numerics import inner_kernel

_ROUNDS = 4  # The distinct hashes are counted after this many rounds.


def minimised(graph: Graph, delta: float) -> Graph:
    """Costs that round to the same multiple of `delta` count as equal."""
    arcs = graph.arcs
    targets = np.ascontiguousarray(graph.arcs["target"], np.uint32)
    arc_hashes = _rounded(arcs["cost"], delta)
    futures = _rounded(graph.final, delta)
    _mix_in(arc_hashes, arcs["label"].astype(np.int64) << 32 ^ arcs["word"].view(np.uint32))
    before, count = -1, 0
    while count > before:
        for _ in range(_ROUNDS):
            _look_further(graph.first_arc, arc_hashes, targets, futures.copy(), futures)
        before = count
        count = int(np.count_nonzero(np.diff(np.sort(futures)))) + 1
    _, firsts, classes = np.unique(futures, return_index=True, return_inverse=True)
    # Nodes keep their order, in which neighbours are near each other in memory.
    kept = firsts[classes] == np.arange(len(classes))
    numbers = (np.cumsum(kept) - 1)[firsts[classes]]
    sources = graph.sources
    merged = arcs.compress(kept[sources])
    merged["target"] = numbers[merged["target"]]
    start = int(numbers[graph.start])
    return Graph.from_arcs(numbers[sources[kept[sources]]], merged, graph.final[kept], start)


def _rounded(costs: Array, delta: float) -> Array:
    return (np.round(costs.astype(float) / delta) + 0.0).view(np.uint64)  # Adding 0 turns -0 to 0.


@inner_kernel
def _mix_in(hashes: Array, values: Array) -> None:
    for n in range(len(hashes)):
        hashes[n] = _mixed(_mixed(hashes[n]) + np.uint64(values[n]))


@inner_kernel
def _look_further(
    first_arc: Array, arc_hashes: Array, targets: Array, old: Array, new: Array
) -> None:
    for node in range(len(old)):
        total = old[node]
        for n in range(first_arc[node], first_arc[node + 1]):
            total += _mixed(arc_hashes[n] + old[targets[n]])
        new[node] = _mixed(total)


@inner_kernel
def _mixed(x: np.uint64) -> np.uint64:
    """SplitMix64's output function (Steele et al., 2014)."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)
