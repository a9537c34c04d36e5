"""Audio files. Samples are float32 on the scale of 16-bit integers, as in Kaldi and HTK."""

import io
import re
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError

SUFFIXES = {".wav", ".flac", ".sph", ".nist", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".au"}
SUFFIXES |= {".wv1", ".wv2"}
FULL_SCALE = 32768
RATES = range(1000, 768_001)  # Hz
_PIPED = 0x7FFFF000  # a program that writes WAV to a pipe gives this size, or a larger one
_OVERSHOOT = 0.5  # seconds by which a segment may outlast its recording, as in Kaldi
_BLOCK = 1 << 21  # samples read at a time, over all channels


@dataclass(frozen=True)
class Headerless:
    """How to read 16-bit mono samples from a file that has no header."""

    rate: int
    big_endian: bool = False


def probe(utterance: Utterance, raw: Headerless | None = None) -> tuple[float, int]:
    """Return the duration in seconds and the sample rate, from the header alone."""
    with _opened(utterance, raw) as sound:
        first, last = _span(utterance, sound)
        return (last - first) / sound.samplerate, sound.samplerate


def channel_count(utterance: Utterance) -> int:
    with _opened(utterance, None) as sound:
        return sound.channels


def read_audio(
    utterance: Utterance, raw: Headerless | None = None, rate: int | None = None
) -> tuple[Array, int]:
    """Return the (N,) samples of an utterance and their rate, which is at most `rate`."""
    parts, stream = [], None
    for samples, own in read_blocks(utterance, raw):
        if rate and own > rate:
            import soxr

            stream = stream or soxr.ResampleStream(own, rate, 1)
        parts.append(stream.resample_chunk(samples) if stream else samples)
    parts += [stream.resample_chunk(samples[:0], last=True)] if stream else []
    return np.concatenate(parts) if len(parts) > 1 else parts[0], min(own, rate or own)


def read_blocks(utterance: Utterance, raw: Headerless | None = None) -> Iterator[tuple[Array, int]]:
    """Yield an utterance's samples a block at a time, with their rate. There is at least one."""
    with _opened(utterance, raw) as sound:
        first, last = _span(utterance, sound)
        if first:
            sound.seek(first)
        while True:
            samples = _read(sound, min(last - first, _BLOCK // sound.channels), utterance)
            first += len(samples)
            yield samples, sound.samplerate
            if first == last or not len(samples):
                break
        if last - first > _OVERSHOOT * sound.samplerate and sound.format != "MP3":
            raise SonorantError(_cut_off(utterance.audio))


def _read(sound: soundfile.SoundFile, count: int, utterance: Utterance) -> Array:
    if sound.subtype == "PCM_16":  # numpy converts these several times faster than libsndfile
        return sound.read(count, "int16", True)[:, utterance.channel].astype(np.float32)
    samples = sound.read(count, "float32", True)[:, utterance.channel] * np.float32(FULL_SCALE)
    if not np.isfinite(samples.sum()):
        raise SonorantError(f"{utterance.audio} has samples that are not numbers. Export it again.")
    return samples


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
def _opened(utterance: Utterance, raw: Headerless | None) -> Iterator[soundfile.SoundFile]:
    path, name = Path(utterance.audio), utterance.audio
    if utterance.kind == "command":
        source: Path | io.BytesIO = io.BytesIO(_output(name))
        header = b""
    elif not path.is_file():
        raise SonorantError(f"{name} does not exist. Correct the path, or remove the utterance.")
    elif path.suffix.lower() == ".raw" and not raw:
        raise SonorantError(f"{name} has no header to give its sample rate. Convert it to WAV.")
    else:
        source, header = _source(path)
    layout = (raw.rate, 1, "PCM_16", "BIG" if raw.big_endian else "LITTLE", "RAW") if raw else ()
    try:
        with soundfile.SoundFile(source, "r", *layout) as sound:
            _check_header(name, header, sound)
            yield sound
    except soundfile.LibsndfileError as error:
        raise SonorantError(
            f"{name} cannot be read as audio: {error.error_string.rstrip('.')}. "
            "Copy it again, or convert it to WAV or FLAC."
        ) from error


def _source(path: Path) -> tuple[Path | io.BytesIO, bytes]:
    try:
        with path.open("rb") as file:
            header = file.read(1024)
    except OSError as error:
        raise SonorantError(f"{path} cannot be read: {error.strerror}. Check the file.") from error
    if header.startswith(b"NIST") and b"embedded-shorten" in header:
        return io.BytesIO(_unshortened(path, path.stat().st_mtime_ns)), b""
    return path, header


@lru_cache(4)
def _unshortened(path: Path, changed: int) -> bytes:
    import desphere

    try:
        return desphere.transcode_bytes(path.read_bytes())
    except (desphere.DesphereError, ArithmeticError, struct.error) as error:
        raise SonorantError(f"{path} cannot be unpacked: {error}. Copy it again.") from error


@lru_cache(4)  # a recording's segments come together
def _output(command: str) -> bytes:
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode or not done.stdout:
        said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
        raise SonorantError(f"`{command}` gave no audio (status {done.returncode}): {said}")
    return done.stdout


def _span(utterance: Utterance, sound: soundfile.SoundFile) -> tuple[int, int]:
    rate, length = sound.samplerate, sound.frames
    if not length:
        raise SonorantError(f"{utterance.audio} has no samples, by its header. Export it again.")
    if utterance.channel >= sound.channels:
        raise SonorantError(f"{utterance.audio} has no channel {utterance.channel + 1}.")
    start, end = utterance.start * rate, length if utterance.end is None else utterance.end * rate
    if not 0 <= start < length or not start <= end <= length + _OVERSHOOT * rate:
        raise SonorantError(
            f"{utterance.audio} lasts {length / rate:.2f} s, but the segment runs from "
            f"{utterance.start:g} to {end / rate:g} s. Correct its times."
        )
    return round(start), min(round(end), length)


def _check_header(name: str, header: bytes, sound: soundfile.SoundFile) -> None:
    """Raise if the header promises more than the file holds, which libsndfile passes over."""
    cut_off = False
    if header.startswith(b"RIFF") and (at := header.find(b"data", 12, -4)) > 0:
        (size,) = struct.unpack_from("<I", header, at + 4)
        cut_off = Path(name).stat().st_size - at - 8 < size < _PIPED
    elif header.startswith(b"NIST") and (count := re.search(rb"sample_count -i (\d+)", header)):
        cut_off = sound.frames * sound.channels < int(count[1])
    if cut_off:
        raise SonorantError(_cut_off(name))
    if sound.samplerate not in RATES:
        raise SonorantError(f"{name} claims a rate of {sound.samplerate} Hz. Export it again.")


def _cut_off(name: str) -> str:
    return f"{name} is cut off: it is shorter than its header says. Copy it again."
