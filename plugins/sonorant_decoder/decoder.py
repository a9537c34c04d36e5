"""The decoder plugin."""

import math
from dataclasses import dataclass

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.graph import Grammar, Graph, SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.search import Language
from sonorant.options import option
from sonorant_decoder.context import searchable, to_hmms
from sonorant_decoder.grammar import language_graph, sentence_graph
from sonorant_decoder.nbest import best_strings
from sonorant_decoder.scores import Scores
from sonorant_decoder.search import Pruning
from sonorant_decoder.spelling import lexicon_graph, spell
from sonorant_decoder.traceback import as_lattice, best_alignment
from sonorant_decoder.trail import Trail, beam_search

_ALIGNMENT_WEIGHTS = Weights(lm_weight=10.0)
_WIDER = (1, 2, 4, 16)
_MOST_EXACT = 1 << 31  # arcs × frames: about a minute


@dataclass(frozen=True)
class BeamDecoder:
    """Viterbi beam search over a compiled graph. Beams are in the language model's log units."""

    beam: float = option(16.0, "wider is slower, and loses fewer good paths", above=0)
    lattice_beam: float = option(10.0, "wider gives richer lattices and N-best lists", least=0)
    max_active: int = option(3000, "most phone HMMs alive at once; bounds the time", least=1)
    align_beam: float = option(16.0, "first beam of forced alignment; widened if it fails", above=0)
    pause: float = option(0.5, "probability of a pause between two words", above=0, most=0.999)

    @property
    def graph_options(self) -> tuple[float]:
        """The options on which a compiled graph depends."""
        return (self.pause,)

    def language_graph(self, lm: Language, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        from sonorant_decoder.compiler import compile_graph

        return compile_graph(lm, lexicon, model, self.pause)

    def transcript_graph(self, words: Array, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return self._spelt(sentence_graph(words), lexicon, model)

    def lattice_graph(self, words: Grammar, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile another decoder's lattice, whose costs allow for pauses already."""
        graph = language_graph(words, lexicon)
        graph.arcs["cost"] += math.log(1 - self.pause) * (graph.arcs["label"] >= 0)
        return self._spelt(graph, lexicon, model)

    def word_graphs(self, lm: Language, lexicon: Lexicon) -> tuple[Graph, Graph]:
        """Return the two graphs that Kaldi calls L and G."""
        return lexicon_graph(lexicon, self.pause), language_graph(lm, lexicon)

    def search(
        self, graph: SearchGraph, model: AcousticModel, frames: Array, weights: Weights
    ) -> Lattice | None:
        pruning = Pruning(float(self.beam), float(self.lattice_beam), self.max_active)
        trail = _widened(graph, model, Scores(graph, model, frames), weights, pruning, tidy=True)
        return trail and as_lattice(trail, graph, weights)

    def align(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> Alignment | None:
        scores = Scores(graph, model, frames, keep=True)
        pruning = Pruning(float(self.align_beam), 0.0, self.max_active)
        trail = _widened(graph, model, scores, _ALIGNMENT_WEIGHTS, pruning, tidy=False)
        return trail and best_alignment(trail, graph, model.topology, scores)

    def nbest(self, lattice: Lattice, lexicon: Lexicon, weights: Weights, count: int) -> NBest:
        return best_strings(lattice, lexicon.words, weights, count)

    def _spelt(self, words: Graph, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return searchable(*to_hmms(spell(words, lexicon, self.pause), model), model.topology)


def _widened(
    graph: SearchGraph,
    model: AcousticModel,
    scores: Scores,
    weights: Weights,
    first: Pruning,
    tidy: bool,
) -> Trail | None:
    """Search with ever wider beams until a path ends. The last search is exact, if time allows."""
    arcs = len(graph.graph.arcs)
    attempts = [Pruning(first.beam * n, first.lattice_beam, first.max_active * n) for n in _WIDER]
    exact = [Pruning(math.inf, 0.0, arcs)] * (arcs * len(scores) <= _MOST_EXACT)
    for pruning in attempts + exact:
        if trail := beam_search(graph, model.topology, scores, weights, pruning, tidy):
            return trail
    return None
