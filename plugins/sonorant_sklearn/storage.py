"""scikit-learn estimators as bytes, in the format of skops, which is no pickle and runs no code."""

import inspect
import pkgutil
from collections.abc import Iterator
from typing import Any

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.errors import SonorantError

_HARMLESS = ("numpy.dtype", "builtins.slice")


def estimator_bytes(estimator: Any) -> Array:
    """Return a uint8 array. What could not be loaded again is refused now."""
    import skops.io  # This takes seconds, since it imports torch if that is installed.

    data = skops.io.dumps(estimator)
    _trusted_types(data)
    return np.frombuffer(data, np.uint8)


def estimator_from_bytes(contents: Array) -> Any:
    import skops.io

    data = contents.tobytes()
    return skops.io.loads(data, trusted=_trusted_types(data))


def estimator_contents(value: Any) -> Any:
    """Return all that an estimator holds as lists, arrays and plain values, for a digest.

    The bytes of skops would not do, since they hold memory addresses that differ from run to run.
    """
    if isinstance(value, str | int | float | np.generic | None):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.names:  # The padding between a record's fields holds arbitrary bytes.
            return [value[name] for name in value.dtype.names]
        return estimator_contents(value.tolist()) if value.dtype.hasobject else value
    if isinstance(value, np.random.RandomState):  # A loaded one has a new seed, but the same state.
        return value.get_state()
    if isinstance(value, np.random.Generator):
        return estimator_contents(value.bit_generator.state)
    if isinstance(value, dict):
        return estimator_contents(sorted(value.items(), key=lambda pair: repr(pair[0])))
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, tuple | list | Iterator):
        return [estimator_contents(item) for item in value]
    if inspect.isclass(value) or inspect.isroutine(value):
        return f"{value.__module__}:{value.__qualname__}"
    if isinstance(value, bytes | complex | slice | range | np.ufunc):
        return repr(value)
    # Any other object describes itself by the protocol that `copy` uses: its class and its state.
    return estimator_contents(value.__reduce_ex__(4))


def _trusted_types(data: bytes) -> list[str]:
    """Beyond what skops trusts, allow only scikit-learn's classes and registered ones."""
    import skops.io

    entries = registry.installed().entries.values()
    stored = {entry.target.replace(":", ".") for entry in entries if entry.kind == registry.STORED}
    names = skops.io.get_untrusted_types(data=data)
    for name in names:
        if name not in stored and name not in _HARMLESS and not _is_sklearn_class(name):
            raise SonorantError(
                f"The estimator holds {name}, which is not safe to load. Use another estimator "
                "or, if that is a plugin's class, have the plugin register it as 'stored'."
            )
    return names


def _is_sklearn_class(name: str) -> bool:
    """A name under sklearn may also lead to something that one of its modules has imported."""
    if not name.startswith("sklearn."):
        return False
    try:
        target = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise SonorantError(
            f"This version of scikit-learn has no {name}. Install the one that trained the model."
        ) from error
    return isinstance(target, type) and target.__module__.startswith("sklearn.")
