"""Joins a lattice's phones into words, as Kaldi's lattice-align-words does.

Each path is followed with the word labels and word ends that it has not yet paired up.
"""

from collections import defaultdict

import numpy as np

from sonorant.data.lattice import Lattice, Weights
from sonorant.data.lexicon import UNKNOWN_WORD, Lexicon
from sonorant.data.phones import END, PAUSE, WORD_POSITIONS
from sonorant.data.word_lattice import WordLattice, WordLink

# A path carries its last word boundary's node, and the word labels and end frames seen since.
Pending = tuple[int, tuple[int, ...], tuple[int, ...]]
Scores = tuple[float, float, float]  # These are the cost, the acoustic score and the LM score.
Labels = tuple[int, ...]  # These are the phones of new words that have no link yet.
_END = _NO_WORD = -1
_NO_SCORES = (0.0, 0.0, 0.0)


def word_lattice(lattice: Lattice, lexicon: Lexicon, weights: Weights, shift: float) -> WordLattice:
    """Keep the best pronunciation of each word between two boundaries. Paths keep their totals.

    A word's label may come before or after its last phone, so its link ends once both are past.
    Of the new words between two boundaries, only the best is kept.
    """
    reached = defaultdict[int, dict[Pending, tuple[Scores, Labels]]](dict)
    reached[0][0, (), ()] = _NO_SCORES, ()
    boundaries: dict[tuple[int, int, Labels, Labels, Labels], int] = {(0, 0, (), (), ()): 0}
    best: dict[tuple[int, int, str], Scores] = {}
    times, last = lattice.times.tolist(), len(lattice.times) - 1
    spelled = np.zeros(len(lattice.links), bool) if lattice.spelled is None else lattice.spelled
    rows = zip(lattice.links.tolist(), lattice.costs(weights).tolist(), spelled, strict=True)
    for (source, target, label, word, acoustic, lm), cost, is_spelled in rows:
        for (boundary, words, ends), (before, labels) in reached[source].items():
            scores = before[0] + cost, before[1] + acoustic, before[2] + lm
            if label == PAUSE and not ends:
                words, ends = (_NO_WORD, *words), (times[target],)
            if word >= 0:
                words += (word,)
            if is_spelled:
                labels += (label,)
            if label >= 0 and label % WORD_POSITIONS >= END:
                ends += (times[target],)
            while words and ends:
                name, labels = _named(lexicon, words[0], labels)
                key = target, ends[0], words[1:], ends[1:], labels
                word_link = boundary, boundaries.setdefault(key, len(boundaries)), name
                best[word_link] = min(scores, best.get(word_link, scores))
                boundary, words, ends, scores = word_link[1], words[1:], ends[1:], _NO_SCORES
            if target == last:
                best[boundary, _END, ""] = min(scores, best.get((boundary, _END, ""), scores))
            else:
                pending, path = (boundary, words, ends), (scores, labels)
                reached[target][pending] = min(path, reached[target].get(pending, path))
    links = [WordLink(*word_link, acoustic, lm) for word_link, (_, acoustic, lm) in best.items()]
    seconds = {number: key[1] * shift for key, number in boundaries.items()}
    return WordLattice.sorted(links, 0, _END, {**seconds, _END: times[-1] * shift})


def _named(lexicon: Lexicon, word: int, labels: Labels) -> tuple[str, Labels]:
    """Return the text of a word, and the labels that are left once a new word has taken its own."""
    if word != UNKNOWN_WORD or not labels:
        return "" if word == _NO_WORD else lexicon.words[word], labels
    length = 1 + [label % WORD_POSITIONS for label in labels].index(END)
    return lexicon.word_of(word, labels[:length]), labels[length:]
