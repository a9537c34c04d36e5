"""The tables of a Kaldi data directory that describe utterances, such as `wav.scp`."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError
from sonorant.formats.audio import audio_info, channel_activity
from sonorant.formats.audio_sources import split_offset


def in_kaldi_order(utterances: Iterable[Utterance]) -> list[Utterance]:
    """Sort by bytes. Kaldi needs speakers to sort as their utterances do.

    Where they do not, a speaker is renamed after its first utterance, once for each run of them.
    """
    ordered = sorted(utterances, key=lambda utterance: utterance.id.encode())
    speakers = [utterance.speaker.encode() for utterance in ordered]
    if speakers == sorted(speakers):
        return ordered
    runs = (list(run) for _, run in groupby(ordered, lambda utterance: utterance.speaker))
    return [replace(utterance, speaker=run[0].id) for run in runs for utterance in run]


def data_tables(utterances: Sequence[Utterance]) -> dict[str, list[str]]:
    """Return the lines of each table that describes utterances which are `in_kaldi_order`."""
    runs = groupby(utterances, lambda utterance: utterance.speaker)
    weights_of, has_segments = cache(_channel_weights), any(u.recording for u in utterances)
    mixes = {u.id: _mix(u, has_segments, weights_of) for u in utterances}
    keys = {
        u.id: _recording(u) + ("-mix" if mixes[u.id] and u.recording else "") for u in utterances
    }
    tables = {
        "utt2spk": [f"{u.id} {u.speaker}" for u in utterances],
        "spk2utt": [" ".join([speaker, *(u.id for u in run)]) for speaker, run in runs],
        "text": [" ".join([u.id, *u.words]) for u in utterances if u.words is not None],
        "wav.scp": sorted({f"{keys[u.id]} {_entry(u, mixes[u.id])}" for u in utterances}),
    }
    if has_segments:
        tables["segments"] = [_segment_line(u, keys[u.id]) for u in utterances]
        sides = {f"{keys[u.id]} {u.source} {u.channel_name}" for u in utterances}
        tables["reco2file_and_channel"] = sorted(sides)
    return {name: lines for name, lines in tables.items() if lines}


def _recording(utterance: Utterance) -> str:
    """Each channel is a recording of its own, as `reco2file_and_channel` needs."""
    is_named = utterance.side or (utterance.recording and utterance.channel)
    return f"{utterance.source}-{utterance.channel_name}" if is_named else utterance.source


def _segment_line(utterance: Utterance, recording: str) -> str:
    line = f"{utterance.id} {recording} {utterance.start} {utterance.end or -1}"
    if utterance.channel is None or _is_sphere(utterance):
        return line
    return f"{line} {utterance.channel}"


def _is_sphere(utterance: Utterance) -> bool:
    return utterance.kind == "audio" and utterance.audio.lower().endswith(".sph")


def _channel_weights(place: str) -> Array:
    """Return the weights with which a file's channels are mixed, or none if it has only one."""
    whole = Utterance("", "", place)
    with suppress(SonorantError):  # It may have no header.
        if audio_info(whole).channels > 1:
            return channel_activity(whole).weights
    return np.zeros(0)


def _mix(utterance: Utterance, has_segments: bool, weights_of: Callable[[str], Array]) -> str:
    """Return the channels that are heard, as FFmpeg's `pan` takes them, unless Kaldi knows them.

    Kaldi takes the first channel, or the one that `segments` or `sph2pipe` names.
    """
    if utterance.kind != "audio" or split_offset(utterance.audio)[1] is not None:
        return ""
    if utterance.channel is not None:
        return "" if has_segments or _is_sphere(utterance) else f"c{utterance.channel}"
    weights = weights_of(utterance.audio)
    if len(channels := np.flatnonzero(weights)) == 1:
        return f"c{channels[0]}"
    return "".join(f"{weights[n]:+f}*c{n}" for n in channels).removeprefix("+")


def _is_plain_wav(path: str) -> bool:
    with suppress(soundfile.LibsndfileError):
        header = soundfile.info(path)
        return bool(header.format in ("WAV", "WAVEX") and header.subtype == "PCM_16")
    return False


def _entry(utterance: Utterance, mix: str) -> str:
    """Return what follows the key in `wav.scp`. Kaldi itself reads only 16-bit WAV."""
    path, suffix = shlex.quote(utterance.audio), Path(utterance.audio).suffix.lower()
    if utterance.kind == "command":
        return f"{utterance.audio} |"
    if mix:
        return f"ffmpeg -v error -i {path} -af 'pan=mono|c0={mix}' -f wav - |"
    if _is_sphere(utterance):
        is_whole = utterance.channel is None and not utterance.recording
        channel = "" if is_whole else f"-c {(utterance.channel or 0) + 1} "
        return f"sph2pipe -f wav -p {channel}{path} |"
    if suffix == ".flac":
        return f"flac -c -d -s {path} |"
    if split_offset(utterance.audio)[1] is not None or _is_plain_wav(utterance.audio):
        return utterance.audio
    return f"ffmpeg -v error -i {path} -f wav - |"
