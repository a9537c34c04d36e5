"""Forced alignment: the times of the words and phones of known transcripts."""

from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import NBest, Weights
from sonorant.data.transcript import Transcript
from sonorant_systems.mismatch import lacks_speech, mismatch_score
from sonorant_systems.search import Searcher

_NO_SPEECH_MISMATCH = 2.0  # as high as a mismatch score can be


def align_references(searcher: Searcher, batch: Batch) -> list[Transcript | None]:
    """Return each utterance's own words with their times, or None where they cannot fit."""
    features, references, graphs = searcher.adapted_to_references(batch)
    transcripts = [
        _aligned(searcher, frames, words, graph, batch.shift)
        for (_, frames), words, graph in zip(features, references, graphs, strict=True)
    ]
    return [
        _without_confidence(transcript)
        if transcript and lacks_speech(frames, batch.shift)
        else transcript
        for transcript, (_, frames) in zip(transcripts, batch, strict=True)
    ]


def _without_confidence(transcript: Transcript) -> Transcript:
    mismatch = max(transcript.doubt, _NO_SPEECH_MISMATCH)
    return replace(transcript, doubt=mismatch, posteriors=np.zeros(len(transcript.words)))


def _aligned(
    searcher: Searcher, frames: Array, words: tuple[str, ...], graph: SearchGraph, shift: float
) -> Transcript | None:
    acoustics = searcher.acoustics
    if not (path := searcher.options.decoder.align(graph, acoustics.model, frames)):
        return None
    pdfs = path.states(acoustics.model.tree)
    scores = {"acoustic": np.zeros(1), "lm": np.zeros(1)}
    nbest = NBest((words,), scores, path.segments, np.array([0, len(path.segments)]))
    mismatch, seconds = mismatch_score(acoustics.generative, frames, path.segments, pdfs, shift)
    states = np.column_stack([path.hmm_states, pdfs])
    return Transcript(nbest, Weights(), shift, steps=states, doubt=mismatch, doubt_at=seconds)
