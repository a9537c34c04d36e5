"""Conformance checks and miniature corpora, for the authors of plugins."""

from pathlib import Path
from typing import Any

from sonorant import registry
from sonorant.interfaces.commands import ConformanceCheck
from sonorant.options import Settings
from sonorant.testing.miniature import tone_batch, tone_corpus, tone_speech, tone_takes

__all__ = ["ConformanceError", "check", "tone_batch", "tone_corpus", "tone_speech", "tone_takes"]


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
