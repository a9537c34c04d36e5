"""Joins a lattice's phones into words, as Kaldi's lattice-align-words does.

Each path is followed with the word labels and word ends that it has not yet paired up.
"""

from collections import defaultdict
from collections.abc import Sequence

from sonorant.data.lattice import Lattice, Weights
from sonorant.data.phones import END, PAUSE, WORD_POSITIONS
from sonorant.data.word_lattice import WordLattice, WordLink

# A path carries its last word boundary's node, and the word labels and end frames seen since.
Pending = tuple[int, tuple[str, ...], tuple[int, ...]]
Scores = tuple[float, float, float]  # These are the cost, the acoustic score and the LM score.
_END = -1


def word_lattice(
    lattice: Lattice, words: Sequence[str], weights: Weights, shift: float
) -> WordLattice:
    """Keep the best pronunciation of each word between two boundaries. Paths keep their totals.

    A word's label may come before or after its last phone, so its link ends once both are past.
    """
    reached = defaultdict[int, dict[Pending, Scores]](dict, {0: {(0, (), ()): (0.0, 0.0, 0.0)}})
    boundaries: dict[tuple[int, int, tuple[str, ...], tuple[int, ...]], int] = {(0, 0, (), ()): 0}
    best: dict[tuple[int, int, str], Scores] = {}
    times, last = lattice.times.tolist(), len(lattice.times) - 1
    for link, cost in zip(lattice.links.tolist(), lattice.costs(weights).tolist(), strict=True):
        source, target, label, word, acoustic, lm = link
        for (boundary, names, ends), before in reached[source].items():
            scores = before[0] + cost, before[1] + acoustic, before[2] + lm
            if label == PAUSE and not ends:
                names, ends = ("", *names), (times[target],)
            if word >= 0:
                names += (words[word],)
            if label >= 0 and label % WORD_POSITIONS >= END:
                ends += (times[target],)
            while names and ends:
                key = target, ends[0], names[1:], ends[1:]
                word_link = boundary, boundaries.setdefault(key, len(boundaries)), names[0]
                best[word_link] = min(scores, best.get(word_link, scores))
                boundary, names, ends = word_link[1], names[1:], ends[1:]
                scores = (0.0, 0.0, 0.0)
            if target == last:
                best[boundary, _END, ""] = min(scores, best.get((boundary, _END, ""), scores))
            else:
                pending = boundary, names, ends
                reached[target][pending] = min(scores, reached[target].get(pending, scores))
    links = [WordLink(*word_link, acoustic, lm) for word_link, (_, acoustic, lm) in best.items()]
    seconds = {number: key[1] * shift for key, number in boundaries.items()}
    return WordLattice.sorted(links, 0, _END, {**seconds, _END: times[-1] * shift})
