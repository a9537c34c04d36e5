"""Compiled building blocks that several plugins share."""

import threading
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])
_FIRST_USE = threading.Lock()


def kernel(function: F) -> F:
    """Compile a function to run without the GIL, and cache the machine code on disk.

    Sums may be reordered so that they vectorise, but infinities keep their meaning.
    """
    return cast(F, update_wrapper(_Kernel(function), function))


def inner_kernel(function: F) -> F:
    """Compile a kernel that makes no array, and merge it into its callers.

    It need not count references to its arguments, which can cost more than a short loop does.
    """
    return cast(F, update_wrapper(_Kernel(function, is_inner=True), function))


def brief_kernel(function: F) -> F:
    """Compile a kernel that keeps the GIL, since getting it back would take longer than it runs."""
    return cast(F, update_wrapper(_Kernel(function, keeps_gil=True), function))


class _Kernel:
    """Stands in for a kernel until its first use, so that numba is imported only when needed."""

    def __init__(
        self, function: Callable[..., Any], keeps_gil: bool = False, is_inner: bool = False
    ) -> None:
        self._function, self._keeps_gil, self._is_inner = function, keeps_gil, is_inner
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._dispatcher or self.dispatcher())(*arguments, **named)

    def dispatcher(self) -> Any:
        with _FIRST_USE:
            from sonorant import compiling

            if not self._dispatcher:
                compiling.allow_calls_to(_Kernel, _Kernel.dispatcher)
                self._dispatcher = compiling.compiled(
                    self._function, keeps_gil=self._keeps_gil, is_inner=self._is_inner
                )
        return self._dispatcher


@kernel
def fast_exp(x: np.float32) -> np.float32:
    """Return exp(x) for x ≤ 0 to float32 precision. Unlike the C library's, it vectorises."""
    y = max(x * np.float32(1.4426950408889634), np.float32(-100.0))
    whole = np.floor(y + np.float32(0.5))
    r = (y - whole) * np.float32(0.6931471805599453)
    series = np.float32(1 / 24) + r * (np.float32(1 / 120) + r * np.float32(1 / 720))
    series = np.float32(1 / 2) + r * (np.float32(1 / 6) + r * series)
    series = np.float32(1) + r * (np.float32(1) + r * series)
    # Writing the whole part into the exponent bits gives its power of two.
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@kernel
def fast_log(x: np.float32) -> np.float32:
    """Return log(x) for a normal positive x to float32 precision, in a form that vectorises."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23  # leaves a mantissa between √½ and √2
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    z = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    series = np.float32(2 / 3) + z * z * (np.float32(2 / 5) + z * z * np.float32(2 / 7))
    series = z * (np.float32(2) + z * z * series)
    return np.float32(np.int32(exponent)) * np.float32(0.6931471805599453) + series


@inner_kernel
def add_rows(total: Array, into: Array, rows: Array, taken: Array, weights: Array) -> None:
    """Add `weights[n] * rows[taken[n]]` to row `into[n]` of `total`, for each n."""
    for n in range(len(into)):
        target, source, weight = into[n], taken[n], weights[n]
        for d in range(rows.shape[1]):
            total[target, d] += weight * rows[source, d]


def sum_rows(
    rows: Array, into: Array, size: int, taken: Array | None = None, weights: Array | None = None
) -> Array:
    """Return float64 (size, D) sums: `weights[n] * rows[taken[n]]` is added to row `into[n]`.

    By default each row is taken once, in order, with weight 1.
    """
    total = np.zeros((size, rows.shape[1]))
    add_rows(
        total,
        np.ascontiguousarray(into, np.int32),
        np.ascontiguousarray(rows, np.float32),
        np.ascontiguousarray(np.arange(len(into)) if taken is None else taken, np.int32),
        np.ascontiguousarray(np.ones(len(into)) if weights is None else weights, np.float32),
    )
    return total


def aligned_zeros(count: int) -> Array:
    """Return float32 zeros that start a cache line, so that no vector load spans two."""
    # Unlike np.zeros, a bytearray keeps the GIL, which takes long to get back.
    padded = np.frombuffer(bytearray(4 * count + 64), np.float32)
    return padded[-padded.ctypes.data % 64 // 4 :][:count]


def grouped(keys: Array, count: int) -> tuple[Array, Array]:
    """Return the stable order of keys below `count`, and the offset of each key's run in it."""
    return _grouped(np.ascontiguousarray(keys, np.int64), count)


@brief_kernel
def _grouped(keys: Array, count: int) -> tuple[Array, Array]:
    order, offsets = np.empty(len(keys), np.int64), np.zeros(count + 2, np.int64)
    # This is a counting sort. The counts lie two places on, so that after the running sum,
    # `offsets[key + 1]` is where the run of `key` starts, and after the last loop, where it ends.
    for key in keys:
        if not 0 <= key < count:
            raise IndexError("a key is out of range")
        offsets[key + 2] += 1
    for key in range(count):
        offsets[key + 2] += offsets[key + 1]
    for n, key in enumerate(keys):
        order[offsets[key + 1]] = n
        offsets[key + 1] += 1
    return order, offsets[:-1]
