"""A way to combine the scores of hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sonorant.data import Array
from sonorant.data.lattice import NBest, Weights
from sonorant.options import option


@dataclass(frozen=True)
class Example:
    """Tries several word penalties, and keeps the one with the fewest errors."""

    penalties: tuple[float, ...] = option((0.0, 1.0, -1.0, 2.0, 4.0), "those to try")

    def tune(self, lists: Sequence[NBest], errors: Sequence[Array], start: Weights) -> Weights:
        def total(weights: Weights) -> int:
            pairs = zip(lists, errors, strict=True)
            return sum(counts[nbest.totals(weights).argmax()] for nbest, counts in pairs)

        return min((replace(start, word_penalty=x) for x in self.penalties), key=total)

    def rank(self, nbest: NBest, weights: Weights) -> NBest:
        return nbest.ranked(weights)
