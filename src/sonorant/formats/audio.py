"""An utterance's samples. They are float32 on the scale of 16-bit integers, as in Kaldi and HTK."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.levels import ChannelActivity
from sonorant.errors import SonorantError
from sonorant.formats.audio_headers import cut_off
from sonorant.formats.audio_sources import FULL_SCALE as FULL_SCALE
from sonorant.formats.audio_sources import Headerless, Layout, Sound, layout_of, opened

LOSSLESS_SUFFIXES = {".wav", ".flac", ".sph", ".nist", ".aif", ".aiff", ".aifc", ".au", ".caf"}
LOSSLESS_SUFFIXES |= {".wv1", ".wv2", ".w64", ".rf64", ".bwf", ".wv", ".ape"}
SUFFIXES = LOSSLESS_SUFFIXES | {".ogg", ".oga", ".opus", ".mp3", ".mp2", ".m4a", ".m4b", ".aac"}
SUFFIXES |= {".wma", ".amr", ".ac3", ".mka", ".weba", ".spx"}
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".3gp"}
VIDEO_SUFFIXES |= {".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".mxf", ".ogv", ".vob"}
RATES = range(1000, 768_001)  # Hz
_OVERSHOOT = 0.5  # seconds by which a segment may outlast its recording, as in Kaldi
_BLOCK = 1 << 21  # samples read at a time, over all channels
_MOST_CHANNELS = 64  # of an array
_LOUDEST_FLOAT = 100.0  # floats beyond this cannot be meant to lie within ±1


class AudioInfo(NamedTuple):
    """An utterance's duration, and its recording's sample rate in Hz and number of channels."""

    seconds: float
    rate: int
    channels: int


def audio_info(utterance: Utterance, raw: Headerless | None = None) -> AudioInfo:
    sound = layout_of(utterance, raw)
    first, last = _span(utterance, sound)
    return AudioInfo((last - first) / sound.rate, sound.rate, sound.channels)


def read_audio(
    utterance: Utterance, raw: Headerless | None = None, rate: int | None = None
) -> tuple[Array, int]:
    """Return the (N,) samples of an utterance and their rate, which is at most `rate`."""
    parts, resampler = [], None
    for samples, file_rate in read_blocks(utterance, raw):
        if rate and file_rate > rate:
            import soxr

            resampler = resampler or soxr.ResampleStream(file_rate, rate, 1)
        parts.append(resampler.resample_chunk(samples) if resampler else samples)
    if resampler:
        parts.append(resampler.resample_chunk(samples[:0], last=True))
    return np.concatenate(parts) if len(parts) > 1 else parts[0], min(file_rate, rate or file_rate)


def read_blocks(utterance: Utterance, raw: Headerless | None = None) -> Iterator[tuple[Array, int]]:
    """Yield an utterance's (N,) samples a block at a time, with their rate. There is at least one.

    If it names no channel, they are those of the channel with the speech, or a mix of several.
    """
    with opened(utterance, raw) as sound:
        is_mixed = utterance.channel is None and sound.channels > 1
        weights = channel_activity(utterance).weights if is_mixed else None
        for block, rate in _blocks(utterance, sound):
            samples = block[:, utterance.channel or 0] if weights is None else block @ weights
            yield np.ascontiguousarray(samples), rate


def channel_activity(utterance: Utterance) -> ChannelActivity:
    """Return who speaks when on all the channels, with times from the utterance's start."""
    with opened(utterance) as sound:
        return ChannelActivity.of(_blocks(utterance, sound))


def _blocks(utterance: Utterance, sound: Sound) -> Iterator[tuple[Array, int]]:
    first, last = _span(utterance, sound)
    while True:
        block = sound.read(first, min(last - first, _BLOCK // sound.channels))
        first += len(block)
        yield block, sound.rate
        if first == last or not len(block):
            break
    if last - first > _OVERSHOOT * sound.rate and sound.is_length_exact:
        raise cut_off(utterance.audio)


def _span(utterance: Utterance, sound: Layout) -> tuple[int, int]:
    """Return the utterance's first sample and the one after its last."""
    rate, length = sound.rate, sound.length
    if rate not in RATES:
        raise SonorantError(f"{utterance.audio} claims a rate of {rate} Hz. Export it again.")
    if not length:
        raise SonorantError(f"{utterance.audio} has no samples. Export it again.")
    if utterance.channel and utterance.channel >= sound.channels:
        raise SonorantError(
            f"{utterance.audio} has no channel {utterance.channel + 1}, counting from 1. "
            f"Name one of its {sound.channels}."
        )
    start = utterance.start * rate
    end = length if utterance.end is None else utterance.end * rate
    if not 0 <= start < length or not start <= end <= length + _OVERSHOOT * rate:
        raise SonorantError(
            f"{utterance.audio} lasts {length / rate:.2f} s, but the segment runs from "
            f"{utterance.start:g} to {end / rate:g} s. Correct its times."
        )
    return round(start), min(round(end), length)


def scaled(samples: Array, rate: int = 16000) -> Array:
    """Return a user's array as (N,) samples, with its channels treated as a file's are."""
    channels = scaled_channels(samples)
    if channels.shape[1] == 1:
        return channels[:, 0]
    return np.asarray(channels @ ChannelActivity.of([(channels, rate)]).weights)


def scaled_channels(samples: Array) -> Array:
    """Return a user's (N,), (N, channels) or (channels, N) array as (N, channels) samples."""
    samples = np.asarray(samples)
    if samples.ndim == 1:
        samples = samples[:, None]
    elif samples.ndim == 2 and 0 < samples.shape[0] < samples.shape[1]:
        samples = samples.T
    is_audio = samples.ndim == 2 and 0 < samples.shape[1] <= _MOST_CHANNELS
    if not is_audio or samples.dtype.kind not in "iuf" or not np.isfinite(samples).all():
        raise SonorantError(
            "Samples must be finite numbers, of shape (N,), (N, channels) or (channels, N)."
        )
    bits, values = 8 * samples.dtype.itemsize, samples.astype(np.float32)
    if samples.dtype.kind == "u":  # unsigned samples are centred on half of their range
        values = (samples - 2.0 ** (bits - 1)).astype(np.float32)
    if samples.dtype.kind != "f" and bits <= 16:
        return values * np.float32(2 ** (16 - bits))
    peak = float(np.abs(values).max(initial=0))
    if samples.dtype.kind == "f" and peak <= _LOUDEST_FLOAT:
        return values * np.float32(FULL_SCALE)
    # A wide type often holds narrower samples, as after `astype`, so the values give the width.
    bits = 16 if peak <= 2**16 else 32 if peak <= 2**32 else 64
    return values * np.float32(2.0 ** (16 - bits))


def resample(samples: Array, rate: int, wanted: int, name: str) -> Array:
    """Bring audio down to the `wanted` rate, and refuse audio that is below it."""
    if rate == wanted:
        return samples
    if rate < wanted:
        raise too_narrow(name, rate, wanted)
    import soxr

    return soxr.resample(samples, rate, wanted)


def too_narrow(name: str, rate: int, least: int) -> SonorantError:
    return SonorantError(
        f"{name} is sampled at {rate} Hz, and cannot be raised to {least} Hz or more. "
        f"Leave it out, or train a model or make features at {rate} Hz."
    )
