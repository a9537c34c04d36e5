"""Learns from alignments how often each pronunciation is used."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import LABEL, BatchAlignment
from sonorant.data.features import Batch
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import PAUSE, ends_word
from sonorant_systems.acoustics import Acoustics
from sonorant_systems.aligner import TranscriptAligner

_TIE_BREAK = 0.99  # too slight to overrule a language model that prefers the other word


def learnt_lexicon(
    aligner: TranscriptAligner, batches: Sequence[Batch], acoustics: Acoustics
) -> Lexicon:
    """Return the lexicon with each pronunciation's use, relative to its word's commonest.

    Where homophones would tie, the one that was said most wins, rather than a rounding error.
    """
    workspace, lexicon = aligner.workspace, aligner.lexicon
    model = acoustics.adaptation.unadapted if acoustics.adaptation else acoustics.model
    frames = workspace.map_to_disk(acoustics.transform, batches)
    alignments = aligner.align(model, frames)
    counts = workspace.total(partial(_uses, lexicon), batches, alignments)
    smoothed = counts + lexicon.probabilities
    commonest = np.maximum.reduceat(smoothed, lexicon.first_variant[:-1])
    shares = smoothed / np.repeat(commonest, np.diff(lexicon.first_variant))
    phone_strings = [lexicon.labels_of(variant).tobytes() for variant in range(len(counts))]
    winners = {phone_strings[variant]: variant for variant in np.argsort(counts, kind="stable")}
    factors = [1 if winners[phones] == n else _TIE_BREAK for n, phones in enumerate(phone_strings)]
    return replace(lexicon, probabilities=(shares * factors).astype(np.float32))


def _uses(lexicon: Lexicon, batch: Batch, alignment: BatchAlignment) -> Array:
    counts = np.zeros(len(lexicon.probabilities))
    aligned = batch.select(np.diff(alignment.first_segment) > 0).utterances
    words = lexicon.encode(word for utterance in aligned for word in utterance.words or ())
    labels = alignment.segments[alignment.segments[:, LABEL] != PAUSE, LABEL]
    pronunciations = np.split(labels, np.flatnonzero(ends_word(labels)) + 1)[:-1]
    for word, phones in zip(words, pronunciations, strict=True):
        for variant in lexicon.variants(word):
            counts[variant] += lexicon.labels_of(variant).tobytes() == phones.tobytes()
    return counts
