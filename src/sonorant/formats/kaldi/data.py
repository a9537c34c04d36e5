"""Kaldi data directories."""

import math
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sonorant.data.corpus import Faults, Utterance
from sonorant.errors import SonorantError
from sonorant.formats.audio_sources import split_offset
from sonorant.formats.files import beside
from sonorant.formats.kaldi.ark import entry_places
from sonorant.formats.table import read_table

TABLES = ("wav.scp", "segments", "reco2file_and_channel", "text", "utt2spk", "spk2utt")
_FILE = r"""("[^"]+"|'[^']+'|[^\s"'|;&<>$`]+)"""
_QUOTED = r"""([\w@%+=:,./-]+|'[^']*'(?:"'"'[^']*')*)"""  # as by `shlex.quote`
_SPH2PIPE = re.compile(
    rf"(?:\S*/)?sph2pipe(?:\s+(?:-f\s+(?:wav|rif)|-p|-c\s+([12])))*\s+{_FILE}\s*\|"
)
_FLAC = re.compile(rf"(?:\S*/)?flac(?:\s+-[cds]+)+()\s+{_FILE}\s*\|")
# `features` writes these, with one channel or a mix of several.
_FFMPEG = re.compile(
    rf"ffmpeg -v error -i {_QUOTED}(?: -af 'pan=mono\|c0=(?:c(\d{{1,3}})|[-+*.c\d]+)')? -f wav - \|"
)


def is_data_directory(folder: Path) -> bool:
    return (folder / "wav.scp").exists() or (folder / "feats.scp").exists()


def read_data_directory(
    folder: Path, faults: Faults, allow_pipes: bool, matrices: bool
) -> list[Utterance]:
    """Read `wav.scp` and whichever other tables there are.

    The utterances are the matrices of `feats.scp` if `matrices`, or if there is no audio to be had.
    Without `utt2spk`, each utterance is its own speaker.
    """
    tables = {name: read_table(folder / name) for name in TABLES if (folder / name).exists()}
    sources = {key: _source(folder, key, entry) for key, entry in tables.get("wav.scp", {}).items()}
    usable = (
        allow_pipes if u.kind == "command" else Path(split_offset(u.audio)[0]).exists()
        for u in sources.values()
    )
    if matrices or ((folder / "feats.scp").exists() and not any(usable)):
        places = entry_places(folder / "feats.scp")
        utterances = [Utterance(key, key, place, kind="matrix") for key, place in places.items()]
    elif not allow_pipes and (piped := [u.id for u in sources.values() if u.kind == "command"]):
        raise SonorantError(
            f"{folder / 'wav.scp'}: '{piped[0]}' is a command, and commands are never run unless "
            "you trust this file and add --allow-pipes."
        )
    else:
        utterances = [sources[key] for key in sources if "segments" not in tables]
    if "segments" in tables:
        utterances = _segments(folder, tables["segments"], sources, utterances, faults)
    return list(_described(folder, utterances, tables, faults))


def _source(folder: Path, key: str, entry: str) -> Utterance:
    if plain := _SPH2PIPE.fullmatch(entry) or _FLAC.fullmatch(entry):
        path = beside(folder, plain[2].strip("'"))
        return Utterance(key, key, str(path), channel=int(plain[1]) - 1 if plain[1] else None)
    if plain := _FFMPEG.fullmatch(entry):
        path = beside(folder, shlex.split(plain[1])[0])
        return Utterance(key, key, str(path), channel=int(plain[2]) if plain[2] else None)
    if entry.endswith("|"):
        return Utterance(key, key, entry[:-1].strip(), kind="command")
    file, offset = split_offset(entry)
    if offset is not None and not beside(folder, entry).exists():
        return Utterance(key, key, f"{beside(folder, file)}:{offset}")
    return Utterance(key, key, str(beside(folder, entry)))


def _segments(
    folder: Path,
    rows: dict[str, str],
    sources: dict[str, Utterance],
    matrices: list[Utterance],
    faults: Faults,
) -> list[Utterance]:
    """A matrix is already cut, but its times still place it in its recording."""
    matrix_of, utterances = {matrix.id: matrix for matrix in matrices}, []
    for key in matrix_of or rows:
        try:
            recording, *fields = rows[key].split()
            source = matrix_of.get(key) or sources[recording]
            whole = replace(source, id=key, speaker=key, recording=recording)
            utterances.append(_segment(whole, *fields))
        except (ValueError, KeyError, TypeError):
            faults[key] = (
                f"{folder / 'segments'} must give '{key}' a recording of wav.scp, a start and a "
                "later end in seconds, and perhaps a channel from 0, but has "
                f"'{rows.get(key, '')}'."
            )
    return utterances


def _segment(whole: Utterance, first: str, last: str, channel: str | None = None) -> Utterance:
    """Apply the fields of a line of `segments`. An end of -1 is the recording's."""
    start, end = (float(time.replace(",", ".")) for time in (first, last))
    if not (0 <= start < end < math.inf or (end == -1 and 0 <= start < math.inf)):
        raise ValueError("the times are out of order")
    # If sph2pipe has picked a channel, the fifth column counts within that one.
    if channel is not None and whole.channel is None:
        if int(channel) < 0:
            raise ValueError("the channel is negative")
        whole = replace(whole, channel=int(channel))
    return replace(whole, start=start, end=None if end == -1 else end)


def _described(
    folder: Path, utterances: list[Utterance], tables: dict[str, dict[str, str]], faults: Faults
) -> Iterator[Utterance]:
    listed = {key: name for name, keys in tables.get("spk2utt", {}).items() for key in keys.split()}
    speakers, text = tables.get("utt2spk", listed), tables.get("text", {})
    for utterance in utterances:
        if speakers and not speakers.get(utterance.id):
            faults[utterance.id] = f"{folder} gives '{utterance.id}' no speaker. Add it to utt2spk."
            continue
        named = tables.get("reco2file_and_channel", {}).get(utterance.source, "").split()
        recording, side = named if len(named) == 2 else (utterance.recording, None)
        words = tuple(text[utterance.id].split()) if utterance.id in text else None
        speaker = speakers.get(utterance.id, utterance.id)
        yield replace(utterance, speaker=speaker, words=words, recording=recording, side=side)
