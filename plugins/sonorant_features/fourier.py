"""Power spectra of many frames at once, by Stockham's fast Fourier transform.

Arrays are (samples, LANES), flattened: each frame is a column. So every step is the same for a
whole row, and runs in vector registers, which a library's transform of single frames cannot do.
"""

from functools import lru_cache

import numpy as np

from sonorant.data import Array
from sonorant.numerics import inner_kernel

LANES = 32


@lru_cache(64)
def twiddles(size: int) -> Array:
    """Return exp(-2πik / size), for k up to size / 2."""
    return np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size).astype(np.complex64)


@inner_kernel
def power_spectra(values: Array, spare: Array, turns: Array, power: Array) -> None:
    """Put the squared magnitudes of size / 2 + 1 bins in `power`. `values` is lost.

    It has the even samples and then the odd ones, which serve as the real and imaginary parts of a
    transform of half the size.
    """
    half, run = len(turns) - 1, 1
    while run < half:
        _butterflies(values, spare, turns, run)
        values, spare, run = spare, values, 2 * run
    for k in range(half + 1):
        ahead, behind = values[k % half * LANES :], values[(half - k) % half * LANES :]
        ahead_i, behind_i = ahead[half * LANES :], behind[half * LANES :]
        turn, out = turns[k], power[k * LANES :]
        for t in range(LANES):
            odd, odd_i = ahead_i[t] + behind_i[t], behind[t] - ahead[t]
            real = ahead[t] + behind[t] + turn.real * odd - turn.imag * odd_i
            imaginary = ahead_i[t] - behind_i[t] + turn.real * odd_i + turn.imag * odd
            out[t] = (real * real + imaginary * imaginary) * np.float32(0.25)


@inner_kernel
def _butterflies(source: Array, target: Array, turns: Array, run: int) -> None:
    """Make one pass, in which each `run` of rows meets the run that is half a transform later."""
    half, width = len(turns) - 1, run * LANES
    for row in range(0, half // 2, run):
        a, b = source[row * LANES :], source[(row + half // 2) * LANES :]
        total, rest = target[2 * row * LANES :], target[(2 * row + run) * LANES :]
        a_i, b_i = a[half * LANES :], b[half * LANES :]
        total_i, rest_i, turn = total[half * LANES :], rest[half * LANES :], turns[2 * row]
        for n in range(width):
            total[n], total_i[n] = a[n] + b[n], a_i[n] + b_i[n]
        for n in range(width):
            real, imaginary = a[n] - b[n], a_i[n] - b_i[n]
            rest[n] = real * turn.real - imaginary * turn.imag
            rest_i[n] = real * turn.imag + imaginary * turn.real
