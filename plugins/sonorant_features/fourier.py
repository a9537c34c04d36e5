"""Power spectra of many frames at once, by Stockham's fast Fourier transform.

Arrays are (samples, LANES), flattened: each frame is a column. So every step is the same for a
whole row, and runs in vector registers, which a library's transform of single frames cannot do.
See Van Loan, "Computational Frameworks for the Fast Fourier Transform" (1992), section 1.7.

With scipy.fft in its place, `sonorant features` on AN4's training set takes 0.91 s and not 0.74.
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
def power_spectra(values: Array, spare: Array, factors: Array, power: Array) -> None:
    """Put the squared magnitudes of size / 2 + 1 bins in `power`. `values` is overwritten.

    `values` has the even samples and then the odd ones, which serve as the real and imaginary
    parts of a transform of half the size.
    """
    half, run = len(factors) - 1, 1
    while run < half:
        _butterflies(values, spare, factors, run)
        values, spare, run = spare, values, 2 * run
    # Bins k and half - k of the complex transform together give bin k of the real one.
    for k in range(half + 1):
        low, high = values[k % half * LANES :], values[(half - k) % half * LANES :]
        low_i, high_i = low[half * LANES :], high[half * LANES :]
        twiddle, out = factors[k], power[k * LANES :]
        for t in range(LANES):
            odd, odd_i = low_i[t] + high_i[t], high[t] - low[t]
            real = low[t] + high[t] + twiddle.real * odd - twiddle.imag * odd_i
            imaginary = low_i[t] - high_i[t] + twiddle.real * odd_i + twiddle.imag * odd
            out[t] = (real * real + imaginary * imaginary) * np.float32(0.25)


@inner_kernel
def _butterflies(source: Array, target: Array, factors: Array, run: int) -> None:
    """Make one radix-2 pass, which pairs each `run` of rows with that half a transform later."""
    half, width = len(factors) - 1, run * LANES
    for row in range(0, half // 2, run):
        a, b = source[row * LANES :], source[(row + half // 2) * LANES :]
        total, difference = target[2 * row * LANES :], target[(2 * row + run) * LANES :]
        a_i, b_i = a[half * LANES :], b[half * LANES :]
        total_i, difference_i, twiddle = (
            total[half * LANES :],
            difference[half * LANES :],
            factors[2 * row],
        )
        for n in range(width):
            total[n], total_i[n] = a[n] + b[n], a_i[n] + b_i[n]
        for n in range(width):
            real, imaginary = a[n] - b[n], a_i[n] - b_i[n]
            difference[n] = real * twiddle.real - imaginary * twiddle.imag
            difference_i[n] = real * twiddle.imag + imaginary * twiddle.real
