"""Reads a model's folder, and makes the kind of network that its configuration names."""

import json
from pathlib import Path
from typing import Any

import safetensors

from sonorant.errors import SetupError
from sonorant_pretrained import wav2vec2
from sonorant_pretrained.files import CONFIG, AudioSettings, tensor_files
from sonorant_pretrained.network import Network

_WHISPER_DECODER = ("model.decoder.", "decoder.", "proj_out.")  # These tensors are never needed.


def load_network(folder: Path, audio: AudioSettings, may_round: bool) -> Network:
    try:
        stored = dict(json.loads((folder / CONFIG).read_bytes()))
        settings = {key: value for key, value in stored.items() if not key.startswith("_")}
        kind = settings.get("model_type")
        if kind in wav2vec2.CLASSES:
            return wav2vec2.Wav2Vec2(settings, _read_tensors(folder), audio, may_round)
        if kind == "whisper":
            from sonorant_pretrained.whisper import Whisper

            return Whisper(settings, _read_tensors(folder), may_round)
    except Exception as error:  # Each of the three libraries raises its own kinds.
        cause = " ".join(str(error).split())[:200]
        raise SetupError(f"{folder} cannot be loaded ({cause}). Copy it again.") from error
    raise SetupError(
        f"{folder} has a {kind} model. Give wav2vec 2.0, XLS-R, HuBERT, WavLM or Whisper."
    )


def _read_tensors(folder: Path) -> dict[str, Any]:
    tensors: dict[str, Any] = {}
    for path in tensor_files(folder):
        with safetensors.safe_open(path, "pt") as file:
            names = [name for name in file.keys() if not name.startswith(_WHISPER_DECODER)]  # noqa: SIM118
            tensors |= {name: file.get_tensor(name) for name in names}
    return tensors
