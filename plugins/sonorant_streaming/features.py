"""Turns chunks of audio into blocks of feature frames.

The audio is always cut at the same places, however it arrives, so nothing that follows can depend
on the size of the chunks. Each block is resampled and analysed with a margin of the audio around
it, which gives the frames that the whole recording would.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from sonorant.asr.front_end import FrontEnd
from sonorant.asr.rates import at_rate, require_bandwidth
from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant.interfaces.streaming import StreamingExtractor

_BLOCK_SECONDS = 0.1
_RESAMPLING_SECONDS = 0.04  # The resampler's filter has died away at this distance.


class FeatureStream:
    """The front end's frames of audio that arrives at `rate` Hz, `block_samples` at a time."""

    def __init__(self, front_end: FrontEnd, rate: int) -> None:
        extractor = front_end.extractor
        if not isinstance(extractor, StreamingExtractor) or extractor.reach_ms is None:
            raise SonorantError(
                "This model cannot stream, since its features are given, or need the whole "
                "utterance as pretrained ones do. Use decode, or features such as mfcc."
            )
        if rate not in audio.RATES:
            raise SonorantError(f"The rate is in Hz, such as 16000, and cannot be {rate!r}.")
        self._front_end, self._rate = front_end, int(rate)
        require_bandwidth("The stream", self._rate, front_end.rate)
        self._hop = Fraction(round(front_end.shift * front_end.rate) * self._rate, front_end.rate)
        margin = front_end.start + extractor.reach_ms / 1000
        if rate != front_end.rate:
            margin += _RESAMPLING_SECONDS
        self._margin = self._whole_frames(margin)
        self.block_samples = int(self._whole_frames(_BLOCK_SECONDS) * self._hop)
        self._odd_byte = b""
        self._pending: Array | None = None  # as they came, and too few for a block
        self._peak: Array | None = None
        self._window = np.zeros(0, np.float32)  # on the 16-bit scale
        self._window_frame = 0
        self._next_frame = 0
        self._sample_count = 0

    @property
    def seconds(self) -> float:
        """The length of the audio that has been analysed."""
        return self._sample_count / self._rate

    def blocks(self, chunk: Array | bytes) -> Iterator[Array]:
        """Yield the (T, D) frames of each block that the chunk completes."""
        samples = self._samples(chunk)
        while len(samples):
            pending = samples[:0] if self._pending is None else self._pending
            needed = self.block_samples - len(pending)
            self._pending, samples = np.concatenate([pending, samples[:needed]]), samples[needed:]
            if len(self._pending) == self.block_samples:
                frames = self._new_frames()
                ready = max(int(self._sample_count / self._hop) - self._margin, self._next_frame)
                yield self._release(frames[: ready - self._next_frame])

    def rest(self) -> Array:
        """Return the (T, D) frames that remain when the audio has ended."""
        return self._new_frames()

    def _whole_frames(self, seconds: float) -> int:
        """Return the fewest frames that last so long, and span a whole number of samples."""
        step = self._hop.denominator
        return step * math.ceil(round(seconds / self._front_end.shift / step, 6))

    def _samples(self, chunk: Array | bytes) -> Array:
        if isinstance(chunk, bytes | bytearray | memoryview):
            pcm = self._odd_byte + bytes(chunk)
            samples = np.frombuffer(pcm, "<i2", len(pcm) // 2)
            self._odd_byte = pcm[samples.nbytes :]
        else:
            samples = np.atleast_1d(chunk)
        is_mono = samples.size == max(samples.shape) or not samples.size
        if not is_mono or samples.dtype.kind not in "iuf" or not np.isfinite(samples).all():
            raise SonorantError(
                "A chunk must be 16-bit PCM bytes, or finite numbers of shape (N,) or (N, 1). "
                "Of several channels, give one or their mean."
            )
        if self._pending is not None and samples.size:
            earlier = self._pending.dtype
            if samples.dtype != earlier and not samples.dtype.kind == earlier.kind == "f":
                raise SonorantError(
                    f"This chunk is {samples.dtype}, and earlier ones were {earlier}, which has "
                    "another scale. Give all the chunks of a stream in one type."
                )
        return samples.reshape(-1)

    def _new_frames(self) -> Array:
        """Analyse the window with the pending samples, and return the frames not yet released."""
        if self._pending is not None and len(self._pending):
            self._window = np.append(self._window, self._scaled(self._pending))
            self._sample_count += len(self._pending)
            self._pending = self._pending[:0]
        rate = self._front_end.rate
        samples = at_rate(self._window, self._rate, rate, "The stream")
        frames = self._front_end.extractor.extract(samples, rate).frames
        return frames[self._next_frame - self._window_frame :]

    def _scaled(self, samples: Array) -> Array:
        """The scale of an array is judged by its peak, so a quiet block is given the stream's."""
        if self._peak is not None:
            samples = np.append(self._peak, samples)
        first = 0 if self._peak is None else 1
        self._peak = samples[[np.abs(samples).argmax()]]
        return audio.scaled(samples)[first:]

    def _release(self, frames: Array) -> Array:
        self._next_frame += len(frames)
        first = max(self._next_frame - self._margin, 0)
        self._window = self._window[int((first - self._window_frame) * self._hop) :]
        self._window_frame = first
        return frames
