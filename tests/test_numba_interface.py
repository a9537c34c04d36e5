"""What `compiling.py` relies on beyond numba's public interface. Run this on any new numba."""

import re
import sys

import numba
import numpy as np
import pytest

from sonorant.numerics import inner_kernel
from support import ROOT, call, write

KERNELS = """
from sonorant.numerics import inner_kernel, kernel

@inner_kernel
def double(values):
    for n in range(len(values)):
        values[n] *= 2

@kernel
def last_doubled(values):
    double(values)
    return values[-1] + hash(1)
"""
REPORT = """
import sys, kernels, numpy as np
result = kernels.last_doubled(np.arange(11))
hits = sum(kernels.last_doubled.dispatcher().stats.cache_hits.values())
print(result, hits, "numba.cpython.cmathimpl" in sys.modules)
"""


def test_cached_code_runs_without_the_compiler(tmp_path):
    """Only the compiler imports its implementations of cmath."""
    write(tmp_path / "kernels.py", KERNELS)
    assert call(sys.executable, "-c", REPORT, cwd=tmp_path) == "21 0 True\n"
    assert call(sys.executable, "-c", REPORT, cwd=tmp_path) == "21 1 False\n"


def test_an_inner_kernel_runs_without_the_runtime_that_counts_references():
    """Without that runtime, a kernel cannot own an array, and so cannot return a part of one."""

    def tail(values):
        return values[1:]

    with pytest.raises(numba.NumbaError, match="Only accept returning of array passed"):
        inner_kernel(tail)(np.arange(3))


def test_only_the_compiler_and_the_intrinsic_import_numba():
    files = (file for top in ("src", "plugins", "recipes") for file in (ROOT / top).rglob("*.py"))
    importing = re.compile(r"^\s*(import|from) numba\b", re.MULTILINE)
    names = sorted(f.name for f in files if importing.search(f.read_text("utf-8")))
    assert names == ["compiling.py", "integer_tile.py"]


def test_the_installed_numba_is_below_the_declared_bound():
    bound = re.search(r'"numba>=[\d.]+,<(\d+)\.(\d+)"', (ROOT / "pyproject.toml").read_text())
    assert tuple(map(int, numba.__version__.split(".")[:2])) < tuple(map(int, bound.groups()))
