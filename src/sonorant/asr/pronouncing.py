"""Finds pronunciations for transcripts as people type them.

A word such as `1990` becomes an entry of its own, whose variants are those of its readings, so
that the audio chooses among them and the word keeps its spelling.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain, pairwise
from typing import TypeVar

from sonorant.data.corpus import Utterance
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.phones import NOISE, QUIET_NAMES
from sonorant.data.variants import Phones, interleaved, joined
from sonorant.data.words import TypedWord, Vocabulary, folded, is_note
from sonorant.errors import listing
from sonorant.interfaces.g2p import G2p, G2pTrainer, Normaliser, Reading
from sonorant.interfaces.systems import Recogniser
from sonorant.options import Settings, apply_settings, option, part, refuse_unknown

_SENTENCE_END = re.compile(r"[.?!…。？！]\W{0,3}$")


@dataclass(frozen=True)
class Guessing:
    """The options of `align` for words that the lexicon lacks."""

    guess: bool = option(True, "pronounce unknown words and numerals; false leaves them as noise")
    normaliser: Normaliser = part("normaliser", "english", "reads numerals, if the lexicon suits")


@dataclass(frozen=True)
class LearnedGuessing(Guessing):
    """The options of `train` for words that the lexicon lacks."""

    g2p: G2pTrainer = part("g2p", "joint-sequence", "learns from the lexicon to pronounce others")


Options = TypeVar("Options", bound=Guessing)


def guessing_options(cls: type[Options], settings: Settings | None) -> tuple[Options, Settings]:
    """Return the options that the settings choose, and the other settings."""
    names, settings = {spec.name for spec in fields(cls)}, settings or {}
    chosen = {key: value for key, value in settings.items() if key.partition(".")[0] in names}
    options = apply_settings(cls(), chosen)
    refuse_unknown(chosen, [options])
    return options, {key: value for key, value in settings.items() if key not in chosen}


@dataclass(frozen=True)
class Guesses:
    """The variants made for words which no lexicon lists, their counts, and what readings say."""

    variants: dict[str, list[Phones]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    readings: dict[tuple[str, Phones], Reading] = field(default_factory=dict)

    def entries(self) -> list[Pronunciation]:
        """Return words before numerals, and the commonest first, which is the order to check in."""
        words = sorted(self.variants, key=lambda w: (not w[0].isalpha(), -self.counts[w], w))
        return [Pronunciation(word, phones) for word in words for phones in self.variants[word]]

    def summary(self) -> str:
        words = dict.fromkeys(entry.word for entry in self.entries())
        return f"{len(words)} {'word' if len(words) == 1 else 'words'}: {listing(words)}"


@dataclass(frozen=True)
class Pronounced:
    """The words of each text as they were typed, and entries for all that can be pronounced."""

    texts: list[tuple[str, ...]]
    entries: list[Pronunciation]
    guesses: Guesses
    tokens: list[list[int]]  # the number of the token in which each word starts

    def utterance(self, n: int, typed: Utterance) -> Utterance:
        """Return the utterance of text n with its words. Sentences' ends add to its breaks."""
        ends = (i for i, token in enumerate(typed.words or (), 1) if _SENTENCE_END.search(token))
        starts, pairs = {*typed.breaks, *ends}, enumerate(pairwise(self.tokens[n]), 1)
        breaks = tuple(word for word, (a, b) in pairs if starts.intersection(range(a + 1, b + 1)))
        return replace(typed, words=self.texts[n], breaks=breaks)


