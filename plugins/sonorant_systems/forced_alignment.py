"""Forced alignment: the times of the words and phones of known transcripts.

A short utterance is aligned whole. A long one, or a short one that then fits badly, is first
searched for `anchors.py` and `gaps.py`. What is left is cut into `stretches.py`, each of which is
normalised, adapted and aligned as short utterances are.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.alignment import Alignment
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import NBest, Weights
from sonorant.data.levels import lacks_speech
from sonorant.data.transcript import Transcript, Unspoken
from sonorant.data.words import is_note
from sonorant.interfaces.acoustics import AcousticModel
from sonorant_systems.aligner import align_batch
from sonorant_systems.anchors import find_anchors
from sonorant_systems.gaps import Gap, find_gaps
from sonorant_systems.mismatch import Fit, fit_of
from sonorant_systems.passage import Passage
from sonorant_systems.search import Searcher
from sonorant_systems.silent_notes import silent_notes
from sonorant_systems.skipping import WithFiller
from sonorant_systems.stretches import Piece, even_stretches, joined, stretches_between

_LONG_SECONDS = 60.0
_WINDOW_SECONDS = 1.0  # in which the mismatch is averaged
_LONG_WINDOW_SECONDS = 2.0  # Among thousands of right seconds, one fits badly by chance.
_FEW_WORDS = 30
_HIGHEST_MISMATCH = 2.0
_UNKNOWN_WORD_COST = 6.0  # for each frame, below the likeliest pdf
_LEAST_MATCHING_WORDS = 8  # A little of a wrong transcript may fit by chance.

Words = tuple[str, ...]


class _Aligned(NamedTuple):
    """A path through the words of a reference at `positions`, and how well it fits."""

    positions: Sequence[int]
    path: Alignment
    fit: Fit


def align_references(searcher: Searcher, batch: Batch) -> list[Transcript | None]:
    """Return each utterance's own words with their times, or None if it is too short for them."""
    vocabulary = searcher.language.lexicon.vocabulary
    references = [vocabulary.tokenise(u.words or ()) for u in batch.utterances]
    is_short = np.diff(batch.offsets) * batch.shift <= _LONG_SECONDS
    is_short |= [not words for words in references]
    short = batch if is_short.all() else batch.select(is_short)
    short_references = [references[n] for n in np.flatnonzero(is_short)]
    model = searcher.acoustics.model
    results = iter(_aligned(searcher, short, short_references, model) if short_references else ())
    transcripts = []
    for n, ((utterance, frames), words) in enumerate(zip(batch, references, strict=True)):
        if not is_short[n]:
            transcript = _long(searcher, _passage(searcher, utterance, frames, words, batch), words)
        else:
            result = next(results)
            transcript = _transcript(words, result, model, batch.shift) if result else None
            if words and (transcript is None or transcript.doubt > 1):
                passage = _passage(searcher, utterance, frames, words, batch)
                transcript = _mended(searcher, passage, words) or transcript
        if transcript and lacks_speech(frames, batch.shift):
            transcript = _without_confidence(transcript)
        transcripts.append(transcript)
    return transcripts


def _passage(
    searcher: Searcher, utterance: Utterance, frames: Array, words: Words, batch: Batch
) -> Passage:
    lexicon = searcher.language.lexicon
    numbers = lexicon.encode(words)
    return Passage(utterance, frames, batch.shift, numbers, lexicon, searcher.acoustics)


def _aligned(
    searcher: Searcher,
    batch: Batch,
    references: Sequence[Words],
    model: AcousticModel,
    window: float = _WINDOW_SECONDS,
) -> list[_Aligned | None]:
    """Align each utterance whole, but for its notes that have no sound."""
    acoustics, decoder = searcher.acoustics, searcher.options.decoder
    graphs = list(map(searcher.transcript_graph, references))
    features = acoustics.transform(batch)
    if adaptation := acoustics.adaptation:
        # With the right words known, one estimate of fMLLR is enough, as in Kaldi's align_fmllr.sh.
        first_pass = align_batch(decoder, adaptation.unadapted, features, graphs)
        features = adaptation.adapt(features, first_pass)

    def one(frames: Array, graph: SearchGraph, words: Words) -> _Aligned | None:
        if not (path := decoder.align(graph, model, frames)):
            return None
        positions: Sequence[int] = range(len(words))
        silent = silent_notes(words, path, acoustics.generative, frames, batch.shift)
        if 0 < len(silent) < len(words):
            kept = [n for n in positions if n not in silent]
            graph = searcher.transcript_graph([words[n] for n in kept])
            if without_notes := decoder.align(graph, model, frames):
                positions, path = kept, without_notes
        pdfs = path.states(model.tree)
        fit = fit_of(acoustics.generative, frames, path.segments, pdfs, batch.shift, window)
        return _Aligned(positions, path, fit)

    utterances = zip(features, graphs, references, strict=True)
    return [one(frames, graph, words) for (_, frames), graph, words in utterances]


