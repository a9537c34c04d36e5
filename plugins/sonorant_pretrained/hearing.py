"""From audio of any length and rate to a network's hidden layers, at exact times."""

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
from sonorant_pretrained.store import Store
from sonorant_pretrained.weights import Weights

if TYPE_CHECKING:
    from sonorant_pretrained.network import Network

WHOLE_SECONDS = 30.0  # longer audio goes in chunks, since attention grows as the square
_CHUNK_SECONDS, _MARGIN_SECONDS = 20.0, 2.5  # the network hears the margins, but they are not kept
_LOADING = threading.Lock()
_HEARING = [threading.Lock() for _ in range(256)]  # two threads never compute the same sound
_store = cache(Store)


def network_of(weights: Weights) -> "Network":
    with _LOADING:
        return _network(weights)


@lru_cache(1)
def _network(weights: Weights) -> "Network":
    folder = weights.folder()
    from sonorant_pretrained.network import Network

    _store()
    return Network(folder)


def hidden_layers(
    weights: Weights,
    layers: Sequence[int],
    samples: Array,
    rate: int,
    reduced: Callable[[Array], Array] = np.asarray,
) -> Features:
    """Return the `layers` side by side at the network's own times. Each chunk is `reduced`."""
    network = network_of(weights)
    if max(layers) > network.depth:
        raise SetupError(
            f"{weights.source} has the layers 0 to {network.depth}. Choose from those."
        )
    samples = np.asarray(samples, np.float32)
    if rate != network.rate and len(samples):
        samples = soxr.resample(samples, rate, network.rate)
    hop, field = network.hop, network.field
    count, per_second = max(1, (len(samples) - field) // hop + 1), network.rate / hop
    step = count if count <= WHOLE_SECONDS * per_second else round(_CHUNK_SECONDS * per_second)
    margin = round(_MARGIN_SECONDS * per_second)

    def chunk(first: int) -> Array:
        start, end = max(first - margin, 0), first + step + margin
        sound = samples[start * hop : end * hop + field - hop] / np.float32(FULL_SCALE)
        outputs = _heard(weights, layers, np.pad(sound, (0, max(field - len(sound), 0))))
        return reduced(outputs[first - start :][:step])

    with current_executor() as executor:
        frames = np.concatenate(list(executor.map(chunk, range(0, count, step))))
    return Features(frames, hop / network.rate, field / network.rate / 2)


def _heard(weights: Weights, layers: Sequence[int], sound: Array) -> Array:
    key = hashlib.sha256(sound.data).digest()
    with _HEARING[key[0]]:
        found = {layer: _store().get((weights.digest, key, layer)) for layer in layers}
        if missing := [layer for layer, outputs in found.items() if outputs is None]:
            for layer, outputs in network_of(weights).hidden(sound, missing).items():
                found[layer] = outputs
                _store().put((weights.digest, key, layer), outputs)
    return np.hstack([np.asarray(found[layer]) for layer in layers])


def frames_at(features: Features, times: Array) -> Array:
    """Return float32 (N, D) frames at any times, by linear interpolation. The ends are held."""
    places = ((times - features.start) / features.shift).round(6).clip(0, len(features.frames) - 1)
    frames = features.frames.take(np.floor(places).astype(int), axis=0)
    for first in range(0, len(frames), 4096):
        own, rows = places[first : first + 4096], frames[first : first + 4096]
        after = features.frames.take(np.ceil(own).astype(int), axis=0)
        rows += (own % 1)[:, None].astype(np.float32) * (after - rows)
    return frames
