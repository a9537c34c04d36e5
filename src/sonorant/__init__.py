"""Sonorant: a plugin-based speech toolkit.

Each command has a function here. They are imported on first use, so that start-up stays short.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sonorant.arguments import checked
from sonorant.errors import SonorantError
from sonorant.registry import Register, hookimpl

if TYPE_CHECKING:
    from sonorant.api.adapt import adapt
    from sonorant.api.align import align
    from sonorant.api.arrays import Dataset, Recording, extract
    from sonorant.api.compare import compare
    from sonorant.api.ctc import CtcDecoder, import_ctc
    from sonorant.api.decode import decode
    from sonorant.api.ema_predict import ema_predict
    from sonorant.api.ema_read import ema_read, read_track
    from sonorant.api.ema_score import ema_score
    from sonorant.api.ema_train import ema_train
    from sonorant.api.features import features
    from sonorant.api.kaldi import export_kaldi, import_kaldi, read_alignments, read_archive
    from sonorant.api.lm import lm_perplexity, lm_prune, lm_train
    from sonorant.api.new_plugin import new_plugin
    from sonorant.api.plugins import plugins
    from sonorant.api.run import run
    from sonorant.api.score import score, score_boundaries
    from sonorant.api.suspects import suspects
    from sonorant.api.train import train
    from sonorant.api.validate import validate
    from sonorant.asr.model import Model
    from sonorant.data.track import Track, TrackedRecording
    from sonorant.ema.model import EmaModel
    from sonorant.formats.settings import read_settings
    from sonorant.interfaces.streaming import Speaker
    from sonorant.registry import load_plugin

__all__ = [
    "CtcDecoder",
    "Dataset",
    "EmaModel",
    "Model",
    "Recording",
    "Register",
    "SonorantError",
    "Speaker",
    "Track",
    "TrackedRecording",
    "adapt",
    "align",
    "compare",
    "decode",
    "ema_predict",
    "ema_read",
    "ema_score",
    "ema_train",
    "export_kaldi",
    "extract",
    "features",
    "hookimpl",
    "import_ctc",
    "import_kaldi",
    "lm_perplexity",
    "lm_prune",
    "lm_train",
    "load_plugin",
    "new_plugin",
    "plugins",
    "read_alignments",
    "read_archive",
    "read_settings",
    "read_track",
    "run",
    "score",
    "score_boundaries",
    "suspects",
    "train",
    "validate",
]
_MODULES = {
    "asr.model": ["Model"],
    "data.track": ["Track", "TrackedRecording"],
    "api.ema_read": ["read_track"],
    "ema.model": ["EmaModel"],
    "formats.settings": ["read_settings"],
    "interfaces.streaming": ["Speaker"],
    "api.ctc": ["CtcDecoder", "import_ctc"],
    "api.arrays": ["Dataset", "Recording", "extract"],
    "registry": ["load_plugin"],
    "api.kaldi": ["export_kaldi", "import_kaldi", "read_alignments", "read_archive"],
    "api.score": ["score_boundaries"],
    "api.lm": ["lm_perplexity", "lm_prune", "lm_train"],
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'sonorant' has no attribute '{name}'")
    module = next((module for module, names in _MODULES.items() if name in names), f"api.{name}")
    value = getattr(importlib.import_module(f"sonorant.{module}"), name)
    if not isinstance(value, type):
        value = checked(value)
        value.__module__ = __name__  # Pickle looks a function up by its module and name.
    return globals().setdefault(name, value)
