"""Runs Whisper's encoder (Radford et al., 2023), which takes log mel spectra in windows of 30 s.

A window costs the same however little speech it has, and a shorter window gives worse features. So
short utterances share one, with silence between them.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from sonorant.data import Array
from sonorant_pretrained import bfloat16
from sonorant_pretrained.network import Layers, Network, filled_model

_GAP_FRAMES = 15  # of silence after each waveform, which is 0.3 s
_SPECTRA_PER_FRAME = 2

transformers.AttentionInterface.register(bfloat16.ATTENTION, bfloat16.attention)


class Whisper(Network):
    """A waveform that is alone in its window gets the outputs that transformers gives for it."""

    chunk_seconds = 25.0  # With its margins, a chunk fills the window.
    first_centre = 0.0

    def __init__(self, settings: dict[str, Any], tensors: dict[str, Any], may_round: bool) -> None:
        super().__init__(may_round)
        config = transformers.WhisperConfig(**settings)
        config._attn_implementation = bfloat16.ATTENTION if self._rounds else "sdpa"
        tensors = {
            name.removeprefix("model.").removeprefix("encoder."): tensor
            for name, tensor in tensors.items()
        }
        self._model = filled_model(WhisperEncoder, config, tensors).float().to(self._device)
        if self._rounds:
            bfloat16.round_products(self._model, kept=[self._model.conv1])
        self._analyser = transformers.WhisperFeatureExtractor(config.num_mel_bins)
        self.rate, self.width = self._analyser.sampling_rate, config.d_model
        self.hop = self.frame_length = _SPECTRA_PER_FRAME * self._analyser.hop_length
        self._window_frames = config.max_source_positions
        # As in transformers' hidden states, the last layer's outputs are normalised.
        self._watch([*self._model.layers[:-1], self._model.layer_norm])

    def windows(self, lengths: Sequence[int]) -> list[list[int]]:
        """Put each waveform in the first window that has room, which keeps a speaker together."""
        windows: list[list[int]] = [[] for _ in lengths]
        room = np.full(len(lengths), self._window_frames)
        for index, frames in enumerate(map(self._frames_taken, lengths)):
            first = np.argmax(room >= frames)
            windows[first].append(index)
            room[first] -= frames
        return [window for window in windows if window]

    def hidden(self, waveforms: Sequence[Array], layers: Collection[int]) -> list[Layers]:
        with self._collecting(layers) as outputs:
            spectra = np.hstack([self._log_mel(samples) for samples in waveforms])
            # The last spectrum is that of the silence after the last waveform.
            unfilled = _SPECTRA_PER_FRAME * self._window_frames - spectra.shape[1]
            window = np.pad(spectra, [(0, 0), (0, unfilled)], "edge")
            self._model(torch.tensor(window[None], dtype=torch.float32, device=self._device))
        starts = np.cumsum([0, *(self._frames_taken(len(samples)) for samples in waveforms)])
        return [
            {layer: frames[start:][: len(samples) // self.hop] for layer, frames in outputs.items()}
            for start, samples in zip(starts, waveforms, strict=False)
        ]

    def _frames_taken(self, length: int) -> int:
        return min(length // self.hop + _GAP_FRAMES, self._window_frames)

    def _log_mel(self, samples: Array) -> Array:
        """Return the (bands, 2 T) spectra of a waveform and the silence after it.

        Whisper floors them 80 dB below their peak. Each waveform has a floor of its own here, so
        that a loud neighbour cannot drown it.
        """
        length = self.hop * self._frames_taken(len(samples))
        return self._analyser(samples, sampling_rate=self.rate, max_length=length).input_features[0]
