"""Compares the arguments of a public function with its annotations."""

import inspect
import os
import reprlib
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Protocol, Union, get_args, get_origin, runtime_checkable

from sonorant.errors import SonorantError

_NAMES: dict[Any, str] = {
    NoneType: "None",
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
}


@runtime_checkable
class _ArrayLike(Protocol):
    """What numpy can convert, such as a tensor of torch or a column of pandas."""

    @property
    def ndim(self) -> int: ...

    def __array__(self) -> Any: ...


def checked_call(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> inspect.BoundArguments:
    signature = inspect.signature(function)
    try:
        call = signature.bind(*args, **kwargs)
    except TypeError as error:  # Python's own message names the function, and so must this one.
        raise TypeError(f"{function.__qualname__}() {error}") from None
    for name, value in call.arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            place = f"{function.__qualname__}: `{name}`"
            call.arguments[name] = conformed(value, parameter.annotation, place)
    return call


def conformed(value: Any, annotation: Any, place: str) -> Any:
    """Return the value, or its plain equivalent, if the annotation allows it. Otherwise raise."""
    if _fits(value, annotation):
        return value
    if _fits(plain := _plain(value), annotation):
        return plain
    raise wrong_type(place, _described(annotation), value)


def wrong_type(place: str, wanted: str, value: Any) -> SonorantError:
    shown = "" if value is None else f" ({' '.join(reprlib.repr(value).split())})"
    name = "None" if value is None else type(value).__name__
    return SonorantError(f"{place} takes {wanted}, not {name}{shown}.")


def _plain(value: Any) -> Any:
    """Return 16000 for 16000.0, and a list for a generator or a column of a table.

    A set has no order, so it fits only where the annotation is a `Collection`.
    """
    if isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer():
        return int(float(value))
    if isinstance(value, _ArrayLike):
        return value.__array__().tolist() if value.ndim < 2 else value
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set):
        return list(value)
    return value


def _fits(value: Any, annotation: Any) -> bool:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        return any(_fits(value, choice) for choice in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is None:
        return value is None
    if _is_array_type(origin):
        return isinstance(value, _ArrayLike) or _is_list_of_numbers(value)
    if origin in (Any, inspect.Parameter.empty) or not isinstance(origin, type):
        return True
    if origin is bool:
        return isinstance(value, Integral) and value in (0, 1)
    if origin in (int, float):
        return isinstance(value, int if origin is int else Real) and not isinstance(value, bool)
    if origin in (Mapping, dict):
        # The values are not fetched, since a lazy mapping would read each from disk.
        key_type = arguments[0] if arguments else Any
        return isinstance(value, Mapping) and all(_fits(key, key_type) for key in value)
    if origin in (Sequence, Collection, list):
        is_list = isinstance(value, origin) and not isinstance(value, str | bytes | Mapping)
        item_type = arguments[0] if arguments else Any
        is_plain = is_list and not isinstance(value, _ArrayLike)
        return is_plain and all(_fits(item, item_type) for item in value)
    try:
        return isinstance(value, origin)
    except TypeError:  # A Protocol cannot be tested, but no built-in value has its methods.
        return type(value).__module__ != "builtins"


def _is_array_type(origin: Any) -> bool:
    """numpy is not imported for this, as some commands never need it."""
    numpy = sys.modules.get("numpy")
    return bool(numpy) and (origin is vars(numpy)["ndarray"] or str(origin) == "NDArray")


def _is_list_of_numbers(value: Any) -> bool:
    import numpy as np

    if not isinstance(value, Sequence) or isinstance(value, str | bytes):
        return False
    try:
        return np.asarray(value).dtype.kind in "iuf"
    except ValueError:  # Its rows differ in length.
        return False


def _described(annotation: Any) -> str:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        names = list(dict.fromkeys(map(_described, arguments)))
        if "a path" in names and "a string" in names:
            names.remove("a string")
        return _either(names)
    if origin is Literal:
        return _either([repr(choice) for choice in arguments])
    if _is_array_type(origin):
        return "an array of numbers"
    if origin in (Mapping, dict):
        return "a dict with strings as keys" if arguments[:1] == (str,) else "a dict"
    if origin in (Sequence, Collection, list):
        has_item_type = arguments and arguments[0] is not Any
        return f"a list (each item {_described(arguments[0])})" if has_item_type else "a list"
    name = origin.__name__
    return _NAMES.get(origin) or f"{'an' if name[0] in 'AEIOU' else 'a'} {name}"


def _either(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}" if names[1:] else names[0]
