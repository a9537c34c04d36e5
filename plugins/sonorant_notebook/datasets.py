"""Writes a `Dataset`, or a mapping of its sources, as a Kaldi data directory.

The sources are fetched and written one at a time, so a lazy mapping is never all in memory.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from sonorant.api.arrays import Dataset, Recording
from sonorant.data import Array
from sonorant.data.words import as_id
from sonorant.errors import SonorantError, listing
from sonorant.formats import audio
from sonorant.formats.files import write_lines
from sonorant.formats.kaldi.ark import write_matrices
from sonorant.formats.table import read_table
from sonorant_notebook.checking import conformed, wrong_type

_SOURCES = "a Recording(samples, rate), an audio file's path, or a (frames, values) matrix"


def write_dataset(folder: Path, data: Dataset | Mapping[str, Any]) -> None:
    name = folder.name
    dataset = data if isinstance(data, Dataset) else Dataset(data)
    sources, text, speakers = (
        conformed(value, annotation, f"`{name}.{field}`")
        for value, (field, annotation) in zip(dataset, Dataset.__annotations__.items(), strict=True)
    )
    ids = list(sources)
    if not ids:
        raise SonorantError(f"`{name}` is empty. Give it utterances by id.")
    if unfit := [key for key in ids if key.split() != [key]]:
        raise SonorantError(f"{unfit[0]!r} cannot be an id. Give a string without spaces.")
    texts = _table(text, ids, f"{name}.text")
    speaker_names = _table(speakers, ids, f"{name}.speakers")
    folder.mkdir()
    items = ((key, sources[key]) for key in ids)
    first = next(items)
    if isinstance(first[1], tuple | list | str | os.PathLike):
        _write_audio(folder, chain([first], items), texts, speaker_names)
    else:
        matrices = ((key, _matrix(v, f"`{name}['{key}']`")) for key, v in chain([first], items))
        write_matrices(folder / "feats.ark", folder / "feats.scp", matrices)
    write_lines(folder / "text", _text_lines(name, ids, texts))
    write_lines(
        folder / "utt2spk", (f"{key} {_speaker(speaker_names.get(key)) or key}" for key in ids)
    )


def _table(table: Any, ids: Sequence[str], name: str) -> dict[str, Any]:
    if table is None:
        return {}
    values = dict(table) if isinstance(table, Mapping) else read_table(Path(table))
    if values.keys().isdisjoint(ids):
        raise SonorantError(f"`{name}` has none of the ids {listing(ids, 3)}. Use the same ids.")
    return values


def _speaker(name: Any) -> str:
    return "" if name is None else as_id(str(name))


def _text_lines(name: str, ids: Sequence[str], texts: dict[str, Any]) -> Iterator[str]:
    for key in (key for key in ids if texts.get(key) is not None):
        text = conformed(texts[key], str | Sequence[str], f"The text of `{name}['{key}']`")
        yield " ".join([key, *(text if isinstance(text, str) else " ".join(text)).split()])


def _matrix(value: Any, place: str) -> Array:
    matrix = np.asarray(None if isinstance(value, tuple | list) else value)
    if matrix.ndim != 2 or matrix.dtype.kind not in "iuf":
        raise wrong_type(place, f"{_SOURCES}, of the same kind for every id", value)
    return matrix


def _write_audio(
    folder: Path, items: Iterable[tuple[str, Any]], texts: dict[str, Any], speakers: dict[str, Any]
) -> None:
    """Write `wav.scp`, and add what each `Recording` knows to `texts` and `speakers`."""
    lines = []
    for n, (key, source) in enumerate(items):
        if isinstance(source, str | os.PathLike):
            # The quotes keep a name that ends in | from being read as a command.
            lines.append(f'{key} "{Path(source).absolute()}"')
            continue
        place, file = f"`{folder.name}['{key}']`", folder / f"{n}.wav"
        recording = _recording(source, place)
        try:
            samples = audio.scaled_channels(recording.samples) / audio.FULL_SCALE
        except SonorantError as error:
            raise SonorantError(f"{place}: {error}") from error
        soundfile.write(file, samples, recording.rate, "FLOAT")
        lines.append(f"{key} {file}")
        texts.setdefault(key, recording.text)
        speakers.setdefault(key, recording.speaker)
    write_lines(folder / "wav.scp", lines)


def _recording(source: Any, place: str) -> Recording:
    """kaldiio and scipy give the rate before the samples, and soundfile gives it after them."""
    if not isinstance(source, tuple | list) or not 2 <= len(source) <= len(Recording._fields):
        raise wrong_type(place, f"{_SOURCES}, of the same kind for every id", source)
    samples, rate, *rest = source
    if isinstance(samples, Real):
        samples, rate = rate, samples
    samples = conformed(samples, Array, f"`samples` of {place}")
    rate = conformed(rate, int, f"`rate` of {place}")
    if rate not in audio.RATES:
        raise SonorantError(f"{place} has a rate of {rate}. Give it in Hz, such as 16000.")
    return Recording(samples, rate, *rest)
