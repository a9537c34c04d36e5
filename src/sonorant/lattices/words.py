"""Joins a lattice's phones into words."""

from collections import defaultdict
from collections.abc import Sequence

from sonorant.data.lattice import Lattice, Weights
from sonorant.data.phones import END, PAUSE, WORD_POSITIONS
from sonorant.data.word_lattice import WordLattice, WordLink

# Since the last word edge: that edge's node, the words named, and the frames at which words ended.
Pending = tuple[int, tuple[str, ...], tuple[int, ...]]
Scores = tuple[float, float, float]  # cost, acoustic, lm
_END = -1


def word_lattice(
    lattice: Lattice, words: Sequence[str], weights: Weights, shift: float
) -> WordLattice:
    """Keep the best way to say each word between two edges. Every path keeps its total scores.

    A word's name may come before or after its last phone, so its link ends once both are past.
    """
    reached = defaultdict[int, dict[Pending, Scores]](dict, {0: {(0, (), ()): (0.0, 0.0, 0.0)}})
    edges: dict[tuple[int, int, tuple[str, ...], tuple[int, ...]], int] = {(0, 0, (), ()): 0}
    best: dict[tuple[int, int, str], Scores] = {}
    times, last = lattice.times.tolist(), len(lattice.times) - 1
    for link, cost in zip(lattice.links.tolist(), lattice.costs(weights).tolist(), strict=True):
        source, target, label, word, acoustic, lm = link
        for (edge, names, ends), before in reached[source].items():
            scores = before[0] + cost, before[1] + acoustic, before[2] + lm
            if label == PAUSE and not ends:
                names, ends = ("", *names), (times[target],)
            names += (words[word],) * (word >= 0)
            ends += (times[target],) * (label >= 0 and label % WORD_POSITIONS >= END)
            while names and ends:
                key = target, ends[0], names[1:], ends[1:]
                step = edge, edges.setdefault(key, len(edges)), names[0]
                best[step] = min(scores, best.get(step, scores))
                edge, names, ends, scores = step[1], names[1:], ends[1:], (0.0, 0.0, 0.0)
            if target == last:
                best[edge, _END, ""] = min(scores, best.get((edge, _END, ""), scores))
            else:
                state = edge, names, ends
                reached[target][state] = min(scores, reached[target].get(state, scores))
    links = [WordLink(*step, acoustic, lm) for step, (_, acoustic, lm) in best.items()]
    seconds = {number: key[1] * shift for key, number in edges.items()}
    return WordLattice.sorted(links, 0, _END, {**seconds, _END: times[-1] * shift})
