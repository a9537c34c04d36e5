"""Conformance checks, and the miniature data of `sonorant_authoring.miniature`."""

from pathlib import Path
from typing import Any

from sonorant import registry
from sonorant.interfaces.commands import ConformanceCheck
from sonorant.options import Settings

_MINIATURES = ("tone_batch", "tone_corpus", "tone_speech", "tone_takes")


class ConformanceError(AssertionError):
    """A plugin breaks its contract. The message says what to change."""


def check(
    kind: str, plugin: Any, settings: Settings | None = None, corpus: str | Path | None = None
) -> None:
    """Raise `ConformanceError`, which says what to change, unless a plugin keeps its contract.

    `plugin` is an instance, or a registered name with `settings`. It runs on small synthetic data:
    for shapes and types, on empty and one-frame input, repeatedly, from several threads, and after
    saving and loading. A corpus reader or a recipe also gets the folder `corpus`, if one is given.
    """
    run_checks: ConformanceCheck = registry.command("check")
    run_checks(kind, plugin, settings, Path(corpus) if corpus else None)


def __getattr__(name: str) -> Any:
    if name not in _MINIATURES:
        raise AttributeError(f"module 'sonorant.testing' has no attribute '{name}'")
    return registry.command(name)
