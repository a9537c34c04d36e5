"""The decoder plugin."""

import math
from dataclasses import dataclass

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.options import option
from sonorant_decoder.context import searchable, to_hmms
from sonorant_decoder.grammar import sentence_graph
from sonorant_decoder.nbest import best_strings
from sonorant_decoder.search import Pruning, beam_search
from sonorant_decoder.spelling import spell
from sonorant_decoder.traceback import best_alignment, pruned_lattice

_ALIGNMENT_WEIGHTS = Weights(lm_weight=10.0)


@dataclass(frozen=True)
class BeamDecoder:
    """Viterbi beam search over a compiled graph. Beams are in the language model's log units."""

    beam: float = option(16.0, "wider is slower, and loses fewer good paths", above=0)
    lattice_beam: float = option(10.0, "wider gives richer lattices and N-best lists", least=0)
    max_active: int = option(3000, "most phone HMMs alive at once; bounds the time", least=1)
    align_beam: float = option(16.0, "first beam of forced alignment; widened if it fails", above=0)
    pause: float = option(0.5, "probability of a pause between two words", above=0, most=0.999)

    def language_graph(self, lm: NGramModel, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        from sonorant_decoder.compiler import compile_graph

        return compile_graph(lm, lexicon, model, self.pause)

    def transcript_graph(self, words: Array, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return searchable(*to_hmms(spell(sentence_graph(words), lexicon, self.pause), model))

    def search(
        self, graph: SearchGraph, model: AcousticModel, frames: Array, weights: Weights
    ) -> Lattice | None:
        scores = model.log_scores(frames, graph.states)
        for widening in (1, 2, 8):
            pruning = Pruning(
                float(self.beam * widening), float(self.lattice_beam), self.max_active * widening
            )
            if trail := beam_search(graph, model.topology, scores, weights, pruning):
                return pruned_lattice(trail, graph, weights, pruning.lattice_beam)
        return None

    def align(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> Alignment | None:
        scores = model.log_scores(frames, graph.states)
        for widening in (1, 4, 16, math.inf):
            pruning = Pruning(float(self.align_beam * widening), 0.0, len(graph.graph.arcs))
            if trail := beam_search(graph, model.topology, scores, _ALIGNMENT_WEIGHTS, pruning):
                return best_alignment(trail, graph, model.topology, scores)
        return None

    def nbest(self, lattice: Lattice, lexicon: Lexicon, weights: Weights, count: int) -> NBest:
        return best_strings(lattice, lexicon.words, weights, count)
