"""Turns rules into a graph of words, by Thompson's construction (CACM, 1968).

The graph grows with the rules' length, and not with the number of their sentences. A rule is copied
once for each node at which it must end. A rule that ends with itself therefore finds its own copy,
and becomes a loop. No finite graph can hold any other recursion.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import EPSILON, Grammar, Graph, make_arcs
from sonorant.errors import SonorantError
from sonorant_grammar.rules import NULL, Chain, Choice, Expansion, Reference, Rules, Words

MOST_ARCS = 500_000
_START, _END = 0, 1


def word_graph(rules: Rules, spoken: Mapping[Words, Sequence[str]]) -> Grammar:
    """Return the sentences of `rules`, in which each `Words` stands for its `spoken` words."""
    network = _Network(rules, spoken)
    network.add(rules.root, _START, _END, 0.0)
    rows = _on_whole_paths(network.arcs)
    if all(row.word == EPSILON for row in rows):
        raise SonorantError(f"{rules.source} allows no sentence that has a word. Add one.")
    rows.append(_Arc(_START, _END, EPSILON, 0.0))  # Saying nothing is always allowed.
    sources, targets, words, costs = map(np.array, zip(*rows, strict=True))
    nodes = np.arange(network.node_count)
    if network.has_loops:
        nodes = _without_epsilon_loops(sources[words < 0], targets[words < 0], len(nodes))
    sources, targets = nodes[sources], nodes[targets]
    kept = (words != EPSILON) | (sources != targets)
    final = np.full(nodes.max() + 1, np.inf)
    final[nodes[_END]] = 0
    arcs = make_arcs(words, words, costs, targets)[kept]
    graph = Graph.from_arcs(sources[kept], arcs, final, int(nodes[_START]))
    return Grammar(tuple(network.numbers), graph, rejects_others=True)


class _Arc(NamedTuple):
    source: int
    target: int
    word: int
    cost: float


class _Network:
    """A graph under construction. `numbers` has the number of each word on its `arcs`."""

    def __init__(self, rules: Rules, spoken: Mapping[Words, Sequence[str]]) -> None:
        self.arcs: list[_Arc] = []
        self.numbers: dict[str, int] = {}
        self.node_count = 2
        self.has_loops = False
        self._rules, self._spoken = rules, spoken
        self._copies: dict[tuple[str, int], int] = {}  # the first node, by rule and last node
        self._prefixes: dict[tuple[int, str, float], int] = {}
        self._unfinished: set[str] = set()

    def add(self, expansion: Expansion, source: int, target: int, cost: float) -> None:
        """Add paths between two nodes. None of them enters `source` or leaves `target`."""
        if isinstance(expansion, Words):
            self._add_words(self._spoken[expansion], source, target, cost)
        elif isinstance(expansion, Reference):
            self._add_arc(source, self._copy_of(expansion, target), None, cost)
        elif isinstance(expansion, Choice):
            total = sum(expansion.weights)
            for part, weight in zip(expansion.parts, expansion.weights, strict=True):
                if weight / total:
                    self.add(part, source, target, cost - math.log(weight / total))
        elif isinstance(expansion, Chain):
            self._add_chain(expansion.parts, source, target, cost)
        else:
            first, last = self._new_node(), self._new_node()
            self.add(expansion.part, first, last, 0.0)
            self._add_arc(source, first, None, cost)
            self._add_arc(last, first, None, 0.0)
            self._add_arc(last, target, None, 0.0)
            self.has_loops = True

    def _add_words(self, words: Sequence[str], source: int, target: int, cost: float) -> None:
        """Phrases that start alike share their first arcs, so that those are searched once."""
        for word in words[:-1]:
            key = source, word, cost
            if key not in self._prefixes:
                self._prefixes[key] = self._new_node()
                self._add_arc(source, self._prefixes[key], word, cost)
            source, cost = self._prefixes[key], 0.0
        self._add_arc(source, target, words[-1] if words else None, cost)

    def _add_chain(self, parts: Sequence[Expansion], source: int, target: int, cost: float) -> None:
        parts = [part for part in parts if part != NULL]
        if not parts:
            self._add_arc(source, target, None, cost)
        nodes = [source, *(self._new_node() for _ in parts[1:]), target]
        for part, (start, end) in zip(parts, pairwise(nodes), strict=False):
            self.add(part, start, end, cost if start == source else 0.0)

    def _copy_of(self, reference: Reference, target: int) -> int:
        """Return the node from which a rule leads to `target`."""
        name = reference.name
        if (name, target) in self._copies:
            self.has_loops |= name in self._unfinished
            return self._copies[name, target]
        if name in self._unfinished:
            raise SonorantError(
                f"{reference.place}: <{name}> is used within itself, and more follows it. JSGF "
                "allows that only at the end of a rule. Move it there, or repeat with * or +."
            )
        first = self._copies[name, target] = self._new_node()
        self._unfinished.add(name)
        self.add(self._rules.named[name], first, target, 0.0)
        self._unfinished.remove(name)
        return first

    def _new_node(self) -> int:
        self.node_count += 1
        return self.node_count - 1

    def _add_arc(self, source: int, target: int, word: str | None, cost: float) -> None:
        if len(self.arcs) == MOST_ARCS:
            raise SonorantError(
                f"{self._rules.source} has over {MOST_ARCS:,} words once its rules are written "
                "out. Repeat with * or + in place of copies, or use a language model, with --lm."
            )
        number = EPSILON if word is None else self.numbers.setdefault(word, len(self.numbers))
        self.arcs.append(_Arc(source, target, number, cost))


def _on_whole_paths(arcs: list[_Arc]) -> list[_Arc]:
    """Drop the dead ends that <VOID> leaves, which could outscore every path that can finish."""
    onward, backward = defaultdict(list), defaultdict(list)
    for arc in arcs:
        onward[arc.source].append(arc.target)
        backward[arc.target].append(arc.source)
    useful = _reachable(_START, onward) & _reachable(_END, backward)
    return [arc for arc in arcs if arc.source in useful and arc.target in useful]


def _reachable(start: int, neighbours: Mapping[int, list[int]]) -> set[int]:
    reached, unvisited = {start}, [start]
    while unvisited:
        new = set(neighbours.get(unvisited.pop(), ())) - reached
        reached |= new
        unvisited += new
    return reached


def _without_epsilon_loops(sources: Array, targets: Array, node_count: int) -> Array:
    """Return a new number for each node, which those on one loop of the given arcs share.

    `[please]*` has a loop without words, round which a search could go for ever.
    """
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    steps = coo_matrix((np.ones(len(sources)), (sources, targets)), (node_count, node_count))
    return np.asarray(connected_components(steps, connection="strong")[1])
