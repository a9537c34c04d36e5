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
    """Samples at `rate` Hz: floats within ±1 or integers, of one or more channels."""

    samples: Array
    rate: int
    text: str | None = None
    speaker: str | None = None


Data = StrPath | Mapping[str, Recording]


def extract(
    samples: Array, rate: int, preset: str = "mfcc", settings: Settings | None = None
) -> Features:
    """Return the features of samples such as a `Recording` has."""
    options = {key.removeprefix("features."): value for key, value in (settings or {}).items()}
    return configured("features", preset, options).extract(audio.scaled(samples, rate), rate)


def takes_arrays(function: Callable[P, T]) -> Callable[P, T]:
    """Let `data` and `dev` be `Recording`s by id. The function sees a temporary data directory."""
    signature = inspect.signature(function)

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        call = signature.bind(*args, **kwargs)
        names = [name for name in ("data", "dev") if isinstance(call.arguments.get(name), Mapping)]
        if not names:
            return function(*args, **kwargs)
        with TemporaryDirectory() as folder:
            for name in names:
                call.arguments[name] = _written(Path(folder, name), call.arguments[name])
            return function(*call.args, **call.kwargs)

    return wrapper


def data_path(data: Data) -> Path:
    """Return the path that `takes_arrays` has made of `data`."""
    return Path(cast(StrPath, data))


def _written(folder: Path, recordings: Mapping[str, Recording]) -> Path:
    tables: dict[str, list[str]] = {"wav.scp": [], "text": [], "utt2spk": []}
    folder.mkdir()
    for n, (key, recording) in enumerate(recordings.items()):
        if str(key).split() != [key]:
            raise SonorantError(f"{key!r} cannot be an id. Give a string without spaces.")
        samples, rate, text, speaker = Recording(*recording)
        soundfile.write(
            folder / f"{n}.wav", audio.scaled_channels(samples) / audio.FULL_SCALE, rate, "FLOAT"
        )
        tables["wav.scp"].append(f"{key} {folder / f'{n}.wav'}")
        tables["text"].append(" ".join([key, *(text or "").split()]))
        tables["utt2spk"].append(f"{key} {speaker or key}")
    for name, lines in tables.items():
        write_lines(folder / name, lines)
    return folder
