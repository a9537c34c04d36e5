"""Kaldi's archives of matrices, vectors and alignments, and the `scp` files that index them."""

import re
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.files import beside, replacing, write_lines
from sonorant.formats.kaldi.stream import opened
from sonorant.formats.table import read_table

_KIND = "a Kaldi archive of matrices, vectors or alignments"
_RANGE = r"(?:(\d{1,9}):(\d{1,9})|:)"
_PLACE = re.compile(rf"(.*?)(?::(\d{{1,18}}))?(?:\[{_RANGE}(?:,{_RANGE})?\])?")
_OVERSHOOT = 3  # Kaldi lets a range run past the end of its matrix by fewer rows than this.


def read_archive(path: Path) -> Iterator[tuple[str, Array]]:
    """Yield the key and the array of each entry of an `.ark`, an `.scp` or a gzipped archive."""
    if path.suffix == ".scp":
        yield from ((key, read_entry(place)) for key, place in entry_places(path).items())
        return
    with opened(path, _KIND) as stream:
        while not stream.finished:
            yield stream.token(), stream.begin().array()


def entry_places(path: Path) -> dict[str, str]:
    """Return where each entry of an archive or an `.scp` file lies, for `read_entry`."""
    if path.suffix == ".scp":
        return {key: _resolved(path, key, place) for key, place in read_table(path).items()}
    places = {}
    with opened(path, _KIND, again=True) as stream:
        while not stream.finished:
            key = stream.token()
            places[key] = f"{path.absolute()}:{stream.at}"
            stream.begin().array()
    return places


def read_entry(place: str) -> Array:
    """Read `file`, `file:offset`, or either with `[first:last]` rows and perhaps columns."""
    file, offset, *edges = _parts(place)
    with opened(Path(file), _KIND, int(offset or 0), again=True) as stream:
        values = stream.begin().array()
    for axis, (first, last) in enumerate((edges[:2], edges[2:])):
        if first:
            size = values.shape[axis] if axis < values.ndim else 0
            if not int(first) <= min(int(last), size - 1) or int(last) >= size + _OVERSHOOT:
                raise SonorantError(f"{place} asks for more than the entry has. Correct the range.")
            values = values.take(range(int(first), min(int(last) + 1, size)), axis)
    return values


def entry_rows(place: str) -> int:
    """Return the length of what `read_entry` would."""
    file, offset, first, *_ = _parts(place)
    if first:
        return len(read_entry(place))
    with opened(Path(file), _KIND, int(offset or 0), again=True) as stream:
        return max(stream.begin().rows(), 0)


def write_matrices(ark: Path, scp: Path, matrices: Iterable[tuple[str, Array]]) -> None:
    """Write a binary archive of float32 or float64 matrices, and an index with absolute paths."""
    lines = []
    with replacing(ark) as temporary, temporary.open("wb") as file:
        for key, matrix in matrices:
            file.write(f"{key} ".encode())
            lines.append(f"{key} {ark.absolute()}:{file.tell()}")
            kind, dtype = (b"DM", "<f8") if matrix.dtype == np.float64 else (b"FM", "<f4")
            file.write(
                b"\0B" + kind + struct.pack("<cbibi", b" ", 4, len(matrix), 4, matrix.shape[1])
            )
            file.write(np.ascontiguousarray(matrix, dtype).data)
        file.flush()
        scp.unlink(missing_ok=True)  # An old index must never point into the new archive.
    write_lines(scp, lines)


def write_alignments(path: Path, alignments: Iterable[tuple[str, Array]]) -> None:
    write_lines(path, (" ".join([key, *map(str, ids.tolist())]) for key, ids in alignments))


def _parts(place: str) -> tuple[str, ...]:
    """Return the file, the offset, and the first and last row and column, or "" for each."""
    match = _PLACE.fullmatch(place)
    return match.groups("") if match else (place, *[""] * 5)


def _resolved(index: Path, key: str, place: str) -> str:
    if place.endswith("|") or not place:
        raise SonorantError(
            f"{index}: '{key}' must name a file, since commands there are never run. "
            "Write the entries out with Kaldi's copy-feats."
        )
    file = _parts(place)[0]
    return str(beside(index.parent, file)) + place[len(file) :]
