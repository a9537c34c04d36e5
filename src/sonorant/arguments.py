"""The checking of a public function's arguments, and the brief `repr` of its result."""

import reprlib
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from sonorant import registry

P = ParamSpec("P")
T = TypeVar("T")


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function raise `SonorantError` for an argument that its annotation does not allow."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        call = registry.command("check-arguments")(function, args, kwargs)
        return function(*call.args, **call.kwargs)

    return wrapper


def brief_repr(result: Any) -> str:
    """Serve as the `__repr__` of a dataclass whose fields may be large."""
    parts = (f"{field.name}={_brief(getattr(result, field.name))}" for field in fields(result))
    return f"{type(result).__name__}({', '.join(parts)})"


def _brief(value: Any) -> str:
    if isinstance(value, dict | list) and value:
        return f"<{type(value).__name__} of {len(value)}>"
    return f"<{type(value).__name__}>" if is_dataclass(value) else reprlib.repr(value)
