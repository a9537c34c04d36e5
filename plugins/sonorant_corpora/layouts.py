"""Tells the layouts of DATA apart: a manifest, a folder that has one, or a plain folder."""

import os
from contextlib import suppress
from pathlib import Path

from sonorant.data.corpus import Faults, Utterance
from sonorant.errors import SonorantError, listing
from sonorant.formats.folder import Reading
from sonorant_corpora.clip_tables import columns_of, read_clip_tables
from sonorant_corpora.lhotse import kind_of, read_lhotse
from sonorant_corpora.plain_folder import read_folder, require_no_lone_transcript
from sonorant_corpora.rows import form_of

_FORMS = (".tsv", ".csv", ".jsonl")
_METADATA = ("metadata.csv", "metadata.jsonl")


def utterances(path: Path, transcripts: bool, faults: Faults, how: Reading) -> list[Utterance]:
    if path.is_dir() and not how.tiers and not how.matrices:
        if tables := _audiofolder_tables(path):
            return _of_audiofolder(path, tables, transcripts, faults, how)
        path = _only_manifest(path) or path
    if path.is_dir() or form_of(path) not in _FORMS:
        in_folder = list(read_folder(path, transcripts, faults, how))
        if not in_folder and not faults and not how.matrices:
            require_no_lone_transcript(path)
        return in_folder
    if how.tiers:
        raise SonorantError(f"{path} is a manifest, which has no tiers. Leave out --tier.")
    if _lhotse_kind(path):
        return read_lhotse(path, faults, how.allow_pipes)
    return read_clip_tables([path], transcripts, faults)


def is_manifest(path: Path) -> bool:
    return form_of(path) in _FORMS and bool(_lhotse_kind(path) or columns_of(path))


def _lhotse_kind(path: Path) -> str | None:
    return kind_of(path) if form_of(path) == ".jsonl" else None


def _has_sentences(table: Path) -> bool:
    columns = columns_of(table)
    return bool(columns and columns.text)


def _audiofolder_tables(folder: Path) -> list[Path]:
    """An audiofolder has its table at the top, or one in the folder of each of its splits."""
    names = (f"{depth}{name}" for depth in ("", "*/", "data/*/") for name in _METADATA)
    tables = []
    for table in (file for name in names for file in sorted(folder.glob(name))):
        # Many folders of recordings have a sheet of this name that is about something else.
        with suppress(SonorantError):
            if _has_sentences(table):
                tables.append(table)
    return tables


def _of_audiofolder(
    folder: Path, tables: list[Path], transcripts: bool, faults: Faults, how: Reading
) -> list[Utterance]:
    """Recordings that no table lists are read as in any folder, so that none is lost."""
    listed = read_clip_tables(tables, transcripts, faults)
    files = {utterance.audio for utterance in listed}
    ids = {*faults, *(utterance.id for utterance in listed)}
    return listed + [
        utterance
        for utterance in read_folder(folder, transcripts, faults, how)
        if os.path.normpath(utterance.audio) not in files and utterance.id not in ids
    ]


def _only_manifest(folder: Path) -> Path | None:
    """Return the Common Voice table or lhotse manifest at the top of a folder, if it has one."""
    has_clips = (folder / "clips").is_dir() or (folder / "audios").is_dir()
    by_kind = dict[str | None, list[Path]]()
    for file in sorted(folder.glob("[!.]*.[jt]s*")):
        with suppress(SonorantError):
            is_table = has_clips and form_of(file) == ".tsv" and _has_sentences(file)
            by_kind.setdefault("table" if is_table else _lhotse_kind(file), []).append(file)
    kinds = ("table", "cuts", "supervisions", "recordings")
    manifests = next((by_kind[kind] for kind in kinds if kind in by_kind), [])
    if len(manifests) > 1:
        raise SonorantError(
            f"{folder} has several lists of utterances: {listing(m.name for m in manifests)}. "
            "Give the one that you want as DATA."
        )
    return manifests[0] if manifests else None
