"""What every conformance check does: call a method in each way that the toolkit may."""

import hashlib
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sonorant.errors import SonorantError
from sonorant.formats import storage
from sonorant.runtime.workspace import Workspace
from sonorant.testing import ConformanceError

Cases = dict[str, tuple[Any, ...]]  # Each phrase describes its arguments.
_THREADS = 4


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ConformanceError(message)


def require_array(value: Any, shape: tuple[int | None, ...], what: str, dtype: Any = None) -> None:
    """A None in `shape` allows any size."""
    require(
        isinstance(value, np.ndarray), f"{what} is a {type(value).__name__}. Return a numpy array."
    )
    fits = value.ndim == len(shape) and all(
        n in (None, m) for n, m in zip(shape, value.shape, strict=True)
    )
    wanted = str(shape).replace("None", "any")
    require(fits, f"{what} has the shape {value.shape}. Return the shape {wanted}.")
    name = np.dtype(dtype).name
    require(not dtype or value.dtype == dtype, f"{what} is {value.dtype}. Convert it to {name}.")
    require(np.isfinite(value).all(), f"{what} has NaN or infinity. Floor divisors and logarithms.")


class Harness:
    """Calls a plugin's methods, and turns each breach of its contract into a ConformanceError.

    `folder` is for scratch files, and `corpus` is any real corpus that the plugin's author gave.
    """

    def __init__(self, workspace: Workspace, corpus: Path | None) -> None:
        self.workspace, self.corpus = workspace, corpus
        self._temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)

    def __enter__(self) -> "Harness":
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def options(self, plugin: Any) -> None:
        """Require a frozen dataclass in which each option has a default and a help text."""
        name = type(plugin).__name__
        parameters = getattr(plugin, "__dataclass_params__", None)
        is_frozen = parameters and parameters.frozen
        require(is_frozen, f"Decorate {name} with @dataclass(frozen=True).")
        for spec in fields(plugin):
            if "group" in spec.metadata:
                self.options(getattr(plugin, spec.name))
                continue
            has_default = (spec.default, spec.default_factory) != (MISSING, MISSING)
            require(
                has_default and spec.metadata.get("help"),
                f"Declare {name}.{spec.name} with option(default, help) or part(...).",
            )

    def once(self, owner: Any, method: str, case: str, *arguments: Any) -> Any:
        """Return what a method gives. It must succeed, and leave its arguments as they were."""
        name, before = f"{type(owner).__name__}.{method}", _fingerprint(arguments)
        require(callable(getattr(owner, method, None)), f"Add the method {name}.")
        try:
            result = getattr(owner, method)(*arguments)
        except Exception as error:
            raise ConformanceError(f"{name} raised {error!r} on {case}. Handle that.") from error
        require(_fingerprint(arguments) == before, f"{name} changed its input. Work on a copy.")
        return result

    def results(self, owner: Any, method: str, cases: Cases) -> dict[str, Any]:
        """Return a method's result for each case. It must not depend on the order or the thread."""
        name = f"{type(owner).__name__}.{method}"
        results, fingerprints = {}, []
        for case, arguments in cases.items():
            results[case] = self.once(owner, method, case, *arguments)
            fingerprints.append(_fingerprint(results[case]))
        require(
            list(map(_fingerprint, results.values())) == fingerprints,
            f"{name} overwrote an earlier result. Return a new array each time.",
        )

        def again(case: str) -> bytes:
            return _fingerprint(self.once(owner, method, case, *cases[case]))

        require(
            list(map(again, reversed(cases))) == fingerprints[::-1],
            f"{name} gave another result the second time. Seed random draws, and keep no state.",
        )
        require(
            _on_threads(again, [*cases] * _THREADS) == fingerprints * _THREADS,
            f"{name} gave another result on several threads. Share no buffer between calls.",
        )
        return results

    def trained(
        self, train: Callable[[], Any], method: str, cases: Cases
    ) -> tuple[Any, dict[str, Any]]:
        """Return what `train` makes, and its `results`.

        A model that is trained again, and one that is saved and loaded, must give the same.
        """
        model = train()
        results, name = self.results(model, method, cases), type(model).__name__
        for copy, remedy in (
            (train(), "differs when it is trained again. Seed each random draw."),
            (self.saved(model), "differs after saving and loading. Keep all of it in its fields."),
        ):
            repeated = [self.once(copy, method, case, *cases[case]) for case in cases]
            require(_fingerprint(repeated) == _fingerprint([*results.values()]), f"{name} {remedy}")
        return model, results

    def saved(self, value: Any) -> Any:
        """Return the value after saving and loading it as a model is."""
        try:
            storage.write_value(self.folder / "saved.npz", value)
            return storage.read_value(self.folder / "saved.npz")
        except (TypeError, ValueError) as error:
            raise ConformanceError(f"{type(value).__name__} cannot be saved: {error}") from error

    def refuses(self, owner: Any, method: str, case: str, *arguments: Any) -> None:
        """Require that a method raises SonorantError, and no other error, on bad arguments."""
        name = f"{type(owner).__name__}.{method}"
        try:
            getattr(owner, method)(*arguments)
        except SonorantError:
            return
        except Exception as error:
            raise ConformanceError(
                f"{name} raised {error!r} on {case}. Raise SonorantError, with the remedy."
            ) from error
        raise ConformanceError(f"{name} accepted {case}. Raise SonorantError, with the remedy.")


def _on_threads(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # Frequent switches between threads make races show.
    try:
        with ThreadPoolExecutor(_THREADS) as pool:
            return list(pool.map(function, items))
    finally:
        sys.setswitchinterval(interval)


def _fingerprint(value: Any) -> bytes:
    return hashlib.sha256(b"|".join(_contents(value))).digest()


def _contents(value: Any) -> Iterator[bytes]:
    if isinstance(value, np.ndarray):
        yield str(value.shape).encode() + value.tobytes()
    elif isinstance(value, str | bytes | int | float | np.generic | None):
        yield repr(value).encode()
    elif is_dataclass(value) and not isinstance(value, type):
        yield from _contents([getattr(value, spec.name) for spec in fields(value) if spec.compare])
    elif isinstance(value, tuple | list | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _contents(item)
