"""Word errors, aligned with the costs that NIST's sclite uses."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import TypeVar

import numpy as np

from sonorant.data import Array
from sonorant.data.words import Vocabulary
from sonorant.errors import SonorantError
from sonorant.numerics import kernel

T = TypeVar("T", bound=Hashable)
CORRECT, SUBSTITUTION, DELETION, INSERTION = range(4)
LONGEST = 30_000  # words in one utterance; alignment takes a byte for each pair of words
_SUBSTITUTE_COST, _GAP_COST = 4, 3
_NO_WORDS = Vocabulary(())


@dataclass(frozen=True)
class Errors:
    """Counts of word errors. They add up over utterances."""

    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def wer(self) -> float:
        """The word error rate, in per cent."""
        return 100 * self.errors / max(self.words, 1)

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def as_dict(self) -> dict[str, float]:
        return {"wer": round(self.wer, 2), "errors": self.errors, **vars(self)}


def scored_words(tokens: Iterable[str]) -> tuple[str, ...]:
    """Return words as they are compared: without letter case, punctuation or sentence markers."""
    return _NO_WORDS.tokenise(tokens)


def edits(reference: Sequence[T], hypothesis: Sequence[T]) -> Array:
    """Return the cheapest sequence of CORRECT, SUBSTITUTION, DELETION and INSERTION."""
    if max(len(reference), len(hypothesis)) > LONGEST:
        raise SonorantError(f"An utterance has more than {LONGEST} words. Split it to score it.")
    numbers: dict[T, int] = {}
    said, heard = (
        np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int32)
        for words in (reference, hypothesis)
    )
    return _edits(said, heard)


def align(reference: Sequence[T], hypothesis: Sequence[T]) -> list[tuple[T | None, T | None]]:
    """Return pairs of a reference word and a hypothesis word. A gap is None."""
    said, heard = iter(reference), iter(hypothesis)
    return [
        (None if edit == INSERTION else next(said), None if edit == DELETION else next(heard))
        for edit in edits(reference, hypothesis).tolist()
    ]


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    said = scored_words(reference)
    counts = np.bincount(edits(said, scored_words(hypothesis)), minlength=4)
    return Errors(len(said), *counts[1:].tolist())


def errors_of_each(reference: Sequence[str], hypotheses: Sequence[Sequence[str]]) -> Array:
    """Return the number of errors in each of several hypotheses for one utterance."""
    spellings = {word: scored_words([word]) for word in {w for words in hypotheses for w in words}}
    said, heard = (
        scored_words(reference),
        ([s for w in h for s in spellings[w]] for h in hypotheses),
    )
    return np.array([np.count_nonzero(edits(said, words)) for words in heard])


@kernel
def _edits(said: Array, heard: Array) -> Array:
    moves = np.empty((len(said) + 1, len(heard) + 1), np.int8)
    costs = np.empty(len(heard) + 1, np.int64)
    for j in range(len(heard) + 1):
        costs[j], moves[0, j] = j * _GAP_COST, INSERTION
    for i in range(1, len(said) + 1):
        diagonal, costs[0], moves[i, 0] = costs[0], i * _GAP_COST, DELETION
        for j in range(1, len(heard) + 1):
            move = CORRECT if said[i - 1] == heard[j - 1] else SUBSTITUTION
            cost = diagonal + move * _SUBSTITUTE_COST
            if costs[j - 1] + _GAP_COST < cost:
                move, cost = INSERTION, costs[j - 1] + _GAP_COST
            if costs[j] + _GAP_COST < cost:
                move, cost = DELETION, costs[j] + _GAP_COST
            diagonal, costs[j], moves[i, j] = costs[j], cost, move
    path = np.empty(len(said) + len(heard), np.int8)
    i, j, n = len(said), len(heard), len(path)
    while i or j:
        n -= 1
        path[n] = moves[i, j]
        i, j = i - (path[n] != INSERTION), j - (path[n] != DELETION)
    return path[n:]
