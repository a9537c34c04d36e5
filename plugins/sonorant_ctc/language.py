"""What each word costs, whether the language model lists it or not.

A word outside the vocabulary has a fixed penalty and one for each letter, and counts as <unk> in
the n-grams around it.
"""

from collections.abc import Sequence

import numpy as np

from sonorant.data import Array
from sonorant.data.ngram import IMPOSSIBLE, NGramModel
from sonorant.data.words import SENTENCE_END, SENTENCE_START, UNKNOWN
from sonorant_ctc.alphabet import Alphabet, bare
from sonorant_ctc.ngrams import NGramTable
from sonorant_ctc.options import CtcOptions

_MARKERS = (SENTENCE_START, SENTENCE_END, UNKNOWN)


class Vocabulary:
    """The words of a language model, with <unk> and any `added` words that it lacks.

    `numbers` has the place in the model of each bare word, which has no case. Of words that differ
    only in case, it has the likeliest, and `cased` has them all.
    """

    def __init__(self, lm: NGramModel, added: Sequence[str]) -> None:
        listed = {bare(word) for word in lm.words}
        missing = [word for word in dict.fromkeys([*added, *_MARKERS]) if word not in listed]
        lm = lm.with_words(missing)
        start, end, self.unknown = lm.encode(_MARKERS).tolist()
        self.ngrams = NGramTable(lm, start, end)
        self.unigrams = lm.conditionals(np.arange(len(lm.words))[:, None])
        self.numbers: dict[str, int] = {}
        self.cased: dict[str, int] = {}
        for number in np.argsort(-self.unigrams, kind="stable").tolist():
            spelling = bare(lm.words[number])
            if spelling and spelling not in _MARKERS and self.unigrams[number] > IMPOSSIBLE:
                self.numbers.setdefault(spelling, number)
                self.cased[lm.words[number]] = number


class WordCosts:
    """The costs of words out of context. Without a `vocabulary`, only boosted words have any."""

    def __init__(
        self, alphabet: Alphabet, vocabulary: Vocabulary | None, options: CtcOptions
    ) -> None:
        self.unknown = options.unknown_penalty if vocabulary else 0.0
        self.letter = options.letter_penalty if vocabulary else 0.0
        self.word_penalty = options.word_penalty if vocabulary else 0.0
        self._alphabet, boosted = alphabet, dict.fromkeys(boosted_words(options))
        if vocabulary:
            self._numbers, self._unlisted = vocabulary.numbers, vocabulary.unknown
            self._costs = -vocabulary.unigrams
        else:
            self._numbers, self._unlisted = {w: n for n, w in enumerate(boosted)}, len(boosted)
            self._costs = np.zeros(len(boosted) + 1)
        self._cased = vocabulary.cased if vocabulary and alphabet.has_both_cases else {}
        forms = [n for word, n in self._cased.items() if bare(word) in boosted]
        likeliest = [self._numbers[word] for word in boosted if word in self._numbers]
        self._costs[sorted({*forms, *likeliest})] -= options.boost_weight
        self._costs[self._unlisted] = self.unknown

    def listed(self) -> dict[str, float]:
        """Return the cost of each bare word that is in the vocabulary or is boosted."""
        costs = self._costs.tolist()
        return {word: costs[number] for word, number in self._numbers.items()}

    def numbers_and_costs(self, words: Sequence[str]) -> tuple[Array, Array]:
        """Return each word's number in the vocabulary, and its cost."""
        spellings = self._alphabet.bare_words(words)
        listed = [self._numbers.get(word, self._unlisted) for word in spellings]
        if self._cased:
            listed = [self._cased.get(word, n) for word, n in zip(words, listed, strict=True)]
        numbers, lengths = np.array(listed), np.array([len(word) for word in spellings])
        return numbers, self._costs[numbers] + self.letter * lengths * (numbers == self._unlisted)


def boosted_words(options: CtcOptions) -> list[str]:
    """Return the bare words to boost. Each word of a phrase is boosted on its own."""
    return [bare(word) for phrase in options.boost for word in phrase.split() if bare(word)]
