"""Runs a wav2vec 2.0, HuBERT or WavLM network as far as the layers that are wanted."""

import json
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import torch
import transformers

from sonorant.data import Array
from sonorant.errors import SetupError
from sonorant_pretrained.weights import tensor_files

# The classes are named here, so that no configuration can choose its own code.
_CLASSES = {"wav2vec2": "Wav2Vec2Model", "hubert": "HubertModel", "wavlm": "WavLMModel"}
_THREADS = torch.get_num_threads()
_TRAINING_ONLY = {"masked_spec_embed"}


class _Enough(Exception):
    """Stops the network after the last layer that is wanted."""


class Network:
    """Frame t sees `field` samples at `rate` Hz, from `t * hop`. Layer 0 is layer 1's input."""

    def __init__(self, folder: Path) -> None:
        try:
            self._model, given = _loaded(folder), folder / "preprocessor_config.json"
            audio = json.loads(given.read_bytes()) if given.exists() else {}
        except SetupError:
            raise
        except Exception as error:  # each of three libraries has its own kinds
            cause = " ".join(str(error).split())[:200]
            raise SetupError(f"{folder} cannot be loaded ({cause}). Copy it again.") from error
        config, layers = self._model.config, self._model.encoder.layers
        self.rate, self._normalise = (
            audio.get("sampling_rate", 16000),
            audio.get("do_normalize", True),
        )
        self.depth, self.width = len(layers), config.hidden_size
        hops = np.cumprod([1, *config.conv_stride])
        self.hop, self.field = (
            int(hops[-1]),
            1 + int((np.array(config.conv_kernel) - 1) @ hops[:-1]),
        )
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model.to(self._device)
        self._local = threading.local()
        layers[0].register_forward_pre_hook(lambda _, inputs: self._note(0, None, None, inputs))
        for number, layer in enumerate(layers, 1):
            layer.register_forward_hook(partial(self._note, number))

    def hidden(self, samples: Array, layers: Collection[int]) -> dict[int, Array]:
        """Return each layer's (T, width) outputs, for at least `field` samples within ±1."""
        if self._normalise:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        self._local.wanted, self._local.found = layers, {}
        with torch.inference_mode(), _one_thread(), suppress(_Enough):
            self._model(torch.tensor(samples[None], dtype=torch.float32, device=self._device))
        return vars(self._local).pop("found")

    def _note(self, number: int, layer: Any, inputs: Any, outputs: Any) -> None:
        if number in self._local.wanted:
            states = outputs[0] if isinstance(outputs, tuple) else outputs
            self._local.found[number] = states[0].cpu().numpy().copy()
        if number == max(self._local.wanted):
            raise _Enough


def _loaded(folder: Path) -> Any:
    """Read tensors only. transformers would fill any that are missing with random numbers."""
    described = json.loads((folder / "config.json").read_bytes())
    if (kind := dict(described).get("model_type")) not in _CLASSES:
        raise SetupError(f"{folder} has a {kind} model. Give wav2vec 2.0, XLS-R, HuBERT or WavLM.")
    build = getattr(transformers, _CLASSES[kind])
    config = build.config_class(**{key: v for key, v in described.items() if key[0] != "_"})
    config._attn_implementation = "eager" if kind == "wavlm" else "sdpa"
    with torch.device("meta"):
        model = build(config).eval()
    tensors: dict[str, Any] = {}
    for path in tensor_files(folder):
        with safetensors.safe_open(path, "pt") as file:
            tensors |= {k.removeprefix(f"{kind}."): file.get_tensor(k) for k in file.keys()}  # noqa: SIM118
    if missing := {*model.load_state_dict(tensors, False, assign=True)[0]} - _TRAINING_ONLY:
        raise ValueError(f"it lacks {min(missing)}")
    model.masked_spec_embed = None
    convolution = model.float().encoder.pos_conv_embed.conv
    if torch.nn.utils.parametrize.is_parametrized(convolution):  # else normalised at every call
        torch.nn.utils.parametrize.remove_parametrizations(convolution, "weight")
    return model


@contextmanager
def _one_thread() -> Iterator[None]:
    """An utterance on each core is faster than all cores on one, and never varies its sums."""
    torch.get_num_threads()  # a thread's first call takes the number that any other last set
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(_THREADS)
