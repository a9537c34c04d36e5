"""Gzipped Kaldi files take little memory, and are unpacked only once."""

import gzip
import struct
import tracemalloc

import numpy as np
import pytest

import sonorant
from sonorant import SonorantError
from sonorant.formats import gzipped
from sonorant.formats.kaldi.ark import entry_places, read_entry, write_matrices
from sonorant.formats.kaldi.openfst import read_fst
from sonorant_kaldi.lattice_file import read_lattices
from sonorant_kaldi.model_file import read_model
from support import write


def write_gzipped(path, matrices):
    write_matrices(path.with_suffix(".ark"), path.with_suffix(".scp"), matrices.items())
    path.write_bytes(gzip.compress(path.with_suffix(".ark").read_bytes(), 0))
    return path


@pytest.fixture
def passes(monkeypatch):
    """The files that have been unpacked, once for each time."""
    paths, unpack = [], gzipped.unpacked_blocks
    monkeypatch.setattr(gzipped, "unpacked_blocks", lambda path: paths.append(path) or unpack(path))
    return paths


@pytest.fixture
def huge(tmp_path):
    """A valid archive of a few MB, with a matrix of 4 GB of zeros."""
    header = b"a \0BFM " + struct.pack("<bibi", 4, 1 << 20, 4, 1 << 10)
    path = tmp_path / "huge.ark.gz"
    path.write_bytes(gzip.compress(header) + gzip.compress(bytes(1 << 22)) * 1024)
    return path


@pytest.mark.parametrize(
    "read",
    [
        sonorant.read_archive,
        entry_places,
        read_model,
        read_fst,
        lambda p: read_lattices([p], [], []),
    ],
)
def test_a_small_file_that_unpacks_to_gigabytes_is_refused(huge, read):
    with pytest.raises(SonorantError, match=r"huge\.ark\.gz unpacks .* gunzip"):
        read(huge)


def test_a_refused_file_is_not_unpacked_again_for_each_entry(huge, passes):
    for _ in range(3):
        with pytest.raises(SonorantError, match="gunzip"):
            read_entry(f"{huge}:2")
    assert len(passes) == 1


def test_an_index_that_alternates_between_archives_unpacks_each_once(tmp_path, passes):
    matrices = {str(n): np.full((2, 3), n, "f4") for n in range(20)}
    places = [entry_places(write_gzipped(tmp_path / f"{name}.gz", matrices)) for name in "abc"]
    lines = (f"{key} {places[int(key) % 3][key]}\n" for key in reversed(matrices))
    np.testing.assert_equal(
        sonorant.read_archive(write(tmp_path / "i.scp", "".join(lines))), matrices
    )
    assert len(passes) == 3


def test_a_changed_archive_is_unpacked_again(tmp_path):
    for rows in (1, 2):
        path = write_gzipped(tmp_path / "a.gz", {"a": np.ones((rows, 3), "f4")})
        assert len(read_entry(entry_places(path)["a"])) == rows


def test_a_large_archive_is_not_held_in_memory(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(2500, 40)).astype("f4")
    path = write_gzipped(tmp_path / "a.gz", {str(n): matrix for n in range(100)})
    tracemalloc.start()
    last = read_entry(entry_places(path)["99"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(last, matrix)
    assert peak < 100 * matrix.nbytes / 4
