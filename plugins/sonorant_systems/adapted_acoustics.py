"""Fits a trained recogniser's Gaussians to new speech, in each feature space that it uses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.data.alignment import Alignment, BatchAlignment, word_spans
from sonorant.data.features import Batch
from sonorant.data.transcript import Transcript
from sonorant.gmm import GmmHmm
from sonorant.interfaces.adaptation import MapEstimator
from sonorant.interfaces.systems import Recogniser
from sonorant.runtime.workspace import Workspace
from sonorant_systems.acoustics import Acoustics
from sonorant_systems.recogniser import HmmRecogniser

_LEAST_CONFIDENCE = 0.5
_LONG_SECONDS = 60.0  # A longer utterance is worth learning from even if some second is doubtful.


def adapted_recogniser(
    recogniser: Recogniser,
    batches: Sequence[Batch],
    alignments: Mapping[str, Transcript],
    workspace: Workspace,
) -> Recogniser | None:
    if not isinstance(recogniser, HmmRecogniser):
        return None
    acoustics = recogniser.acoustics
    if not isinstance(acoustics.model, GmmHmm):
        return None
    map_means: MapEstimator = registry.command("map-means")
    examples = workspace.map_to_disk(partial(_labelled_frames, acoustics, alignments), batches)
    model = map_means(acoustics.model, examples, workspace)
    if adaptation := acoustics.adaptation:
        first_pass = replace(acoustics, adaptation=None)
        examples = workspace.map_to_disk(partial(_labelled_frames, first_pass, alignments), batches)
        unadapted = map_means(adaptation.unadapted, examples, workspace)
        adaptation = replace(adaptation, target=model, unadapted=unadapted)
    return replace(recogniser, acoustics=replace(acoustics, model=model, adaptation=adaptation))


def _labelled_frames(
    acoustics: Acoustics, alignments: Mapping[str, Transcript], batch: Batch
) -> tuple[Array, Array]:
    """Return the (T, D) trusted frames as the model sees them, and their (T,) pdfs."""
    transcripts = [alignments.get(utterance.id) for utterance in batch.utterances]
    paths: list[Alignment | None] = []
    is_trusted = [np.zeros(0, bool)]
    for transcript in transcripts:
        if transcript and transcript.steps is not None:
            hmm_states = transcript.steps[:, 0].astype(np.int8)
            paths.append(Alignment(transcript.phone_segments, hmm_states))
            is_trusted.append(_trusted_frames(transcript, len(hmm_states)))
        else:
            paths.append(None)
    alignment = BatchAlignment.join(paths, batch.offsets)
    features = unadapted = acoustics.transform(batch)
    if acoustics.adaptation and len(alignment.rows):
        for _ in range(2):
            features = acoustics.adaptation.adapt(unadapted, alignment, features)
    kept = np.concatenate(is_trusted)
    return features.frames[alignment.rows[kept]], alignment.states(acoustics.model.tree)[kept]


def _trusted_frames(transcript: Transcript, count: int) -> Array:
    """Leave out speech that has no text, and words that are probably not what was said."""
    is_trusted = np.full(count, transcript.doubt <= 1 or transcript.seconds > _LONG_SECONDS)
    for start, end in word_spans(transcript.phone_segments)[
        transcript.confidences < _LEAST_CONFIDENCE
    ]:
        is_trusted[start:end] = False
    times = transcript.seconds_at(np.arange(count))
    for start, end in times.searchsorted(np.reshape(transcript.untranscribed, (-1, 2))):
        is_trusted[start:end] = False
    return is_trusted
