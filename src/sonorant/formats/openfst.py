"""OpenFst's binary `const` files, whose arrays map straight onto ours."""

import struct
from pathlib import Path

import numpy as np

from sonorant.data.graph import ARC, Graph

_HEADER = struct.Struct("<ii5si8siiQqqq")
_MAGIC, _VERSION, _EXPANDED = 2125659606, 2, 1
_STATE = np.dtype(
    [("final", "<f4"), ("first", "<u4"), ("arcs", "<u4"), ("no_input", "<u4"), ("no_output", "<u4")]
)


def write_fst(path: Path, graph: Graph) -> None:
    """Write a graph whose labels and words are already OpenFst's, where 0 is epsilon."""
    states = np.zeros(len(graph.final), _STATE)
    states["final"], states["first"] = graph.final, graph.first_arc[:-1]
    states["arcs"] = np.diff(graph.first_arc)
    for count, side in (("no_input", "label"), ("no_output", "word")):
        states[count] = np.bincount(graph.sources[graph.arcs[side] == 0], minlength=len(states))
    sizes = graph.start, len(states), len(graph.arcs)
    with path.open("wb") as file:
        file.write(
            _HEADER.pack(_MAGIC, 5, b"const", 8, b"standard", _VERSION, 0, _EXPANDED, *sizes)
        )
        states.tofile(file)
        graph.arcs.tofile(file)


def read_fst(path: Path) -> Graph:
    """Read an unaligned file without symbol tables, keeping OpenFst's labels."""
    with path.open("rb") as file:
        start, state_count, arc_count = _HEADER.unpack(file.read(_HEADER.size))[-3:]
        states = np.fromfile(file, _STATE, state_count)
        arcs = np.fromfile(file, ARC, arc_count)
    first_arc = np.append(states["first"], arc_count).astype(np.int64)
    return Graph(first_arc, arcs, states["final"].copy(), start)
