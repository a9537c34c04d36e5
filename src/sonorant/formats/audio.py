"""Audio files. Samples are float32 on the scale of 16-bit integers, as in Kaldi and HTK."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError

SUFFIXES = {".wav", ".flac", ".sph", ".nist", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".au"}
FULL_SCALE = 32768
_PIPED = 0x7FFFF000  # a program that writes WAV to a pipe gives this size, or a larger one
_OVERSHOOT = 0.5  # seconds by which a segment may outlast its recording, as in Kaldi


@dataclass(frozen=True)
class Headerless:
    """How to read 16-bit mono samples from a file that has no header."""

    rate: int
    big_endian: bool = False


def probe(utterance: Utterance, raw: Headerless | None = None) -> tuple[float, int]:
    """Return the duration in seconds and the sample rate, from the header alone."""
    with _opened(Path(utterance.audio), raw) as sound:
        first, last = _span(utterance, sound)
        return (last - first) / sound.samplerate, sound.samplerate


def read_audio(utterance: Utterance, raw: Headerless | None = None) -> tuple[Array, int]:
    """Return the (N,) samples of an utterance, and their rate."""
    with _opened(Path(utterance.audio), raw) as sound:
        first, last = _span(utterance, sound)
        if first:
            sound.seek(first)
        block = sound.read(last - first, "float32", always_2d=True)
        samples = block[:, utterance.channel] * np.float32(FULL_SCALE)
        if not np.isfinite(samples.sum()):
            raise SonorantError(
                f"{utterance.audio} has samples that are not numbers. Export it again."
            )
        return samples, sound.samplerate


def scaled(samples: Array) -> Array:
    """Bring a user's (N,) floats within ±1, or 16-bit integers, to float32 on the 16-bit scale."""
    samples = np.asarray(samples)
    if samples.ndim != 1 or not np.isfinite(samples).all():
        raise SonorantError("Samples must be one channel of finite numbers, of shape (N,).")
    return samples.astype(np.float32) * (1 if samples.dtype.kind == "i" else FULL_SCALE)


def resample(samples: Array, rate: int, wanted: int, name: str) -> Array:
    """Bring audio down to the `wanted` rate. Raising a rate cannot restore the missing band."""
    if rate == wanted:
        return samples
    if rate < wanted:
        raise SonorantError(
            f"{name} is sampled at {rate} Hz, but the model needs at least {wanted} Hz. "
            f"Use a model trained on {rate} Hz audio."
        )
    import soxr

    return soxr.resample(samples, rate, wanted)


@contextmanager
def _opened(path: Path, raw: Headerless | None) -> Iterator[soundfile.SoundFile]:
    if not path.is_file():
        raise SonorantError(f"{path} does not exist. Correct the path, or remove the utterance.")
    if path.suffix.lower() == ".raw" and not raw:
        raise SonorantError(f"{path} has no header to give its sample rate. Convert it to WAV.")
    layout = (raw.rate, 1, "PCM_16", "BIG" if raw.big_endian else "LITTLE", "RAW") if raw else ()
    try:
        with soundfile.SoundFile(path, "r", *layout) as sound:
            _refuse_cut_off(path, sound)
            yield sound
    except soundfile.LibsndfileError as error:
        raise SonorantError(
            f"{path} cannot be read as audio: {error.error_string.rstrip('.')}. "
            "Copy it again, or convert it to WAV or FLAC."
        ) from error


def _span(utterance: Utterance, sound: soundfile.SoundFile) -> tuple[int, int]:
    rate, length = sound.samplerate, sound.frames
    if not length:
        raise SonorantError(f"{utterance.audio} has no samples, by its header. Export it again.")
    if utterance.channel >= sound.channels:
        raise SonorantError(f"{utterance.audio} has no channel {utterance.channel + 1}.")
    first = round(utterance.start * rate)
    last = length if utterance.end is None else round(utterance.end * rate)
    if first >= length or last > length + _OVERSHOOT * rate:
        raise SonorantError(
            f"{utterance.audio} lasts {length / rate:.2f} s, but the segment runs from "
            f"{utterance.start:g} to {last / rate:g} s. Correct its times."
        )
    return first, min(last, length)


def _refuse_cut_off(path: Path, sound: soundfile.SoundFile) -> None:
    """Raise if the header promises more than the file holds, which libsndfile passes over."""
    with path.open("rb") as file:
        header = file.read(1024)
    cut_off = False
    if header.startswith(b"RIFF") and (at := header.find(b"data", 12, -4)) > 0:
        (size,) = struct.unpack_from("<I", header, at + 4)
        cut_off = path.stat().st_size - at - 8 < size < _PIPED
    elif header.startswith(b"NIST") and (count := re.search(rb"sample_count -i (\d+)", header)):
        cut_off = sound.frames * sound.channels < int(count[1])
    if cut_off:
        raise SonorantError(
            f"{path} is cut off: it is shorter than its header says. Copy it again."
        )
