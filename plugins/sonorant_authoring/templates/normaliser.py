"""A way to read the numerals of a language aloud."""

from collections.abc import Sequence
from dataclasses import dataclass

from sonorant.interfaces.g2p import Lookup, Reading
from sonorant.options import option

DIGITS = ("cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve")


@dataclass(frozen=True)
class Example:
    """Reads Spanish numerals digit by digit."""

    longest: int = option(12, "a numeral with more digits is left as noise", least=1)

    def suits(self, lookup: Lookup) -> bool:
        return all(lookup(name) for name in DIGITS)

    def unsplit(self, tokens: Sequence[str]) -> list[str]:
        return []

    def readings(self, words: Sequence[str]) -> list[list[Reading]]:
        return [self._read(word) for word in words]

    def _read(self, word: str) -> list[Reading]:
        if word.isdecimal() and len(word) <= self.longest:
            return [tuple(DIGITS[int(digit)] for digit in word)]
        return []
