"""Hands alignments to any refiner, a piece of bounded length at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sonorant.asr.front_end import FrontEnd
from sonorant.asr.refinement import SAMPLE_SECONDS
from sonorant.data import Array
from sonorant.data.alignment import LABEL
from sonorant.data.corpus import Utterance
from sonorant.data.phones import NOISE, PAUSE, SILENCE, WORD_POSITIONS
from sonorant.data.transcript import Transcript
from sonorant.interfaces.refinement import AlignedSpeech, TrainedRefiner
from sonorant_refiner.pauses import ends_quietly

_LEAST_PAUSE_SECONDS = 0.055
_END_PAUSE_SECONDS = 0.04
_LEAST_END_PHONE_SECONDS = 0.12  # A shorter phone has no room for a pause as well.
_PIECE_SECONDS = 30.0
_CONTEXT_SECONDS = 0.5  # kept before a piece's first boundary, and after its last


@dataclass(frozen=True)
class Segmentation:
    """An utterance as N segments without gaps: their `phones`, and (N + 1,) `edges` in seconds."""

    phones: Array
    edges: Array

    @classmethod
    def of(cls, transcript: Transcript) -> "Segmentation":
        """Speech without text counts as noise, so that it is not taken for a pause's silence."""
        untranscribed = np.reshape(transcript.untranscribed, (-1, 2))
        edges = np.union1d(transcript.phone_times, untranscribed)
        edges = np.union1d(edges, [0, max(edges[-1], transcript.seconds)])
        phones = np.full(len(edges) - 1, SILENCE)
        starts, ends = edges.searchsorted(transcript.phone_times).T
        labels = transcript.phone_segments[:, LABEL]
        phones[starts[starts < ends]] = labels[starts < ends] // WORD_POSITIONS
        for start, end in edges.searchsorted(untranscribed):
            phones[start:end] = NOISE
        return cls(phones, edges)

    def spans(self) -> list[slice]:
        """Divide the edges into pieces. The first and last of each are only its context."""
        count = math.ceil(self.edges[-1] / _PIECE_SECONDS)
        cuts = self.edges.searchsorted(np.linspace(0, self.edges[-1], count + 1))
        cuts = np.unique(cuts.clip(1, len(self.edges) - 1)).tolist()
        return [slice(first - 1, last + 1) for first, last in pairwise(cuts)]

    def piece(self, span: slice, samples: Array, rate: int) -> tuple[float, AlignedSpeech]:
        """Return the time at which a span starts, and its part of the utterance's samples."""
        edges = self.edges[span].copy()
        edges[0] = max(edges[0], edges[1] - _CONTEXT_SECONDS)
        edges[-1] = min(edges[-1], edges[-2] + _CONTEXT_SECONDS)
        excerpt = samples[round(edges[0] * rate) : round(edges[-1] * rate)].copy()
        phones = self.phones[span.start : span.stop - 1]
        return edges[0], AlignedSpeech(excerpt, rate, phones, edges - edges[0])


def with_mended_pauses(transcript: Transcript, samples: Array, rate: int) -> Transcript:
    """Return the alignment with the pauses that a refiner should see. It cannot add or drop any."""
    return _with_end_pauses(_without_short_pauses(transcript), samples, rate)


def _with_end_pauses(transcript: Transcript, samples: Array, rate: int) -> Transcript:
    """Leave a gap at each end of the utterance that is quiet, yet was aligned to a phone.

    An HMM often takes a short silence there for the fading of the word. The gap is only a token,
    and the refiner finds its true length.
    """
    times = transcript.phone_times.copy()
    for end, direction in ((0, -1), (-1, 1)):
        if (
            transcript.phone_segments[end, LABEL] != PAUSE
            and times[end, 1] - times[end, 0] > _LEAST_END_PHONE_SECONDS
            and ends_quietly(samples[::direction], rate, _END_PAUSE_SECONDS)
        ):
            times[end, end] -= direction * _END_PAUSE_SECONDS
    return replace(transcript, exact_times=times)


def _without_short_pauses(transcript: Transcript) -> Transcript:
    """Give each very short pause between two words to the next, which leaves it no length.

    Such a silence is the closure of a stop, or the glottal stop before a vowel.
    """
    times = transcript.phone_times.copy()
    is_pause = transcript.phone_segments[:, LABEL] == PAUSE
    is_short = times[:, 1] - times[:, 0] < _LEAST_PAUSE_SECONDS
    rows = 1 + np.flatnonzero((is_pause & is_short)[1:-1] & ~is_pause[:-2] & ~is_pause[2:])
    times[rows, 1] = times[rows + 1, 0] = times[rows, 0]
    return replace(transcript, exact_times=times)


def refined(
    refiner: TrainedRefiner, transcript: Transcript, samples: Array, rate: int
) -> Transcript:
    """Return the alignment with the refiner's times. Its frames stay as they are."""
    transcript = with_mended_pauses(transcript, samples, rate)
    segmentation = Segmentation.of(transcript)
    original = segmentation.edges.copy()
    # Each piece sees where the one before put its last boundary, so that the two cannot cross.
    for span in segmentation.spans():
        start, speech = segmentation.piece(span, samples, rate)
        segmentation.edges[span][1:-1] = start + refiner.refine(speech)[1:-1]

    def moved(times: Array | Sequence[float]) -> Array:
        return np.interp(times, original, segmentation.edges)

    return replace(
        transcript,
        exact_times=moved(transcript.phone_times),
        untranscribed=tuple(tuple(moved(span).tolist()) for span in transcript.untranscribed),
        unspoken=tuple(replace(run, time=moved([run.time]).item()) for run in transcript.unspoken),
    )


def learning_examples(
    front_end: FrontEnd, alignments: Sequence[tuple[Utterance, Transcript]]
) -> list[AlignedSpeech]:
    """Return up to SAMPLE_SECONDS of pieces of the alignments."""
    examples, seconds = [], 0.0
    for utterance, transcript in alignments:
        if utterance.kind == "matrix":
            continue
        samples = front_end.samples_of(utterance)
        segmentation = Segmentation.of(with_mended_pauses(transcript, samples, front_end.rate))
        for span in segmentation.spans():
            examples.append(segmentation.piece(span, samples, front_end.rate)[1])
            seconds += examples[-1].edges[-1]
            if seconds > SAMPLE_SECONDS:
                return examples
    return examples
