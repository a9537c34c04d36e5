"""Kaldi's GMM models, such as `final.mdl`: HMM topologies, transitions and Gaussians.

See "HMM topology and transition modeling" in Kaldi's documentation for the numbering of
transition ids. Kaldi stores inverse variances, and means multiplied by them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.kaldi_ids import EXIT, PDF
from sonorant.errors import SonorantError
from sonorant.formats.files import write_lines
from sonorant.formats.kaldi.stream import Stream, as_text, opened

_MOST_HMM_STATES = 100  # in one phone's HMM


class State(NamedTuple):
    """A state of a topology: its pdf class, and the probability of going to each other one."""

    pdf_class: int
    transitions: dict[int, float]


class Gaussians(NamedTuple):
    """Pdf p has the Gaussians `first[p]` to `first[p + 1]`. `means` and `variances` are (G, D)."""

    first: Array
    weights: Array
    means: Array
    variances: Array


@dataclass(frozen=True)
class Transitions:
    """Each phone id's emitting states, and the (N, 3) phone, HMM state and pdf that occur together.

    `log_probabilities` has an entry for each transition id, which count from 1.
    """

    hmms: dict[int, list[State]]
    triples: Array
    log_probabilities: Array

    @cached_property
    def table(self) -> Array:
        """The PHONE, HMM_STATE, PDF and NEXT HMM state of each transition id."""
        rows = [(0, 0, 0, 0)]
        for phone, hmm_state, pdf in self.triples.tolist():
            states = self.hmms[phone]
            rows += [
                (phone, hmm_state, pdf, n if n < len(states) else EXIT)
                for n in states[hmm_state].transitions
            ]
        return np.array(rows, np.int32)


def read_model(path: Path) -> tuple[Transitions, Gaussians]:
    with opened(path, "a Kaldi GMM model") as stream:
        transitions = _transitions(stream.begin(), path)
        if stream.token() != "<DIMENSION>":
            raise SonorantError(
                f"{path} has no Gaussians. Give a GMM model, and decode a network's outputs with "
                "`sonorant decode --log-likelihoods`."
            )
        stream.integer()
        stream.expect("<NUMPDFS>")
        weights, scaled, precisions = zip(
            *(_gmm(stream) for _ in range(stream.integer())), strict=True
        )
        variances = 1 / np.vstack(precisions)
        arrays = np.concatenate(weights), np.vstack(scaled) * variances, variances
        valid = all(np.isfinite(array).all() for array in arrays) and (variances > 0).all()
        if not valid or transitions.triples[:, PDF].max() >= len(weights) or arrays[0].min() < 0:
            raise ValueError("its Gaussians are not valid")
        return transitions, Gaussians(offsets_of(map(len, weights)), *arrays)


def _transitions(stream: Stream, path: Path) -> Transitions:
    stream.expect("<TransitionModel>", "<Topology>")
    hmms = _binary_topology(stream, path) if stream.binary else _text_topology(stream)
    for states in hmms.values():
        arcs = [(n, p) for state in states for n, p in state.transitions.items()]
        if not 0 < len(states) <= _MOST_HMM_STATES or min(state.pdf_class for state in states) < 0:
            raise ValueError("a phone has no states, too many, or one that emits nothing")
        if not all(0 <= n <= len(states) and p > 0 for n, p in arcs):
            raise ValueError("a transition is not valid")
    stream.expect("<Triples>")
    triples = np.array([stream.integer() for _ in range(3 * stream.integer())], np.int32)
    stream.expect("</Triples>", "<LogProbs>")
    transitions = Transitions(hmms, triples.reshape(-1, 3), stream.array())
    stream.expect("</LogProbs>", "</TransitionModel>")
    logs = transitions.log_probabilities
    if triples.min() < 0 or logs.shape != (len(transitions.table),) or not (logs <= 1e-3).all():
        raise ValueError("its transitions do not fit its topology")
    return transitions


def _binary_topology(stream: Stream, path: Path) -> dict[int, list[State]]:
    phones, entry_of, count = stream.integers(), stream.integers(), stream.integer()
    if count == -1:
        raise SonorantError(f"{path} is a chain model. Give a GMM model, such as exp/tri3.")

    def state() -> State:
        pdf_class = stream.integer()
        arc_count = stream.integer()
        return State(pdf_class, {stream.integer(): stream.real() for _ in range(arc_count)})

    entries = [[state() for _ in range(stream.integer())][:-1] for _ in range(count)]
    stream.expect("</Topology>")
    return {phone: entries[entry_of[phone]] for phone in phones}


def _text_topology(stream: Stream) -> dict[int, list[State]]:
    hmms: dict[int, list[State]] = {}
    while stream.token() == "<TopologyEntry>":
        stream.expect("<ForPhones>")
        phones, states = list(map(int, stream.until(b"</ForPhones>").split())), []
        while stream.token() == "<State>":
            stream.integer()
            pdf_class, transitions = -1, {}
            while (token := stream.token()) != "</State>":
                if token == "<PdfClass>":
                    pdf_class = stream.integer()
                else:
                    target = stream.integer()
                    transitions[target] = stream.real()
            states.append(State(pdf_class, transitions))
        hmms |= dict.fromkeys(phones, states[:-1])
    return hmms


def _gmm(stream: Stream) -> tuple[Array, Array, Array]:
    stream.expect("<DiagGMM>")
    parts = {name: stream.array() for name in iter(stream.token, "</DiagGMM>")}
    weights, scaled, precisions = (
        parts[f"<{n}>"] for n in ("WEIGHTS", "MEANS_INVVARS", "INV_VARS")
    )
    shape = (*weights.shape, scaled.shape[-1])
    if not scaled.size or scaled.shape != shape or precisions.shape != shape:
        raise ValueError("a mixture's parts differ in size")
    return weights, scaled, precisions


def write_model(path: Path, transitions: Transitions, gaussians: Gaussians) -> None:
    write_lines(path, _model_lines(transitions, gaussians))


def topology_lines(hmms: dict[int, list[State]]) -> Iterator[str]:
    groups: dict[str, list[int]] = {}
    for phone, states in hmms.items():
        lines = [
            f"<State> {n} <PdfClass> {state.pdf_class} "
            + "".join(f"<Transition> {to} {p:.6g} " for to, p in state.transitions.items())
            for n, state in enumerate(states)
        ]
        text = "</State>\n".join([*lines, f"<State> {len(states)} </State>"])
        groups.setdefault(text, []).append(phone)
    yield "<Topology>"
    for text, phones in groups.items():
        yield f"<TopologyEntry>\n<ForPhones>\n{' '.join(map(str, phones))}\n</ForPhones>\n{text}"
        yield "</TopologyEntry>"
    yield "</Topology>"


def _model_lines(transitions: Transitions, gaussians: Gaussians) -> Iterator[str]:
    yield "<TransitionModel>"
    yield from topology_lines(transitions.hmms)
    yield f"<Triples> {len(transitions.triples)}"
    yield from ("{} {} {}".format(*triple) for triple in transitions.triples.tolist())
    yield f"</Triples>\n<LogProbs> {as_text(transitions.log_probabilities)}\n</LogProbs>"
    yield "</TransitionModel>"
    yield f"<DIMENSION> {gaussians.means.shape[1]} <NUMPDFS> {len(gaussians.first) - 1}"
    parts = (np.split(array, gaussians.first[1:-1]) for array in gaussians[1:])
    for weights, means, variances in zip(*parts, strict=True):
        yield f"<DiagGMM>\n<WEIGHTS> {as_text(weights)}"
        yield f"<MEANS_INVVARS> {as_text(means / variances)}"
        yield f"<INV_VARS> {as_text(1 / variances)}\n</DiagGMM>"
