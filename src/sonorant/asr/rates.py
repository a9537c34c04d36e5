"""Chooses a sample rate for a set of recordings, and brings audio to it."""

from collections.abc import Collection, Mapping
from statistics import median_low

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError, listing
from sonorant.formats import audio

WIDEBAND = 16000  # Hz; a higher rate adds nothing to recognition, and shuts out most audio
TELEPHONE = 8000  # Hz; audio below this is never upsampled
_IMAGE_GAIN = 0.3  # of the mirror image that fills a missing band


def chosen_rate(rates: Collection[int], requested: int | None = None) -> int:
    """Return the rate that was requested, or else the usual one of `rates`, up to 16 kHz."""
    if requested is None:
        return min(median_low(rates), WIDEBAND)
    if requested not in audio.RATES:
        raise SonorantError(f"--rate is in Hz, such as 16000, and cannot be {requested}.")
    return int(requested)


def require_bandwidth(name: str, rate: int, wanted: int) -> None:
    if rate < min(wanted, TELEPHONE):
        raise audio.too_narrow(name, rate, min(wanted, TELEPHONE))


def upsampling_notes(rates: Mapping[str, int], wanted: int) -> list[str]:
    """Return one note that names the utterances which are upsampled, if there are any."""
    narrow = {key: rate for key, rate in rates.items() if TELEPHONE <= rate < wanted}
    if not narrow:
        return []
    their_rates = " or ".join(map(str, sorted(set(narrow.values()))))
    return [
        f"Audio at {their_rates} Hz is upsampled to the model's {wanted} Hz: {listing(narrow)}. "
        "That costs accuracy unless the model has learnt from telephone speech."
    ]


def at_rate(samples: Array, rate: int, wanted: int, name: str) -> Array:
    """Return (N,) samples at the `wanted` rate.

    An empty band gives log energies that no model has seen. So when the rate is raised, the band
    above the old Nyquist frequency gets a faint mirror image of the one below. This is the spectral
    folding of Makhoul and Berouti, "High-frequency regeneration in speech coding systems" (1979).
    """
    require_bandwidth(name, rate, wanted)
    if rate >= wanted:
        return audio.resample(samples, rate, wanted, name)
    import soxr

    doubled = soxr.resample(samples, rate, 2 * rate)
    # Negating every other sample mirrors the spectrum, and this adds that image.
    doubled[0::2] *= np.float32(1 + _IMAGE_GAIN)
    doubled[1::2] *= np.float32(1 - _IMAGE_GAIN)
    return doubled if 2 * rate == wanted else soxr.resample(doubled, 2 * rate, wanted)
