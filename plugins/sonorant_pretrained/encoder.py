"""From audio of any length and rate to the hidden layers of a pretrained encoder."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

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
_MARGIN_SECONDS = 2.5  # of context on each side of a chunk, whose outputs are not kept
_INTERPOLATED_ROWS = 4096  # at a time, which bounds the memory for temporary arrays
_LOADING = threading.Lock()
# The hash of a window's first chunk picks its lock, so that two threads never encode one window.
_ENCODING = [threading.Lock() for _ in range(256)]
_output_cache = cache(OutputCache)


class _Chunk(NamedTuple):
    """Samples at the network's rate, their hash, and which of their frames are not margins."""

    samples: Array
    digest: bytes
    kept: slice


def network_of(weights: Weights) -> "Network":
    """Return the loaded network, which all threads share."""
    with _LOADING:
        return _network(weights)


@lru_cache(1)
def _network(weights: Weights) -> "Network":
    folder, audio = weights.locate()
    from sonorant_pretrained.loading import load_network

    _output_cache()  # It is made under the lock, so that there is only one.
    return load_network(folder, audio, weights.may_round)


def hidden_layers(
    weights: Weights,
    layers: Sequence[int],
    sounds: Sequence[tuple[Array, int]],
    reduced: Callable[[Array], Array] = np.asarray,
) -> list[Features]:
    """Return the `layers` side by side at the network's frame rate, each chunk `reduced`.

    Each of the `sounds` is samples on the 16-bit scale, and their rate.
    """
    network = network_of(weights)
    if max(layers) > network.depth:
        raise SetupError(
            f"{weights.source} has the layers 0 to {network.depth}. Choose from those."
        )
    chunks_of_each = [_chunks(network, samples, rate) for samples, rate in sounds]
    chunks = [chunk for chunks_of_one in chunks_of_each for chunk in chunks_of_one]

    def run(window: list[int]) -> list[tuple[int, Array]]:
        outputs = _encode(weights, layers, [chunks[n] for n in window])
        return [(n, reduced(rows[chunks[n].kept])) for n, rows in zip(window, outputs, strict=True)]

    with current_executor() as executor:
        done = executor.map(run, _windows(weights, layers, chunks))
        frames = dict(pair for pairs in done for pair in pairs)
    in_order = (frames.pop(n) for n in range(len(chunks)))
    shift, start = network.hop / network.rate, network.first_centre / network.rate
    return [
        Features(np.concatenate([next(in_order) for _ in chunks_of_one]), shift, start)
        for chunks_of_one in chunks_of_each
    ]


def _chunks(network: "Network", samples: Array, rate: int) -> list[_Chunk]:
    """Cut a sound into at least one chunk, of at least one frame."""
    samples = np.ascontiguousarray(samples, np.float32)
    if rate != network.rate and len(samples):
        samples = soxr.resample(samples, rate, network.rate)
    hop, length = network.hop, network.frame_length
    if len(samples) < length:
        samples = np.pad(samples, (0, length - len(samples)))
    count = (len(samples) - length) // hop + 1
    per_second = network.rate / hop
    is_whole = count <= WHOLE_SECONDS * per_second
    step = count if is_whole else round(network.chunk_seconds * per_second)
    margin = round(_MARGIN_SECONDS * per_second)
    chunks = []
    for first in range(0, count, step):
        start, end = max(first - margin, 0), first + step + margin
        piece = samples[start * hop : end * hop + length - hop]
        kept = slice(first - start, first - start + step)
        chunks.append(_Chunk(piece, hashlib.sha256(piece.data).digest(), kept))
    return chunks


def _windows(weights: Weights, layers: Sequence[int], chunks: Sequence[_Chunk]) -> list[list[int]]:
    """Group the indices of the chunks. Those that are cached need no room in a window."""
    cached: list[int] = []
    new: list[int] = []
    for n, chunk in enumerate(chunks):
        (new if _missing_layers(weights, layers, [chunk]) else cached).append(n)
    windows = network_of(weights).windows([len(chunks[n].samples) for n in new])
    return [[n] for n in cached] + [[new[place] for place in window] for window in windows]


def _missing_layers(weights: Weights, layers: Sequence[int], chunks: Sequence[_Chunk]) -> list[int]:
    return [
        layer
        for layer in layers
        if any((weights, chunk.digest, layer) not in _output_cache() for chunk in chunks)
    ]


def _encode(weights: Weights, layers: Sequence[int], window: Sequence[_Chunk]) -> list[Array]:
    """Return each chunk's layers side by side. The network runs only for those not cached."""
    outputs: list[dict[int, Array]] = [{} for _ in window]
    with _ENCODING[window[0].digest[0]]:
        if missing := _missing_layers(weights, layers, window):
            waveforms = [chunk.samples / np.float32(FULL_SCALE) for chunk in window]
            outputs = network_of(weights).hidden(waveforms, missing)
        for chunk, by_layer in zip(window, outputs, strict=True):
            for layer in layers:
                key = weights, chunk.digest, layer
                if layer in missing:
                    _output_cache().put(key, by_layer[layer])
                else:
                    by_layer[layer] = _output_cache().get(key)
    return [np.hstack([by_layer[layer] for layer in layers]) for by_layer in outputs]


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
