"""What commands accept as DATA: a Kaldi data directory, a folder of audio, or one audio file."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from sonorant.data.corpus import Utterance
from sonorant.data.words import composed
from sonorant.errors import SonorantError, listing
from sonorant.formats.audio import SUFFIXES
from sonorant.formats.files import read_lines
from sonorant.formats.kaldi_data import read_data_directory
from sonorant.formats.table import read_table

_TRANSCRIPTS = (".lab", ".txt")


def read_data(
    path: Path, transcripts: bool = False, suffixes: Collection[str] = SUFFIXES
) -> list[Utterance]:
    """Return the utterances at `path`, sorted by id.

    In a folder, each sub-folder is a speaker, and a file outside any is its own speaker. With
    `transcripts`, a `.lab` or `.txt` file with the audio's stem gives its words.
    """
    if not path.exists():
        raise SonorantError(f"{path} does not exist. Give a folder of audio or a data directory.")
    if (path / "wav.scp").exists():
        utterances = read_data_directory(path)
    elif path.is_file():
        siblings = list(path.parent.iterdir()) if transcripts else []
        utterances = _from_files(path.parent, [path], siblings)
    else:
        files = files_under(path)
        audio = [file for file in files if file.suffix.lower() in suffixes]
        utterances = _from_files(path, audio, files if transcripts else [])
    if not utterances:
        raise SonorantError(
            f"{path} lists no audio. Give a folder with a wav.scp, or with files that end in "
            f"{listing(sorted(suffixes), 20)}."
        )
    return sorted(utterances, key=lambda utterance: utterance.id)


def read_sentences(path: Path) -> Iterator[Sequence[str]]:
    """Yield the tokens of each line of a text file, or of each transcript in DATA."""
    if (path / "text").is_file():
        return (text.split() for text in read_table(path / "text").values())
    if path.is_dir():
        return (utterance.words or () for utterance in read_data(path, transcripts=True))
    return (line.split() for _, line in read_lines(path))


def files_under(folder: Path) -> list[Path]:
    """Return the files at any depth, sorted. Links are followed, and hidden names left out."""
    files, seen = [], set()
    for parent, children, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        fresh = (name for name in children if Path(parent, name).resolve() not in seen)
        children[:] = sorted(name for name in fresh if not name.startswith("."))
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)


def _from_files(root: Path, audio: list[Path], others: list[Path]) -> list[Utterance]:
    texts = {
        f.with_suffix(""): f for end in _TRANSCRIPTS for f in others if f.suffix.lower() == end
    }
    stems = Counter(_as_id(file.stem) for file in audio)
    utterances: dict[str, Utterance] = {}
    for file in audio:
        parts = file.relative_to(root).with_suffix("").parts
        name = _as_id(file.stem if stems[_as_id(file.stem)] == 1 else "-".join(parts))
        if name in utterances:
            raise SonorantError(
                f"{file} and {utterances[name].audio} would both be the utterance '{name}'. "
                "Rename or remove one."
            )
        text = texts.get(file.with_suffix(""))
        words = tuple(w for _, line in read_lines(text) for w in line.split()) if text else None
        speaker = _as_id(parts[0]) if len(parts) > 1 else name
        utterances[name] = Utterance(name, speaker, str(file.absolute()), words)
    return list(utterances.values())


def _as_id(name: str) -> str:
    return "_".join(composed(name).split())
