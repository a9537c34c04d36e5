"""The cheapest edits between two texts that may have alternatives, at sclite's costs.

This is Levenshtein alignment by dynamic programming, extended from strings to acyclic graphs of
words (Kruskal and Sankoff 1983, "An anthology of algorithms and concepts for sequence
comparison"). Ties are broken as in NIST's sclite, so the counts of each kind of error are its too.

The two kernels never branch on a word or a cost. So numba can compile them for one pair of texts,
and Python can run them as they are for many pairs side by side, with a numpy vector in the place
of each number. That scores a test set in less time than it takes to import numba.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from inspect import unwrap
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.numbered_text import NumberedText
from sonorant.errors import SonorantError
from sonorant.numerics import kernel

CORRECT, SUBSTITUTION, DELETION, INSERTION = range(4)
LONGEST = 30_000  # words in one utterance; alignment takes a byte for each pair of words
GAP, OPTIONAL_GAP, NULL_GAP = 3.0, 2.0, 0.001  # the cost of a word without a partner
_SUBSTITUTE = np.float32(4)
_JOIN = -1
_SIDE_BY_SIDE = 4096  # pairs of texts at a time
_MOST_CELLS = 20_000  # For longer texts, Python's loop over the pairs of words is too slow.

# A move is the last step of the best path to a cell. The first eight are sums of flags: 1 if the
# words differ, 2 if inserting is cheaper than pairing them, and 4 if deleting is cheaper than both.
_INSERTS, _DELETES = np.int8(2), np.int8(4)
_REFERENCE_JOIN, _HYPOTHESIS_JOIN, _START = 8, 10, 12
_NO_EDIT = 4
_STAY, _BEFORE, _SECOND = range(3)
# Each move has an edit, and says which link leads back in the reference and in the hypothesis.
_EDIT, _REFERENCE_LINK, _HYPOTHESIS_LINK = np.array(
    [
        (CORRECT, _BEFORE, _BEFORE),
        (SUBSTITUTION, _BEFORE, _BEFORE),
        *[(INSERTION, _STAY, _BEFORE)] * 2,
        *[(DELETION, _BEFORE, _STAY)] * 4,
        (_NO_EDIT, _BEFORE, _STAY),
        (_NO_EDIT, _SECOND, _STAY),
        (_NO_EDIT, _STAY, _BEFORE),
        (_NO_EDIT, _STAY, _SECOND),
        (_NO_EDIT, _STAY, _STAY),
    ]
).T.copy()
_NO_FRAGMENTS = np.zeros((0, 0), bool)


@dataclass
class WordGraph:
    """A graph of words, in rows that follow the rows which they extend. Row 0 is the start.

    A row is a word after the row `before`, or else joins that row and the row `second`.
    """

    words: list[Any] = field(default_factory=lambda: [None])
    before: list[int] = field(default_factory=lambda: [0])
    second: list[int] = field(default_factory=lambda: [_JOIN])
    gaps: list[float] = field(default_factory=lambda: [GAP])

    @classmethod
    def plain(cls, words: Sequence[Hashable]) -> "WordGraph":
        count = len(words) + 1
        return cls([None, *words], [0, *range(count - 1)], [_JOIN] * count, [GAP] * count)

    def add(self, word: Hashable, before: int, gap: float = GAP, second: int = _JOIN) -> int:
        """Append a row, and return its number."""
        self.words.append(word)
        self.before.append(before)
        self.second.append(second)
        self.gaps.append(gap)
        return len(self.words) - 1

    def arrays(self, words: Array) -> tuple[Array, Array, Array]:
        """Return the kernels' form: the numbers of the `words`, (3, N) links, and the gaps."""
        links = np.array([[*range(len(self.words))], self.before, self.second], np.int32)
        return words, links, np.array(self.gaps, np.float32)


def cheapest_edits(reference: WordGraph, hypothesis: WordGraph, fragments: bool = False) -> Array:
    """Return (N, 3) rows of an edit, and the rows of `reference` and `hypothesis` that it reaches.

    With `fragments`, `th-` matches any word that starts so, and `-th` any that ends so.
    """
    if max(len(reference.words), len(hypothesis.words)) > LONGEST + 1:
        raise SonorantError(f"An utterance has more than {LONGEST} words. Split it to score it.")
    numbers: dict[Hashable, int] = {}
    first, second = [
        graph.arrays(np.array([numbers.setdefault(w, len(numbers)) for w in graph.words], np.int32))
        for graph in (reference, hypothesis)
    ]
    same = _fragment_matches(list(numbers)) if fragments else _NO_FRAGMENTS
    moves = _best_moves(*first, *second, same)
    path = _traceback(moves, first[1], second[1], len(moves) - 1, moves.shape[1] - 1, 0)
    return path[path[:, 0] != _NO_EDIT]


