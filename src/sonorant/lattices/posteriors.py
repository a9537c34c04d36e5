"""Word posteriors from the forward-backward algorithm (Wessel and others, 2001)."""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import Lattice, Weights
from sonorant.data.phones import ends_word, starts_word
from sonorant.lattices.paths import backward, forward, regrets
from sonorant.numerics import kernel

_NEGLIGIBLE = 12.0  # negative log posterior


class WordLinks(NamedTuple):
    """The (N,) word numbers on a lattice's links, their (N, 2) frames and their posteriors."""

    words: Array
    spans: Array
    posteriors: Array

    def posteriors_at(self, words: Array, frames: Array) -> Array:
        """Return the probability that each of `words` is being said at its own frame."""
        over = (self.spans[:, 0] <= frames[:, None]) & (frames[:, None] < self.spans[:, 1])
        return np.minimum((over & (self.words == words[:, None])) @ self.posteriors, 1)


def word_links(lattice: Lattice, weights: Weights) -> WordLinks:
    """Each word takes its frames from the best path through its link."""
    links, costs = lattice.links, weights.scale * lattice.costs(weights)
    unlikely = regrets(lattice, costs, summed=True)
    named = np.flatnonzero((links["word"] >= 0) & (unlikely < _NEGLIGIBLE))
    before, after, edges = forward(lattice, costs).links, backward(lattice, costs).links, []
    for is_edge, side in ((starts_word, "source"), (ends_word, "target")):
        marked = is_edge(links["label"]) & (links["label"] >= 0)
        edges.append(lattice.times[links[side][_edges(links, marked, named, before, after)]])
    return WordLinks(links["word"][named], np.column_stack(edges), np.exp(-unlikely[named]))


@kernel
def _edges(links: Array, marked: Array, named: Array, before: Array, after: Array) -> Array:
    """For each link that names the k-th word of its best path, return that path's k-th mark.

    All paths into a node have the same lead of names over marks, since any ending evens it out.
    """
    lead = np.zeros(len(before), np.int64)
    for n in range(len(links)):
        lead[links[n].target] = lead[links[n].source] + (links[n].word >= 0) - marked[n]
    found = named.copy()
    for k, n in enumerate(named):
        ahead = lead[links[n].source]
        while ahead < 0 and before[links[n].source] >= 0:
            n = before[links[n].source]
            ahead += marked[n]
        while (ahead > 0 or not marked[n]) and after[links[n].target] >= 0:
            ahead -= marked[n]
            n = after[links[n].target]
        found[k] = n
    return found
