"""Lattices with a word on each link, as other toolkits exchange them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from sonorant.data.graph import EPSILON, Grammar, Graph, make_arcs


class WordLink(NamedTuple):
    """`word` is "" on a link that has none. Scores are natural logarithms."""

    source: int
    target: int
    word: str
    acoustic: float
    lm: float


@dataclass(frozen=True)
class WordLattice:
    """Links lead from node 0 to the last, always to a later node. `times` are seconds, or 0."""

    links: Sequence[WordLink]
    times: Sequence[float]

    @classmethod
    def sorted(
        cls,
        links: Sequence[WordLink],
        start: int,
        end: int,
        times: Mapping[int, float] | None = None,
    ) -> "WordLattice":
        """Renumber nodes in order. Raise ValueError if the links do not make a lattice."""
        predecessors = defaultdict(list)
        for link in links:
            predecessors[link.target].append(link.source)
            if link.target == start or link.source == end or not math.isfinite(link.lm):
                raise ValueError("a link enters the start, leaves the end or has no finite score")
        try:
            inner = [
                n for n in TopologicalSorter(predecessors).static_order() if n not in (start, end)
            ]
        except CycleError as error:
            raise ValueError("a lattice has a loop") from error
        number = {node: n for n, node in enumerate([start, *inner, end])}
        renumbered = (
            link._replace(source=number[link.source], target=number[link.target]) for link in links
        )
        return cls(sorted(renumbered), [(times or {}).get(node, 0.0) for node in number])

    @classmethod
    def union(cls, parts: Sequence["WordLattice"]) -> "WordLattice":
        """Return a lattice with the paths of all `parts`, which share only its start and end."""
        links = []
        size = sum(len(part.times) - 2 for part in parts) + 2
        times = [0.0]
        for part in parts:
            numbers = [0, *range(len(times), len(times) + len(part.times) - 2), size - 1]
            links += [
                link._replace(source=numbers[link.source], target=numbers[link.target])
                for link in part.links
            ]
            times += part.times[1:-1]
        return cls(sorted(links), [*times, parts[0].times[-1]])

    def grammar(self) -> Grammar:
        """Return the word strings with their language scores, to be searched again."""
        sources, targets, texts, _, scores = zip(*self.links, strict=True)
        words = {word: n for n, word in enumerate(dict.fromkeys(filter(None, texts)))}
        labels = np.array([words.get(text, EPSILON) for text in texts])
        arcs = make_arcs(labels, labels, -np.array(scores), np.array(targets))
        final = np.append(np.full(len(self.times) - 1, np.inf), 0)
        return Grammar(tuple(words), Graph.from_arcs(np.array(sources), arcs, final))