def edit_counts(references: Sequence[Sequence[str]], hypotheses: Sequence[Sequence[str]]) -> Array:
    """Return (N, 4) counts of each kind of edit, for N pairs of plain texts."""
    text, count = NumberedText.of([*references, *hypotheses]), len(references)
    lengths = np.diff(text.offsets).reshape(2, count)
    counts = np.empty((count, 4), int)
    by_length = np.argsort(lengths.max(axis=0))
    for first in range(0, count, _SIDE_BY_SIDE):
        pairs = by_length[first : first + _SIDE_BY_SIDE]
        if (lengths[:, pairs].max(axis=1) + 1).prod() <= _MOST_CELLS:
            counts[pairs] = _counts_side_by_side(text, pairs, count + pairs)
            continue
        for n in pairs.tolist():
            path = cheapest_edits(WordGraph.plain(references[n]), WordGraph.plain(hypotheses[n]))
            counts[n] = np.bincount(path[:, 0], minlength=4)
    return counts


def _counts_side_by_side(text: NumberedText, references: Array, hypotheses: Array) -> Array:
    """Count the edits between pairs of sentences of `text`, with the kernels left uncompiled."""
    graphs, ends = [], []
    for sentences in (references, hypotheses):
        starts = text.offsets[sentences]
        ends.append(text.offsets[sentences + 1] - starts)
        longest = ends[-1].max()
        # Whatever pads a shorter sentence does no harm, since its path ends before that.
        words = np.zeros((longest + 1, len(sentences)), np.int32)
        words[1:] = text.tokens.take(starts + np.arange(longest)[:, None], mode="clip")
        graphs.append(WordGraph.plain(range(longest)).arrays(words))
    moves = unwrap(_best_moves)(*graphs[0], *graphs[1], _NO_FRAGMENTS)
    path = unwrap(_traceback)(moves, graphs[0][1], graphs[1][1], *ends, np.arange(len(references)))
    return np.column_stack([(path[:, 0] == edit).sum(axis=0) for edit in range(4)])


def _fragment_matches(words: list[Any]) -> Array:
    """Return whether word a in the reference matches word b. Of two fragments, a decides."""
    names, same = np.array([word or "" for word in words]), np.eye(len(words), dtype=bool)
    partial = [n for n, name in enumerate(names) if len(name) > 1 and "-" in (name[0], name[-1])]
    for n in partial:
        name = names[n]
        ending = name[0] == "-"
        same[n] = (
            np.char.endswith(names, name[1:]) if ending else np.char.startswith(names, name[:-1])
        )
    whole = np.setdiff1d(range(len(words)), partial)
    same[whole[:, None], partial] = same[partial][:, whole].T
    return same


@kernel
def _best_moves(
    reference: Array,
    reference_links: Array,
    reference_gaps: Array,
    hypothesis: Array,
    hypothesis_links: Array,
    hypothesis_gaps: Array,
    same: Array,
) -> Array:
    """Return the (rows, columns, pairs) moves. The words are (N,) for one pair, or (N, pairs)."""
    rows, columns = len(reference), len(hypothesis)
    kept = 2  # Costs are kept in a ring, only as far back as any node of the reference reaches.
    for i in range(rows):
        kept = max(kept, i + 1 - reference_links[_BEFORE, i])
        if reference_links[_SECOND, i] >= 0:
            kept = max(kept, i + 1 - reference_links[_SECOND, i])
    moves = np.empty((rows, *hypothesis.shape), np.int8)
    costs = np.zeros((kept, *hypothesis.shape), np.float32)
    for i in range(rows):
        word, gap, is_join = reference[i], reference_gaps[i], reference_links[_SECOND, i] >= 0
        row, above = costs[i % kept], costs[reference_links[_BEFORE, i] % kept]
        beside = costs[reference_links[_SECOND, i] % kept]
        for j in range(columns):
            left, second = hypothesis_links[_BEFORE, j], hypothesis_links[_SECOND, j]
            if is_join:
                row[j] = np.minimum(above[j], beside[j])
                moves[i, j] = _REFERENCE_JOIN + (beside[j] < above[j])
            elif second >= 0:
                row[j] = np.minimum(row[left], row[second])
                moves[i, j] = _HYPOTHESIS_JOIN + (row[second] < row[left])
            elif i and j:
                differs = ~same[word, hypothesis[j]] if len(same) else word != hypothesis[j]
                paired = above[left] + np.float32(differs) * _SUBSTITUTE
                inserted, deleted = row[left] + hypothesis_gaps[j], above[j] + gap
                best = np.minimum(paired, inserted)
                row[j] = np.minimum(best, deleted)
                moves[i, j] = differs + (inserted < paired) * _INSERTS + (deleted < best) * _DELETES
            elif i:
                row[j], moves[i, j] = above[j] + gap, _DELETES
            elif j:
                row[j], moves[i, j] = row[left] + hypothesis_gaps[j], _INSERTS
    moves[0, 0] = _START
    return moves.reshape(rows, columns, -1)


@kernel
def _traceback(
    moves: Array, reference_links: Array, hypothesis_links: Array, i: Any, j: Any, pair: Any
) -> Array:
    """Return rows of an edit and its cell, along the best path to the cell (i, j) of a `pair`.

    Moves into a join are no edits, and neither are the first rows, which wait at the start.
    """
    path = np.empty((len(moves) + moves.shape[1], 3, *np.shape(pair)), np.int32)
    for n in range(len(path) - 1, -1, -1):
        move = moves[i, j, pair]
        path[n, 0], path[n, 1], path[n, 2] = _EDIT[move], i, j
        i = reference_links[_REFERENCE_LINK[move], i]
        j = hypothesis_links[_HYPOTHESIS_LINK[move], j]
    return path
