"""What commands accept as DATA: one of Kaldi's layouts, a folder, a manifest or one recording."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sonorant import registry
from sonorant.data.corpus import Faults, Utterance
from sonorant.errors import SonorantError, listing
from sonorant.formats import audio
from sonorant.formats.files import read_lines
from sonorant.formats.kaldi.ark import entry_places
from sonorant.formats.kaldi.data import TABLES, is_data_directory, read_data_directory
from sonorant.formats.table import read_table


@dataclass(frozen=True)
class Reading:
    """How to read DATA: which `tiers`, whether commands may run, and whether it holds features."""

    tiers: Sequence[str] = ()
    allow_pipes: bool = False
    matrices: bool = False
    suffixes: Collection[str] = frozenset(audio.SUFFIXES | audio.VIDEO_SUFFIXES)
    whole: bool = False  # annotations do not divide recordings


def read_data(
    path: Path, transcripts: bool = False, faults: Faults | None = None, how: Reading | None = None
) -> list[Utterance]:
    """Return the utterances at `path`, sorted by id. Those that are bad go to `faults`, if given.

    In a folder, each sub-folder is a speaker, and a file outside any is its own speaker. A `.txt`
    or `.lab` file with the audio's stem gives its words; without one, a TextGrid or `.eaf` file
    gives its utterances. A manifest is Common Voice's, an audiofolder's or lhotse's.
    """
    new_faults = Faults()
    how = how or Reading()
    if not path.exists():
        raise SonorantError(f"{path} does not exist. Give a folder of audio or a data directory.")
    if is_data_directory(path):
        utterances = read_data_directory(path, new_faults, how.allow_pipes, how.matrices)
    elif path.is_file() and {".ark", ".scp"} & set(path.suffixes):
        utterances = [Utterance(k, k, at, kind="matrix") for k, at in entry_places(path).items()]
    else:
        utterances = registry.command("utterances")(path, transcripts, new_faults, how)
    if new_faults and (faults is None or not utterances):
        raise SonorantError(next(iter(new_faults.values())))
    if not utterances:
        raise SonorantError(
            f"{path} lists no audio. Give a folder with a wav.scp, or with files that end in "
            f"{listing(sorted(how.suffixes), 50)}."
        )
    if faults is not None:
        faults.update(new_faults)
    return sorted(utterances, key=lambda utterance: utterance.id)


def input_files(path: Path, utterances: Sequence[Utterance]) -> Iterator[Path]:
    """Yield the files that make up the DATA at `path`, which no output may replace."""
    yield path
    if is_data_directory(path):
        yield from (path / name for name in TABLES)
        if any(utterance.kind == "matrix" for utterance in utterances):
            yield path / "feats.scp"
    places = {place for u in utterances for place in (u.audio, u.annotation) if place}
    for place in places:  # one in an archive is its path, a colon and an offset
        yield from {Path(place), Path(place.rpartition(":")[0] or place)}


def is_data(path: Path) -> bool:
    """Whether a path that may be either is DATA, and not a file of text."""
    return path.is_dir() or bool(registry.command("is-manifest")(path))


def read_transcribed(path: Path) -> list[Utterance]:
    """Return the utterances that have words. Only those are wanted, so no command is ever run."""
    return [u for u in read_data(path, True, how=Reading(allow_pipes=True)) if u.words is not None]


def read_sentences(path: Path) -> Iterator[Sequence[str]]:
    """Yield the tokens of each line of a text file, or of each transcript in DATA."""
    if (path / "text").is_file():
        return (text.split() for text in read_table(path / "text").values())
    if is_data(path):
        return (utterance.words or () for utterance in read_transcribed(path))
    return (line.split() for _, line in read_lines(path))


def files_under(folder: Path) -> list[Path]:
    """Return the files at any depth, sorted. Links are followed, and hidden names left out."""
    files, seen = [], set()
    for parent, children, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        fresh = (name for name in children if Path(parent, name).resolve() not in seen)
        children[:] = sorted(name for name in fresh if not name.startswith("."))
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files, key=lambda file: file.parts)
