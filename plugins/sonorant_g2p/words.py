"""Pronounces a typed word from whatever parts of it the lexicon has, and guesses the rest."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sonorant.data.lexicon import Pronunciation
from sonorant.data.variants import Phones, interleaved, joined
from sonorant.data.words import composed, folded
from sonorant.interfaces.g2p import Lookup
from sonorant_g2p.graphones import GraphoneModel, letters_of

_MOST_GUESSES = 3
_LEAST_ODDS = math.log(0.1)  # of a further guess against the best
_LONGEST_WORD = 100  # characters; anything longer is not speech
_LONGEST_INITIALISM = 6  # in capitals; in small letters it is 3
_SEPARATORS = re.compile(r"[-‐‑_.:/*\s]+")
_DOTTED_LETTERS = re.compile(r"(\w\.)+\w?")
_LATIN_BASE = re.compile(r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?(\w\w?)(?: WITH .*)?")
_LATIN_SPELLINGS = {"ß": "ss", "þ": "th", "ð": "th", "ŋ": "ng", "ə": "e"}


@dataclass(frozen=True)
class WordG2p:
    """`clitics` has the phones of an ending after a phone, under a key such as `'s T`."""

    model: GraphoneModel
    clitics: dict[str, Phones]

    def pronounce(self, word: str, lookup: Lookup) -> list[Phones]:
        if len(word) > _LONGEST_WORD:
            return []
        parts = filter(None, _SEPARATORS.split(composed(word).replace("’", "'")))
        if _DOTTED_LETTERS.fullmatch(word):
            return _spelled(word.replace(".", ""), lookup)
        return joined(lookup(part) or self._unlisted(part, lookup) for part in parts)

    def _unlisted(self, word: str, lookup: Lookup) -> list[Phones]:
        letters = self._known_letters(word)
        if not any(map(str.isalnum, letters)):
            return []
        if variants := lookup(composed(letters)) or self._with_clitic(word, lookup):
            return variants
        guesses = self.model.guesses(letters)[:_MOST_GUESSES]
        likely = [phones for phones, score in guesses if score - guesses[0][1] > _LEAST_ODDS]
        if len(word) > (_LONGEST_INITIALISM if word.isupper() else 3):
            return likely
        spelled = _spelled(word, lookup)
        is_short_initialism = word.isupper() and len(word) <= 3
        return interleaved([spelled, likely] if is_short_initialism else [likely, spelled])

    def _with_clitic(self, word: str, lookup: Lookup) -> list[Phones]:
        """Pronounce `Ngozi's`, or the plural `NGOs`, as a stem and an ending."""
        stem, _, ending = word.rpartition("'")
        if not stem and len(word) > 2 and word[:-1].isupper() and word.endswith("s"):
            stem, ending = word[:-1], "s"
        variants = self.pronounce(stem, lookup)
        keys = [_clitic_key(ending, phones) for phones in variants]
        pairs = zip(variants, keys, strict=True)
        return [phones + self.clitics[key] for phones, key in pairs if key in self.clitics]

    def _known_letters(self, word: str) -> str:
        """Spell a word in the model's alphabet. Return nothing if that loses a letter or digit."""
        alphabet = self.model.alphabet
        plain = "".join(c if c in alphabet else _plainer(c) for c in letters_of(word))
        is_lost = (c.isalnum() and unicodedata.category(c) != "Lm" for c in set(plain) - alphabet)
        return "" if any(is_lost) else "".join(c for c in plain if c in alphabet)


def learn_clitics(entries: Sequence[Pronunciation]) -> dict[str, Phones]:
    """Find what an ending after an apostrophe most often adds to a listed stem."""
    variants = defaultdict(list)
    for entry in entries:
        variants[entry.word.lower()].append(entry.phones)
    additions: dict[str, Counter[Phones]] = defaultdict(Counter)
    for word, phones, _ in entries:
        stem, _, ending = word.lower().replace("’", "'").rpartition("'")
        for start in variants.get(stem, ()):
            if phones[: len(start)] == start:
                additions[_clitic_key(ending, start)][phones[len(start) :]] += 1
    return {key: counts.most_common(1)[0][0] for key, counts in additions.items()}


def _spelled(letters: str, lookup: Lookup) -> list[Phones]:
    """CMUdict lists the name of a letter with a dot, so that `a.` differs from the article."""
    return joined(lookup(f"{letter}.") or lookup(letter) for letter in letters)[:2]


def _clitic_key(ending: str, stem: Phones) -> str:
    return f"'{folded(ending)} {stem[-1]}"


def _plainer(letter: str) -> str:
    """`ø` becomes `o`, and `æ` becomes `ae`."""
    if base := _LATIN_BASE.fullmatch(unicodedata.name(letter, "")):
        return base[1].lower()
    return _LATIN_SPELLINGS.get(letter) or unicodedata.normalize("NFKD", letter)
