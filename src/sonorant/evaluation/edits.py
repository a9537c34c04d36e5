"""The cheapest edits between two texts that may have alternatives, at sclite's costs."""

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
_SAID_FIRST, _SAID_SECOND, _HEARD_FIRST, _HEARD_SECOND = range(4, 8)  # the ways into a join
_WORD, _BEFORE, _SECOND = range(3)
_JOIN = -1


@dataclass
class Text:
    """A graph of words, in rows that follow the rows which they extend. Row 0 is the start.

    A row is a word after the row `before`, or else joins that row and the row `second`.
    """

    words: list[Any] = field(default_factory=lambda: [None])
    before: list[int] = field(default_factory=lambda: [0])
    second: list[int] = field(default_factory=lambda: [_JOIN])
    gaps: list[float] = field(default_factory=lambda: [GAP])

    @classmethod
    def plain(cls, words: Sequence[Hashable]) -> "Text":
        count = len(words) + 1
        return cls([None, *words], [0, *range(count - 1)], [_JOIN] * count, [GAP] * count)

    def add(self, word: Hashable, before: int, gap: float = GAP, second: int = _JOIN) -> int:
        """Append a row, and return its number."""
        self.words.append(word)
        self.before.append(before)
        self.second.append(second)
        self.gaps.append(gap)
        return len(self.words) - 1


def cheapest_edits(said: Text, heard: Text, fragments: bool = False) -> Array:
    """Return (N, 3) rows of an edit, and the rows of `said` and `heard` that it reaches.

    With `fragments`, `th-` matches any word that starts so, and `-th` any that ends so.
    """
    if max(len(said.words), len(heard.words)) > LONGEST + 1:
        raise SonorantError(f"An utterance has more than {LONGEST} words. Split it to score it.")
    numbers: dict[Hashable, int] = {}
    first, second = [
        np.array([[numbers.setdefault(w, len(numbers)) for w in t.words], t.before, t.second], "i4")
        for t in (said, heard)
    ]
    same = _fragment_matches(list(numbers)) if fragments else np.zeros((0, 0), bool)
    return _edits(first, second, np.array(said.gaps, "f4"), np.array(heard.gaps, "f4"), same)


def _fragment_matches(words: list[Any]) -> Array:
    """Return whether word a, if said, matches word b. Of two fragments, the said one decides."""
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
def _edits(said: Array, heard: Array, said_gaps: Array, heard_gaps: Array, same: Array) -> Array:
    rows, columns, kept = said.shape[1], heard.shape[1], 2  # only `kept` rows of costs are needed
    for i in range(rows):
        kept = max(
            kept, i + 1 - said[_BEFORE, i], (i + 1 - said[_SECOND, i]) * (said[_SECOND, i] >= 0)
        )
    moves, costs = np.empty((rows, columns), np.int8), np.zeros((kept, columns), np.float32)
    for i in range(rows):
        row, above, word = costs[i % kept], costs[said[_BEFORE, i] % kept], said[_WORD, i]
        beside = costs[said[_SECOND, i] % kept]
        for j in range(0 if i else 1, columns):
            left, other = heard[_BEFORE, j], heard[_WORD, j]
            if said[_SECOND, i] >= 0:
                cost, move = min(above[j], beside[j]), _SAID_FIRST + (beside[j] < above[j])
            elif heard[_SECOND, j] >= 0:
                second = row[heard[_SECOND, j]]
                cost, move = min(row[left], second), _HEARD_FIRST + (second < row[left])
            else:
                move = int(not (same[word, other] if len(same) else word == other))
                cost = above[left] + np.float32(move * _SUBSTITUTE if i and j else np.inf)
                if j and row[left] + heard_gaps[j] < cost:
                    cost, move = row[left] + heard_gaps[j], INSERTION
                if i and above[j] + said_gaps[i] < cost:
                    cost, move = above[j] + said_gaps[i], DELETION
            row[j], moves[i, j] = cost, move
    path = np.empty((rows + columns, 3), np.int32)
    i, j, n = rows - 1, columns - 1, len(path)
    while i or j:
        move = moves[i, j]
        if move < _SAID_FIRST:
            n -= 1
            path[n, 0], path[n, 1], path[n, 2] = move, i, j
        if move < INSERTION or _SAID_FIRST <= move <= _SAID_SECOND:
            i = said[_SECOND if move == _SAID_SECOND else _BEFORE, i]
        if move < DELETION or move == INSERTION or move >= _HEARD_FIRST:
            j = heard[_SECOND if move == _HEARD_SECOND else _BEFORE, j]
    return path[n:]
