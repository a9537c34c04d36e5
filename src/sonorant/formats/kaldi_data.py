"""Kaldi data directories."""

import math
from dataclasses import replace
from pathlib import Path

from sonorant.data.corpus import Utterance
from sonorant.errors import SonorantError, listing
from sonorant.formats.table import read_table


def read_data_directory(folder: Path) -> list[Utterance]:
    """Read `wav.scp` and, where present, `segments`, `text` and `utt2spk`.

    Without `utt2spk`, each utterance is its own speaker.
    """
    table = read_table(folder / "wav.scp")
    audio = {name: _audio_path(folder, name, entry) for name, entry in table.items()}
    if (folder / "segments").exists():
        rows = read_table(folder / "segments").items()
        utterances = [_segment(folder, name, row, audio) for name, row in rows]
    else:
        utterances = [Utterance(name, name, path) for name, path in audio.items()]
    if (folder / "utt2spk").exists():
        speakers = read_table(folder / "utt2spk")
        if missing := [u.id for u in utterances if not speakers.get(u.id)]:
            raise SonorantError(
                f"{folder / 'utt2spk'} gives no speaker for {listing(missing)}. Add the lines."
            )
        utterances = [replace(u, speaker=speakers[u.id]) for u in utterances]
    text = read_table(folder / "text") if (folder / "text").exists() else {}
    return [replace(u, words=tuple(text[u.id].split())) if u.id in text else u for u in utterances]


def _audio_path(folder: Path, name: str, entry: str) -> str:
    if entry.endswith("|") or not entry:
        raise SonorantError(
            f"{folder / 'wav.scp'}: '{name}' must name an audio file. Commands are never run: "
            "run the command yourself, and list the file that it writes."
        )
    # Kaldi's paths start from where it is run; people also write them from the directory itself.
    path = Path(entry.strip('"'))
    return str(path.absolute() if path.exists() else (folder / path).absolute())


def _segment(folder: Path, name: str, row: str, audio: dict[str, str]) -> Utterance:
    place = f"{folder / 'segments'}: '{name}'"
    try:
        recording, first, last = row.split()
        start, end = float(first), float(last)
        if not (0 <= start < end < math.inf or (end == -1 and 0 <= start < math.inf)):
            raise ValueError
    except ValueError as error:
        raise SonorantError(
            f"{place} needs a recording, a start and a later end in seconds, but has '{row}'."
        ) from error
    if recording not in audio:
        raise SonorantError(f"{place} is in the recording '{recording}'. Add that to wav.scp.")
    stop = None if end == -1 else end
    return Utterance(name, name, audio[recording], start=start, end=stop, recording=recording)
