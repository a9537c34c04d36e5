"""Draws a transcript's words and phones on a spectrogram, as `Transcript.plot` describes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from matplotlib import mlab, pyplot
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats import audio

_HIGHEST_RATE = 16_000
_RANGE_DB = 60
_LONGEST = 30.0  # seconds that are drawn unless the caller gives an end
_INCHES_PER_SECOND, _LEAST_INCHES, _MOST_INCHES = 3.5, 8.0, 40.0
_TIER_HEIGHT = 0.13  # as a share of the spectrogram's
_LEAST_LABELLED = 0.05  # of the width; a smaller piece of a box that the edge cuts has no label
_SURE, _UNSURE = "#dbe9f6", "#f9d5c2"
_DOUBTFUL_CONFIDENCE = 0.5


def plot(
    transcript: Transcript,
    source: Any,
    rate: int | None,
    start: float,
    end: float | None,
    ax: Axes | None,
) -> Axes:
    end = min(start + _LONGEST if end is None else end, transcript.seconds)
    if not 0 <= start < end:
        raise SonorantError(
            f"Give a `start` and a later `end` within the {transcript.seconds:.2f} s of the audio."
        )
    if ax is not None and not isinstance(ax, Axes):
        raise SonorantError(f"`ax` takes matplotlib's Axes or None, not {type(ax).__name__}.")
    samples, rate = _samples(transcript, source, rate, start, end)
    if ax is None:
        width = np.clip(_INCHES_PER_SECOND * (end - start), _LEAST_INCHES, _MOST_INCHES)
        _, ax = pyplot.subplots(figsize=(width, 3.6), layout="constrained")
    top = rate / 2000
    _draw_spectrogram(ax, samples, rate, start)
    tiers = [("word", transcript.word_records())]
    if transcript.phone_names:
        tiers.insert(0, ("phone", transcript.phone_records()))
    height = _TIER_HEIGHT * top
    for n, (label, records) in enumerate(tiers):
        shown = [record for record in records if record["end"] > start and record["start"] < end]
        _draw_tier(ax, shown, label, top + n * height, height, (start, end))
    ax.set(xlim=(start, end), ylim=(0, top + len(tiers) * height))
    ax.set(xlabel="time (s)", ylabel="frequency (kHz)", yticks=np.arange(0, top, 2))
    return ax


def _samples(
    transcript: Transcript, source: Any, rate: int | None, start: float, end: float
) -> tuple[Array, int]:
    """Return the samples between two times in the utterance, and their rate."""
    if source is None or isinstance(source, str | os.PathLike):
        utterance = _utterance(transcript, source)
        excerpt = replace(utterance, start=utterance.start + start, end=utterance.start + end)
        return audio.read_audio(excerpt, rate=_HIGHEST_RATE)
    if rate is None or rate not in audio.RATES:
        raise SonorantError("Give the samples' rate in Hz too: transcript.plot(samples, 16000).")
    samples = audio.scaled(source, rate)[round(start * rate) : round(end * rate)]
    if not len(samples):
        raise SonorantError(f"The samples end before {start:g} s. Give those of this transcript.")
    lower_rate = min(rate, _HIGHEST_RATE)
    return soxr.resample(samples, rate, lower_rate), lower_rate


def _utterance(transcript: Transcript, path: str | os.PathLike[str] | None) -> Utterance:
    utterance = transcript.utterance or Utterance("", "", "")
    if path is not None:
        return replace(utterance, audio=os.fspath(path), kind="audio")
    file = utterance.audio.rpartition(":")[0] or utterance.audio  # An archive's has an offset.
    is_there = Path(utterance.audio).is_file() or Path(file).is_file()
    if utterance.kind == "command" or (utterance.kind == "audio" and is_there):
        return utterance
    raise SonorantError(
        "This transcript has no audio file of its own. Give the audio: "
        "transcript.plot(samples, rate), or transcript.plot(path)."
    )


def _draw_spectrogram(ax: Axes, samples: Array, rate: int, start: float) -> None:
    size, hop = rate // 125, rate // 500  # A window of 8 ms resolves formants, and not harmonics.
    emphasised = np.pad(samples[1:] - 0.95 * samples[:-1], (size // 2, size))
    power, _, _ = mlab.specgram(emphasised, NFFT=size, noverlap=size - hop, pad_to=2 * size)
    levels = 10 * np.log10(np.asarray(power) + 1e-6)
    left = start - hop / rate / 2
    extent = left, left + levels.shape[1] * hop / rate, 0, rate / 2000
    lowest = levels.max() - _RANGE_DB
    ax.imshow(levels, cmap="gray_r", aspect="auto", origin="lower", extent=extent, vmin=lowest)


def _draw_tier(
    ax: Axes,
    records: Sequence[dict[str, Any]],
    label: str,
    bottom: float,
    height: float,
    window: tuple[float, float],
) -> None:
    """Draw a box for each record, and its boundaries down through the spectrogram."""
    is_word = label == "word"
    for record in records:
        start, end = max(record["start"], window[0]), min(record["end"], window[1])
        colour = _SURE if record["confidence"] >= _DOUBTFUL_CONFIDENCE else _UNSURE
        face = colour if is_word else "white"
        ax.add_patch(Rectangle((start, bottom), end - start, height, fc=face, ec="0.4", lw=0.6))
        middle, size = ((start + end) / 2, bottom + height / 2), 10 if is_word else 7
        is_cut = (start, end) != (record["start"], record["end"])
        if not is_cut or end - start > _LEAST_LABELLED * (window[1] - window[0]):
            ax.text(*middle, record[label], ha="center", va="center", size=size, parse_math=False)
    edges = sorted({record[edge] for record in records for edge in ("start", "end")})
    ax.vlines(edges, 0, bottom, colors="#1f6fb2", lw=1.0 if is_word else 0.4, zorder=0.5)
