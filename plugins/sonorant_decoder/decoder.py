"""The decoder plugin: it compiles graphs, holds the options of a search, and runs searches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.graph import Grammar, Graph, SearchGraph
from sonorant.data.hmm import Topology
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.interfaces.acoustics import AcousticModel, gaussians_of
from sonorant.interfaces.search import Decodable, Language
from sonorant.options import option
from sonorant_decoder.context import search_graph, to_hmms
from sonorant_decoder.decodable import GaussianDecodable, ModelDecodable
from sonorant_decoder.grammar import language_graph, sentence_graph
from sonorant_decoder.lexicon import compose_with_lexicon, lexicon_graph
from sonorant_decoder.nbest import best_strings, with_spellings
from sonorant_decoder.search import BeamSearch
from sonorant_decoder.token_passing import Pruning
from sonorant_decoder.traceback import best_alignment

_ALIGNMENT_WEIGHTS = Weights(lm_weight=10.0)
_ALIGNMENT_CACHE_BYTES = 64 << 20  # Finding the HMM states reads the scores a second time.
_BEAM_FACTORS = (1, 2, 4, 16)
_MOST_UNPRUNED = 1 << 31  # A search of this many arcs × frames takes about a minute.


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
        if isinstance(lm, Grammar) and lm.rejects_others:
            # A person's grammar may be ambiguous, and then determinising it need never end.
            return self._small_graph(language_graph(lm, lexicon), lexicon, model)
        from sonorant_decoder.hclg import compile_hclg

        return compile_hclg(lm, lexicon, model, self.pause)

    def transcript_graph(self, words: Array, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        return self._small_graph(sentence_graph(words), lexicon, model)

    def lattice_graph(self, words: Grammar, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile another decoder's lattice, whose costs allow for pauses already."""
        graph = language_graph(words, lexicon, keep_unknown=lexicon.new_words is not None)
        graph.arcs["cost"] += math.log(1 - self.pause) * (graph.arcs["label"] >= 0)
        return self._small_graph(graph, lexicon, model)

    def word_graphs(self, lm: Language, lexicon: Lexicon) -> tuple[Graph, Graph]:
        """Return the two graphs that Kaldi calls L and G."""
        return lexicon_graph(lexicon, self.pause), language_graph(lm, lexicon)

    def start(
        self, graph: SearchGraph, weights: Weights, topology: Topology | None = None
    ) -> BeamSearch:
        return BeamSearch(graph, weights, self._pruning, topology)

    def search(
        self, graph: SearchGraph, model: AcousticModel, frames: Array, weights: Weights
    ) -> Lattice | None:
        scores = _decodable(graph, model, frames)
        for pruning in _ever_wider(self._pruning, graph, len(frames)):
            search = BeamSearch(graph, weights, pruning, model.topology)
            search.advance(scores)
            if lattice := search.finish():
                return lattice
        return None

    def align(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> Alignment | None:
        scores = _decodable(graph, model, frames, _ALIGNMENT_CACHE_BYTES)
        first = Pruning(float(self.align_beam), 0.0, self.max_active)
        for pruning in _ever_wider(first, graph, len(frames)):
            search = BeamSearch(graph, _ALIGNMENT_WEIGHTS, pruning, model.topology)
            search.advance(scores)
            if raw_lattice := search.finish_raw():
                return best_alignment(raw_lattice, graph, model.topology, scores)
        return None

    def nbest(self, lattice: Lattice, lexicon: Lexicon, weights: Weights, count: int) -> NBest:
        nbest = best_strings(lattice, lexicon.words, weights, count)
        return nbest if lattice.spelled is None else with_spellings(nbest, lexicon)

    @property
    def _pruning(self) -> Pruning:
        return Pruning(float(self.beam), float(self.lattice_beam), self.max_active)

    def _small_graph(self, words: Graph, lexicon: Lexicon, model: AcousticModel) -> SearchGraph:
        """Compile HCLG without determinising it, which would take longer than its one search."""
        graph, labels, pdfs = to_hmms(compose_with_lexicon(words, lexicon, self.pause), model)
        return search_graph(graph, labels, pdfs, model.topology.of_hmms(labels, pdfs))


def _decodable(
    graph: SearchGraph, model: AcousticModel, frames: Array, cache_bytes: int = 0
) -> Decodable:
    # A language model's graph, which is sorted by cost, soon reaches most pdfs. A transcript's has
    # few active at once, so scoring only those saves time.
    if not graph.by_cost and (gaussians := gaussians_of(model)):
        return GaussianDecodable(gaussians, frames)
    return ModelDecodable(model, frames, cache_bytes)


def _ever_wider(first: Pruning, graph: SearchGraph, frame_count: int) -> Iterator[Pruning]:
    """Yield the beams to try until a path ends. The last prunes nothing, if time allows."""
    for factor in _BEAM_FACTORS:
        yield Pruning(first.beam * factor, first.lattice_beam, first.max_active * factor)
    arc_count = len(graph.graph.arcs)
    if arc_count * frame_count <= _MOST_UNPRUNED:
        yield Pruning(math.inf, 0.0, arc_count)
