"""Plugins that pronounce what a lexicon lacks."""

from collections.abc import Callable, Sequence
from typing import Protocol

from sonorant.data.lexicon import Pronunciation
from sonorant.data.new_words import Speller
from sonorant.data.variants import Phones
from sonorant.interfaces.search import LanguageModelTrainer

Lookup = Callable[[str], list[Phones]]  # a word's variants in a lexicon, whatever its letter case
Reading = tuple[str, ...]  # words to say


class G2p(Protocol):
    """A trained grapheme-to-phoneme model."""

    def pronounce(self, word: str, lookup: Lookup) -> list[Phones]:
        """Return a few pronunciations of a word as it was typed, best first, or none.

        `lookup` serves for the parts of the word that the lexicon has.
        """


class G2pTrainer(Protocol):
    """Kind `g2p`."""

    def train(self, entries: Sequence[Pronunciation]) -> G2p | None:
        """Return a model with the phones of `entries`, or None if it cannot learn from them."""


class SpellerTrainer(Protocol):
    """The command `learn-speller`, which learns the reverse of a G2P with an n-gram trainer."""

    def __call__(
        self, entries: Sequence[Pronunciation], lm: LanguageModelTrainer
    ) -> Speller | None:
        """Return None if the phones of `entries` say too little of their spelling."""


class Normaliser(Protocol):
    """Kind `normaliser`. It reads the numerals, symbols and abbreviations of one language aloud."""

    def suits(self, lookup: Lookup) -> bool:
        """Return whether a lexicon is of this language."""

    def unsplit(self, tokens: Sequence[str]) -> list[str]:
        """Return what the tokeniser must keep whole in these tokens, such as `&` or `R&D`."""

    def readings(self, words: Sequence[str]) -> list[list[Reading]]:
        """Return ways to say each word of a sentence, likeliest first; none for an ordinary word.

        The words are as they were typed, without the punctuation around them.
        """
