"""Spells a word from its phones, with a joint-sequence model that reads phones and writes letters.

It learns from a lexicon alone. So it also inverts a table of letters and digraphs, and restores
what has no sound, such as an apostrophe.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from statistics import fmean

from sonorant.data.lexicon import Pronunciation
from sonorant.data.variants import Phones
from sonorant.data.words import composed
from sonorant.evaluation.wer import Errors, count_character_errors
from sonorant.interfaces.search import LanguageModelTrainer
from sonorant_g2p.graphones import GraphoneModel

_FIRST_SYMBOL = 0xF0000  # A phone is read as one character of Unicode's private use plane.
_TRIAL_WORDS = 100
_MOST_ERRORS = 35.0  # per cent of the letters of unseen words
_MOST_REMEMBERED = 1 << 14  # The hypotheses of an N-best list share most of their new words.


@dataclass(frozen=True)
class GraphoneSpeller:
    """`model` reads a symbol for each of `phones`, and its pronunciations are letters."""

    phones: tuple[str, ...]
    model: GraphoneModel
    accuracy: float = 1.0

    def spell(self, phones: Phones) -> str:
        return self._remembered(phones)

    def _spelling(self, phones: Phones) -> str:
        symbols = _symbols(phones, self.phones)
        guesses = self.model.guesses("".join(s for s in symbols if s in self.model.alphabet))
        spellings = (composed("".join(letters)) for letters, _ in guesses)
        return next((word for word in spellings if _is_word(word)), "".join(phones))

    @cached_property
    def _remembered(self) -> Callable[[Phones], str]:
        return lru_cache(_MOST_REMEMBERED)(self._spelling)

    def __getstate__(self) -> dict[str, object]:
        """A cluster's workers get the model without the cache, which cannot be pickled."""
        return {spec.name: getattr(self, spec.name) for spec in fields(self)}


def learn_speller(
    entries: Sequence[Pronunciation], lm: LanguageModelTrainer
) -> GraphoneSpeller | None:
    """The command `learn-speller`. Return None if sounds say too little of the spelling."""
    phones = tuple(sorted({phone for entry in entries for phone in entry.phones}))
    step = max(len(entries) // _TRIAL_WORDS, 5)
    unseen = entries[::step]
    unseen_words = {entry.word for entry in unseen}
    trial = _trained([entry for entry in entries if entry.word not in unseen_words], phones, lm)
    if trial is None:
        return None
    errors = [count_character_errors([e.word], [trial.spell(e.phones)]) for e in unseen]
    if sum(errors, Errors()).wer > _MOST_ERRORS:
        return None
    speller = _trained(entries, phones, lm)
    return speller and replace(speller, accuracy=fmean(not word.errors for word in errors))


def _trained(
    entries: Sequence[Pronunciation], phones: tuple[str, ...], lm: LanguageModelTrainer
) -> GraphoneSpeller | None:
    swapped = [
        Pronunciation(_symbols(e.phones, phones), tuple(unicodedata.normalize("NFD", e.word)))
        for e in entries
    ]
    model = GraphoneModel.train(swapped, lm, most_letters=1)
    return GraphoneSpeller(phones, model) if model else None


def _symbols(pronunciation: Phones, phones: tuple[str, ...]) -> str:
    return "".join(chr(_FIRST_SYMBOL + phones.index(phone)) for phone in pronunciation)


def _is_word(spelling: str) -> bool:
    return any(map(str.isalpha, spelling))