def _transcript(words: Words, aligned: _Aligned, model: AcousticModel, shift: float) -> Transcript:
    positions, path, fit = aligned
    scores = {"acoustic": np.zeros(1), "lm": np.zeros(1)}
    spoken = tuple(words[n] for n in positions)
    nbest = NBest((spoken,), scores, path.segments, np.array([0, len(path.segments)]))
    return Transcript(
        nbest,
        Weights(),
        shift,
        posteriors=fit.confidences,
        steps=np.column_stack([path.hmm_states, path.states(model.tree)]),
        reference_positions=tuple(positions) if len(positions) < len(words) else None,
        doubt=fit.mismatch,
        doubt_at=fit.worst_at,
    )


def _without_confidence(transcript: Transcript) -> Transcript:
    mismatch = max(transcript.doubt, _HIGHEST_MISMATCH)
    return replace(transcript, doubt=mismatch, posteriors=np.zeros(len(transcript.words)))


def _mended(searcher: Searcher, passage: Passage, words: Words) -> Transcript | None:
    """Return a short utterance if it fits well without its gaps and its unknown words."""
    gaps = find_gaps(passage)
    if not gaps and passage.words.all():
        return None
    transcript = _in_stretches(searcher, passage, words, stretches_between(passage, gaps), gaps)
    if transcript is None or transcript.doubt > 1:
        return None
    is_enough = len(transcript.words) >= min(len(words), _LEAST_MATCHING_WORDS)
    return transcript if is_enough else None


def _long(searcher: Searcher, passage: Passage, words: Words) -> Transcript | None:
    anchors = find_anchors(passage)
    # Without anchors nothing shows which words to skip, but a text may be too short to have any.
    gaps = find_gaps(passage, anchors) if anchors or len(words) <= _FEW_WORDS else []
    stretches = stretches_between(passage, gaps, anchors)
    if transcript := _in_stretches(searcher, passage, words, stretches, gaps):
        return transcript
    # No path was found, so the transcript is wrong. It is still aligned, and flagged.
    transcript = _in_stretches(searcher, passage, words, even_stretches(passage), [])
    return _without_confidence(transcript) if transcript else None


def _in_stretches(
    searcher: Searcher,
    passage: Passage,
    words: Words,
    stretches: Sequence[Sequence[Piece]],
    gaps: Sequence[Gap],
) -> Transcript | None:
    """Align the pieces and join them. A piece that is too short for its words becomes a gap."""
    model, shift = searcher.acoustics.model, passage.shift
    is_long = len(passage.frames) * shift > _LONG_SECONDS
    window = _LONG_WINDOW_SECONDS if is_long else _WINDOW_SECONDS
    pieces, paths, fits = [], [], []
    untranscribed = [gap.frames for gap in gaps if gap.has_speech]
    for stretch in stretches:
        batch = passage.batch([passage.frames[p.frames.start : p.frames.stop] for p in stretch])
        references = [tuple(words[n] for n in piece.positions) for piece in stretch]
        # Training may have had no unknown words, and then their model fits nothing.
        is_known = all(passage.words[piece.positions].all() for piece in stretch)
        scorer = model if is_known else WithFiller(model, _UNKNOWN_WORD_COST)
        results = _aligned(searcher, batch, references, scorer, window)
        for piece, result in zip(stretch, results, strict=True):
            if result is None:
                untranscribed.append(piece.frames)
                continue
            kept, path, fit = result
            pieces.append(piece._replace(positions=[piece.positions[n] for n in kept]))
            paths.append(path)
            fits.append(fit._replace(worst_at=fit.worst_at + piece.frames.start * shift))
    if not pieces:
        return None
    path = joined(pieces, paths, len(passage.frames), model.topology)
    positions = tuple(chain.from_iterable(piece.positions for piece in pieces))
    fit = max(fits, key=lambda fit: fit.mismatch)
    fit = fit._replace(confidences=np.concatenate([fit.confidences for fit in fits]))
    transcript = _transcript(words, _Aligned(positions, path, fit), model, shift)
    return replace(
        transcript,
        unspoken=_unspoken(words, positions, transcript.word_times[:, 1]),
        untranscribed=tuple(sorted((r.start * shift, r.stop * shift) for r in untranscribed)),
    )


def _unspoken(words: Words, positions: Sequence[int], ends: Array) -> tuple[Unspoken, ...]:
    """Return the runs of `words` between `positions`. Each stands where the word before it ends."""
    bounds = zip([-1, *positions], [*positions, len(words)], [0.0, *ends.tolist()], strict=True)
    return tuple(
        Unspoken(before + 1, words[before + 1 : after], time)
        for before, after, time in bounds
        if not all(map(is_note, words[before + 1 : after]))
    )
