"""Pronunciations of something that is said as several words, each with variants of its own."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

Phones = tuple[str, ...]
MOST_VARIANTS = 24  # of one word; each is a path in the graph of every transcript that has it


def joined(parts: Iterable[Sequence[Phones]]) -> list[Phones]:
    """Return ways to say `parts` in a row, those nearest to the first variant of each first."""
    ranked: list[tuple[int, Phones]] = [(0, ())]
    for variants in parts:
        longer = [
            (cost + rank, start + phones)
            for cost, start in ranked
            for rank, phones in enumerate(variants)
        ]
        ranked = sorted(longer, key=lambda pair: pair[0])[:MOST_VARIANTS]
    return [phones for _, phones in ranked if phones]


def interleaved(alternatives: Iterable[Sequence[Phones]]) -> list[Phones]:
    """Merge lists of variants, so that each list's best come before any list's worse."""
    merged = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*alternatives))))
    return list(islice(merged, MOST_VARIANTS))
