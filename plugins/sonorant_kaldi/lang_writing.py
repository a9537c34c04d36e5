"""Writes a lang directory: the symbol tables, the lists of phones, `L.fst` and `G.fst`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import BACK_OFF, EPSILON, Graph
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import NOISE, OUTSIDE, PAUSE, WORD_POSITIONS
from sonorant.data.words import UNKNOWN
from sonorant.formats.files import write_lines
from sonorant.formats.kaldi.openfst import write_fst
from sonorant_kaldi.lang_reading import SUFFIXES

_BOUNDARIES = ("nonword", "begin", "internal", "end", "singleton")


def phone_ids(phones: Sequence[str]) -> Array:
    """Return the id that an exported model gives each label. Only a pause lies outside words."""
    labels = np.arange(len(phones) * WORD_POSITIONS)
    used = (labels % WORD_POSITIONS != OUTSIDE) | (labels == PAUSE)
    return (used.cumsum() * used).astype(np.int32)


def word_symbols(lexicon: Lexicon) -> tuple[str, ...]:
    return "<eps>", *lexicon.words, "#0", "<s>", "</s>"


def lang_files(lexicon: Lexicon, disambiguation_count: int) -> dict[str, Iterator[str] | list[str]]:
    """Return the lines of each text file of a lang directory with so many `#n` symbols."""
    ids = phone_ids(lexicon.phones)
    labels = np.flatnonzero(ids).tolist()
    names = [lexicon.phones[n // WORD_POSITIONS] + SUFFIXES[n % WORD_POSITIONS] for n in labels]
    symbols = ["<eps>", *names, *(f"#{n}" for n in range(disambiguation_count))]
    quiet = sum(label // WORD_POSITIONS <= NOISE for label in labels)
    return {
        "phones.txt": (f"{name} {n}" for n, name in enumerate(symbols)),
        "words.txt": (f"{word} {n}" for n, word in enumerate(word_symbols(lexicon))),
        "oov.txt": [UNKNOWN],
        "oov.int": ["1"],
        "phones/disambig.int": map(str, range(len(names) + 1, len(symbols))),
        "phones/silence.csl": [":".join(map(str, range(1, quiet + 1)))],
        "phones/nonsilence.csl": [":".join(map(str, range(quiet + 1, len(names) + 1)))],
        "phones/optional_silence.csl": ["1"],
        "phones/word_boundary.int": (f"{ids[n]} {_BOUNDARIES[n % WORD_POSITIONS]}" for n in labels),
    }


def write_lang(folder: Path, lexicon: Lexicon, lexicon_graph: Graph, grammar: Graph) -> None:
    """Write a lang directory, in which `lexicon_graph` becomes L and `grammar` becomes G."""
    ids = phone_ids(lexicon.phones)
    labels = lexicon_graph.arcs["label"]
    back_off = len(lexicon.words) + 1
    for name, lines in lang_files(lexicon, BACK_OFF + 1 - int(labels.min())).items():
        write_lines(folder / name, lines)

    def words(numbers: Array) -> Array:
        return np.where(numbers == BACK_OFF, back_off, numbers + 1)

    def write(name: str, graph: Graph, inputs: Array, side: str, kept: Array | slice) -> None:
        arcs = graph.arcs.copy()
        arcs["label"], arcs["word"] = inputs, words(arcs["word"])
        sources, arcs = graph.sources[kept], arcs[kept]
        first = Graph.from_arcs(sources, arcs, graph.final).first_arc
        arcs = arcs[np.lexsort((arcs[side], sources))]
        write_fst(folder / name, replace(graph, first_arc=first, arcs=arcs))

    plain = np.where(labels >= 0, ids[labels.clip(0)], 0)
    disambiguated = np.where(labels < EPSILON, ids.max() + 1 + BACK_OFF - labels, plain)
    write("L.fst", lexicon_graph, plain, "word", labels != BACK_OFF)
    write("L_disambig.fst", lexicon_graph, disambiguated, "word", slice(None))
    write("G.fst", grammar, words(grammar.arcs["label"]), "label", slice(None))
