"""An utterance's sound, spectrogram and labels, for a page on which to listen to it."""

import io

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Interval
from sonorant.evaluation.results import Clip
from sonorant.formats.audio import FULL_SCALE, read_audio

MOST_BYTES = 2_500_000  # of sound, pictures and labels, so that any report stays small
_LABEL_BYTES = 50
_RANGE_DB = 60


def make_clip(
    utterance: Utterance,
    tiers: dict[str, list[Interval]],
    pairs: list[tuple[str | None, str | None]],
) -> Clip:
    """The times of `tiers` count from the utterance's start. `pairs` are its aligned words."""
    samples, file_rate = read_audio(utterance)
    rate = 16_000 if file_rate >= 16_000 else 8_000
    samples = soxr.resample(samples, file_rate, rate)
    sound = io.BytesIO()
    normalised = 0.8 * samples / max(np.abs(samples).max(), FULL_SCALE / 100)
    soundfile.write(
        sound, normalised, rate, format="MP3", compression_level=0.8, bitrate_mode="VARIABLE"
    )
    return Clip(
        utterance.id,
        len(samples) / rate,
        sound.getvalue(),
        _spectrogram(samples, rate),
        tiers,
        pairs,
    )


def byte_size(clip: Clip) -> int:
    """Return about how much a clip adds to a page."""
    return len(clip.mp3) + len(clip.jpeg) + _LABEL_BYTES * sum(map(len, clip.tiers.values()))


def _spectrogram(samples: Array, rate: int) -> bytes:
    """Return a wide-band spectrogram with a column for each 5 ms."""
    size = rate // 125  # A window of 8 ms resolves formants, and not harmonics.
    picture = io.BytesIO()
    emphasised = np.pad(samples[1:] - 0.95 * samples[:-1], size // 2)
    # Importing scipy.signal for this would take longer than aligning a short recording.
    frames = sliding_window_view(emphasised, size)[:: rate // 200]
    power = np.abs(np.fft.rfft(frames * np.hanning(size), 128)).T ** 2
    levels = 10 * np.log10(power + 1e-6)
    greys = 255 * ((levels.max() - levels[::-1]) / _RANGE_DB).clip(0, 1)
    Image.fromarray(greys.astype(np.uint8)).save(picture, "JPEG", quality=40)
    return picture.getvalue()
