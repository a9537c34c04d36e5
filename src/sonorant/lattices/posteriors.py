"""Word posteriors from the forward-backward algorithm (Wessel and others, 2001).

A word's confidence is the summed posterior of the links that have that word over a given frame.
"""

from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.lattice import Lattice, Weights
from sonorant.data.phones import ends_word, starts_word
from sonorant.lattices.paths import backward, extra_costs, forward
from sonorant.numerics import kernel

_NEGLIGIBLE = 12.0  # Links whose negative log posterior is larger are left out.


class WordLinks(NamedTuple):
    """The (N,) word numbers on a lattice's links, their (N, 2) frames and their posteriors."""

    words: Array
    spans: Array
    posteriors: Array

    def posteriors_at(self, words: Array, frames: Array) -> Array:
        """Return the probability that each of `words` is being spoken at its frame."""
        over = (self.spans[:, 0] <= frames[:, None]) & (frames[:, None] < self.spans[:, 1])
        return np.minimum((over & (self.words == words[:, None])) @ self.posteriors, 1)


def word_links(lattice: Lattice, weights: Weights) -> WordLinks:
    """Each word takes its frames from the best path through its link."""
    links, costs = lattice.links, weights.scale * lattice.costs(weights)
    neg_log_posteriors = extra_costs(lattice, costs, summed=True)
    with_word = np.flatnonzero((links["word"] >= 0) & (neg_log_posteriors < _NEGLIGIBLE))
    before, after = forward(lattice, costs).links, backward(lattice, costs).links
    edges = []
    for is_edge, side in ((starts_word, "source"), (ends_word, "target")):
        is_boundary = is_edge(links["label"]) & (links["label"] >= 0)
        boundaries = _boundary_links(links, is_boundary, with_word, before, after)
        edges.append(lattice.times[links[side][boundaries]])
    return WordLinks(
        links["word"][with_word], np.column_stack(edges), np.exp(-neg_log_posteriors[with_word])
    )


@kernel
def _boundary_links(
    links: Array, is_boundary: Array, with_word: Array, before: Array, after: Array
) -> Array:
    """For each link with the k-th word of its best path, return that path's k-th boundary link.

    Determinisation moves a word's label away from its phones. `lead` counts the labels less the
    boundaries on a path to each node. All such paths agree, since any ending evens the two out.
    """
    lead = np.zeros(len(before), np.int64)
    for n in range(len(links)):
        lead[links[n].target] = lead[links[n].source] + (links[n].word >= 0) - is_boundary[n]
    boundary_links = with_word.copy()
    for k, n in enumerate(with_word):
        ahead = lead[links[n].source]
        while ahead < 0 and before[links[n].source] >= 0:
            n = before[links[n].source]
            ahead += is_boundary[n]
        while (ahead > 0 or not is_boundary[n]) and after[links[n].target] >= 0:
            ahead -= is_boundary[n]
            n = after[links[n].target]
        boundary_links[k] = n
    return boundary_links
