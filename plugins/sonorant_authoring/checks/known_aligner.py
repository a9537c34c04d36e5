"""An aligner for the language of tones, whose true boundaries are known."""

from collections.abc import Sequence

import numpy as np

from sonorant.data import offsets_of
from sonorant.data.alignment import Alignment, BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.hmm import Topology
from sonorant.data.phones import WORD_POSITIONS
from sonorant.interfaces.acoustics import AcousticModel
from sonorant_authoring.miniature import LEXICON, PHONE_FRAMES, phone_labels


class KnownAligner:
    """Gives the true phones of `tone_batch`, with their frames shared evenly between HMM states."""

    phone_count = len(LEXICON.phones)

    def align(self, model: AcousticModel, batches: Sequence[Batch]) -> Sequence[BatchAlignment]:
        return self.spread(model.topology, batches)

    def spread(self, topology: Topology, batches: Sequence[Batch]) -> Sequence[BatchAlignment]:
        paths = ([_path(topology, u.words or ()) for u in batch.utterances] for batch in batches)
        return [
            BatchAlignment.join(alignments, batch.offsets)
            for alignments, batch in zip(paths, batches, strict=True)
        ]


def _path(topology: Topology, words: Sequence[str]) -> Alignment:
    labels = phone_labels(words)
    edges = offsets_of([PHONE_FRAMES] * len(labels))
    hmm_states = (
        np.arange(PHONE_FRAMES) * topology.sizes[labels // WORD_POSITIONS, None] // PHONE_FRAMES
    )
    segments = np.column_stack([labels, edges[:-1], edges[1:]])
    return Alignment(segments.astype(np.int32), hmm_states.ravel().astype(np.int8))
