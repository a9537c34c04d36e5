"""The trained form of every bundled system: a first pass, any rescorers, and their weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import word_spans
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.graph import Grammar, SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import Combiner
from sonorant.interfaces.search import Decoder, Language
from sonorant.lattices.hmm_states import link_hmm_states
from sonorant.lattices.paths import pruned
from sonorant.lattices.posteriors import word_links
from sonorant.lattices.rescoring import LanguageSwap
from sonorant.options import Settings, apply_settings, option, part, refuse_unknown
from sonorant_systems.acoustics import Acoustics, GivenScores
from sonorant_systems.mismatch import doubt

RESCORING_BEAM = "rescorers see the lattice pruned to this; wider is slower, and 0 uses lists"
_SWAP_BEAM = 8.0  # paths that the larger language model sees


class Rescorer(Protocol):
    def rescore(self, frames: Array, nbest: NBest) -> NBest:
        """Return the list with a further score, without any hypothesis that cannot have one."""

    def rescore_lattice(self, frames: Array, lattice: Lattice) -> Lattice:
        """Return the lattice with that score on each link."""


@dataclass(frozen=True)
class _DecodingOptions:
    decoder: Decoder = part("decoder", "beam", "searches")
    combiner: Combiner = part("combiner", "linear", "ranks hypotheses")
    nbest: int = option(50, "hypotheses kept for rescoring and confidences", least=1)
    rescoring_beam: float = option(0.0, RESCORING_BEAM, least=0)
    lm_weight: float | None = option(None, "in place of the tuned one", above=0)
    word_penalty: float | None = option(None, "in place of the tuned one")


@dataclass(frozen=True)
class HmmRecogniser:
    """The search runs with `search_weights`; `weights` then rank its `list_size` best strings.

    Rescorers see those lists or, with a `rescoring_beam`, the lattice. `rough`, if given, makes the
    searches that only serve adaptation. `larger_lm` replaces the scores of `lm` after the search.
    `candidates`, by utterance id, are searched in place of `graph`.
    """

    acoustics: Acoustics
    decoder: Decoder
    combiner: Combiner
    lexicon: Lexicon
    lm: Language
    graph: SearchGraph
    list_size: int
    search_weights: Weights
    weights: Weights
    rescorers: tuple[Rescorer, ...] = ()
    adaptations: int = 1
    rescoring_beam: float = 0.0
    rough: Decoder | None = None
    larger_lm: NGramModel | None = None
    keeps_lattices: bool = False
    candidates: dict[str, Grammar] | None = None

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        seen, lattices = self.lattices(batch)
        return [
            self._transcript(frames, lattice, count, seen.shift) if lattice else None
            for (_, frames), lattice in zip(seen, lattices, strict=True)
        ]

    def align(self, batch: Batch) -> list[Transcript | None]:
        seen, texts, graphs = self._transcribed(batch)
        return [
            self._alignment(frames, words, graph, batch.shift)
            for (_, frames), words, graph in zip(seen, texts, graphs, strict=True)
        ]

    def with_settings(self, settings: Settings) -> "HmmRecogniser":
        own = _DecodingOptions(self.decoder, self.combiner, self.list_size, self.rescoring_beam)
        chosen = apply_settings(own, settings)
        refuse_unknown(settings, [chosen])
        changed = replace(self, decoder=chosen.decoder, combiner=chosen.combiner)
        changed = replace(changed, list_size=chosen.nbest, rescoring_beam=chosen.rescoring_beam)
        given = {
            n: v for n in ("lm_weight", "word_penalty") if (v := getattr(chosen, n)) is not None
        }
        changed = replace(changed, search_weights=replace(self.search_weights, **given))
        changed = replace(changed, weights=replace(self.weights, **given))
        before, after = (getattr(r.decoder, "graph_options", r.decoder) for r in (self, changed))
        return changed if before == after else changed.with_language(None, None)

    def with_language(self, lexicon: Lexicon | None, lm: Language | None) -> "HmmRecogniser":
        lexicon, lm = lexicon or self.lexicon, lm or self.lm
        graph = self.decoder.language_graph(lm, lexicon, self.acoustics.model)
        return replace(self, lexicon=lexicon, lm=lm, graph=graph)

    def with_larger_lm(self, lm: NGramModel) -> "HmmRecogniser":
        if isinstance(self.lm, Grammar):
            raise SonorantError(
                "Rescoring takes the first LM's scores out. Give that too, as --lm."
            )
        return replace(self, larger_lm=lm)

    def keeping_lattices(self) -> "HmmRecogniser":
        return replace(self, keeps_lattices=True)

    def within(self, candidates: Mapping[str, Grammar]) -> "HmmRecogniser":
        if self.larger_lm or not hasattr(self.decoder, "lattice_graph"):
            raise SonorantError("Given lattices need the decoder beam, and take no --rescore-lm.")
        return replace(self, candidates=dict(candidates))

    def for_log_likelihoods(self) -> tuple["HmmRecogniser", int]:
        model = self.acoustics.model
        acoustics = Acoustics((), GivenScores(model.topology, model.tree))
        plain = replace(self, acoustics=acoustics, rescorers=(), weights=self.search_weights)
        return plain, model.tree.state_count

    def lattices(self, batch: Batch) -> tuple[Batch, Iterator[Lattice | None]]:
        """Return the frames as the model saw them, and each utterance's lattice as it is found."""
        plain = seen = self.acoustics.transform(batch)
        model, adaptation = self.acoustics.model, self.acoustics.adaptation
        graphs, enough = list(map(self._graph_of, batch.utterances)), [True] * len(batch.utterances)
        first = adaptation.unadapted if adaptation else model
        for turn in range(self.adaptations if adaptation else 0):
            pairs = zip(graphs, seen, strict=True)
            heard = [self._heard(graph, model if turn else first, f) for graph, (_, f) in pairs]
            seen, enough = adaptation.to_words(self.decoder, plain, heard)  # type: ignore[union-attr,assignment]
        return seen, (
            self.search(*((model, frames) if trusted else (first, original)), graph)
            for (_, frames), (_, original), trusted, graph in zip(
                seen, plain, enough, graphs, strict=True
            )
        )

    def forced(self, batch: Batch) -> tuple[Batch, list[NBest | None]]:
        """Return the frames as the model saw them, and each transcript as a scored list of one."""
        (seen, texts, graphs), lists = self._transcribed(batch), []
        for (_, frames), graph, words in zip(seen, graphs, texts, strict=True):
            lattice = self.search(self.acoustics.model, frames, graph)
            # Unknown words keep their spelling.
            lists.append(replace(self.first_list(lattice, 1), words=(words,)) if lattice else None)
        return seen, lists

    def search(
        self, model: AcousticModel, frames: Array, graph: SearchGraph | None = None
    ) -> Lattice | None:
        return self.decoder.search(graph or self.graph, model, frames, self.search_weights)

    def first_list(self, lattice: Lattice, count: int) -> NBest:
        return self.decoder.nbest(lattice, self.lexicon, self.search_weights, count)

    def rescored(self, frames: Array, lattice: Lattice) -> Lattice:
        """Return the lattice with every score that goes on its links."""
        if self._swap:
            lattice = self._swap.apply(lattice, self.search_weights, _SWAP_BEAM)
        for rescorer in self.rescorers if self.rescoring_beam else ():
            near = pruned(lattice, self.search_weights, self.rescoring_beam)
            lattice = rescorer.rescore_lattice(frames, near)
        return lattice

    def listed(self, frames: Array, lattice: Lattice, count: int) -> NBest:
        """Return the `count` best strings of a rescored lattice, with every score."""
        if self.rescoring_beam:
            return self.decoder.nbest(lattice, self.lexicon, self.weights, count)
        nbest = self.first_list(lattice, count)
        for rescorer in self.rescorers:
            nbest = rescorer.rescore(frames, nbest)
        return nbest

    def transcript_graph(self, words: Sequence[str]) -> SearchGraph:
        numbers = self.lexicon.encode(words)
        return self.decoder.transcript_graph(numbers, self.lexicon, self.acoustics.model)

    @cached_property
    def _swap(self) -> LanguageSwap | None:
        if not self.larger_lm or isinstance(self.lm, Grammar):
            return None
        return LanguageSwap(self.lexicon.words, self.lm, self.larger_lm)

    def _graph_of(self, utterance: Utterance) -> SearchGraph:
        if self.candidates is None:
            return self.graph
        decoder: Any = self.decoder
        return decoder.lattice_graph(
            self.candidates[utterance.id], self.lexicon, self.acoustics.model
        )

    def _transcribed(self, batch: Batch) -> tuple[Batch, list[tuple[str, ...]], list[SearchGraph]]:
        """Return the frames adapted to the utterances' own words, those words, and their graphs."""
        texts = [self.lexicon.vocabulary.tokenise(u.words or ()) for u in batch.utterances]
        graphs, seen = list(map(self.transcript_graph, texts)), self.acoustics.transform(batch)
        if self.acoustics.adaptation:
            seen = self.acoustics.adaptation.to_words(self.decoder, seen, graphs)[0]
        return seen, texts, graphs

    def _alignment(
        self, frames: Array, words: tuple[str, ...], graph: SearchGraph, shift: float
    ) -> Transcript | None:
        if not (path := self.decoder.align(graph, self.acoustics.model, frames)):
            return None
        states = path.states(self.acoustics.model.tree)
        scores = {"acoustic": np.zeros(1), "lm": np.zeros(1)}
        nbest = NBest((words,), scores, path.segments, np.array([0, len(path.segments)]))
        worst, at = doubt(self.acoustics.generative, frames, path.segments, states, shift)
        steps = np.column_stack([path.hmm_states, states])
        return Transcript(nbest, Weights(), shift, steps=steps, doubt=worst, doubt_at=at)

    def _transcript(self, frames: Array, lattice: Lattice, count: int, shift: float) -> Transcript:
        lattice, posteriors = self.rescored(frames, lattice), None
        nbest = self.listed(frames, lattice, max(count, self.list_size))
        nbest = self.combiner.rank(nbest, self.weights)
        if self.rescoring_beam:
            middles = word_spans(nbest.segments_of(0)).mean(axis=1)
            words = self.lexicon.encode(nbest.words[0])
            posteriors = word_links(lattice, self.weights).posteriors_at(words, middles)
        if not self.keeps_lattices:
            return Transcript(nbest, self.weights, shift, posteriors)
        steps = link_hmm_states(lattice, self.acoustics.generative, frames)
        return Transcript(nbest, self.weights, shift, posteriors, lattice, steps)

    def _heard(self, graph: SearchGraph, model: AcousticModel, frames: Array) -> SearchGraph:
        """Return the graph of the words that a rough search finds."""
        lattice = (self.rough or self.decoder).search(graph, model, frames, self.search_weights)
        return self.transcript_graph(self.first_list(lattice, 1).words[0] if lattice else ())


def bundled(recogniser: object) -> HmmRecogniser:
    if not isinstance(recogniser, HmmRecogniser):
        raise SonorantError("This needs the model of a bundled system, such as sat.")
    return recogniser
