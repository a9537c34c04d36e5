"""A way to pronounce the words that a lexicon lacks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sonorant.data.lexicon import Pronunciation
from sonorant.data.variants import Phones
from sonorant.interfaces.g2p import Lookup
from sonorant.options import option


@dataclass(frozen=True)
class Trained:
    """The commonest phone of each letter."""

    phones: dict[str, str]

    def pronounce(self, word: str, lookup: Lookup) -> list[Phones]:
        phones = tuple(self.phones[letter] for letter in word.lower() if letter in self.phones)
        return [phones] if phones else []


@dataclass(frozen=True)
class Example:
    """Learns one phone for each letter, from the words that have as many phones as letters."""

    fewest_letters: int = option(3, "with fewer different letters, nothing is guessed", least=1)

    def train(self, entries: Sequence[Pronunciation]) -> Trained | None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for word, phones, _ in entries:
            if len(word) == len(phones):
                for letter, phone in zip(word, phones, strict=True):
                    counts[letter.lower()][phone] += 1
        commonest = {letter: seen.most_common(1)[0][0] for letter, seen in counts.items()}
        return Trained(commonest) if len(commonest) >= self.fewest_letters else None
