"""Kaldi's archives of lattices, binary or text. An N-best list is one of single paths."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.graph import EPSILON
from sonorant.data.lattice import Lattice
from sonorant.data.word_lattice import WordLattice, WordLink
from sonorant.errors import SonorantError
from sonorant.formats.kaldi.openfst import MAGIC, read_header
from sonorant.formats.kaldi.stream import Stream, opened

Arc = tuple[int, int, int, float, float]  # source, target, word id, graph cost, acoustic cost
_END = -1  # Final weights become arcs into this one extra state.


def read_lattices(
    paths: Iterable[Path], words: Sequence[str], utterances: Container[str]
) -> dict[str, WordLattice]:
    """`words` names each word id. Keys such as `u-1` and `u-2` are joined, if `u` is wanted."""
    by_utterance = defaultdict(list)
    for path in paths:
        with opened(path, "a Kaldi archive of lattices") as stream:
            while not stream.finished:
                key = stream.token()
                binary = stream.data[stream.at : stream.at + 4] == MAGIC
                start, arcs = _binary(stream) if binary else _text(stream)
                if not all(0 <= arc[2] < len(words) for arc in arcs):
                    raise SonorantError(
                        f"{path}: '{key}' has word ids that the model lacks. Give the words.txt "
                        "that the lattices were made with, as --words."
                    )
                links = [
                    WordLink(a, b, words[w] if w else "", -ac, -lm) for a, b, w, lm, ac in arcs
                ]
                if links:
                    name = key if key in utterances else re.sub(r"-\d+$", "", key)
                    by_utterance[name].append(WordLattice.sorted(links, start, _END))
    return {key: WordLattice.union(parts) for key, parts in by_utterance.items()}


def _binary(stream: Stream) -> tuple[int, list[Arc]]:
    """Return the start state and the arcs of a Lattice or CompactLattice."""
    header = read_header(stream)
    arcs = []
    if header.arc_type not in ("compactlattice44", "lattice4"):
        raise ValueError(f"it has {header.arc_type} arcs")

    def weight() -> tuple[float, float]:
        graph, acoustic = stream.unpack("<ff")
        if header.arc_type != "lattice4":
            stream.take(4 * stream.unpack("<i")[0])
        return graph, acoustic

    for state in range(header.states):
        if (final := weight())[0] < math.inf:
            arcs.append((state, _END, 0, *final))
        for _ in range(stream.unpack("<q")[0]):
            _, word = stream.unpack("<ii")
            costs = weight()
            arcs.append((state, stream.unpack("<i")[0], word, *costs))
    return header.start, arcs


def _text(stream: Stream) -> tuple[int, list[Arc]]:
    arcs = []
    stream.until(b"\n")
    while fields := stream.until(b"\n").split():
        costs = fields.pop().split(b",")[:2] if b"," in fields[-1] else [b"0", b"0"]
        source, *rest = map(int, fields)
        target, word = (rest[0], rest[-1]) if rest else (_END, 0)
        arcs.append((source, target, word, float(costs[0]), float(costs[1])))
    return arcs[0][0] if arcs else 0, arcs


def lattice_lines(key: str, lattice: Lattice, words: Array, transitions: Array) -> Iterator[str]:
    """Yield the text form, from each link's word id and the links' transition ids, joined."""
    labels, starts, ends = lattice.segments.T
    first = offsets_of(np.where(labels == EPSILON, 0, ends - starts))
    ids = transitions.astype(str).tolist()
    yield f"{key} "
    for n in np.argsort(lattice.links["source"], kind="stable").tolist():
        source, target, _, _, acoustic, lm = lattice.links[n].tolist()
        costs = f"{-lm:.6g},{-acoustic:.7g},{'_'.join(ids[first[n] : first[n + 1]])}"
        yield f"{source} {target} {words[n]} {costs}"
    yield f"{len(lattice.times) - 1}\n"
