"""The N best distinct word strings in a lattice, by A* search (Soong and Huang, 1991).

A backward pass gives each node's exact cost to the end, so paths are completed best first. The list
is exact for the lattice. `token_passing.py` says which paths the lattice has.

All new words have one number in a lattice, so there the phones too tell strings apart.
"""

import heapq
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import LABEL
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.lattices.paths import backward, extended_hash
from sonorant.numerics import grouped, kernel

_NO_LINK = -1


def best_strings(lattice: Lattice, words: tuple[str, ...], weights: Weights, count: int) -> NBest:
    links, costs = lattice.links, lattice.costs(weights)
    by_source, first_leaving = grouped(links["source"], len(lattice.times))
    to_end = backward(lattice, costs).costs
    spelled = np.zeros(len(links), bool) if lattice.spelled is None else lattice.spelled
    taken, first_link = map(
        np.array, _best_paths(links, spelled, costs, to_end, by_source, first_leaving, count)
    )
    paths = links.take(taken)
    is_emitting, has_word = paths["label"] >= 0, paths["word"] >= 0
    times = lattice.times[paths["source"]], lattice.times[paths["target"]]
    all_words = [words[n] for n in paths["word"][has_word].tolist()]
    first_word = offsets_of(has_word)[first_link]
    scores = {"acoustic": links["acoustic"], "lm": links["lm"], **lattice.scores}
    return NBest(
        tuple(tuple(all_words[start:end]) for start, end in pairwise(first_word)),
        {
            name: np.add.reduceat(values[taken].astype(float), first_link[:-1])
            for name, values in scores.items()
        },
        np.column_stack([paths["label"], *times])[is_emitting],
        offsets_of(is_emitting)[first_link],
    )


def with_spellings(nbest: NBest, lexicon: Lexicon) -> NBest:
    """Spell each unknown word. Of the hypotheses that then read the same, keep the best."""
    strings = [
        lexicon.words_of(lexicon.encode(words), nbest.segments_of(n)[:, LABEL])
        for n, words in enumerate(nbest.words)
    ]
    firsts = {words: n for n, words in reversed(list(enumerate(strings)))}
    return replace(nbest, words=tuple(strings)).take(sorted(firsts.values()))


@kernel
def _best_paths(
    links: Array,
    spelled: Array,
    costs: Array,
    to_end: Array,
    by_source: Array,
    first_leaving: Array,
    count: int,
) -> tuple[list[int], list[int]]:
    """Return the links of the paths, joined, and the offset of each path and of the end.

    Only the first path to reach a node with a given word string goes on, since it is the best. A
    string is known by two hashes, of its words and of its `spelled` phones. One would not do, since
    a word's label has no fixed place among the phones.
    """
    # A prefix of a path is an earlier prefix and one more link.
    prefixes = [(-1, _NO_LINK)]
    # An entry has its cost above the best path's, its prefix, its next link and its word string.
    # The prefix is negated so that ties go to the newest, which completes a path soonest.
    queue = [(0.0, 0, _NO_LINK, 0, 0)]
    visited = {(-1, 0, 0)}
    taken, first_link = [0 for _ in range(0)], [0]  # This tells numba the empty list's type.
    while queue and len(first_link) <= count:
        extra_cost, negated_prefix, link, string, spelling = heapq.heappop(queue)
        node: Any = 0 if link == _NO_LINK else np.int64(links[link].target)
        if (node, string, spelling) in visited:
            continue
        visited.add((node, string, spelling))
        prefixes.append((-negated_prefix, link))
        prefix = len(prefixes) - 1
        for n in by_source[first_leaving[node] : first_leaving[node + 1]]:
            detour = costs[n] + to_end[links[n].target] - to_end[node]
            longer = extended_hash(string, links[n].word) if links[n].word >= 0 else string
            phones = extended_hash(spelling, links[n].label) if spelled[n] else spelling
            heapq.heappush(queue, (extra_cost + detour, -prefix, n, longer, phones))
        if node == len(to_end) - 1:
            backwards = []
            while prefixes[prefix][1] != _NO_LINK:
                backwards.append(prefixes[prefix][1])
                prefix = prefixes[prefix][0]
            while backwards:
                taken.append(backwards.pop())
            first_link.append(len(taken))
    return taken, first_link
