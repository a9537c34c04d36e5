"""Searches a batch of utterances, in two passes if the model adapts to speakers.

The first pass finds words with the unadapted model. fMLLR transforms are estimated from their
alignment, and the second pass searches the adapted frames, as Kaldi's `decode_fmllr.sh` does.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.data.graph import Grammar, SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.search import Decoder, Language
from sonorant_systems.acoustics import Acoustics, Adaptation
from sonorant_systems.graph_cache import cached_hclg
from sonorant_systems.new_words import as_pronounced
from sonorant_systems.verification import match_probability

_COMPILING = threading.Lock()  # One thread compiles HCLG while the others wait for it.


@dataclass(frozen=True)
class CompiledLanguage:
    """A lexicon and a language model, and the HCLG `graph` that they make with one context tree.

    Without a `graph`, it is compiled when it is first searched. Alignment never needs it.
    """

    lexicon: Lexicon
    lm: Language
    graph: SearchGraph | None = None

    @property
    def rejects_others(self) -> bool:
        return isinstance(self.lm, Grammar) and self.lm.rejects_others

    def hclg(self, decoder: Decoder, model: AcousticModel) -> SearchGraph:
        if self.graph:
            return self.graph
        with _COMPILING:
            if not self._compiled and self.rejects_others:  # This is too quick to be worth a file.
                self._compiled.append(decoder.language_graph(self.lm, self.lexicon, model))
            elif not self._compiled:
                self._compiled.append(cached_hclg(decoder, self.lm, self.lexicon, model))
        return self._compiled[0]

    @cached_property
    def _compiled(self) -> list[SearchGraph]:
        """The graph, once it is compiled. It is no field, so that it is not saved."""
        return []


@dataclass(frozen=True)
class SearchOptions:
    """How to search. A model that adapts does so `adaptations` times, after a `first_pass` each."""

    decoder: Decoder
    weights: Weights
    first_pass: Decoder | None = None
    adaptations: int = 1


@dataclass(frozen=True)
class Searcher:
    """Turns features into lattices."""

    acoustics: Acoustics
    language: CompiledLanguage
    options: SearchOptions

    @property
    def hclg(self) -> SearchGraph:
        return self.language.hclg(self.options.decoder, self.acoustics.model)

    def lattices(
        self, batch: Batch, graphs: Sequence[SearchGraph] = ()
    ) -> tuple[Batch, Iterator[Lattice | None]]:
        """Return the frames as the model sees them, and each utterance's lattice as it is found.

        `graphs` has one for each utterance, to be searched in place of HCLG.
        """
        return self.lattices_of(self.acoustics.transform(batch), graphs)

    def lattices_of(
        self, features: Batch, graphs: Sequence[SearchGraph] = ()
    ) -> tuple[Batch, Iterator[Lattice | None]]:
        """Do as `lattices` does, with frames that are already transformed."""
        graphs = graphs or [self.hclg] * len(features.utterances)
        if adaptation := self.acoustics.adaptation:
            return self._adapted_lattices(adaptation, features, graphs)
        pairs = zip(features, graphs, strict=True)
        return features, (self.lattice(frames, graph) for (_, frames), graph in pairs)

    def lattice(self, frames: Array, graph: SearchGraph | None = None) -> Lattice | None:
        """Search (T, D) frames that are already transformed and adapted."""
        graph, options = graph or self.hclg, self.options
        return options.decoder.search(graph, self.acoustics.model, frames, options.weights)

    def match_probability(self, frames: Array) -> float:
        """Return the probability that transformed (T, D) frames are a sentence of the grammar.

        They are judged unadapted, since adapting to a wrong sentence would make it fit.
        """
        model, best = self.acoustics.unadapted, self.unadapted_best(frames)
        return match_probability(model, frames, best.segments_of(0)) if best else 0.0

    def unadapted_best(self, frames: Array) -> NBest | None:
        model, options = self.acoustics.unadapted, self.options
        lattice = options.decoder.search(self.hclg, model, frames, options.weights)
        return self.nbest(lattice, 1) if lattice else None

    def nbest(self, lattice: Lattice, count: int) -> NBest:
        """Return the `count` best word strings by the search's own weights."""
        options = self.options
        return options.decoder.nbest(lattice, self.language.lexicon, options.weights, count)

    def transcript_graph(self, words: Sequence[str]) -> SearchGraph:
        lexicon, model = self.language.lexicon, self.acoustics.model
        return self.options.decoder.transcript_graph(lexicon.encode(words), lexicon, model)

    def adapted_to_references(
        self, batch: Batch
    ) -> tuple[Batch, list[tuple[str, ...]], list[SearchGraph]]:
        """Return the frames adapted to the utterances' own words, those words, and their graphs."""
        vocabulary = self.language.lexicon.vocabulary
        references = [vocabulary.tokenise(u.words or ()) for u in batch.utterances]
        graphs = list(map(self.transcript_graph, references))
        features = self.acoustics.transform(batch)
        if adaptation := self.acoustics.adaptation:
            features, _ = adaptation.to_words(self.options.decoder, features, graphs)
        return features, references, graphs

    def scored_references(self, batch: Batch) -> tuple[Batch, list[NBest | None]]:
        """Return the frames as the model sees them, and each reference as a scored list of one."""
        features, references, graphs = self.adapted_to_references(batch)
        lists: list[NBest | None] = []
        for (_, frames), graph, words in zip(features, graphs, references, strict=True):
            lattice = self.lattice(frames, graph)
            # The reference's own words are put back, so that unknown words keep their spelling.
            lists.append(replace(self.nbest(lattice, 1), words=(words,)) if lattice else None)
        return features, lists

    def _adapted_lattices(
        self, adaptation: Adaptation, unadapted: Batch, graphs: Sequence[SearchGraph]
    ) -> tuple[Batch, Iterator[Lattice | None]]:
        decoder, weights = self.options.decoder, self.options.weights
        model = unadapted_model = self.acoustics.before_adaptation
        adapted = unadapted
        for _ in range(self.options.adaptations):
            pairs = zip(adapted, graphs, strict=True)
            hypotheses = [self._first_pass(model, frames, graph) for (_, frames), graph in pairs]
            adapted, has_enough = adaptation.to_words(decoder, unadapted, hypotheses)
            model = self.acoustics.model
        # A speaker who says too little to estimate a transform is searched unadapted.
        utterances = zip(adapted, unadapted, has_enough, graphs, strict=True)
        return adapted, (
            self.lattice(frames, graph)
            if is_adapted
            else decoder.search(graph, unadapted_model, original, weights)
            for (_, frames), (_, original), is_adapted, graph in utterances
        )

    def _first_pass(self, model: AcousticModel, frames: Array, graph: SearchGraph) -> SearchGraph:
        """Return the graph of the best hypothesis of a quick search."""
        decoder = self.options.first_pass or self.options.decoder
        lattice = decoder.search(graph, model, frames, self.options.weights)
        if lattice is None:
            return self.transcript_graph(())
        best = self.nbest(lattice, 1)
        if lattice.spelled is None:
            return self.transcript_graph(best.words[0])
        words, lexicon = as_pronounced(best, self.language.lexicon)
        return self.options.decoder.transcript_graph(words, lexicon, self.acoustics.model)
