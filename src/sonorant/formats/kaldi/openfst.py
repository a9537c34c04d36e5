"""OpenFst's binary files. Labels and words keep OpenFst's numbers, in which 0 is epsilon."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sonorant.data import offsets_of
from sonorant.data.graph import ARC, Graph
from sonorant.formats.files import replacing
from sonorant.formats.kaldi.stream import Stream, opened

MAGIC = struct.pack("<i", 2125659606)
_VERSION, _EXPANDED_AND_MUTABLE, _ALIGNED = 2, 3, 4
_STATE = np.dtype([("final", "<f4"), ("first", "<u4"), ("arcs", "<u4"), ("epsilons", "<u4", 2)])


class Header(NamedTuple):
    layout: str
    arc_type: str
    start: int
    states: int
    arcs: int
    aligned: bool


def read_header(stream: Stream) -> Header:
    """Read up to the first state, passing over any symbol tables."""
    if stream.take(4) != MAGIC:
        raise ValueError("it does not start as an FST does")
    layout, arc_type = _string(stream), _string(stream)
    version, flags, _, start, states, arcs = stream.unpack("<iiQqqq")
    for _ in range((flags & 3).bit_count()):
        stream.take(4)
        _string(stream)
        for _ in range(stream.unpack("<qq")[1]):
            _string(stream)
            stream.take(8)
    return Header(layout, arc_type, start, states, arcs, bool(flags & _ALIGNED) or version == 1)


def read_fst(path: Path) -> Graph:
    """Read a `vector` or `const` FST with standard arcs."""
    with opened(path, "an OpenFst file") as stream:
        header = read_header(stream)
        if header.arc_type != "standard" or header.layout not in ("vector", "const"):
            raise ValueError(f"it is a {header.layout} FST with {header.arc_type} arcs")
        graph = _constant(stream, header) if header.layout == "const" else _vector(stream, header)
        nodes = np.append(graph.arcs["target"], graph.start)
        labels = np.minimum(graph.arcs["label"], graph.arcs["word"])
        if nodes.min() < 0 or nodes.max() >= len(graph.final) or (labels < 0).any():
            raise ValueError("it is empty, or an arc leads nowhere")
        if graph.first_arc[-1] != len(graph.arcs) or np.isnan(graph.arcs["cost"]).any():
            raise ValueError("its arcs are not valid")
        return graph


def write_fst(path: Path, graph: Graph) -> None:
    """Write a `vector` FST, in which each state's final cost and arc count precede its arcs."""
    count = len(graph.final)
    # In 32-bit words, a state takes one for its cost and two for its count, and an arc takes four.
    places = 3 * np.arange(count) + 4 * graph.first_arc[:-1]
    body = np.zeros(3 * count + 4 * len(graph.arcs), "<i4")
    is_arc = np.ones(len(body), bool)
    is_arc[places[:, None] + np.arange(3)] = False
    body[places] = graph.final.astype("<f4").view("<i4")
    body[places + 1] = np.diff(graph.first_arc)
    body[is_arc] = np.ascontiguousarray(graph.arcs).view("<i4")
    sizes = _VERSION, 0, _EXPANDED_AND_MUTABLE, graph.start, count, len(graph.arcs)
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(MAGIC + struct.pack("<i6si8siiQqqq", 6, b"vector", 8, b"standard", *sizes))
        file.write(body.data)


def _string(stream: Stream) -> str:
    return stream.take(stream.unpack("<i")[0]).decode(errors="replace")


def _skip_padding(stream: Stream, header: Header) -> None:
    if header.aligned:
        stream.take(-stream.at % 16)


def _constant(stream: Stream, header: Header) -> Graph:
    _skip_padding(stream, header)
    states = stream.numbers(_STATE, header.states)
    _skip_padding(stream, header)
    arcs = stream.numbers(ARC, header.arcs).copy()
    return Graph(offsets_of(states["arcs"]), arcs, states["final"].copy(), header.start)


def _vector(stream: Stream, header: Header) -> Graph:
    final, arcs = list[float](), []
    # An FST that was written to a pipe gives -1 as its number of states.
    while len(final) != header.states and stream.at < len(stream.data):
        cost, count = stream.unpack("<fq")
        final.append(cost)
        arcs.append(stream.take(count * ARC.itemsize))
    if len(final) < header.states:
        raise ValueError("it ends early")
    first = offsets_of(len(packed) // ARC.itemsize for packed in arcs)
    return Graph(
        first, np.frombuffer(b"".join(arcs), ARC).copy(), np.array(final, np.float32), header.start
    )
