"""A small time-delay network that gives the log odds of speech at each frame of cepstra.

It has learnt speech against music, noise and knocking, as the detector of Snyder, Chen and Povey's
"MUSAN" (2015) did. `benchmarks/fit_speech_detector.py` trains it, and names the data. Its inputs
are free of each cepstrum's offset and scale, so one network serves all cepstral front ends.
"""

from functools import cache
from pathlib import Path

import numpy as np

from sonorant.data import Array

WEIGHTS = Path(__file__).with_suffix(".npz")
CEPSTRA = 13
STRIDE = 4  # frames of 10 ms for each step of the network
DILATIONS = 1, 2, 4, 8, 16  # in steps, so the network sees 1.3 s on each side
_NEIGHBOURHOOD = 75  # frames on each side that give the offset and the scale
_LEAST_SCALE = 1e-4


def log_odds(frames: Array) -> Array:
    """Return the (T,) log odds of speech in (T, D) cepstra, which are 10 ms apart."""
    weights = _weights()
    hidden = np.maximum(steps(inputs(frames)) @ weights["first"] + weights["first_bias"], 0)
    for matrix, bias, lag in zip(weights["hidden"], weights["hidden_bias"], DILATIONS, strict=True):
        earlier, present, later = hidden @ matrix
        present[lag:] += earlier[:-lag]
        present[:-lag] += later[lag:]
        hidden += np.maximum(present + bias, 0)
    return np.repeat(hidden @ weights["last"] + weights["last_bias"], STRIDE)[: len(frames)]


def inputs(frames: Array) -> Array:
    """Return (T, 26) inputs: each cepstrum less its local mean, and its change from the last frame.

    The unit of both is the local mean size of that change.
    """
    cepstra = np.zeros((len(frames), CEPSTRA))
    cepstra[:, : frames.shape[1]] = frames[:, :CEPSTRA]
    changes = np.diff(cepstra, axis=0, prepend=cepstra[:1])
    scales = _local_means(abs(changes)) + _LEAST_SCALE
    ratios = np.hstack([(cepstra - _local_means(cepstra)) / scales, changes / scales])
    return np.asarray(np.arcsinh(ratios.astype(np.float32)))


def steps(values: Array) -> Array:
    """Join (T, N) values into a row for each step, with half a step more on each side."""
    count, margin = -(-len(values) // STRIDE), STRIDE // 2
    padded = np.zeros(((count + 1) * STRIDE, values.shape[1]), values.dtype)
    padded[margin : margin + len(values)] = values
    rows = padded.reshape(count + 1, -1)
    return np.hstack([rows[:-1], rows[1:]])


def _local_means(values: Array) -> Array:
    sums = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=sums[1:])
    times = np.arange(len(values))
    first = np.maximum(times - _NEIGHBOURHOOD, 0)
    last = np.minimum(times + _NEIGHBOURHOOD + 1, len(values))
    return np.asarray((sums[last] - sums[first]) / (last - first)[:, None])


@cache
def _weights() -> dict[str, Array]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
