"""Words and their pronunciations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.new_words import NewWords
from sonorant.data.phones import NOISE, QUIET_NAMES, WORD_POSITIONS, split_into_words, word_labels
from sonorant.data.words import UNKNOWN, Vocabulary, composed
from sonorant.errors import SonorantError, listing

UNKNOWN_WORD = 0  # its number in every lexicon


class Pronunciation(NamedTuple):
    word: str
    phones: tuple[str, ...]
    probability: float = 1.0


@dataclass(frozen=True)
class Lexicon:
    """Pronunciations as flat arrays. Word 0 is the unknown word, modelled as spoken noise.

    Word w has the pronunciations `first_variant[w]` to `first_variant[w + 1]`. Pronunciation p has
    `probabilities[p]`, and the phone labels `labels[first_label[p] : first_label[p + 1]]`.

    With `new_words`, the search of an n-gram's graph spells the unknown word from its phones.
    """

    words: tuple[str, ...]
    phones: tuple[str, ...]
    first_variant: Array
    first_label: Array
    labels: Array
    probabilities: Array
    new_words: NewWords | None = None

    @classmethod
    def build(
        cls, entries: Iterable[Pronunciation], phones: Sequence[str] | None = None
    ) -> "Lexicon":
        """Index `entries`, dropping repeats. `phones` is a trained model's list, to be kept."""
        variants: dict[str, dict[tuple[str, ...], float]] = {UNKNOWN: {(QUIET_NAMES[NOISE],): 1.0}}
        for word, pronunciation, probability in entries:
            if word.lower() != UNKNOWN:
                pronunciation = tuple(
                    _QUIET.get(phone) or composed(phone) for phone in pronunciation
                )
                variants.setdefault(composed(word), {}).setdefault(pronunciation, probability)
        words = (UNKNOWN, *sorted(variants.keys() - {UNKNOWN}))
        pronunciations = [variant for word in words for variant in variants[word]]
        used = {phone for variant in pronunciations for phone in variant}
        phones = phones or (*QUIET_NAMES, *sorted(used - set(QUIET_NAMES)))
        require_phones(used, phones)
        numbers = {phone: n for n, phone in enumerate(phones)}
        labels = (word_labels([numbers[phone] for phone in variant]) for variant in pronunciations)
        return cls(
            words,
            tuple(phones),
            offsets_of(len(variants[word]) for word in words),
            offsets_of(map(len, pronunciations)),
            np.fromiter(chain.from_iterable(labels), np.int32),
            np.array([p for word in words for p in variants[word].values()], np.float32),
        )

    def variants(self, word: int) -> range:
        return range(self.first_variant[word], self.first_variant[word + 1])

    def labels_of(self, variant: int) -> Array:
        return self.labels[self.first_label[variant] : self.first_label[variant + 1]]

    def entries(self) -> Iterator[Pronunciation]:
        return self._entries(1, len(self.words))

    def entries_of(self, word: str) -> list[Pronunciation]:
        """Return the entries of a word as it is listed; none if it is not."""
        number = self.numbers.get(word)
        return list(self._entries(number, number + 1)) if number else []

    def _entries(self, start: int, end: int) -> Iterator[Pronunciation]:
        """Yield the entries of words `start` to `end`. Lists are faster to walk than arrays."""
        first, last = self.first_variant[start], self.first_variant[end]
        edges = self.first_label[first : last + 1]
        numbers = self.labels[edges[0] : edges[-1]] // WORD_POSITIONS
        phones = tuple([self.phones[number] for number in numbers.tolist()])
        owners = np.repeat(np.arange(start, end), np.diff(self.first_variant[start : end + 1]))
        spans = pairwise((edges - edges[0]).tolist())
        rows = zip(owners.tolist(), spans, self.probabilities[first:last].tolist(), strict=True)
        for owner, (low, high), probability in rows:
            yield Pronunciation(self.words[owner], phones[low:high], probability)

    @property
    def is_graphemic(self) -> bool:
        """Whether most words are pronounced as their own letters."""
        spelled = sum("".join(entry.phones) == entry.word for entry in self.entries())
        return spelled > len(self.words) / 2

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def encode(self, words: Iterable[str]) -> Array:
        """Return the number of each tokenised word; 0 if it is unknown."""
        return np.array([self.numbers.get(word, UNKNOWN_WORD) for word in words], np.int32)

    def words_of(self, numbers: Array, labels: Array) -> tuple[str, ...]:
        """Return the words of a path, given their numbers and the path's phone labels."""
        pairs = zip(numbers.tolist(), split_into_words(labels), strict=False)
        return tuple(self.word_of(number, phones) for number, phones in pairs)

    def word_of(self, number: int, labels: Iterable[int]) -> str:
        """Return the word with this number. A new word is spelled from its phone `labels`."""
        if number != UNKNOWN_WORD or self.new_words is None:
            return self.words[number]
        phones = tuple(self.phones[label // WORD_POSITIONS] for label in labels)
        return UNKNOWN if QUIET_NAMES[NOISE] in phones else self.new_words.speller.spell(phones)


def require_phones(used: Iterable[str], phones: Sequence[str]) -> None:
    if missing := set(used) - set(phones):
        raise SonorantError(
            f"The lexicon has phones that the model lacks: {listing(sorted(missing), 40)}. "
            f"Use the model's phones: {' '.join(phones)}."
        )


_QUIET = {name.lower(): name for name in QUIET_NAMES}
