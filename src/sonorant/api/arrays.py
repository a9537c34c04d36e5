"""Numpy arrays in place of files."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, ParamSpec, TypeVar, cast

import soundfile

from sonorant.api import StrPath
from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant.formats.files import write_lines
from sonorant.options import Settings, configured

P = ParamSpec("P")
T = TypeVar("T")


class Recording(NamedTuple):
    """(N,) samples at `rate` Hz: floats between -1 and 1, or 16-bit integers."""

    samples: Array
    rate: int
    text: str | None = None
    speaker: str | None = None


Data = StrPath | Mapping[str, Recording]


def extract(
    samples: Array, rate: int, preset: str = "mfcc", settings: Settings | None = None
) -> Features:
    """Return the features of (N,) samples: floats between -1 and 1, or 16-bit integers."""
    own = {key.removeprefix("features."): value for key, value in (settings or {}).items()}
    return configured("features", preset, own).extract(audio.scaled(samples), rate)


def takes_arrays(function: Callable[P, T]) -> Callable[P, T]:
    """Let `data` and `dev` be `Recording`s by id. The function sees a temporary data directory."""
    signature = inspect.signature(function)

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        given = signature.bind(*args, **kwargs)
        arrays = {n: v for n in ("data", "dev") if isinstance(v := given.arguments.get(n), Mapping)}
        if not arrays:
            return function(*args, **kwargs)
        with TemporaryDirectory() as folder:
            given.arguments.update({n: _written(Path(folder, n), own) for n, own in arrays.items()})
            return function(*given.args, **given.kwargs)

    return wrapper


def data_path(data: Data) -> Path:
    """Return the path that `takes_arrays` has made of `data`."""
    return Path(cast(StrPath, data))


def _written(folder: Path, recordings: Mapping[str, Recording]) -> Path:
    tables: dict[str, list[str]] = {"wav.scp": [], "text": [], "utt2spk": []}
    folder.mkdir()
    for n, (key, given) in enumerate(recordings.items()):
        if str(key).split() != [key]:
            raise SonorantError(f"{key!r} cannot be an id. Give a string without spaces.")
        samples, rate, text, speaker = Recording(*given)
        soundfile.write(
            folder / f"{n}.wav", audio.scaled(samples) / audio.FULL_SCALE, rate, "FLOAT"
        )
        tables["wav.scp"].append(f"{key} {folder / f'{n}.wav'}")
        tables["text"].append(" ".join([key, *(text or "").split()]))
        tables["utt2spk"].append(f"{key} {speaker or key}")
    for name, lines in tables.items():
        write_lines(folder / name, lines)
    return folder
