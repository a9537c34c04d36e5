"""Learns what the words outside a vocabulary are like, from the words inside it."""

from dataclasses import replace

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.data.alignment import LABEL, START
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.new_words import NewWords
from sonorant.data.ngram import NGramModel
from sonorant.data.phones import PAUSE, QUIET_NAMES, WORD_POSITIONS, split_into_words, starts_word
from sonorant.data.words import is_note
from sonorant.errors import SonorantError
from sonorant.interfaces.g2p import SpellerTrainer
from sonorant.interfaces.search import Language, LanguageModelTrainer
from sonorant.lattices.paths import extra_costs
from sonorant.lattices.posteriors import WordLinks

NEW_WORDS_HELP = "share of spoken words that the vocabulary lacks; with 0, none is spelled"

_FEWEST_WORDS = 100  # Fewer say too little of a language's sounds and spelling.
_MOST_ENTRIES = 30_000
_PHONE_ORDER = 3  # A 4-gram makes a larger graph, and no fewer errors.
_NEGLIGIBLE = 1e-4
_SPELLER_ORDER = 5


def with_new_word_rate(lexicon: Lexicon, lm: Language, rate: float) -> Lexicon:
    """Return the lexicon with the `rate` that a user chose. A grammar allows no new words."""
    if not rate or not isinstance(lm, NGramModel):
        return replace(lexicon, new_words=None)
    new_words = lexicon.new_words or learnt_new_words(lexicon, lm, rate)
    if new_words is None:
        raise SonorantError(
            f"New words cannot be spelled: that takes a vocabulary of {_FEWEST_WORDS} words or "
            "more, whose phones show their spelling. Leave out --set new_words."
        )
    return replace(lexicon, new_words=replace(new_words, rate=rate))


def learnt_new_words(lexicon: Lexicon, lm: NGramModel, rate: float) -> NewWords | None:
    """Return None if the words of `lm` are too few, or too irregular, to learn spelling from.

    Each word counts once, however common it is, since new words are like rare ones.
    """
    words = sorted({lexicon.vocabulary.match(word) or "" for word in lm.words})
    entries = [e for word in words for e in lexicon.entries_of(word) if _is_plain_word(e)]
    if len(entries) < _FEWEST_WORDS:
        return None
    entries = entries[:: 1 + len(entries) // _MOST_ENTRIES]
    learn_speller: SpellerTrainer = registry.command("learn-speller")
    speller = learn_speller(entries, _kneser_ney(_SPELLER_ORDER))
    if speller is None:
        return None
    pronunciations = [entry.phones for entry in entries]
    phones = sorted({phone for pronunciation in pronunciations for phone in pronunciation})
    return NewWords(rate, _kneser_ney(_PHONE_ORDER).train(pronunciations, phones), speller)


def as_pronounced(best: NBest, lexicon: Lexicon) -> tuple[Array, Lexicon]:
    """Return the word numbers of the best hypothesis, in a lexicon of just its words.

    A new word is pronounced as the search found it.
    """
    entries = []
    for word, labels in zip(
        best.words[0], split_into_words(best.segments_of(0)[:, LABEL]), strict=True
    ):
        phones = tuple(lexicon.phones[label // WORD_POSITIONS] for label in labels)
        entries += [*lexicon.entries_of(word), Pronunciation(word, phones)]
    pronounced = Lexicon.build(entries, lexicon.phones)
    return pronounced.encode(best.words[0]), pronounced


def pronunciation_posteriors(lattice: Lattice, weights: Weights, segments: Array) -> Array:
    """Return for each word of (N, 3) phone segments the posterior of its least certain phone."""
    phones = segments[segments[:, LABEL] != PAUSE]
    posteriors = np.exp(-extra_costs(lattice, weights.scale * lattice.costs(weights), summed=True))
    likely = posteriors > _NEGLIGIBLE
    links = lattice.segments[likely]
    of_phones = WordLinks(links[:, LABEL], links[:, START:], posteriors[likely]).posteriors_at(
        phones[:, LABEL], phones[:, START:].mean(axis=1)
    )
    return np.minimum.reduceat(of_phones, np.flatnonzero(starts_word(phones[:, LABEL])))


def _is_plain_word(entry: Pronunciation) -> bool:
    """Notes, numerals and abbreviations with dots are not spelled as they sound."""
    is_spelled_out = not any(c.isdigit() or c in "._" for c in entry.word)
    return is_spelled_out and not is_note(entry.word) and set(entry.phones).isdisjoint(QUIET_NAMES)


def _kneser_ney(order: int) -> LanguageModelTrainer:
    return registry.create("language-model", "kneser-ney", order=order)
