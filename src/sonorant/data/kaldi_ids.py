"""The numbers by which Kaldi knows a model's phones, words and transitions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.ngram import GramIndex
from sonorant.errors import SonorantError

EXIT = -1  # This is the NEXT state of a transition that leaves its phone.
PHONE, HMM_STATE, PDF, NEXT = range(4)  # the columns of a table of transitions
IdKind = Literal["transition", "pdf", "phone"]


@dataclass(frozen=True)
class KaldiAlignment:
    """An id for each frame. Kaldi's files do not say which `kind` they hold, so this does."""

    ids: Array
    kind: IdKind


@dataclass(frozen=True)
class KaldiIds:
    """`phones` has the id of each label, and `words` the word of each id.

    Row n of `transitions` has the PHONE, HMM_STATE, PDF and NEXT HMM state of transition id n.
    """

    phones: Array
    words: tuple[str, ...]
    transitions: Array

    def converted(self, alignment: KaldiAlignment, kind: IdKind) -> KaldiAlignment:
        """Return the pdf or the phone of each of an alignment's transition ids."""
        if alignment.kind == kind:
            return alignment
        ids = alignment.ids
        if alignment.kind != "transition" or not ((ids > 0) & (ids < len(self.transitions))).all():
            raise SonorantError(
                "These are not transition ids of this model. Check the file's kind."
            )
        return KaldiAlignment(self.transitions[ids, PDF if kind == "pdf" else PHONE], kind)

    def transition_ids(self, segments: Array, states: Array) -> Array:
        """Return an id for each frame of (N, 3) segments, from its (F, 2) HMM states and pdfs.

        As in Kaldi's graphs, the transition out of a state comes before its self-loops.
        """
        lengths = segments[:, END] - segments[:, START]
        segment_of_frame = np.repeat(np.arange(len(segments)), lengths)
        enters_state = np.diff(states[:, 0], prepend=-1) != 0
        enters_state[offsets_of(lengths)[:-1]] = True
        entries = np.flatnonzero(enters_state)
        next_states = states[:, 0].copy()
        leaves_phone = np.diff(segment_of_frame[entries], append=-1) != 0
        next_states[entries] = np.where(leaves_phone, EXIT, np.roll(states[entries, 0], -1))
        return self._index.find(
            np.column_stack([self.phones[segments[segment_of_frame, LABEL]], states, next_states])
            + 1
        )

    @cached_property
    def _index(self) -> GramIndex:
        return GramIndex(self.transitions + 1)
