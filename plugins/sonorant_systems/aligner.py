"""Aligns batches to their transcripts with any decoder."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import Alignment, BatchAlignment
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.errors import SonorantError
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.search import Decoder
from sonorant.runtime.workspace import Workspace


class _Graphs(NamedTuple):
    utterances: tuple[Utterance, ...]
    graphs: list[SearchGraph]


class TranscriptAligner:
    """Keeps the graphs of the last transcripts and tree, since training aligns them repeatedly."""

    def __init__(self, decoder: Decoder, lexicon: Lexicon, workspace: Workspace) -> None:
        self.decoder, self.lexicon, self.workspace = decoder, lexicon, workspace
        self._tree: ContextTree | None = None
        self._graphs: Sequence[_Graphs] = ()

    @property
    def phone_count(self) -> int:
        return len(self.lexicon.phones)

    def align(self, model: AcousticModel, batches: Sequence[Batch]) -> Sequence[BatchAlignment]:
        decoder, compile_batch = self.decoder, partial(_compiled, self.decoder, self.lexicon, model)
        if model.tree is not self._tree or len(batches) != len(self._graphs):
            self._tree, self._graphs = (
                model.tree,
                self.workspace.map_to_disk(compile_batch, batches),
            )

        def aligned(batch: Batch, cached: _Graphs) -> BatchAlignment:
            graphs = cached if cached.utterances == batch.utterances else compile_batch(batch)
            return align_batch(decoder, model, batch, graphs.graphs)

        return _require_some(self.workspace.map_to_disk(aligned, batches, self._graphs))

    def spread(self, topology: Topology, batches: Sequence[Batch]) -> Sequence[BatchAlignment]:
        def spread_batch(batch: Batch) -> BatchAlignment:
            paths = [self._spread(topology, u.words or (), len(frames)) for u, frames in batch]
            return BatchAlignment.join(paths, batch.offsets)

        return _require_some(self.workspace.map_to_disk(spread_batch, batches))

    def _spread(self, topology: Topology, words: Sequence[str], frames: int) -> Alignment | None:
        """Share the frames evenly over the first pronunciations, with a pause at each end."""
        variants = self.lexicon.first_variant[self.lexicon.encode(words)]
        labels = np.concatenate([[PAUSE], *map(self.lexicon.labels_of, variants), [PAUSE]])
        sizes = topology.sizes[labels // WORD_POSITIONS]
        if frames < sizes.sum():
            return None
        edges = np.linspace(0, frames, sizes.sum() + 1).astype(int)
        ends = np.cumsum(sizes)
        hmm_states: Array = np.arange(sizes.sum()) - np.repeat(ends - sizes, sizes)
        segments = np.column_stack([labels, edges[ends - sizes], edges[ends]]).astype(np.int32)
        return Alignment(segments, np.repeat(hmm_states, np.diff(edges)).astype(np.int8))


def _compiled(decoder: Decoder, lexicon: Lexicon, model: AcousticModel, batch: Batch) -> _Graphs:
    numbers = (lexicon.encode(utterance.words or ()) for utterance in batch.utterances)
    return _Graphs(batch.utterances, [decoder.transcript_graph(n, lexicon, model) for n in numbers])


def align_batch(
    decoder: Decoder, model: AcousticModel, batch: Batch, graphs: Sequence[SearchGraph]
) -> BatchAlignment:
    pairs = zip(graphs, batch, strict=True)
    paths = [decoder.align(graph, model, frames) for graph, (_, frames) in pairs]
    return BatchAlignment.join(paths, batch.offsets)


def _require_some(alignments: Sequence[BatchAlignment]) -> Sequence[BatchAlignment]:
    if not any(len(alignment.rows) for alignment in alignments):
        raise SonorantError(
            "Every recording is too short for its transcript. Check that they belong together."
        )
    return alignments
