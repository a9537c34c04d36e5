"""Tables with a row for each clip: Common Voice's TSV files, and an audiofolder's metadata.

Common Voice (commonvoice.mozilla.org) has the columns `client_id`, `path` and `sentence`, and keeps
its audio in `clips`. Hugging Face's audiofolder has a `file_name`, which starts from the table's
folder, and leaves the names of the other columns to the author.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sonorant.data.corpus import Faults, Utterance
from sonorant.data.words import as_id
from sonorant.errors import SonorantError, listing
from sonorant_corpora.rows import (
    SURPLUS,
    Row,
    column_name,
    find_header,
    form_of,
    json_rows,
    table_rows,
)

# Of several columns for one thing, the first that is listed here is used.
AUDIO_COLUMNS = ("file_name", "audio_file_name", "filename", "path", "audio_file")
TEXT_COLUMNS = ("sentence", "transcription", "transcript", "text", "normalized_text", "raw_text")
SPEAKER_COLUMNS = ("client_id", "speaker_id", "speaker", "speaker_name")
_CLIP_FOLDERS = ("clips", "audios")  # Common Voice's read and spontaneous speech
_CONVERTED = (".mp3", ".wav", ".flac", ".opus", ".ogg")
_SPLITS = {"train", "training", "dev", "val", "valid", "validation", "test", "testing", "eval"}


class Columns(NamedTuple):
    """The names of all of a table's columns, and of those that are used."""

    names: list[str]
    audio: str
    text: str | None
    speaker: str | None


class _Clip(NamedTuple):
    file: Path
    words: tuple[str, ...] | None
    speaker: str


def columns_of(table: Path) -> Columns | None:
    """Return None unless the file is a table with a column that names audio files."""
    if form_of(table) == ".jsonl":
        # A row leaves out the keys that it has no value for.
        keys = dict.fromkeys(key for _, row in json_rows(table) for key in row)
        names = [column_name(key) for key in keys]
    else:
        header = find_header(table, _names_audio)
        names = header.columns if header else []
    audio = _first(AUDIO_COLUMNS, names) or next(filter(_names_audio, names), None)
    if audio is None:
        return None
    return Columns(names, audio, _first(TEXT_COLUMNS, names), _first(SPEAKER_COLUMNS, names))


def read_clip_tables(tables: Sequence[Path], transcripts: bool, faults: Faults) -> list[Utterance]:
    """Return an utterance for each clip. Its id is its file's stem, where no other has that."""
    clips = dict[Path, _Clip]()
    conflicts = dict[Path, str]()
    for table in tables:
        for number, clip in _clips(table, transcripts, faults):
            if clips.setdefault(clip.file, clip) != clip:
                conflicts[clip.file] = (
                    f"{table}, line {number} lists {clip.file.name} again, with another text or "
                    "speaker. Keep one row for each file."
                )
    if not clips and not faults:
        raise SonorantError(f"{tables[0]} has no rows under its header. Add one for each clip.")
    utterances = []
    for clip, utterance in zip(clips.values(), _utterances(list(clips.values())), strict=True):
        if clip.file in conflicts:
            faults[utterance.id] = conflicts[clip.file]
        else:
            utterances.append(utterance)
    return utterances


def _names_audio(column: str) -> bool:
    return column in AUDIO_COLUMNS or column.endswith("_file_name")


def _first(wanted: Iterable[str], names: Sequence[str]) -> str | None:
    return next((name for name in wanted if name in names), None)


def _rows(table: Path) -> Iterator[Row]:
    if form_of(table) == ".jsonl":
        for number, row in json_rows(table):
            yield number, {column_name(key): value for key, value in row.items()}
    elif header := find_header(table, _names_audio):
        yield from table_rows(table, header)


def _clips(table: Path, transcripts: bool, faults: Faults) -> Iterator[tuple[int, _Clip]]:
    columns = _required_columns(table, transcripts)
    folder = table.absolute().parent
    clip_folders = [folder / name for name in _CLIP_FOLDERS if (folder / name).is_dir()]
    folders = [folder, *clip_folders] if "file_name" in columns.audio else [*clip_folders, folder]
    for number, row in _rows(table):
        name = _cell(row, columns.audio).strip('"').replace("\\", "/")
        try:
            if not name:
                raise SonorantError(f"has no {columns.audio}. Fill it in, or remove the row.")
            words = _words(row, columns)
            speaker = as_id(_cell(row, columns.speaker).strip('"'))
            yield number, _Clip(_located(name, folders), words, speaker)
        except SonorantError as error:
            key = as_id(Path(name).stem) or f"{table.name}:{number}"
            faults[key] = f"{table}, line {number} {error}"


def _required_columns(table: Path, transcripts: bool) -> Columns:
    columns = columns_of(table)
    if columns is None:
        raise SonorantError(
            f"{table} has no column that names the audio files. Give it a header with `file_name`, "
            "as in an audiofolder, or with `path`, as in Common Voice."
        )
    if transcripts and columns.text is None:
        raise SonorantError(
            f"{table} has the columns {listing(columns.names, 30)}. Name the one that has the "
            f"words as one of: {listing(TEXT_COLUMNS)}."
        )
    return columns


def _cell(row: dict[str, Any], column: str | None) -> str:
    value = row.get(column) if column else None
    if isinstance(value, list):
        return " ".join(map(str, value))
    return "" if value is None else str(value).strip()


def _words(row: dict[str, Any], columns: Columns) -> tuple[str, ...] | None:
    """People who type a table leave commas unquoted, which is harmless in its last column."""
    if SURPLUS in row and columns.text != columns.names[-1]:
        raise SonorantError(
            "has more cells than the header. Put text that has the separator in quotation marks."
        )
    return tuple((_cell(row, columns.text) + row.get(SURPLUS, "")).split()) or None


def _located(name: str, folders: Sequence[Path]) -> Path:
    """People convert clips from MP3 and keep the table, and some tables have no suffixes."""
    stem = name.removesuffix(".mp3")
    names = (name, *(stem + suffix for suffix in _CONVERTED))
    files = (folder / candidate for candidate in names for folder in folders)
    return Path(os.path.normpath(next(filter(os.path.isfile, files), folders[0] / name)))


def _utterances(clips: list[_Clip]) -> Iterator[Utterance]:
    """Without a speaker's name, a clip's folder is its speaker, if the folders could be people."""
    folders = {clip.file.parent for clip in clips}
    are_speakers = len(folders) > 1 and _SPLITS.isdisjoint(f.name.lower() for f in folders)
    are_speakers = are_speakers and len({folder.name for folder in folders}) == len(folders)
    for clip, key in zip(clips, _ids([clip.file for clip in clips]), strict=True):
        utterance = Utterance(key, clip.speaker or key, str(clip.file), clip.words)
        if are_speakers and not clip.speaker:
            utterance = replace(utterance, speaker=as_id(clip.file.parent.name))
        yield utterance


def _ids(files: list[Path]) -> list[str]:
    """Namesakes are told apart by their folders, and then by their suffixes."""
    if not files:
        return []
    depth = len(Path(os.path.commonpath({file.parent for file in files})).parts)
    ids = [as_id(file.stem) for file in files]
    for keeps_suffix in (False, True):
        counts = Counter(ids)
        for n, file in enumerate(files):
            if counts[ids[n]] > 1:
                name = file.name if keeps_suffix else file.stem
                ids[n] = as_id("-".join([*file.parts[depth:-1], name]))
    if repeated := [key for key, count in Counter(ids).items() if count > 1]:
        raise SonorantError(f"Two files would both be the utterance '{repeated[0]}'. Rename one.")
    return ids
