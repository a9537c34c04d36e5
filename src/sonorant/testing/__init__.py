"""Conformance checks and miniature corpora, for the authors of plugins."""

from pathlib import Path
from typing import Any

from sonorant import registry
from sonorant.errors import SonorantError, suggestion
from sonorant.options import Settings, configured
from sonorant.runtime.workspace import Workspace
from sonorant.testing import acoustics, g2p, inversion, search, systems, vectors
from sonorant.testing.harness import ConformanceError, Probe
from sonorant.testing.miniature import tone_batch, tone_corpus, tone_speech, tone_takes

__all__ = ["ConformanceError", "check", "tone_batch", "tone_corpus", "tone_speech", "tone_takes"]
_CHECKS = {
    **acoustics.CHECKS,
    **search.CHECKS,
    **g2p.CHECKS,
    **vectors.CHECKS,
    **inversion.CHECKS,
    **systems.CHECKS,
}


def check(
    kind: str, plugin: Any, settings: Settings | None = None, corpus: str | Path | None = None
) -> None:
    """Raise `ConformanceError`, which says what to change, unless a plugin keeps its contract.

    `plugin` is an instance, or a registered name with `settings`. It runs on small synthetic data:
    for shapes and types, on empty and one-frame input, repeatedly, from several threads, and after
    saving and loading. A corpus reader or a recipe also gets the folder `corpus`, if one is given.
    """
    if kind not in _CHECKS:
        raise SonorantError(f"'{kind}' is not a kind of plugin. {suggestion(kind, registry.KINDS)}")
    plugin = configured(kind, plugin, settings) if isinstance(plugin, str) else plugin
    with (
        Workspace(jobs=2) as workspace,
        Probe(workspace, Path(corpus) if corpus else None) as probe,
    ):
        probe.options(plugin)
        _CHECKS[kind](plugin, probe)
