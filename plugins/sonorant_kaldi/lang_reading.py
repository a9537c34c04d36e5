"""Reads a lang directory: the symbol tables, the lexicon in `L.fst`, the grammar in `G.fst`.

Pronunciations are read back from the arcs of L, since a lang directory need not keep the lexicon
as text. See "Data preparation" in Kaldi's documentation.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import BACK_OFF, EPSILON, Grammar, Graph
from sonorant.data.lexicon import Pronunciation
from sonorant.data.phones import QUIET_NAMES
from sonorant.data.words import UNKNOWN, folded
from sonorant.errors import SonorantError
from sonorant.formats.kaldi.lang import read_symbols
from sonorant.formats.kaldi.openfst import read_fst

SUFFIXES = ("", "_B", "_I", "_E", "_S")  # by word position
_DISAMBIGUATION = re.compile(r"#\d+|<eps>")
_MOST_ARCS = 1000  # in one pronunciation


@dataclass(frozen=True)
class Lang:
    """Our view of a lang directory, in which a phone's variants by word position are one phone."""

    folder: Path

    @cached_property
    def words(self) -> tuple[str, ...]:
        return read_symbols(self.folder / "words.txt")

    @cached_property
    def phones(self) -> dict[str, str]:
        """Kaldi's name for each of our phones, in our order."""
        names = dict.fromkeys(self._base_phones.values())
        silence = self._base_phones.get(self._optional_silence[0], "")
        oov = [
            s[0] for word, s, _ in self._pronunciations if folded(word) == UNKNOWN and len(s) == 1
        ]
        noise = next((name for name in names if name.upper() == "SPN"), (*oov, silence)[0])
        others = (name for name in names if name not in (silence, noise))
        quiet = dict(zip(QUIET_NAMES, (silence, noise), strict=True))
        # A phone of speech that has the name of our silence or noise gains an underscore.
        return quiet | {f"{name}_" if name.upper() in quiet else name: name for name in others}

    @cached_property
    def ids(self) -> Array:
        """Kaldi's phone id for each of our labels."""
        number = {symbol: n for n, symbol in enumerate(self._symbols)}
        usual = {base: n for n, base in self._base_phones.items()}
        names = ((name, name + end) for name in self.phones.values() for end in SUFFIXES)
        return np.array(
            [number.get(positional, usual[name]) for name, positional in names], np.int32
        )

    @property
    def pause(self) -> float:
        """The probability of a pause before the first word."""
        return float(np.clip(math.exp(-max(self._optional_silence[1], 0)), 0.001, 0.999))

    def entries(self) -> list[Pronunciation]:
        ours = {theirs: name for name, theirs in reversed(self.phones.items())}
        least_costs: dict[str, float] = {}
        for word, _, cost in self._pronunciations:
            least_costs[word] = min(cost, least_costs.get(word, math.inf))
        return [
            Pronunciation(
                word, tuple(map(ours.__getitem__, phones)), math.exp(least_costs[word] - cost)
            )
            for word, phones, cost in sorted(self._pronunciations, key=lambda entry: entry[2])
            if phones and cost - least_costs[word] < 50
        ]

    def grammar(self) -> Grammar:
        graph = self._read_graph("G.fst", self.words)
        numbers = np.arange(len(self.words))
        numbers[[bool(_DISAMBIGUATION.fullmatch(word)) for word in self.words]] = BACK_OFF
        graph.arcs["label"] = numbers[graph.arcs["label"]]
        graph.arcs["word"] = np.maximum(graph.arcs["label"], EPSILON)
        return Grammar(self.words, graph)

    @cached_property
    def _symbols(self) -> tuple[str, ...]:
        return read_symbols(self.folder / "phones.txt")

    @cached_property
    def _base_phones(self) -> dict[int, str]:
        """The name of each phone id, without the suffix for its word position."""
        names = {
            n: name
            for n, name in enumerate(self._symbols)
            if n and not _DISAMBIGUATION.fullmatch(name)
        }
        positional = any(
            name.endswith("_B") and name[:-1] + "I" in self._symbols for name in names.values()
        )
        return {
            n: re.sub(r"_[BIES]$", "", name) if positional else name for n, name in names.items()
        }

    def _read_graph(self, name: str, labels: Sequence[str]) -> Graph:
        graph = read_fst(self.folder / name)
        if (graph.arcs["label"] >= len(labels)).any() or (
            graph.arcs["word"] >= len(self.words)
        ).any():
            raise SonorantError(
                f"{self.folder / name} has numbers that phones.txt or words.txt lacks. "
                "Give files that were made together."
            )
        return graph

    @cached_property
    def _lexicon_graph(self) -> tuple[Graph, list[list[tuple[int, int, float, int]]]]:
        graph = self._read_graph("L.fst", self._symbols)
        arcs, first = graph.arcs.tolist(), graph.first_arc.tolist()
        return graph, [arcs[first[n] : first[n + 1]] for n in range(len(graph.final))]

    @cached_property
    def _optional_silence(self) -> tuple[int, float]:
        """The optional silence's id, and the cost of taking it at the start."""
        graph, arcs = self._lexicon_graph
        for label, word, cost, target in arcs[graph.start]:
            labels = [label] if label else [arc[0] for arc in arcs[target] if not arc[1]]
            if not word and (silences := [n for n in labels if n in self._base_phones]):
                return silences[0], cost
        raise SonorantError(
            f"{self.folder / 'L.fst'} has no optional silence. Make it with --sil-prob above 0."
        )

    @cached_property
    def _pronunciations(self) -> list[tuple[str, tuple[str, ...], float]]:
        """The word, phones and cost of each path from a word's arc to a node that words share."""
        graph, arcs = self._lexicon_graph
        entering = np.unique(graph.arcs[["target", "word"]][graph.arcs["word"] > 0])["target"]
        in_degrees = np.bincount(graph.arcs["target"][graph.arcs["word"] == 0], minlength=len(arcs))
        shared = (in_degrees + np.bincount(entering, minlength=len(arcs)) > 1) | np.isfinite(
            graph.final
        )
        is_shared = shared.tolist()
        pronunciations = []
        for label, word, cost, node in graph.arcs[graph.arcs["word"] > 0].tolist():
            labels = [label]
            while not is_shared[node] and arcs[node] and len(labels) < _MOST_ARCS:
                label, _, arc_cost, node = min(arcs[node])  # An epsilon sorts before a pause.
                labels.append(label)
                cost += arc_cost
            phones = tuple(self._base_phones[n] for n in labels if n in self._base_phones)
            if not _DISAMBIGUATION.fullmatch(self.words[word] or "<eps>"):
                pronunciations.append((self.words[word], phones, cost))
        return pronunciations
