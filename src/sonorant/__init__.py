"""Sonorant: a plugin-based speech toolkit.

Each command has a function here. They are imported on first use, so that start-up stays short.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sonorant.errors import SonorantError
from sonorant.registry import Register, hookimpl

if TYPE_CHECKING:
    from sonorant.api.align import align
    from sonorant.api.decode import decode
    from sonorant.api.ema_predict import ema_predict
    from sonorant.api.ema_train import ema_train
    from sonorant.api.features import features
    from sonorant.api.kaldi import export_kaldi, import_kaldi, read_alignments, read_archive
    from sonorant.api.lm import lm_perplexity, lm_prune, lm_train
    from sonorant.api.plugins import plugins
    from sonorant.api.run import run
    from sonorant.api.score import score
    from sonorant.api.suspects import suspects
    from sonorant.api.train import train
    from sonorant.api.validate import validate
    from sonorant.experiment.inversion import EmaModel
    from sonorant.experiment.model import Model

__all__ = [
    "EmaModel",
    "Model",
    "Register",
    "SonorantError",
    "align",
    "decode",
    "ema_predict",
    "ema_train",
    "export_kaldi",
    "features",
    "hookimpl",
    "import_kaldi",
    "lm_perplexity",
    "lm_prune",
    "lm_train",
    "plugins",
    "read_alignments",
    "read_archive",
    "run",
    "score",
    "suspects",
    "train",
    "validate",
]
_MODULES = {"Model": "experiment.model", "EmaModel": "experiment.inversion"}
_MODULES |= dict.fromkeys(["lm_perplexity", "lm_prune", "lm_train"], "api.lm")
_MODULES |= dict.fromkeys(
    ["export_kaldi", "import_kaldi", "read_alignments", "read_archive"], "api.kaldi"
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'sonorant' has no attribute '{name}'")
    module = _MODULES.get(name, f"api.{name}")
    return getattr(importlib.import_module(f"sonorant.{module}"), name)
