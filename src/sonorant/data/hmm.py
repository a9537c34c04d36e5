"""The structure of an acoustic model: each phone's HMM, and how its states are tied."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.phones import NOISE, WORD_POSITIONS
from sonorant.numerics import brief_kernel, grouped

LEFT, CENTRE, RIGHT, HMM_STATE = range(4)  # what a tree can ask about
LEAF = -1


@dataclass(frozen=True)
class Topology:
    """The HMM of each of P phones. Its own states are called steps, to tell them from tied states.

    `sizes` (P,) counts each phone's steps, at most S. `transitions` (P, S, S + 1) holds the
    probability of moving from one step to another, or out of the phone in the last column. A phone
    is entered at step 0. Any arc is allowed, including backward ones.

    Kaldi's transitions depend on more than the phone. Each of the (K, 3) `cases` is a label, a step
    and a tied state, and `case_transitions` (K, S + 1) has the row that a search uses for it.
    """

    sizes: Array
    transitions: Array
    cases: Array | None = None
    case_transitions: Array | None = None

    @classmethod
    def left_to_right(cls, phones: int, steps: int = 3) -> "Topology":
        """Return chains. Silence and noise have no set order, so they may skip and go back."""
        transitions = np.tile(0.75 * np.eye(steps, steps + 1), (phones, 1, 1))
        transitions += 0.25 * np.eye(steps, steps + 1, 1)
        transitions[: NOISE + 1, :, :steps] += 0.1
        return cls(
            np.full(phones, steps, np.int32), transitions / transitions.sum(2, keepdims=True)
        )

    def of_hmms(self, labels: Array, states: Array) -> "Topology | None":
        """Return an entry for each HMM of (H,) labels and (H, S) states, if `cases` make one."""
        if self.case_transitions is None:
            return None
        moves = self.transitions[labels // WORD_POSITIONS]
        labels, states = (np.ascontiguousarray(array, np.int32) for array in (labels, states))
        _look_up(
            labels,
            states,
            np.asarray(self.cases),
            *self._cases_by_state,
            self.case_transitions,
            moves,
        )
        return Topology(self.sizes[labels // WORD_POSITIONS], moves)

    @cached_property
    def _cases_by_state(self) -> tuple[Array, Array]:
        states = np.asarray(self.cases)[:, 2]
        return grouped(states, states.max() + 1)

    @cached_property
    def log_transitions(self) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.transitions)

    @cached_property
    def costs(self) -> Array:
        return -self.log_transitions

    @cached_property
    def chains(self) -> Array:
        """Whether each phone's steps can only stay, or go on to the next, or from the last out."""
        steps, ends = map(np.arange, self.transitions.shape[1:])
        steps = steps[:, None]
        last = steps == self.sizes[:, None, None] - 1
        allowed = (ends == steps) | (ends == np.where(last, len(steps), steps + 1))
        used = steps < self.sizes[:, None, None]
        return ~((self.transitions > 0) & used & ~allowed).any(axis=(1, 2))


@dataclass(frozen=True)
class ContextTree:
    """Decision trees that map a step of a phone in context to a tied state.

    Phone p starts at node `roots[p]`. A row of `nodes` is (key, question, no, yes): it asks whether
    `questions[question, value]` is true of the LEFT, CENTRE or RIGHT label or the HMM_STATE. A row whose
    key is LEAF holds the tied state in place of the question.
    """

    roots: Array
    nodes: Array
    questions: Array

    @classmethod
    def untied(cls, topology: Topology) -> "ContextTree":
        """Return the tree of monophones, in which each step of each phone has its own state."""
        roots: list[int] = []
        nodes: list[tuple[int, int, int, int]] = []
        for first, size in zip(offsets_of(topology.sizes), topology.sizes, strict=False):
            roots.append(len(nodes))
            for step in range(size - 1):
                nodes += [
                    (HMM_STATE, step, len(nodes) + 2, len(nodes) + 1),
                    (LEAF, first + step, 0, 0),
                ]
            nodes.append((LEAF, first + size - 1, 0, 0))
        questions = np.eye(topology.sizes.max(), WORD_POSITIONS * len(roots), dtype=bool)
        return cls(np.array(roots, np.int32), np.array(nodes, np.int32), questions)

    @cached_property
    def state_count(self) -> int:
        return int(self.nodes[self.nodes[:, 0] == LEAF, 1].max()) + 1

    @cached_property
    def members(self) -> Array:
        """The (P, states) truth of whether a phone can have a tied state."""
        members, nodes = np.zeros((len(self.roots), self.state_count), bool), self.nodes.tolist()
        waiting = list(enumerate(self.roots))
        for phone, node in waiting:
            if nodes[node][0] == LEAF:
                members[phone, nodes[node][1]] = True
            else:
                waiting += [(phone, child) for child in nodes[node][2:]]
        return members

    @cached_property
    def phones(self) -> Array:
        """The first phone of each tied state."""
        return self.members.argmax(axis=0)

    @cached_property
    def uses_context(self) -> bool:
        return bool(np.isin(self.nodes[:, 0], (LEFT, RIGHT)).any())

    def states(self, contexts: Array, steps: int) -> Array:
        """Return the (N, steps) tied states of (N, 3) left, centre and right labels."""
        states = np.empty((len(contexts), steps), np.int32)
        contexts = np.ascontiguousarray(contexts, np.int32)
        _descend(self.roots, self.nodes, self.questions, contexts, states)
        return states


@brief_kernel
def _look_up(
    labels: Array,
    states: Array,
    cases: Array,
    order: Array,
    edges: Array,
    rows: Array,
    moves: Array,
) -> None:
    for k in range(states.size):
        hmm, step = divmod(k, states.shape[1])
        state = states[hmm, step]
        for place in range(edges[state], edges[state + 1]) if state < len(edges) - 1 else range(0):
            n = order[place]
            if cases[n, 0] == labels[hmm] and cases[n, 1] == step:
                for end in range(rows.shape[1]):
                    moves[hmm, step, end] = rows[n, end]
                break


@brief_kernel
def _descend(roots: Array, nodes: Array, questions: Array, contexts: Array, states: Array) -> None:
    for n in range(len(contexts)):
        for step in range(states.shape[1]):
            node = roots[contexts[n, CENTRE] // WORD_POSITIONS]
            while nodes[node, 0] != LEAF:
                key = nodes[node, 0]
                value = step if key == HMM_STATE else contexts[n, key]
                node = nodes[node, 3] if questions[nodes[node, 1], value] else nodes[node, 2]
            states[n, step] = nodes[node, 1]
