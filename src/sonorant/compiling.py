"""Compiles kernels with numba, and keeps their machine code on disk.

Only this file and `runtime/integer_tile.py` import numba. This one uses two things beyond numba's
public interface, so `pyproject.toml` bounds its version, and `tests/test_numba_interface.py` tests
both:

- `_Cache` loads cached code without importing the compiler, which shortens every command's start.
- The options `_nrt` and `no_cfunc_wrapper` leave out reference counting and an unused C wrapper.

With the public interface alone, decoding one file takes 0.57 s and not 0.43, and decoding AN4's
test set 1.44 s and not 1.19.
"""

import linecache
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import isfunction, unwrap
from typing import Any

import numba
import numba.cpython.hashing  # Cached code that hashes refers to this module's symbols.
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import typeof_impl


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's version first imports its whole compiler, which cached code does not need."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(function: Callable[..., Any], *, keeps_gil: bool, is_inner: bool) -> Any:
    """Return numba's dispatcher for a function. An inner kernel is inlined and makes no array."""
    options: dict[str, Any] = {
        "nogil": not keeps_gil,
        "fastmath": {"reassoc", "contract", "arcp", "nsz"},
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
    }
    if is_inner:
        options |= {"forceinline": True, "_nrt": False}
    dispatcher: Any = numba.njit(**options)(function)
    # The cache's files are named after the function. With a checksum of the sources in that name,
    # a kernel follows a change in those that it calls, and an upgrade ignores the old caches.
    name = function.__name__
    function.__qualname__ = f"{name}-{sum(map(_checksum, _sources(function)))}"
    with suppress(RuntimeError):  # If no folder can be written, each run compiles afresh.
        dispatcher._cache = _Cache(function)
    function.__qualname__ = name
    return dispatcher


@cache
def allow_calls_to(stand_in: type, dispatcher_of: Callable[[Any], Any]) -> None:
    """Let kernels call the instances of `stand_in`, as if each were its dispatcher."""
    typeof_impl.register(stand_in)(lambda value, _: numba.typeof(dispatcher_of(value)))


def _sources(function: Any) -> set[str]:
    """Return the files of a kernel and of those that it calls, since its code includes theirs."""
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    wrapped = (unwrap(value) for value in named if callable(value) and unwrap(value) is not value)
    callees = (callee for callee in wrapped if callee is not function and isfunction(callee))
    return {function.__code__.co_filename}.union(*map(_sources, callees))


@cache
def _checksum(source: str) -> int:
    return zlib.crc32("".join(linecache.getlines(source)).encode())
