"""What commands accept as DATA: a Kaldi data directory or archive, a folder, or one audio file."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant import registry
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.tiers import Interval
from sonorant.data.words import as_id
from sonorant.errors import SonorantError, listing
from sonorant.formats import annotations, audio
from sonorant.formats.files import read_lines
from sonorant.formats.htk import features as htk_features
from sonorant.formats.htk import labels as htk_labels
from sonorant.formats.kaldi.ark import entry_places
from sonorant.formats.kaldi.data import TABLES, is_data_directory, read_data_directory
from sonorant.formats.ledger import users_files
from sonorant.formats.table import read_table

_TEXTS = (".lab", ".txt")  # of two with one stem, the later wins
# Files that often share a transcript's stem, and are not its recording.
_DOCUMENTS = {*_TEXTS, ".md", ".rst", ".rtf", ".pdf", ".doc", ".docx", ".odt", ".slf"}
_DOCUMENTS |= {".html", ".xml", ".json", ".csv", ".tsv", ".xlsx", ".srt", ".vtt", ".pfsx", ".bak"}
_DOCUMENTS |= {".png", ".jpg", ".py", ".sh", ".log", ".mlf", ".dict", ".dic", ".arpa", ".lm", ".gz"}
_DOCUMENTS |= {"", ".zip", ".toml", ".ctm", ".stm", ".trn", ".phn", ".wrd", ".fst"}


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
    gives its utterances.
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
        utterances = list(_from_files(path, transcripts, new_faults, how))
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
    return sorted(files, key=lambda file: file.parts)


def _from_files(path: Path, transcripts: bool, faults: Faults, how: Reading) -> Iterator[Utterance]:
    root = (path.parent if path.is_file() else path).absolute()
    files = sorted(root.iterdir()) if path.is_file() else files_under(root)
    suffixes = list(annotations.formats_by_suffix())
    texts = _by_stem(_without_blank_texts(files, suffixes), _TEXTS)
    tiers = _by_stem(users_files(files, suffixes), suffixes)
    # One of our own results serves only where the recording has no other transcript.
    any_tiers = _by_stem(files, suffixes) | tiers
    if path.is_file():
        recordings = [root / path.name]
    else:
        recordings = _recordings(files, {*texts, *any_tiers}, how, faults)
    named = list(_named(root, recordings))
    masters = users_files(files, [".mlf"]) if transcripts and not texts else []
    labels = _master_labels(masters, {utterance.id for _, utterance in named})
    for file, utterance in named:
        key, listed = _stem_key(file), labels.get(utterance.id, labels.get(file.stem))
        is_annotated = key in (any_tiers if listed is None else tiers)
        try:
            if how.tiers or (is_annotated and key not in texts and not how.whole):
                divide = registry.command("tier-utterances")
                yield from divide(utterance, any_tiers.get(key), how.tiers, transcripts)
            elif transcripts and key in texts:
                yield registry.command("transcript")(utterance, texts[key])
            elif listed is not None:
                words = (label.text for label in listed if label.text not in htk_labels.SILENCES)
                yield replace(utterance, words=tuple(words))
            else:
                yield utterance
        except SonorantError as error:
            faults[utterance.id] = str(error)


def _without_blank_texts(files: list[Path], suffixes: Sequence[str]) -> list[Path]:
    """A text file that has no words must not hide another transcript of its recording."""
    counts = Counter(_stem_key(f) for f in files if f.suffix.lower() in (*_TEXTS, *suffixes))
    texts = (file for file in files if file.suffix.lower() in _TEXTS)
    return [file for file in texts if counts[_stem_key(file)] == 1 or not _is_blank(file)]


def _is_blank(text: Path) -> bool:
    with suppress(SonorantError):
        return not any(any(map(str.isalnum, line)) for _, line in read_lines(text))
    return False


def _master_labels(masters: list[Path], ids: set[str]) -> dict[str, Sequence[Interval]]:
    """Return the labels in HTK's master label files, by utterance id or else by stem."""
    tables = (htk_labels.read_mlf(master, ids) for master in masters)
    return {key: labels for table in tables for key, labels in table.items()}


def _recordings(
    files: list[Path], transcribed: Collection[tuple[str, str]], how: Reading, faults: Faults
) -> list[Path]:
    """Return the best file of each stem, or the HTK feature files if there is no audio.

    A file of an unknown type counts if it has a transcript, so that it is read or else named.
    """
    matrices = [file for file in files if file.suffix.lower() in htk_features.SUFFIXES]
    by_stem = defaultdict(list)
    for file in files:
        if file.suffix.lower() in how.suffixes:
            by_stem[_stem_key(file)].append(file)
    if how.matrices or (matrices and not by_stem):
        return matrices
    known = _DOCUMENTS | htk_features.SUFFIXES | audio.SUFFIXES | audio.VIDEO_SUFFIXES
    known |= annotations.formats_by_suffix().keys()
    for file in files:
        if file.suffix.lower() not in known and _stem_key(file) in transcribed:
            by_stem.setdefault(_stem_key(file), [file])
    annotated = {_stem_key(file) for file in files if file.suffix.lower() == ".eaf"}
    for key in by_stem.keys() - annotated:  # ELAN synchronises media of different lengths.
        faults |= _other_recordings(sorted(by_stem[key], key=_preference))
    best = {key: min(map(_preference, same)) for key, same in by_stem.items()}
    return [f for key, same in by_stem.items() for f in same if _preference(f) == best[key]]


def _other_recordings(namesakes: list[Path]) -> Faults:
    """Name the files that are passed over, but whose length shows that they are not copies."""
    best, faults = namesakes[0], Faults()
    for other in (file for file in namesakes if _preference(file) != _preference(best)):
        with suppress(SonorantError):
            a, b = (audio.audio_info(Utterance("", "", str(f))).seconds for f in (best, other))
            if abs(a - b) > 0.25 + 0.02 * a:
                faults[as_id(other.name)] = (
                    f"{other} lasts {b:.1f} s and {best.name} {a:.1f} s, so they are not one "
                    "recording. Rename one."
                )
    return faults


def _preference(file: Path) -> tuple[bool, bool]:
    """Lossless audio sorts first, then other audio, and then video."""
    suffix = file.suffix.lower()
    return suffix not in audio.LOSSLESS_SUFFIXES, suffix not in audio.SUFFIXES


def _stem_key(file: Path) -> tuple[str, str]:
    """One name may be composed and the other not, if either came through macOS."""
    return os.path.dirname(file), as_id(file.stem)  # noqa: PTH120


def _by_stem(files: list[Path], suffixes: Sequence[str]) -> dict[tuple[str, str], Path]:
    return {_stem_key(f): f for suffix in suffixes for f in files if f.suffix.lower() == suffix}


def _named(root: Path, files: list[Path]) -> Iterator[tuple[Path, Utterance]]:
    stems, taken = Counter(as_id(file.stem) for file in files), dict[str, Path]()
    for file in files:
        folders = file.parts[len(root.parts) : -1]
        name = as_id(file.stem if stems[as_id(file.stem)] == 1 else "-".join([*folders, file.stem]))
        if taken.setdefault(name, file) != file:
            raise SonorantError(
                f"{file} and {taken[name]} would both be the utterance '{name}'. "
                "Rename or remove one."
            )
        speaker = as_id(folders[0]) if folders else name
        is_matrix = file.suffix.lower() in htk_features.SUFFIXES
        yield file, Utterance(name, speaker, str(file), kind="matrix" if is_matrix else "audio")
