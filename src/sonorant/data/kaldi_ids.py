"""The numbers by which Kaldi knows a model's phones, words and transitions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.ngram import GramIndex
from sonorant.errors import SonorantError

EXIT = -1  # as the step that a transition leads to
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

    Row n of `transitions` has the PHONE, HMM_STATE, PDF and NEXT step of transition id n.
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

    def transition_ids(self, segments: Array, steps: Array) -> Array:
        """Return an id for each frame of (N, 3) segments, whose (F, 2) steps and pdfs are given.

        As in Kaldi's graphs, the move out of a state comes before its self-loops.
        """
        lengths = segments[:, END] - segments[:, START]
        owners = np.repeat(np.arange(len(segments)), lengths)
        opens = np.diff(steps[:, 0], prepend=-1) != 0
        opens[offsets_of(lengths)[:-1]] = True
        firsts, following = np.flatnonzero(opens), steps[:, 0].copy()
        leaves = np.diff(owners[firsts], append=-1) != 0
        following[firsts] = np.where(leaves, EXIT, np.roll(steps[firsts, 0], -1))
        return self._index.find(
            np.column_stack([self.phones[segments[owners, LABEL]], steps, following]) + 1
        )

    @cached_property
    def _index(self) -> GramIndex:
        return GramIndex(self.transitions + 1)
