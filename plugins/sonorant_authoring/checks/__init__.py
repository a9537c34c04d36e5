"""The checks behind `sonorant.testing.check`: one function for each kind of plugin."""

from pathlib import Path
from typing import Any

from sonorant import registry
from sonorant.errors import SonorantError, suggestion
from sonorant.options import Settings, configured
from sonorant.runtime.workspace import Workspace
from sonorant_authoring.checks import (
    acoustics,
    annotations,
    g2p,
    inversion,
    refinement,
    search,
    systems,
    tracks,
    vectors,
)
from sonorant_authoring.checks.harness import Harness

_CHECKS = {
    **acoustics.CHECKS,
    **annotations.CHECKS,
    **search.CHECKS,
    **g2p.CHECKS,
    **vectors.CHECKS,
    **inversion.CHECKS,
    **tracks.CHECKS,
    **refinement.CHECKS,
    **systems.CHECKS,
}


def run_checks(kind: str, plugin: Any, settings: Settings | None, corpus: Path | None) -> None:
    if kind not in _CHECKS:
        raise SonorantError(f"'{kind}' is not a kind of plugin. {suggestion(kind, registry.KINDS)}")
    plugin = configured(kind, plugin, settings) if isinstance(plugin, str) else plugin
    with (
        Workspace(jobs=2) as workspace,
        Harness(workspace, corpus) as harness,
    ):
        harness.options(plugin)
        _CHECKS[kind](plugin, harness)
