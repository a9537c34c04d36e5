"""The structure of an acoustic model: each phone's HMM, and how HMM states are tied into pdfs.

A new HMM topology is another constructor beside `Topology.left_to_right`, returned by
`Monophones.topology` in `sonorant_hmm/trainers.py`. Training and the search take any `Topology`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.ngram import GramIndex
from sonorant.data.phones import NOISE, WORD_POSITIONS
from sonorant.numerics import brief_kernel

LEFT, CENTRE, RIGHT, HMM_STATE = range(4)  # These are the keys that a tree can ask about.
LEAF = -1


@dataclass(frozen=True)
class Topology:
    """The HMM of each of P phones.

    `sizes` (P,) counts each phone's HMM states, at most S. `transitions` (P, S, S + 1) holds the
    probability of going from one state to another, or out of the phone in the last column. A phone
    is entered at state 0. Any transition is allowed, including backward ones.

    Kaldi's transitions depend on more than the phone. Each of the (K, 3) `cases` is one of its
    transition states: a label, an HMM state and a pdf. `case_transitions` (K, S + 1) has the row
    that a search uses for it.
    """

    sizes: Array
    transitions: Array
    cases: Array | None = None
    case_transitions: Array | None = None

    @classmethod
    def left_to_right(cls, phones: int, size: int = 3) -> "Topology":
        """Return chains. Silence and noise have no set order, so they may skip and go back."""
        transitions = np.tile(0.75 * np.eye(size, size + 1), (phones, 1, 1))
        transitions += 0.25 * np.eye(size, size + 1, 1)
        transitions[: NOISE + 1, :, :size] += 0.1
        return cls(np.full(phones, size, np.int32), transitions / transitions.sum(2, keepdims=True))

    def of_hmms(self, labels: Array, pdfs: Array) -> "Topology | None":
        """Return a row for each HMM of (H,) labels and (H, S) pdfs, or None without `cases`."""
        if self.case_transitions is None:
            return None
        phones = labels // WORD_POSITIONS
        hmms, hmm_states = np.divmod(np.arange(pdfs.size), pdfs.shape[1])
        wanted = np.column_stack([labels[hmms], hmm_states, pdfs.ravel()])
        rows = self._case_index.find(wanted).reshape(pdfs.shape)
        transitions = self.transitions[phones]
        transitions[rows >= 0] = self.case_transitions[rows[rows >= 0]]
        return Topology(self.sizes[phones], transitions)

    @cached_property
    def _case_index(self) -> GramIndex:
        return GramIndex(np.asarray(self.cases))

    @cached_property
    def log_transitions(self) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.transitions)

    @cached_property
    def costs(self) -> Array:
        return -self.log_transitions

    @cached_property
    def is_chain(self) -> Array:
        """Whether each HMM's states can only loop or go on to the next, and only the last exits."""
        exit_column = self.transitions.shape[1]
        sources, targets = np.arange(exit_column)[:, None], np.arange(exit_column + 1)
        sizes = self.sizes[:, None, None]
        following = np.where(sources == sizes - 1, exit_column, sources + 1)
        allowed = (targets == sources) | (targets == following)
        return ~((self.transitions > 0) & (sources < sizes) & ~allowed).any(axis=(1, 2))


@dataclass(frozen=True)
class ContextTree:
    """Decision trees that map an HMM state of a phone in context to a pdf, or tied state.

    Phone p starts at node `roots[p]`. A row of `nodes` is (key, question, no, yes): it asks whether
    `questions[question, value]` is true of the LEFT, CENTRE or RIGHT label or of the HMM_STATE. A
    row whose key is LEAF holds the pdf in place of the question.
    """

    roots: Array
    nodes: Array
    questions: Array

    @classmethod
    def untied(cls, topology: Topology) -> "ContextTree":
        """Return the tree of monophones, in which each HMM state of each phone has its own pdf."""
        roots: list[int] = []
        nodes: list[tuple[int, int, int, int]] = []
        for first_pdf, size in zip(offsets_of(topology.sizes), topology.sizes, strict=False):
            roots.append(len(nodes))
            for hmm_state in range(size - 1):
                nodes.append((HMM_STATE, hmm_state, len(nodes) + 2, len(nodes) + 1))
                nodes.append((LEAF, first_pdf + hmm_state, 0, 0))
            nodes.append((LEAF, first_pdf + size - 1, 0, 0))
        questions = np.eye(topology.sizes.max(), WORD_POSITIONS * len(roots), dtype=bool)
        return cls(np.array(roots, np.int32), np.array(nodes, np.int32), questions)

    @cached_property
    def state_count(self) -> int:
        """The number of pdfs."""
        return int(self.nodes[self.nodes[:, 0] == LEAF, 1].max()) + 1

    @cached_property
    def members(self) -> Array:
        """A (phones, pdfs) table of whether each phone can have each pdf."""
        members = np.zeros((len(self.roots), self.state_count), bool)
        nodes, unvisited = self.nodes.tolist(), list(enumerate(self.roots))
        while unvisited:
            phone, node = unvisited.pop()
            if nodes[node][0] == LEAF:
                members[phone, nodes[node][1]] = True
            else:
                unvisited += [(phone, child) for child in nodes[node][2:]]
        return members

    @cached_property
    def phones(self) -> Array:
        """The first phone of each pdf."""
        return self.members.argmax(axis=0)

    @cached_property
    def uses_context(self) -> bool:
        return bool(np.isin(self.nodes[:, 0], (LEFT, RIGHT)).any())

    def states(self, contexts: Array, hmm_size: int) -> Array:
        """Return the (N, hmm_size) pdfs of (N, 3) left, centre and right labels."""
        pdfs = np.empty((len(contexts), hmm_size), np.int32)
        contexts = np.ascontiguousarray(contexts, np.int32)
        _descend(self.roots, self.nodes, self.questions, contexts, pdfs)
        return pdfs


@brief_kernel
def _descend(roots: Array, nodes: Array, questions: Array, contexts: Array, pdfs: Array) -> None:
    for n in range(len(contexts)):
        for hmm_state in range(pdfs.shape[1]):
            node = roots[contexts[n, CENTRE] // WORD_POSITIONS]
            while nodes[node, 0] != LEAF:
                key = nodes[node, 0]
                value = hmm_state if key == HMM_STATE else contexts[n, key]
                node = nodes[node, 3] if questions[nodes[node, 1], value] else nodes[node, 2]
            pdfs[n, hmm_state] = nodes[node, 1]
