"""Kaldi's archives of matrices. Only this module imports kaldiio."""

from collections.abc import Iterable
from pathlib import Path

import kaldiio

from sonorant.data import Array
from sonorant.formats.files import replacing, write_lines


def write_matrices(ark: Path, scp: Path, matrices: Iterable[tuple[str, Array]]) -> None:
    """Write a binary archive, and an index of it with absolute paths."""
    lines = []
    with replacing(ark) as temporary, temporary.open("wb") as file:
        for key, matrix in matrices:
            file.write(f"{key} ".encode())
            lines.append(f"{key} {ark.absolute()}:{file.tell()}")
            kaldiio.save_mat(file, matrix)
        scp.unlink(missing_ok=True)  # an old index must never point into the new archive
    write_lines(scp, lines)
