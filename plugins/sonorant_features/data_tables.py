"""The tables of a Kaldi data directory that describe utterances, such as `wav.scp`."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from sonorant.data.corpus import Utterance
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
    tables = {
        "utt2spk": [f"{u.id} {u.speaker}" for u in utterances],
        "spk2utt": [" ".join([speaker, *(u.id for u in run)]) for speaker, run in runs],
        "text": [" ".join([u.id, *u.words]) for u in utterances if u.words is not None],
        "wav.scp": sorted({f"{_recording(u)} {_entry(u)}" for u in utterances}),
    }
    if any(utterance.recording for utterance in utterances):
        tables["segments"] = [_segment_line(u) for u in utterances]
        sides = {f"{_recording(u)} {u.source} {u.channel_name}" for u in utterances}
        tables["reco2file_and_channel"] = sorted(sides)
    return {name: lines for name, lines in tables.items() if lines}


def _recording(utterance: Utterance) -> str:
    """Each channel is a recording of its own, as `reco2file_and_channel` needs."""
    is_named = utterance.side or (utterance.recording and utterance.channel)
    return f"{utterance.source}-{utterance.channel_name}" if is_named else utterance.source


def _segment_line(utterance: Utterance) -> str:
    line = f"{utterance.id} {_recording(utterance)} {utterance.start} {utterance.end or -1}"
    if utterance.channel is None or _is_sphere(utterance):
        return line
    return f"{line} {utterance.channel}"


def _is_sphere(utterance: Utterance) -> bool:
    return utterance.kind == "audio" and utterance.audio.lower().endswith(".sph")


def _entry(utterance: Utterance) -> str:
    """Return what follows the key in `wav.scp`. Kaldi itself reads only WAV."""
    path, suffix = shlex.quote(utterance.audio), Path(utterance.audio).suffix.lower()
    if utterance.kind == "command":
        return f"{utterance.audio} |"
    if _is_sphere(utterance):
        is_whole = utterance.channel is None and not utterance.recording
        channel = "" if is_whole else f"-c {(utterance.channel or 0) + 1} "
        return f"sph2pipe -f wav -p {channel}{path} |"
    if suffix == ".wav" or split_offset(utterance.audio)[1] is not None:
        return utterance.audio
    if suffix == ".flac":
        return f"flac -c -d -s {path} |"
    return f"ffmpeg -v error -i {path} -f wav - |"
