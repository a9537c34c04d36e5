"""Runs a wav2vec 2.0, HuBERT or WavLM network, which takes one waveform of any length.

In wav2vec 2.0 (Baevski et al., 2020) and its relatives, convolutions turn the waveform into a frame
every 20 ms, and transformer layers add context. The middle layers describe phones best (Pasad et
al., 2021).
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from sonorant.data import Array
from sonorant_pretrained.bfloat16 import round_products
from sonorant_pretrained.files import CTC_HEAD, AudioSettings
from sonorant_pretrained.network import Layers, Network, filled_model

# The classes are named here, so that no configuration can choose its own code.
CLASSES = {"wav2vec2": "Wav2Vec2Model", "hubert": "HubertModel", "wavlm": "WavLMModel"}
_TRAINING_ONLY = {"masked_spec_embed"}
_HEAD = ("lm_head.weight", "lm_head.bias")


class Wav2Vec2(Network):
    """CTC_HEAD counts as a layer, and must be asked for alone."""

    chunk_seconds = 20.0

    def __init__(
        self,
        settings: dict[str, Any],
        tensors: dict[str, Any],
        audio: AudioSettings,
        may_round: bool,
    ) -> None:
        super().__init__(may_round)
        self._model = _load_model(settings, tensors).to(self._device)
        if self._rounds:
            round_products(self._model, _kept_in_float32(self._model))
            # The residual stream starts here.
            self._model.feature_projection.projection.register_forward_hook(
                lambda _, inputs, outputs: outputs.float()
            )
        config = self._model.config
        self.rate, self._normalise = audio
        self.width = config.hidden_size
        hops = np.cumprod([1, *config.conv_stride])
        self.hop = int(hops[-1])
        self.frame_length = 1 + int((np.array(config.conv_kernel) - 1) @ hops[:-1])
        self.first_centre = self.frame_length / 2
        self._head = [tensors[name].float().to(self._device) for name in _HEAD if name in tensors]
        self.label_count = len(self._head[0]) if self._head else 0
        self._watch(self._model.encoder.layers)

    def windows(self, lengths: Sequence[int]) -> list[list[int]]:
        return [[index] for index in range(len(lengths))]

    def hidden(self, waveforms: Sequence[Array], layers: Collection[int]) -> list[Layers]:
        (samples,) = waveforms
        if self._normalise:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        with self._collecting(layers) as outputs:
            waveform = torch.tensor(samples[None], dtype=torch.float32, device=self._device)
            states = self._model(waveform).last_hidden_state[0]
            # Only a run for the CTC head gets this far.
            outputs[CTC_HEAD] = torch.nn.functional.linear(states, *self._head).cpu().numpy()
        return [outputs]


def _load_model(settings: dict[str, Any], tensors: dict[str, Any]) -> Any:
    kind = settings["model_type"]
    model_class = getattr(transformers, CLASSES[kind])
    config = model_class.config_class(**settings)
    config._attn_implementation = "eager" if kind == "wavlm" else "sdpa"
    tensors = {name.removeprefix(f"{kind}."): tensor for name, tensor in tensors.items()}
    model = filled_model(model_class, config, tensors, _TRAINING_ONLY)
    model.masked_spec_embed = None
    convolution = model.float().encoder.pos_conv_embed.conv
    # Weight normalisation is applied once here, and not at every call.
    if torch.nn.utils.parametrize.is_parametrized(convolution):
        torch.nn.utils.parametrize.remove_parametrizations(convolution, "weight")
    return model


def _kept_in_float32(model: Any) -> list[torch.nn.Module]:
    """Rounding the waveform would add noise to it. WavLM's attention reads its weights directly."""
    kept = [model.feature_extractor.conv_layers[0].conv]
    if model.config.model_type == "wavlm":
        kept += [module for layer in model.encoder.layers for module in layer.attention.modules()]
    return kept
