"""Pronunciations from spelling, for a language that has no lexicon."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.phones import NOISE, QUIET_NAMES
from sonorant.data.words import Vocabulary, composed, folded
from sonorant.errors import SonorantError

MOST_PHONES = 250  # rarer letters are modelled as spoken noise
_LETTER = r"[^\s\-–—_][\u0300-\u036f\u1dc0-\u1dff]*"  # with its accents; hyphens are silent
_HANGUL = re.compile("[\uac00-\ud7a3]+")
_TAG = re.compile(r"\[.*\]|<.*>")
_NO_WORDS = Vocabulary(())


@dataclass(frozen=True)
class GraphemeG2p:
    """`table` gives the phones of letters and digraphs. Any other letter is a phone of its own."""

    table: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def lexicon(self, tokens: Iterable[str]) -> Lexicon:
        """Return a lexicon of the words among `tokens`, as they were typed."""
        counts = Counter(tokens)
        uses = Counter[str]()
        for token, count in counts.items():
            uses.update(dict.fromkeys(self.phones(self.word(token)), count))
        common = dict(uses.most_common(MOST_PHONES))
        if sum(common.values()) <= 0.9 * uses.total():
            raise SonorantError(
                f"The transcripts have {len(uses)} different letters, and spelling needs from 1 to "
                f"about {MOST_PHONES}. Give a --lexicon, or their sounds with --letters."
            )
        return Lexicon.build(self.entries(counts, common))

    def entries(self, tokens: Iterable[str], phones: Container[str]) -> list[Pronunciation]:
        """Spell each token with `phones`, and with spoken noise for any other."""
        spelt = ((word, self.phones(word)) for word in dict.fromkeys(map(self.word, tokens)))
        return [
            Pronunciation(word, tuple(p if p in phones else QUIET_NAMES[NOISE] for p in sounds))
            for word, sounds in spelt
            if sounds and not _TAG.fullmatch(word)
        ]

    def word(self, token: str) -> str:
        """Return a token without punctuation or case, unless the table makes those letters."""
        token = composed(token)
        parts = self._splitter.findall(token)
        listed = [n for n, part in enumerate(parts) if part in self.table]
        plain = "".join(_NO_WORDS.tokenise([token]))
        if not listed or _TAG.fullmatch(plain) or re.search("[-–—_]", token):
            return plain
        before, after = "".join(parts[: listed[0]]), "".join(parts[listed[-1] + 1 :])
        core = (p if p in self.table else folded(p) for p in parts[listed[0] : listed[-1] + 1])
        return "".join([*_NO_WORDS.tokenise([before]), *core, *_NO_WORDS.tokenise([after])])

    def phones(self, word: str) -> list[str]:
        """The longest entry of the table wins. Korean syllables are read letter by letter."""
        return [
            phone
            for part in self._splitter.findall(word)
            for phone in self.table.get(part, _letters(part))
        ]

    @cached_property
    def _splitter(self) -> re.Pattern[str]:
        entries = sorted(self.table, key=len, reverse=True)
        return re.compile("|".join([*map(re.escape, entries), _LETTER]))


def _letters(part: str) -> Iterable[str]:
    return unicodedata.normalize("NFD", part) if _HANGUL.fullmatch(part) else [part]
