"""The trained form of every bundled system: a first pass, any rescorers, and their weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import NBest, Weights
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.transcript import Transcript
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.rescoring import Combiner
from sonorant.interfaces.search import Decoder
from sonorant.options import Settings, apply_settings, option, part, refuse_unknown
from sonorant_systems.acoustics import Acoustics, Adaptation
from sonorant_systems.aligner import align_batch


class Rescorer(Protocol):
    def rescore(self, frames: Array, nbest: NBest) -> NBest:
        """Return the list with a further score, without any hypothesis that cannot have one."""


@dataclass(frozen=True)
class _DecodingOptions:
    decoder: Decoder = part("decoder", "beam", "searches")
    combiner: Combiner = part("combiner", "linear", "ranks hypotheses")
    nbest: int = option(50, "hypotheses kept for rescoring and confidences", least=1)


@dataclass(frozen=True)
class HmmRecogniser:
    """The search runs with `search_weights`; `weights` then rank its `list_size` best strings."""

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

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        return [
            Transcript(self.combiner.rank(nbest, self.weights), self.weights, batch.shift)
            if nbest
            else None
            for nbest in self.rescored(*self.first_pass(batch, max(count, self.list_size)))
        ]

    def align(self, batch: Batch) -> list[Transcript | None]:
        lists = self.forced(batch)[1]
        return [Transcript(n, self.search_weights, batch.shift) if n else None for n in lists]

    def forced(self, batch: Batch) -> tuple[Batch, list[NBest | None]]:
        """Return the frames as the model saw them, and each transcript as a list of one."""
        texts = [self.lexicon.vocabulary.tokenise(u.words or ()) for u in batch.utterances]
        graphs = [self.transcript_graph(words) for words in texts]
        batch, lists = self.acoustics.transform(batch), []
        if self.acoustics.adaptation:
            batch = self._adapted(self.acoustics.adaptation, batch, graphs)[0]
        for (_, frames), graph, words in zip(batch, graphs, texts, strict=True):
            nbest = replace(self, graph=graph).search(self.acoustics.model, frames, 1)
            # Unknown words keep their spelling.
            lists.append(nbest and replace(nbest, words=(words,)))
        return batch, lists

    def with_settings(self, settings: Settings) -> "HmmRecogniser":
        chosen = apply_settings(
            _DecodingOptions(self.decoder, self.combiner, self.list_size), settings
        )
        refuse_unknown(settings, [chosen])
        changed = replace(
            self, decoder=chosen.decoder, combiner=chosen.combiner, list_size=chosen.nbest
        )
        # A decoder's options may shape its graph.
        return changed if changed.decoder == self.decoder else changed.with_language(None, None)

    def with_language(self, lexicon: Lexicon | None, lm: NGramModel | None) -> "HmmRecogniser":
        lexicon, lm = lexicon or self.lexicon, lm or self.lm
        graph = self.decoder.language_graph(lm, lexicon, self.acoustics.model)
        return replace(self, lexicon=lexicon, lm=lm, graph=graph)

    def first_pass(self, batch: Batch, count: int) -> tuple[Batch, list[NBest | None]]:
        """Return the frames as the model saw them, and the `count` best of each utterance."""
        batch = self.acoustics.transform(batch)
        if self.acoustics.adaptation:
            return self._adapted_pass(self.acoustics.adaptation, batch, count)
        return batch, [self.search(self.acoustics.model, frames, count) for _, frames in batch]

    def rescored(self, batch: Batch, lists: Sequence[NBest | None]) -> list[NBest | None]:
        results = list(lists)
        for rescorer in self.rescorers:
            pairs = zip(batch, results, strict=True)
            results = [nbest and rescorer.rescore(frames, nbest) for (_, frames), nbest in pairs]
        return results

    def search(self, model: AcousticModel, frames: Array, count: int) -> NBest | None:
        lattice = self.decoder.search(self.graph, model, frames, self.search_weights)
        if lattice is None:
            return None
        return self.decoder.nbest(lattice, self.lexicon, self.search_weights, count)

    def transcript_graph(self, words: Sequence[str]) -> SearchGraph:
        numbers = self.lexicon.encode(words)
        return self.decoder.transcript_graph(numbers, self.lexicon, self.acoustics.model)

    def _adapted_pass(
        self, adaptation: Adaptation, plain: Batch, count: int
    ) -> tuple[Batch, list[NBest | None]]:
        """Adapt each speaker to what the last search heard, and search again."""
        lists = [self.search(adaptation.unadapted, frames, count) for _, frames in plain]
        for _ in range(self.adaptations):
            graphs = [self.transcript_graph(nbest.words[0] if nbest else ()) for nbest in lists]
            adapted, enough = self._adapted(adaptation, plain, graphs)
            lists = [
                self.search(self.acoustics.model, frames, count) if trusted else nbest
                for (_, frames), trusted, nbest in zip(adapted, enough, lists, strict=True)
            ]
        return adapted, lists

    def _adapted(
        self, adaptation: Adaptation, plain: Batch, graphs: Sequence[SearchGraph]
    ) -> tuple[Batch, Array]:
        """Return the batch adapted to the words of `graphs`, and where that can be trusted."""
        alignment = align_batch(self.decoder, adaptation.unadapted, plain, graphs)
        adapted = adaptation.adapt(plain, alignment)
        alignment = align_batch(self.decoder, adaptation.target, adapted, graphs)
        enough = adaptation.adapter.has_enough(plain, alignment)
        return adaptation.adapt(plain, alignment, adapted), enough
