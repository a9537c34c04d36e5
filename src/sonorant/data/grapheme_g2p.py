"""Pronunciations from spelling, for a language that has no lexicon.

Each letter is a phone, as in the graphemic lexicons of Killer, Stüker and Schultz (2003),
"Grapheme based speech recognition". A table may give the phones of some letters and digraphs.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from sonorant.data.characters import shape_of
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.phones import NOISE, QUIET_NAMES
from sonorant.data.words import Vocabulary, is_note
from sonorant.errors import SonorantError

MOST_PHONES = 250  # Rarer letters are modelled as spoken noise.
_ACCENTS = "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff"
_TIE_BARS = "\u035c\u0361"
# IPA's superscripts and length marks. The ʻokina and the half rings are consonants, so not these.
_MODIFIERS = "\u02b0-\u02b8\u02bc\u02c0\u02c1\u02d0\u02d1\u02e0-\u02e4\u1d2c-\u1d61\u1d9b-\u1dbfⁿ"
_MODIFIERS += "\u02d2-\u02d7\u02de\u02e5-\u02eb\ua700-\ua721"  # tacks, the rhotic hook and tones
_STRESS_MARKS = "ˈˌ"
_LETTER = f"[{_STRESS_MARKS}]|[{_MODIFIERS}]*.(?:[{_TIE_BARS}].|[{_ACCENTS}{_MODIFIERS}])*"
_HANGUL = re.compile("[\uac00-\ud7a3]+")


@dataclass(frozen=True)
class GraphemeG2p:
    """`table` gives the phones of letters and digraphs. Any other letter is a phone of its own."""

    table: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def lexicon(self, tokens: Iterable[str]) -> Lexicon:
        """Return a lexicon of the words in running text."""
        word_counts = Counter(self.words(tokens))
        phone_counts = Counter[str]()
        for word, count in word_counts.items():
            phone_counts.update(dict.fromkeys(self.phones(word), count))
        common = dict(phone_counts.most_common(MOST_PHONES))
        if sum(common.values()) <= 0.9 * phone_counts.total():
            raise SonorantError(
                f"The transcripts have {len(phone_counts)} different letters, and spelling needs "
                f"from 1 to about {MOST_PHONES}. Give a --lexicon, or their sounds with --letters."
            )
        return Lexicon.build(self.entries(word_counts, common))

    def entries(self, words: Iterable[str], phones: Container[str]) -> list[Pronunciation]:
        """Pronounce words with a model's `phones`. A word of silent letters gets no entry."""
        entries = (
            Pronunciation(word, _within(self.phones(word), phones)) for word in dict.fromkeys(words)
        )
        return [entry for entry in entries if entry.phones]

    def missing_entries(
        self, lexicon: Lexicon, texts: Iterable[Iterable[str]]
    ) -> list[Pronunciation]:
        """Pronounce the words of `texts` that `lexicon` lacks."""
        words = dict.fromkeys(word for tokens in texts for word in self.words(tokens))
        return self.entries((w for w in words if not _is_covered(lexicon, w)), lexicon.phones)

    def words(self, tokens: Iterable[str]) -> list[str]:
        """Return the words of a text, without notes. Marks and capitals in the table are kept."""
        if not self._has_curly_apostrophe:
            tokens = (token.replace("’", "'") for token in tokens)
        return [word for word in self._tokeniser.tokenise(tokens) if not is_note(word)]

    def phones(self, word: str) -> list[str]:
        """Return the phones of a word. The longest entry of the table wins."""
        return [
            phone
            for letters in self._splitter.findall(word)
            for phone in self.table.get(letters, _default_phones(letters))
        ]

    @cached_property
    def _tokeniser(self) -> Vocabulary:
        return Vocabulary((), letters=self.table)

    @cached_property
    def _has_curly_apostrophe(self) -> bool:
        return any("’" in letters for letters in self.table)

    @cached_property
    def _splitter(self) -> re.Pattern[str]:
        entries = sorted(self.table, key=len, reverse=True)
        return re.compile("|".join([*map(re.escape, entries), _LETTER]))


def _is_covered(lexicon: Lexicon, word: str) -> bool:
    """Whether a word is listed, whole or in parts, without the loss of any of its letters."""
    parts = lexicon.vocabulary.typed_words([word])
    is_listed = all(part.word in lexicon.numbers for part in parts)
    return is_listed and (len(parts) > 1 or [part.typed for part in parts] == [word])


def _default_phones(letter: str) -> Iterable[str]:
    """Punctuation and stress marks are silent. Korean syllables are read letter by letter."""
    if shape_of(letter[0]) not in "a9cm" or letter in _STRESS_MARKS:
        return []
    return unicodedata.normalize("NFD", letter) if _HANGUL.fullmatch(letter) else [letter]


def _within(pronunciation: Iterable[str], phones: Container[str]) -> tuple[str, ...]:
    """Replace each phone that a model lacks by the plain letters in it, or by spoken noise."""
    replaced = []
    for phone in pronunciation:
        if phone in phones:
            replaced.append(phone)
        else:
            letters = [letter for letter in phone.casefold() if letter in phones]
            is_spelling = not phone.isascii()  # and not a name from a table, such as `sh`
            replaced += letters if letters and is_spelling else [QUIET_NAMES[NOISE]]
    return tuple(replaced)
