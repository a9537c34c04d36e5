"""The words that a lexicon lacks, which a search may still find and spell."""

from dataclasses import dataclass
from typing import Protocol

from sonorant.data.ngram import NGramModel


class Speller(Protocol):
    """A trained phoneme-to-grapheme model."""

    @property
    def accuracy(self) -> float:
        """The share of unseen words that it spells exactly, given their true phones."""

    def spell(self, phones: tuple[str, ...]) -> str:
        """Return the likeliest spelling of a word's phones. It is never empty."""


@dataclass(frozen=True)
class NewWords:
    """`rate` is the share of running words that are expected to be new.

    `phone_lm` is an n-gram whose sentences are pronunciations, and whose words are phones.
    """

    rate: float
    phone_lm: NGramModel
    speller: Speller
