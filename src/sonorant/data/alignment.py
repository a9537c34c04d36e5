"""Where phones and words lie in time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.hmm import ContextTree
from sonorant.data.phones import PAUSE, ends_word, starts_word
from sonorant.numerics import brief_kernel

LABEL, START, END = range(3)  # the columns of a table of segments; START and END are frames


def word_spans(segments: Array) -> Array:
    """Return the (W, 2) start and end frames of the words in (N, 3) phone segments."""
    labels = segments[:, LABEL]
    return np.column_stack([segments[starts_word(labels), START], segments[ends_word(labels), END]])


@dataclass(frozen=True)
class Alignment:
    """The path of one utterance: int32 (N, 3) phone `segments`, and the HMM step of each frame."""

    segments: Array
    hmm_states: Array

    def states(self, tree: ContextTree) -> Array:
        """Return the tied state of each frame."""
        labels = np.concatenate([[PAUSE], self.segments[:, LABEL], [PAUSE]])
        contexts = np.column_stack([labels[:-2], labels[1:-1], labels[2:]])
        return _states(tree, contexts, self.segments, self.hmm_states)


@dataclass(frozen=True)
class BatchAlignment:
    """The paths of a batch, in the batch's frame numbers. An utterance that failed has none.

    `contexts` (N, 3) are the left, centre and right labels of `segments` (N, 3), and utterance n
    has those from `first_segment[n]`. `rows` lists the aligned frames, and `hmm_states` their HMM states.
    """

    segments: Array
    contexts: Array
    first_segment: Array
    rows: Array
    hmm_states: Array

    @classmethod
    def join(cls, alignments: Sequence[Alignment | None], offsets: Array) -> "BatchAlignment":
        """Join the alignments of the utterances that start at the frames `offsets`."""
        found = [alignment for alignment in alignments if alignment]
        counts = np.array([len(a.segments) if a else 0 for a in alignments], np.int64)
        first = offsets_of(counts)
        segments = np.concatenate([np.zeros((0, 3), np.int32), *(a.segments for a in found)])
        segments[:, START:] += np.repeat(offsets[:-1], counts)[:, None]
        labels = segments[:, LABEL]
        left, right = np.roll(labels, 1), np.roll(labels, -1)
        left[first[:-1][counts > 0]] = right[first[1:][counts > 0] - 1] = PAUSE
        rows = np.flatnonzero(np.repeat(counts > 0, np.diff(offsets))).astype(np.int32)
        steps = np.concatenate([np.zeros(0, np.int8), *(a.hmm_states for a in found)])
        return cls(segments, np.column_stack([left, labels, right]), first, rows, steps)

    @property
    def segment_of_row(self) -> Array:
        lengths = self.segments[:, END] - self.segments[:, START]
        return np.repeat(np.arange(len(lengths)), lengths)

    @property
    def labels(self) -> Array:
        """The phone label of each aligned frame."""
        return self.segments[self.segment_of_row, LABEL]

    def states(self, tree: ContextTree) -> Array:
        """Return the tied state of each aligned frame, under any tree."""
        return _states(tree, self.contexts, self.segments, self.hmm_states)


def _states(tree: ContextTree, contexts: Array, segments: Array, steps: Array) -> Array:
    return _at_steps(tree.states(contexts, int(steps.max(initial=0)) + 1), segments, steps)


@brief_kernel
def _at_steps(table: Array, segments: Array, steps: Array) -> Array:
    states, row = np.empty(len(steps), np.int32), 0
    for n in range(len(segments)):
        for _ in range(min(segments[n, END] - segments[n, START], len(steps) - row)):
            states[row], row = table[n, steps[row]], row + 1
    return states
