"""The best distinct word strings in a lattice, by A* search with an exact look-ahead."""

import heapq
from itertools import pairwise
from typing import Any

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.lattices.paths import backward
from sonorant.numerics import kernel


def best_strings(lattice: Lattice, words: tuple[str, ...], weights: Weights, count: int) -> NBest:
    links, costs = lattice.links, lattice.costs(weights)
    leaving = np.argsort(links["source"], kind="stable")
    first = offsets_of(np.bincount(links["source"], minlength=len(lattice.times)))
    ahead = backward(lattice, costs).costs
    taken, ends = map(np.array, _best_paths(links, costs, ahead, leaving, first, count))
    paths, starts = links.take(taken), ends[:-1]
    timed, spoken = paths["label"] >= 0, paths["word"] >= 0
    times = lattice.times[paths["source"]], lattice.times[paths["target"]]
    said, first_word = [words[n] for n in paths["word"][spoken].tolist()], offsets_of(spoken)[ends]
    scores = {"acoustic": links["acoustic"], "lm": links["lm"], **lattice.scores}
    return NBest(
        tuple(tuple(said[a:b]) for a, b in pairwise(first_word)),
        {name: np.add.reduceat(v[taken].astype(float), starts) for name, v in scores.items()},
        np.column_stack([paths["label"], *times])[timed],
        offsets_of(timed)[ends],
    )


@kernel
def _best_paths(
    links: Array, costs: Array, ahead: Array, leaving: Array, first: Array, count: int
) -> tuple[list[int], list[int]]:
    """Return the links of the paths, joined, and the offset of each path and of the end.

    Only the first path to reach a node with a given word string goes on, since it is the best. A
    string is known by its hash.
    """
    queue = [(0.0, 0, -1, 0)]  # regret, minus the step that it extends, link, word string
    steps = [(-1, -1)]  # previous step, link
    seen = {(-1, 0)}
    taken, ends = [0][:0], [0]
    while queue and len(ends) <= count:
        regret, previous, link, string = heapq.heappop(queue)
        node: Any = np.int64(links[link].target) if link >= 0 else 0
        if (node, string) in seen:
            continue
        seen.add((node, string))
        steps.append((-previous, link))
        for n in leaving[first[node] : first[node + 1]]:
            loss = costs[n] + ahead[links[n].target] - ahead[node]
            longer = (string ^ links[n].word + 1) * 6364136223846793005 + 1442695040888963407
            word_string = longer if links[n].word >= 0 else string
            heapq.heappush(queue, (regret + loss, 1 - len(steps), n, word_string))
        if node == len(ahead) - 1:
            path, step = [0][:0], len(steps) - 1
            while steps[step][1] >= 0:
                path.append(steps[step][1])
                step = steps[step][0]
            while path:
                taken.append(path.pop())
            ends.append(len(taken))
    return taken, ends
