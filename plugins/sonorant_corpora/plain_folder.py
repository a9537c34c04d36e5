"""A folder of recordings, each with its transcript or annotations beside it."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sonorant import registry
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.tiers import Interval
from sonorant.data.words import as_id
from sonorant.errors import SonorantError
from sonorant.formats import annotations, audio
from sonorant.formats.files import read_lines
from sonorant.formats.folder import Reading, files_under
from sonorant.formats.htk import features as htk_features
from sonorant.formats.htk import labels as htk_labels
from sonorant.formats.ledger import users_files

_TEXTS = (".lab", ".txt")  # of two with one stem, the later wins
# Files that often share a transcript's stem, and are not its recording.
_DOCUMENTS = {*_TEXTS, ".md", ".rst", ".rtf", ".pdf", ".doc", ".docx", ".odt", ".slf"}
_DOCUMENTS |= {".html", ".xml", ".json", ".csv", ".tsv", ".xlsx", ".srt", ".vtt", ".pfsx", ".bak"}
_DOCUMENTS |= {".png", ".jpg", ".py", ".sh", ".log", ".mlf", ".dict", ".dic", ".arpa", ".lm", ".gz"}
_DOCUMENTS |= {"", ".zip", ".toml", ".ctm", ".stm", ".trn", ".phn", ".wrd", ".fst"}


def read_folder(path: Path, transcripts: bool, faults: Faults, how: Reading) -> Iterator[Utterance]:
    """Yield the utterances of the recordings under a folder, or of one recording."""
    root = (path.parent if path.is_file() else path).absolute()
    files = sorted(root.iterdir()) if path.is_file() else files_under(root)
    suffixes = list(annotations.formats_by_suffix())
    if path.is_file() and _is_transcript(path):
        path, files = _recording_of(root / path.name, files, faults, how)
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


def require_no_lone_transcript(folder: Path) -> None:
    """Say what is missing from a folder that has no recordings, if it has a transcript."""
    if transcript := next(filter(_is_transcript, files_under(folder)), None):
        raise _without_recording(transcript)


def _is_transcript(file: Path) -> bool:
    return file.suffix.lower() in (*_TEXTS, *annotations.formats_by_suffix())


def _without_recording(transcript: Path) -> SonorantError:
    return SonorantError(
        f"{transcript} is a transcript, and no recording lies beside it. Put each transcript in "
        f"its recording's folder under the same name, as with {transcript.stem}.wav."
    )


def _recording_of(
    transcript: Path, files: list[Path], faults: Faults, how: Reading
) -> tuple[Path, list[Path]]:
    """Return the recording that a transcript stands for, and its files without rival ones."""
    key = _stem_key(transcript)
    namesakes = [file for file in files if _stem_key(file) == key]
    recordings = _recordings(namesakes, {key}, how, faults)
    if not recordings:
        raise _without_recording(transcript)
    rivals = (f for f in namesakes if _is_transcript(f) and not f.samefile(transcript))
    return recordings[0], sorted(set(namesakes).difference(() if how.tiers else rivals))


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
