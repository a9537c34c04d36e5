"""Where phones and words lie in time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.hmm import CENTRE, LEFT, RIGHT, ContextTree
from sonorant.data.phones import PAUSE, ends_word, starts_word
from sonorant.numerics import brief_kernel

LABEL, START, END = range(3)  # A table of segments has these columns. Times are in frames.


def word_spans(segments: Array) -> Array:
    """Return the (W, 2) start and end frames of the words in (N, 3) phone segments."""
    labels = segments[:, LABEL]
    return np.column_stack([segments[starts_word(labels), START], segments[ends_word(labels), END]])


@dataclass(frozen=True)
class Alignment:
    """The path of one utterance: int32 (N, 3) phone `segments`, and each frame's HMM state."""

    segments: Array
    hmm_states: Array

    def states(self, tree: ContextTree) -> Array:
        """Return the pdf of each frame."""
        contexts = _contexts(self.segments[:, LABEL], np.array([0, len(self.segments)]))
        return _pdfs(tree, contexts, self.segments, self.hmm_states)


@dataclass(frozen=True)
class BatchAlignment:
    """The paths of a batch, in the batch's frame numbers. An utterance that failed has none.

    `contexts` (N, 3) are the left, centre and right labels of `segments` (N, 3), and utterance n
    has those from `first_segment[n]`. `rows` lists the aligned frames, and `hmm_states` has the HMM
    state of each.
    """

    segments: Array
    contexts: Array
    first_segment: Array
    rows: Array
    hmm_states: Array

    @classmethod
    def join(cls, alignments: Sequence[Alignment | None], offsets: Array) -> "BatchAlignment":
        """Join the alignments of the utterances that start at the frames `offsets`."""
        aligned = [alignment for alignment in alignments if alignment]
        counts = np.array([len(a.segments) if a else 0 for a in alignments], np.int64)
        first = offsets_of(counts)
        segments = np.concatenate([np.zeros((0, 3), np.int32), *(a.segments for a in aligned)])
        segments[:, START:] += np.repeat(offsets[:-1], counts)[:, None]
        rows = np.flatnonzero(np.repeat(counts > 0, np.diff(offsets))).astype(np.int32)
        hmm_states = np.concatenate([np.zeros(0, np.int8), *(a.hmm_states for a in aligned)])
        return cls(segments, _contexts(segments[:, LABEL], first), first, rows, hmm_states)

    @property
    def segment_of_row(self) -> Array:
        lengths = self.segments[:, END] - self.segments[:, START]
        return np.repeat(np.arange(len(lengths)), lengths)

    @property
    def labels(self) -> Array:
        """The phone label of each aligned frame."""
        return self.segments[self.segment_of_row, LABEL]

    def states(self, tree: ContextTree) -> Array:
        """Return the pdf of each aligned frame, under any tree."""
        return _pdfs(tree, self.contexts, self.segments, self.hmm_states)


def _contexts(labels: Array, first_segment: Array) -> Array:
    """Return (N, 3) left, centre and right labels. Beyond each utterance lies a pause."""
    # Two spare rows take the neighbours that fall off the ends, so row n + 1 is segment n's.
    contexts = np.empty((len(labels) + 2, 3), np.int32)
    contexts[2:, LEFT] = contexts[1:-1, CENTRE] = contexts[:-2, RIGHT] = labels
    contexts[first_segment + 1, LEFT] = contexts[first_segment, RIGHT] = PAUSE
    return contexts[1:-1]


def _pdfs(tree: ContextTree, contexts: Array, segments: Array, hmm_states: Array) -> Array:
    segment_pdfs = tree.states(contexts, int(hmm_states.max(initial=0)) + 1)
    return _pdf_of_each_frame(segment_pdfs, segments, hmm_states)


@brief_kernel
def _pdf_of_each_frame(segment_pdfs: Array, segments: Array, hmm_states: Array) -> Array:
    pdfs, row = np.empty(len(hmm_states), np.int32), 0
    for n in range(len(segments)):
        for _ in range(min(segments[n, END] - segments[n, START], len(hmm_states) - row)):
            pdfs[row] = segment_pdfs[n, hmm_states[row]]
            row += 1
    return pdfs
