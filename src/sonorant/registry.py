"""Finds plugins by kind and name.

Each entry point in the group `sonorant` is a module with a `register_plugins` hook. It registers
import paths rather than classes, so that a command imports only the plugins that it uses.
"""

import filecmp
import importlib.util
import os
import pkgutil
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from typing import Any

import pluggy

from sonorant.errors import SonorantError, suggestion

# Three further kinds are not plugins that `--set` chooses.
STORED = "stored"  # This is a dataclass that may appear in a saved model.
COMMAND = "command"  # This does work that the core leaves to a bundled plugin.
MODEL = "model"  # This is the folder of a trained model, which users give by its name.
KINDS = (
    "corpus",
    "features",
    "transform",
    "acoustic-model",
    "projection",
    "adapter",
    "language-model",
    "pruner",
    "g2p",
    "normaliser",
    "decoder",
    "segments",
    "classifier",
    "calibrator",
    "combiner",
    "system",
    "exchange",
    "annotation",
    "export",
    "auditor",
    "refiner",
    "regressor",
    "smoother",
    "inversion",
    "track-format",
    "study",
    "recipe",
)

Register = Callable[[str, str, str | type], None]
hookimpl = pluggy.HookimplMarker("sonorant")
_hookspec = pluggy.HookspecMarker("sonorant")


class _Hooks:
    @_hookspec
    def register_plugins(self, register: Register) -> None:
        """Call `register(kind, name, "module:Class")`, or with the class, for each plugin."""


@dataclass(frozen=True)
class Entry:
    """One registered class, and the distribution that installed it."""

    kind: str
    name: str
    target: str
    package: str

    def load(self) -> Any:
        try:
            return pkgutil.resolve_name(self.target)
        except (Exception, SystemExit) as error:
            raise SonorantError(
                f"The {self.kind} plugin '{self.name}' failed to load: {error!r}. "
                f"Repair or reinstall the package {self.package}."
            ) from error


@dataclass
class Registry:
    """The installed plugins, and a message for each that could not be registered."""

    entries: dict[tuple[str, str], Entry] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def add_module(self, load: Callable[[], object], label: str, package: str) -> None:
        """Run one module's hook. Its failure is recorded and stops no other module."""
        manager = pluggy.PluginManager("sonorant")
        manager.add_hookspecs(_Hooks)
        try:
            manager.register(load())
            manager.check_pending()
            if not manager.hook.register_plugins.get_hookimpls():
                raise SonorantError("it has no function register_plugins under @hookimpl")
            manager.hook.register_plugins(register=partial(self._add, package))
        except (Exception, SystemExit) as error:
            self.failures.append(f"{label} (package {package}): {error!r}")

    def _add(self, package: str, kind: str, name: str, target: str | type) -> None:
        target = target if isinstance(target, str) else f"{target.__module__}:{target.__qualname__}"
        if kind not in (*KINDS, STORED, COMMAND, MODEL):
            raise SonorantError(f"'{kind}' is not a kind of plugin. {suggestion(kind, KINDS)}")
        first = self.entries.setdefault((kind, name), Entry(kind, name, target, package))
        if first.target != target:
            self.failures.append(
                f"{kind} '{name}' (package {package}): the name is taken by {first.package}"
            )

    def override(self, kind: str, name: str, cls: type) -> None:
        """Register a class of the running script, in the place of any plugin of that name."""
        self.entries.pop((kind, name), None)
        self._add("the running script", kind, name, cls)
        code_version.cache_clear()

    def names(self, kind: str) -> list[str]:
        return [entry.name for entry in self.entries.values() if entry.kind == kind]

    def find(self, kind: str, name: str) -> Entry:
        if (kind, name) not in self.entries:
            hint = suggestion(name, self.names(kind))
            if self.failures:
                hint += " Some plugins failed to load; see `sonorant plugins`."
            raise SonorantError(f"There is no {kind} plugin called '{name}'. {hint}")
        return self.entries[kind, name]

    def entry_of(self, cls: type) -> Entry | None:
        target = f"{cls.__module__}:{cls.__qualname__}"
        return next((entry for entry in self.entries.values() if entry.target == target), None)


@cache
def installed() -> Registry:
    """Return the registry of this environment. Bundled plugins come first, so they keep names."""
    registry = Registry()
    name_of = cache(attrgetter("name"))  # Each reading of a name parses the package's metadata.
    points = [(name_of(p.dist) if p.dist else p.module, p) for p in entry_points(group="sonorant")]
    for package, point in sorted(points, key=lambda pair: (pair[0] != "sonorant", pair[0])):
        registry.add_module(point.load, point.value, package)
    return registry


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Register the plugins of one Python file, or of a package's folder, without installing it.

    Examples:
        >>> sonorant.load_plugin("sonorant-ear/sonorant_ear")  # doctest: +SKIP
    """
    registry = installed()
    place = Path(path).absolute()
    file = place / "__init__.py" if place.is_dir() else place
    name = re.sub(r"\W", "_", place.stem)
    spec: Any = importlib.util.spec_from_file_location(name, file)
    if not spec or not file.is_file():
        raise SonorantError(f"{path} is not a Python file or package. Check the path.")
    known = importlib.util.find_spec(name)
    if known and known.has_location and not filecmp.cmp(str(known.origin), file, shallow=False):
        raise SonorantError(f"{path} has the name of another module. Rename it.")

    def load() -> object:
        if name not in sys.modules:
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
        return sys.modules[name]

    failures = len(registry.failures)
    registry.add_module(load, str(path), place.name)
    code_version.cache_clear()
    if registry.failures[failures:]:
        sys.modules.pop(name, None)
        raise SonorantError(f"A plugin failed to load: {registry.failures.pop()}. Repair it.")


def create(kind: str, name: str, /, **options: Any) -> Any:
    """Return the named plugin, with its defaults except for `options`."""
    return installed().find(kind, name).load()(**options)


def command(name: str) -> Any:
    """Return the function that does a command's work, as `interfaces.commands` declares it."""
    return installed().find(COMMAND, name).load()


@cache
def code_version() -> str:
    """Return a hash of the source of the core and of every installed plugin."""
    import hashlib

    targets = ["sonorant", *(entry.target for entry in installed().entries.values())]
    hasher = hashlib.sha256()
    for package in sorted({target.partition(":")[0].partition(".")[0] for target in targets}):
        for file in _source_files(package):
            hasher.update(file.read_bytes())
    return hasher.hexdigest()


def _source_files(package: str) -> list[Path]:
    if package == "__main__":
        script = vars(sys.modules[package]).get("__file__")  # A notebook has no file.
        return [Path(script)] if script and Path(script).is_file() else []
    spec = importlib.util.find_spec(package)
    if not spec or not spec.has_location or not spec.origin:
        return []
    origin = Path(spec.origin)
    return sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
