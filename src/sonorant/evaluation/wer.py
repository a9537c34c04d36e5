"""Word errors, aligned with the costs that NIST's sclite uses."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from sonorant.data import Array
from sonorant.data.words import Vocabulary
from sonorant.evaluation.edits import DELETION, INSERTION, Text, cheapest_edits

T = TypeVar("T", bound=Hashable)
_NO_WORDS = Vocabulary(())
_COUNTS = ("words", "substitutions", "deletions", "insertions")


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
        return Errors(*(getattr(self, name) + getattr(other, name) for name in _COUNTS))

    def as_dict(self) -> dict[str, float]:
        return {
            "wer": round(self.wer, 2),
            "errors": self.errors,
            **{n: vars(self)[n] for n in _COUNTS},
        }


def scored_words(tokens: Iterable[str]) -> tuple[str, ...]:
    """Return words as they are compared: without letter case, punctuation or sentence markers."""
    return _NO_WORDS.tokenise(tokens)


def edits(reference: Sequence[T], hypothesis: Sequence[T]) -> Array:
    """Return the cheapest sequence of CORRECT, SUBSTITUTION, DELETION and INSERTION."""
    return cheapest_edits(Text.plain(reference), Text.plain(hypothesis))[:, 0]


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


def count_character_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    """Spaces between words do not count, as in sclite."""
    said, heard = ("".join(scored_words(words)) for words in (reference, hypothesis))
    return Errors(len(said), *np.bincount(edits(said, heard), minlength=4)[1:].tolist())


def errors_of_each(reference: Sequence[str], hypotheses: Sequence[Sequence[str]]) -> Array:
    """Return the number of errors in each of several hypotheses for one utterance."""
    said = scored_words(reference)
    return np.array([np.count_nonzero(edits(said, scored_words(words))) for words in hypotheses])
