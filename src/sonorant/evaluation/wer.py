"""Word errors, aligned with the costs that NIST's sclite uses."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from sonorant.data import Array
from sonorant.data.characters import shape_of
from sonorant.data.words import UNKNOWN, Vocabulary, is_note
from sonorant.evaluation.edits import DELETION, INSERTION, WordGraph, cheapest_edits, edit_counts

T = TypeVar("T", bound=Hashable)
_NO_WORDS = Vocabulary(())
_JOINER = re.compile(r"(?<=[^\d.+−#-])[-_.]|(?<=\d)[-_.](?!\d)")  # but not within a number
_PLAIN_WORDS = re.compile("[a-z']*")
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
        return Errors(
            self.words + other.words,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    def as_dict(self) -> dict[str, float]:
        return {
            "wer": round(self.wer, 2),
            "errors": self.errors,
            **{n: vars(self)[n] for n in _COUNTS},
        }


def scored_words(tokens: Iterable[str]) -> tuple[str, ...]:
    """Return words as they are compared: without case, punctuation, markers or bracketed notes.

    Compounds are split, so that it does not matter how a lexicon joins them. Each character of a
    script without spaces is a word.
    """
    words = _NO_WORDS.tokenise(tokens)
    if _PLAIN_WORDS.fullmatch("".join(words)):  # Tuning scores many lists, so this must be quick.
        return words
    return tuple(part for word in words for part in _parts(word))


def scored_units(word: str) -> Sequence[str]:
    """Return what counts for one tokenised word: itself, its characters, or nothing for a note."""
    if is_note(word) and word != UNKNOWN:
        return ()
    return tuple(word) if shape_of(word[0]) == "c" else (word,)


@lru_cache(1 << 16)
def _parts(word: str) -> Sequence[str]:
    plain = word.replace("ʼ", "'")  # Some keyboards type the apostrophe as this letter.
    parts = [word] if is_note(word) else _JOINER.split(plain)
    return [unit for part in parts if part for unit in scored_units(part)]


def edits(reference: Sequence[T], hypothesis: Sequence[T]) -> Array:
    """Return the cheapest sequence of CORRECT, SUBSTITUTION, DELETION and INSERTION."""
    return cheapest_edits(WordGraph.plain(reference), WordGraph.plain(hypothesis))[:, 0]


def align(reference: Sequence[T], hypothesis: Sequence[T]) -> list[tuple[T | None, T | None]]:
    """Return pairs of a reference word and a hypothesis word. A gap is None."""
    reference_words, hypothesis_words = iter(reference), iter(hypothesis)
    return [
        (
            None if edit == INSERTION else next(reference_words),
            None if edit == DELETION else next(hypothesis_words),
        )
        for edit in edits(reference, hypothesis).tolist()
    ]


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    return _counted(scored_words(reference), scored_words(hypothesis))


def count_character_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    """Spaces between words do not count, as in sclite."""
    return _counted(_scored_characters(reference), _scored_characters(hypothesis))


def count_errors_in_pairs(
    pairs: Sequence[tuple[Sequence[str], Sequence[str]]], characters: bool = False
) -> list[Errors]:
    """Count the errors of many utterances, each a reference and a hypothesis, at once."""
    units = _scored_characters if characters else scored_words
    references, hypotheses = ([units(pair[side]) for pair in pairs] for side in (0, 1))
    counts = edit_counts(references, hypotheses)[:, 1:].tolist()
    return [Errors(len(words), *row) for words, row in zip(references, counts, strict=True)]


def errors_of_each(reference: Sequence[str], hypotheses: Sequence[Sequence[str]]) -> Array:
    """Return the number of errors in each of several hypotheses for one utterance."""
    words = scored_words(reference)
    return np.array([np.count_nonzero(edits(words, scored_words(other))) for other in hypotheses])


def character_errors_of_each(
    reference: Sequence[str], hypotheses: Sequence[Sequence[str]]
) -> Array:
    """Return the number of character errors likewise."""
    pairs = [(reference, hypothesis) for hypothesis in hypotheses]
    return np.array([counts.errors for counts in count_errors_in_pairs(pairs, characters=True)])


def _scored_characters(tokens: Iterable[str]) -> str:
    return "".join(scored_words(tokens))


def _counted(reference: Sequence[str], hypothesis: Sequence[str]) -> Errors:
    counts = np.bincount(edits(reference, hypothesis), minlength=4)
    return Errors(len(reference), *counts[1:].tolist())