class Pronouncer:
    """Looks words up one at a time, so that its work does not grow with the lexicon's entries.

    `corrections` has entries, by word, that add to the lexicon's or replace them.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        g2p: G2p | None,
        options: Guessing,
        corrections: Mapping[str, Sequence[Pronunciation]] | None = None,
    ) -> None:
        self._lexicon, self._corrections = lexicon, corrections or {}
        self._vocabulary = self._vocabulary_with(())
        self._g2p = g2p if options.guess else None
        is_suited = options.guess and options.normaliser.suits(self._lookup)
        self._normaliser = options.normaliser if is_suited else None

    def pronounce(self, texts: Sequence[Sequence[str]]) -> Pronounced:
        """Pronounce texts of tokens. Notes and whatever cannot be read get no entry."""
        tokens = dict.fromkeys(chain.from_iterable(texts))
        whole = self._normaliser.unsplit(list(tokens)) if self._normaliser else []
        vocabulary = self._vocabulary_with([word for word in whole if not is_note(word)])
        typed_texts, word_tokens, counts = [], [], Counter[str]()
        words: dict[str, TypedWord] = {}
        readings: dict[str, dict[Reading, None]] = defaultdict(dict)
        for text in texts:
            typed_words = vocabulary.typed_words(text)
            labels = tuple(map(self._label, typed_words))
            typed_texts.append(labels)
            word_tokens.append([typed.token for typed in typed_words])
            words.update(zip(labels, typed_words, strict=True))
            counts.update(typed.word for typed in typed_words)
            if self._normaliser:
                for label, ways in zip(labels, self._normaliser.readings(labels), strict=True):
                    readings[label].update(dict.fromkeys(ways))
        entries, guesses = [], Guesses(counts=counts)
        for label, typed in words.items():
            listed = self._listed(typed.word)
            aloud = {reading: self._read_aloud(reading) for reading in readings[label]}
            added = self._added(label, typed.word, list(aloud.values()))
            entries += [entry._replace(word=label) for entry in listed]
            entries += [Pronunciation(label, phones) for phones in added]
            if added and not listed:
                word = folded(typed.word)
                guesses.variants[word] = interleaved([guesses.variants.get(word, []), added])
                guesses.readings.update(((word, p), way) for way in aloud for p in aloud[way])
        return Pronounced(typed_texts, entries, guesses, word_tokens)

    def _label(self, typed: TypedWord) -> str:
        """CMUdict lists `in.` and `b.`, but such a dot is more often the end of a sentence."""
        label = "_".join(typed.typed.split())
        has_one_final_dot = label.endswith(".") and label.count(".") == 1
        return label[:-1] if self._normaliser and has_one_final_dot and label != "." else label

    def _added(self, label: str, word: str, ways: list[list[Phones]]) -> list[Phones]:
        """Return the variants that a word gets besides those listed, given its readings' `ways`."""
        if word in self._corrections or is_note(word):
            return []
        if word in self._lexicon.numbers:
            ways.append(self._lookup(label) if word.endswith(".") else [])
        elif label.isalpha() or not any(ways):
            # Only the tokeniser knows whether the lexicon is Turkish, where `I` becomes `ı`.
            ways.append(self._guess(label if folded(label) == folded(word) else word))
        return interleaved(ways)

    def _read_aloud(self, reading: Reading) -> list[Phones]:
        return joined(self._lookup(word) or self._guess(word) for word in reading)

    def _guess(self, word: str) -> list[Phones]:
        return self._g2p.pronounce(word, self._lookup) if self._g2p else []

    def _lookup(self, word: str) -> list[Phones]:
        return [entry.phones for entry in self._listed(self._vocabulary.match(word) or "")]

    def _listed(self, word: str) -> Sequence[Pronunciation]:
        return self._corrections.get(word) or self._lexicon.entries_of(word)

    def _vocabulary_with(self, words: Sequence[str]) -> Vocabulary:
        """Return the lexicon's own vocabulary where it will do, since that is indexed only once."""
        if words or self._corrections:
            return Vocabulary(chain(self._lexicon.words, self._corrections, words))
        return self._lexicon.vocabulary


def pronounce(
    lexicon: Lexicon,
    g2p: GraphemeG2p | G2p | None,
    texts: Sequence[Sequence[str]],
    options: Guessing,
    corrections: Mapping[str, Sequence[Pronunciation]] | None = None,
) -> Pronounced:
    """Pronounce texts of tokens with a trained model's lexicon and G2P."""
    if not isinstance(g2p, GraphemeG2p):
        return Pronouncer(lexicon, g2p, options, corrections).pronounce(texts)
    # Spelling is how such a model pronounces every word, so these are not guesses to check.
    corrected = {folded(word) for word in corrections or ()}
    missing = g2p.missing_entries(lexicon, texts)
    spelled = [entry for entry in missing if folded(entry.word) not in corrected]
    if spelled:
        lexicon = Lexicon.build(chain(lexicon.entries(), spelled), lexicon.phones)
    return Pronouncer(lexicon, None, options, corrections).pronounce(texts)


def for_words(recogniser: Recogniser, pronounced: Pronounced) -> Recogniser:
    """Return a recogniser that aligns just these words. Those without entries are noise."""
    known = {entry.word for entry in pronounced.entries}
    others = dict.fromkeys(word for text in pronounced.texts for word in text if word not in known)
    noises = (Pronunciation(word, (QUIET_NAMES[NOISE],)) for word in others)
    lexicon = Lexicon.build(chain(pronounced.entries, noises), recogniser.lexicon.phones)
    if len(lexicon.words) == 1:
        return recogniser
    return recogniser.with_language(lexicon, None)
