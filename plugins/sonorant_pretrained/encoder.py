"""From audio of any length and rate to the hidden layers of a self-supervised encoder.

In wav2vec 2.0 (Baevski et al., 2020) and its relatives, convolutions turn the waveform into a frame
every 20 ms, and transformer layers add context. The middle layers describe phones best (Pasad et
al., 2021).
"""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import soxr

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.errors import SetupError
from sonorant.formats.audio import FULL_SCALE
from sonorant.runtime.executor import current_executor
from sonorant_pretrained.output_cache import OutputCache
from sonorant_pretrained.weights import Weights

if TYPE_CHECKING:
    from sonorant_pretrained.network import Network

WHOLE_SECONDS = 30.0  # Longer audio goes in chunks, since attention costs the square of its length.
_CHUNK_SECONDS = 20.0
_MARGIN_SECONDS = 2.5  # of context on each side of a chunk, whose outputs are not kept
_INTERPOLATED_ROWS = 4096  # at a time, which bounds the memory for temporary arrays
_LOADING = threading.Lock()
# The first byte of a chunk's hash picks its lock, so that two threads never encode the same chunk.
_ENCODING = [threading.Lock() for _ in range(256)]
_output_cache = cache(OutputCache)


def network_of(weights: Weights) -> "Network":
    """Return the loaded network, which all threads share."""
    with _LOADING:
        return _network(weights)


@lru_cache(1)
def _network(weights: Weights) -> "Network":
    folder, audio = weights.locate()
    from sonorant_pretrained.network import Network

    _output_cache()  # It is made under the lock, so that there is only one.
    return Network(folder, audio)


def hidden_layers(
    weights: Weights,
    layers: Sequence[int],
    samples: Array,
    rate: int,
    reduced: Callable[[Array], Array] = np.asarray,
) -> Features:
    """Return the `layers` side by side at the network's frame rate, each chunk `reduced`."""
    network = network_of(weights)
    if max(layers) > network.depth:
        raise SetupError(
            f"{weights.source} has the layers 0 to {network.depth}. Choose from those."
        )
    samples = np.asarray(samples, np.float32)
    if rate != network.rate and len(samples):
        samples = soxr.resample(samples, rate, network.rate)
    hop, field = network.hop, network.receptive_field
    count = max(1, (len(samples) - field) // hop + 1)
    per_second = network.rate / hop
    step = count if count <= WHOLE_SECONDS * per_second else round(_CHUNK_SECONDS * per_second)
    margin = round(_MARGIN_SECONDS * per_second)

    def chunk(first: int) -> Array:
        start, end = max(first - margin, 0), first + step + margin
        waveform = samples[start * hop : end * hop + field - hop] / np.float32(FULL_SCALE)
        outputs = _encode(weights, layers, np.pad(waveform, (0, max(field - len(waveform), 0))))
        return reduced(outputs[first - start :][:step])

    with current_executor() as executor:
        frames = np.concatenate(list(executor.map(chunk, range(0, count, step))))
    return Features(frames, hop / network.rate, field / network.rate / 2)


def _encode(weights: Weights, layers: Sequence[int], samples: Array) -> Array:
    """Return the layers side by side, and run the network only for those that are not cached."""
    key = hashlib.sha256(samples.data).digest()
    with _ENCODING[key[0]]:
        outputs = {layer: _output_cache().get((weights, key, layer)) for layer in layers}
        if missing := [layer for layer in layers if outputs[layer] is None]:
            for layer, frames in network_of(weights).hidden(samples, missing).items():
                outputs[layer] = frames
                _output_cache().put((weights, key, layer), frames)
    return np.hstack([np.asarray(outputs[layer]) for layer in layers])


def frames_at(features: Features, times: Array) -> Array:
    """Return float32 (N, D) frames at any times, by linear interpolation. The ends are held."""
    positions = ((times - features.start) / features.shift).round(6)
    positions = positions.clip(0, len(features.frames) - 1)
    frames = features.frames.take(np.floor(positions).astype(int), axis=0)
    for first in range(0, len(frames), _INTERPOLATED_ROWS):
        block = slice(first, first + _INTERPOLATED_ROWS)
        following = features.frames.take(np.ceil(positions[block]).astype(int), axis=0)
        fractions = (positions[block] % 1)[:, None].astype(np.float32)
        frames[block] += fractions * (following - frames[block])
    return frames
