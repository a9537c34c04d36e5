"""The cheapest edits between two texts that may have alternatives, at sclite's costs.

This is Levenshtein alignment by dynamic programming, extended from strings to acyclic graphs of
words (Kruskal and Sankoff 1983, "An anthology of algorithms and concepts for sequence
comparison"). Ties are broken as in NIST's sclite, so the counts of each kind of error are its too.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.numerics import kernel

CORRECT, SUBSTITUTION, DELETION, INSERTION = range(4)
LONGEST = 30_000  # words in one utterance; alignment takes a byte for each pair of words
GAP, OPTIONAL_GAP, NULL_GAP = 3.0, 2.0, 0.001  # the cost of a word without a partner
_SUBSTITUTE = 4
# Besides an edit, a move may enter a join from either of its two rows, in either text.
_REFERENCE_FIRST, _REFERENCE_SECOND, _HYPOTHESIS_FIRST, _HYPOTHESIS_SECOND = range(4, 8)
_WORD, _BEFORE, _SECOND = range(3)
_JOIN = -1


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


def cheapest_edits(reference: WordGraph, hypothesis: WordGraph, fragments: bool = False) -> Array:
    """Return (N, 3) rows of an edit, and the rows of `reference` and `hypothesis` that it reaches.

    With `fragments`, `th-` matches any word that starts so, and `-th` any that ends so.
    """
    if max(len(reference.words), len(hypothesis.words)) > LONGEST + 1:
        raise SonorantError(f"An utterance has more than {LONGEST} words. Split it to score it.")
    numbers: dict[Hashable, int] = {}
    first, second = [
        np.array([[numbers.setdefault(w, len(numbers)) for w in t.words], t.before, t.second], "i4")
        for t in (reference, hypothesis)
    ]
    same = _fragment_matches(list(numbers)) if fragments else np.zeros((0, 0), bool)
    return _edits(
        first, second, np.array(reference.gaps, "f4"), np.array(hypothesis.gaps, "f4"), same
    )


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
def _edits(
    reference: Array, hypothesis: Array, reference_gaps: Array, hypothesis_gaps: Array, same: Array
) -> Array:
    """Align two (3, N) graphs, whose rows are each node's word, `before` and `second`."""
    rows, columns = reference.shape[1], hypothesis.shape[1]
    kept = 2  # Costs are kept in a ring, only as far back as any node of the reference reaches.
    for i in range(rows):
        kept = max(kept, i + 1 - reference[_BEFORE, i])
        if reference[_SECOND, i] >= 0:
            kept = max(kept, i + 1 - reference[_SECOND, i])
    moves = np.empty((rows, columns), np.int8)
    costs = np.zeros((kept, columns), np.float32)
    for i in range(rows):
        row = costs[i % kept]
        above = costs[reference[_BEFORE, i] % kept]
        word = reference[_WORD, i]
        beside = costs[reference[_SECOND, i] % kept]
        for j in range(0 if i else 1, columns):
            left, other = hypothesis[_BEFORE, j], hypothesis[_WORD, j]
            if reference[_SECOND, i] >= 0:
                cost, move = min(above[j], beside[j]), _REFERENCE_FIRST + (beside[j] < above[j])
            elif hypothesis[_SECOND, j] >= 0:
                second = row[hypothesis[_SECOND, j]]
                cost, move = min(row[left], second), _HYPOTHESIS_FIRST + (second < row[left])
            else:
                move = int(not (same[word, other] if len(same) else word == other))
                cost = above[left] + np.float32(move * _SUBSTITUTE if i and j else np.inf)
                if j and row[left] + hypothesis_gaps[j] < cost:
                    cost, move = row[left] + hypothesis_gaps[j], INSERTION
                if i and above[j] + reference_gaps[i] < cost:
                    cost, move = above[j] + reference_gaps[i], DELETION
            row[j], moves[i, j] = cost, move
    return _traceback(moves, reference, hypothesis)


@kernel
def _traceback(moves: Array, reference: Array, hypothesis: Array) -> Array:
    """Follow the best moves back from the end. Moves into a join are no edits, so are left out."""
    rows, columns = moves.shape
    path = np.empty((rows + columns, 3), np.int32)
    i, j, n = rows - 1, columns - 1, len(path)
    while i or j:
        move = moves[i, j]
        if move < _REFERENCE_FIRST:
            n -= 1
            path[n, 0], path[n, 1], path[n, 2] = move, i, j
        if move < INSERTION or _REFERENCE_FIRST <= move <= _REFERENCE_SECOND:
            i = reference[_SECOND if move == _REFERENCE_SECOND else _BEFORE, i]
        if move < DELETION or move == INSERTION or move >= _HYPOTHESIS_FIRST:
            j = hypothesis[_SECOND if move == _HYPOTHESIS_SECOND else _BEFORE, j]
    return path[n:]
