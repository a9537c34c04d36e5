"""The trained form of every bundled system: a first pass, any rescorers, and their weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from sonorant.data import Array
from sonorant.data.alignment import word_spans
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.transcript import Transcript
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import Combiner
from sonorant.interfaces.search import Decoder
from sonorant.lattices.paths import pruned
from sonorant.lattices.posteriors import word_links
from sonorant.lattices.rescoring import LanguageSwap
from sonorant.options import Settings, apply_settings, option, part, refuse_unknown
from sonorant_systems.acoustics import Acoustics, Adaptation
from sonorant_systems.aligner import align_batch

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


@dataclass(frozen=True)
class HmmRecogniser:
    """The search runs with `search_weights`; `weights` then rank its `list_size` best strings.

    Rescorers see those lists or, with a `rescoring_beam`, the lattice. `rough`, if given, makes the
    searches that only serve adaptation. `larger_lm` replaces the scores of `lm` after the search.
    """

    acoustics: Acoustics
    decoder: Decoder
    combiner: Combiner
    lexicon: Lexicon
    lm: NGramModel
    graph: SearchGraph
    list_size: int
    search_weights: Weights
    weights: Weights
    rescorers: tuple[Rescorer, ...] = ()
    adaptations: int = 1
    rescoring_beam: float = 0.0
    rough: Decoder | None = None
    larger_lm: NGramModel | None = None

    def recognise(
        self, batch: Batch, count: int, lattices: bool = False
    ) -> list[Transcript | None]:
        return self.transcripts(*self.lattices(batch), count, lattices)

    def align(self, batch: Batch) -> list[Transcript | None]:
        lists = self.forced(batch)[1]
        return [Transcript(n, self.search_weights, batch.shift) if n else None for n in lists]

    def with_settings(self, settings: Settings) -> "HmmRecogniser":
        own = _DecodingOptions(self.decoder, self.combiner, self.list_size, self.rescoring_beam)
        chosen = apply_settings(own, settings)
        refuse_unknown(settings, [chosen])
        changed = replace(self, decoder=chosen.decoder, combiner=chosen.combiner)
        changed = replace(changed, list_size=chosen.nbest, rescoring_beam=chosen.rescoring_beam)
        before, after = (getattr(r.decoder, "graph_options", r.decoder) for r in (self, changed))
        return changed if before == after else changed.with_language(None, None)

    def with_language(self, lexicon: Lexicon | None, lm: NGramModel | None) -> "HmmRecogniser":
        lexicon, lm = lexicon or self.lexicon, lm or self.lm
        graph = self.decoder.language_graph(lm, lexicon, self.acoustics.model)
        return replace(self, lexicon=lexicon, lm=lm, graph=graph)

    def with_larger_lm(self, lm: NGramModel) -> "HmmRecogniser":
        return replace(self, larger_lm=lm)

    def lattices(self, batch: Batch) -> tuple[Batch, Iterator[Lattice | None]]:
        """Return the frames as the model saw them, and each utterance's lattice as it is found."""
        plain = seen = self.acoustics.transform(batch)
        model, adaptation = self.acoustics.model, self.acoustics.adaptation
        if not adaptation:
            return seen, (self.search(model, frames) for _, frames in seen)
        for turn in range(self.adaptations):
            heard = [self._heard(model if turn else adaptation.unadapted, f) for _, f in seen]
            seen, enough = self._adapted(adaptation, plain, list(map(self.transcript_graph, heard)))
        return seen, (
            self.search(model, frames) if trusted else self.search(adaptation.unadapted, original)
            for (_, frames), (_, original), trusted in zip(seen, plain, enough, strict=True)
        )

    def transcripts(
        self, seen: Batch, lattices: Iterable[Lattice | None], count: int, keep: bool = False
    ) -> list[Transcript | None]:
        """Rescore and rank the lattices of the frames `seen`. With `keep`, results hold them."""
        return [
            lattice and self._transcript(frames, lattice, count, seen.shift, keep)
            for (_, frames), lattice in zip(seen, lattices, strict=True)
        ]

    def forced(self, batch: Batch) -> tuple[Batch, list[NBest | None]]:
        """Return the frames as the model saw them, and each transcript as a list of one."""
        texts = [self.lexicon.vocabulary.tokenise(u.words or ()) for u in batch.utterances]
        graphs = [self.transcript_graph(words) for words in texts]
        batch, lists = self.acoustics.transform(batch), []
        if self.acoustics.adaptation:
            batch = self._adapted(self.acoustics.adaptation, batch, graphs)[0]
        for (_, frames), graph, words in zip(batch, graphs, texts, strict=True):
            lattice = replace(self, graph=graph).search(self.acoustics.model, frames)
            # Unknown words keep their spelling.
            lists.append(lattice and replace(self.first_list(lattice, 1), words=(words,)))
        return batch, lists

    def search(self, model: AcousticModel, frames: Array) -> Lattice | None:
        return self.decoder.search(self.graph, model, frames, self.search_weights)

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
        return self.larger_lm and LanguageSwap(self.lexicon.words, self.lm, self.larger_lm)

    def _transcript(
        self, frames: Array, lattice: Lattice, count: int, shift: float, keep: bool
    ) -> Transcript:
        lattice, posteriors = self.rescored(frames, lattice), None
        nbest = self.listed(frames, lattice, max(count, self.list_size))
        nbest = self.combiner.rank(nbest, self.weights)
        if self.rescoring_beam:
            middles = word_spans(nbest.segments_of(0)).mean(axis=1)
            words = self.lexicon.encode(nbest.words[0])
            posteriors = word_links(lattice, self.weights).posteriors_at(words, middles)
        return Transcript(nbest, self.weights, shift, posteriors, lattice if keep else None)

    def _heard(self, model: AcousticModel, frames: Array) -> tuple[str, ...]:
        decoder = self.rough or self.decoder
        lattice = decoder.search(self.graph, model, frames, self.search_weights)
        return self.first_list(lattice, 1).words[0] if lattice else ()

    def _adapted(
        self, adaptation: Adaptation, plain: Batch, graphs: Sequence[SearchGraph]
    ) -> tuple[Batch, Array]:
        """Return the batch adapted to the words of `graphs`, and where that can be trusted."""
        alignment = align_batch(self.decoder, adaptation.unadapted, plain, graphs)
        adapted = adaptation.adapt(plain, alignment)
        alignment = align_batch(self.decoder, adaptation.target, adapted, graphs)
        enough = adaptation.adapter.has_enough(plain, alignment)
        return adaptation.adapt(plain, alignment, adapted), enough
