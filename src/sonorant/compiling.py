"""Compiles kernels with numba, and keeps their machine code on disk."""

import linecache
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
import numba.cpython.hashing  # cached code that hashes refers to this module's symbols
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports its whole compiler, which cached code does not need."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    flags = {"reassoc", "contract", "arcp", "nsz"}
    usual: dict[str, Any] = {
        "nogil": True,
        "fastmath": flags,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
    }
    dispatcher: Any = numba.njit(**usual | options)(function)
    # An upgrade leaves old caches behind, and numba fails on one that names a class which is gone.
    name = function.__name__
    function.__qualname__ = f"{name}-{sum(map(_checksum, _sources(function)))}"
    with suppress(RuntimeError):  # no folder can be written, so each run compiles afresh
        dispatcher._cache = _Cache(function)
    function.__qualname__ = name
    return dispatcher


def _sources(function: Any) -> set[str]:
    """Return the files of a kernel and of those that it calls, since its code includes theirs."""
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    called = (own.__wrapped__ for own in named if hasattr(own, "__wrapped__"))
    others = (own for own in called if own is not function and hasattr(own, "__code__"))
    return {function.__code__.co_filename}.union(*map(_sources, others))


@cache
def _checksum(source: str) -> int:
    return zlib.crc32("".join(linecache.getlines(source)).encode())
