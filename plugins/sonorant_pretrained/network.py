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
from sonorant_pretrained.files import CONFIG, CTC_HEAD, AudioSettings, tensor_files

# The classes are named here, so that no configuration can choose its own code.
_CLASSES = {"wav2vec2": "Wav2Vec2Model", "hubert": "HubertModel", "wavlm": "WavLMModel"}
_THREADS = torch.get_num_threads()
_TRAINING_ONLY = {"masked_spec_embed"}
_HEAD = ("lm_head.weight", "lm_head.bias")


class _StopForward(Exception):
    """Stops the network after the last layer that is wanted."""


class Network:
    """Frame t sees `receptive_field` samples at `rate` Hz, from sample `t * hop`.

    Layer 0 is the input of the first transformer layer. CTC_HEAD must be asked for alone.
    """

    def __init__(self, folder: Path, audio: AudioSettings) -> None:
        try:
            tensors = _read_tensors(folder)
            self._model = _load_model(folder, tensors)
        except SetupError:
            raise
        except Exception as error:  # Each of the three libraries raises its own kinds.
            cause = " ".join(str(error).split())[:200]
            raise SetupError(f"{folder} cannot be loaded ({cause}). Copy it again.") from error
        config, layers = self._model.config, self._model.encoder.layers
        self.rate, self._normalise = audio
        self.depth = len(layers)
        hops = np.cumprod([1, *config.conv_stride])
        self.hop = int(hops[-1])
        self.receptive_field = 1 + int((np.array(config.conv_kernel) - 1) @ hops[:-1])
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model.to(self._device)
        self._head = [tensors[name].float().to(self._device) for name in _HEAD if name in tensors]
        self.label_count = len(self._head[0]) if self._head else 0
        # Hooks collect the layers' outputs, separately for each thread.
        self._local = threading.local()
        layers[0].register_forward_pre_hook(lambda _, inputs: self._collect(0, None, None, inputs))
        for number, layer in enumerate(layers, 1):
            layer.register_forward_hook(partial(self._collect, number))

    def hidden(self, samples: Array, layers: Collection[int]) -> dict[int, Array]:
        """Return each layer's (T, width) outputs, for at least one frame of samples within ±1."""
        if self._normalise:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        self._local.wanted = layers
        self._local.outputs = {}
        with torch.inference_mode(), _one_thread(), suppress(_StopForward):
            waveform = torch.tensor(samples[None], dtype=torch.float32, device=self._device)
            states = self._model(waveform).last_hidden_state[0]
            # Only a run for the CTC head gets this far.
            logits = torch.nn.functional.linear(states, *self._head)
            self._local.outputs[CTC_HEAD] = logits.cpu().numpy()
        return vars(self._local).pop("outputs")

    def _collect(self, number: int, layer: Any, inputs: Any, outputs: Any) -> None:
        if number in self._local.wanted:
            states = outputs[0] if isinstance(outputs, tuple) else outputs
            self._local.outputs[number] = states[0].cpu().numpy().copy()
        if number == max(self._local.wanted):
            raise _StopForward


def _read_tensors(folder: Path) -> dict[str, Any]:
    tensors: dict[str, Any] = {}
    for path in tensor_files(folder):
        with safetensors.safe_open(path, "pt") as file:
            tensors |= {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    return tensors


def _load_model(folder: Path, tensors: dict[str, Any]) -> Any:
    """Read tensors only. transformers would fill any that are missing with random numbers."""
    settings = json.loads((folder / CONFIG).read_bytes())
    if (kind := dict(settings).get("model_type")) not in _CLASSES:
        raise SetupError(f"{folder} has a {kind} model. Give wav2vec 2.0, XLS-R, HuBERT or WavLM.")
    model_class = getattr(transformers, _CLASSES[kind])
    config = model_class.config_class(**{key: v for key, v in settings.items() if key[0] != "_"})
    config._attn_implementation = "eager" if kind == "wavlm" else "sdpa"
    with torch.device("meta"):
        model = model_class(config).eval()
    tensors = {name.removeprefix(f"{kind}."): tensor for name, tensor in tensors.items()}
    if missing := {*model.load_state_dict(tensors, False, assign=True)[0]} - _TRAINING_ONLY:
        raise ValueError(f"it lacks {min(missing)}")
    model.masked_spec_embed = None
    convolution = model.float().encoder.pos_conv_embed.conv
    # Weight normalisation is applied once here, and not at every call.
    if torch.nn.utils.parametrize.is_parametrized(convolution):
        torch.nn.utils.parametrize.remove_parametrizations(convolution, "weight")
    return model


@contextmanager
def _one_thread() -> Iterator[None]:
    """One utterance for each core is faster than all cores on one, and is reproducible."""
    torch.get_num_threads()  # A thread's first call copies another's setting, so it comes first.
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(_THREADS)
