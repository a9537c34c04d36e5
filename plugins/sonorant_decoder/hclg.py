"""Compiles a language model, a lexicon and HMMs into one small graph, HCLG, with kaldifst.

The recipe is min(det(HC ∘ min(det(L ∘ G)))), as in Kaldi's mkgraph.sh (Mohri, Pereira and Riley,
2002). The labels of the result are whole HMMs, so there are no self-loops to add.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import kaldifst
import numpy as np

from sonorant.data import Array
from sonorant.data.graph import EPSILON, Grammar, Graph, SearchGraph
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import GramIndex
from sonorant.errors import SonorantError
from sonorant.formats.kaldi import openfst
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.search import Language
from sonorant.runtime.executor import available_megabytes
from sonorant_decoder.context import SPELLED, search_graph, to_hmms
from sonorant_decoder.grammar import language_graph
from sonorant_decoder.lexicon import lexicon_graph
from sonorant_decoder.minimise import minimised
from sonorant_decoder.new_words import with_phone_ngram, with_unknown_word

# OpenFst has no negative labels, so disambiguation symbols are numbered from here.
_SYMBOLS = 1 << 28
_DELTA = 1e-4  # Costs closer than this count as equal.
# Peak memory, as measured on a 20,000-word trigram: for each n-gram, and each arc with a context.
_GRAM_BYTES, _ARC_BYTES = 1500, 150
_MARGIN = 0.7  # An error suggests a size that would take this share of the free memory.


def compile_hclg(lm: Language, lexicon: Lexicon, model: AcousticModel, pause: float) -> SearchGraph:
    _check_memory(lm.size, lm.size * _GRAM_BYTES)
    l_fst, g_fst = map(_to_fst, _word_graphs(lm, lexicon, pause))
    kaldifst.arcsort(l_fst, sort_type="olabel")
    kaldifst.arcsort(g_fst, sort_type="ilabel")
    lg_fst = kaldifst.StdVectorFst(kaldifst.compose(l_fst, g_fst))
    if not lg_fst.num_states:
        raise SonorantError("The language model allows no sentence of the lexicon's words.")
    graph, phones, pdfs = _share_hmms(*to_hmms(_determinised_and_minimised(lg_fst), model))
    _check_memory(lm.size, len(graph.arcs) * _ARC_BYTES)
    graph = _sorted_by_cost(_determinised_and_minimised(_to_fst(graph)))
    phones, spelled = phones % SPELLED, phones >= SPELLED
    search = search_graph(graph, phones, pdfs, model.topology.of_hmms(phones, pdfs))
    return replace(search, by_cost=True, spelled=spelled if spelled.any() else None)


def _word_graphs(lm: Language, lexicon: Lexicon, pause: float) -> tuple[Graph, Graph]:
    """Return L and G. An n-gram may allow new words, but a grammar means only what it says."""
    pronunciations, words = lexicon_graph(lexicon, pause), language_graph(lm, lexicon)
    if lexicon.new_words is None or isinstance(lm, Grammar):
        return pronunciations, words
    return (
        with_phone_ngram(pronunciations, lexicon, lexicon.new_words.phone_lm),
        with_unknown_word(words, lexicon.new_words.rate),
    )


def _check_memory(grams: int, needed: float) -> None:
    if needed > (free := available_megabytes() * 2**20):
        raise SonorantError(
            f"The graph of this language model needs about {needed / 2**30:.1f} GB to build, and "
            f"{free / 2**30:.1f} GB are free. Make it smaller with `sonorant lm prune --size "
            f"{int(_MARGIN * grams * free / needed)}`, and give the whole one as --rescore-lm."
        )


def _sorted_by_cost(graph: Graph) -> Graph:
    order = np.argsort(graph.arcs["cost"], kind="stable")
    return Graph.from_arcs(graph.sources[order], graph.arcs.take(order), graph.final, graph.start)


def _share_hmms(graph: Graph, phones: Array, pdfs: Array) -> tuple[Graph, Array, Array]:
    """Give equal HMMs one label, so that determinisation can merge their arcs."""
    hmms = np.column_stack([phones, pdfs])
    kept, numbers = np.unique(GramIndex(hmms).find(hmms), return_inverse=True)
    graph.arcs["label"][graph.arcs["label"] >= 0] = numbers
    return graph, phones[kept], pdfs[kept]


def _determinised_and_minimised(fst: Any) -> Graph:
    # Summing probabilities, rather than taking the best, gives a truer look-ahead for pruning.
    kaldifst.determinize_star(fst, delta=_DELTA, use_log=True)
    return minimised(_from_fst(fst), _DELTA)


def _to_fst(graph: Graph) -> Any:
    arcs = graph.arcs.copy()
    for side in ("label", "word"):
        arcs[side] = np.where(arcs[side] < EPSILON, _SYMBOLS - arcs[side], arcs[side] + 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.fst")
        openfst.write_fst(path, replace(graph, arcs=arcs))
        return kaldifst.StdVectorFst.read(str(path))


def _from_fst(fst: Any) -> Graph:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.fst")
        kaldifst.StdConstFst(fst).write(str(path))
        graph = openfst.read_fst(path)
    arcs = graph.arcs
    for side in ("label", "word"):
        arcs[side] = np.where(arcs[side] > _SYMBOLS, _SYMBOLS - arcs[side], arcs[side] - 1)
    return Graph.from_arcs(graph.sources, arcs, graph.final, graph.start)
