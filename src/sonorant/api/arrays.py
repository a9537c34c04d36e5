"""Arrays, dicts and lists in place of files."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, cast

from sonorant import registry
from sonorant.api import StrPath
from sonorant.arguments import P, T
from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.formats import audio
from sonorant.options import Settings, configured


class Recording(NamedTuple):
    """Samples at `rate` Hz: floats within ±1 or integers, of one or more channels."""

    samples: Array
    rate: int
    text: str | None = None
    speaker: str | None = None


class Dataset(NamedTuple):
    """Utterances by id, with their `text` and their `speakers` as mappings or Kaldi's tables.

    Each of the `sources` is a (T, D) matrix of features, a `Recording`, the path of an audio file,
    or kaldiio's pair of a rate and samples. They are fetched one at a time.
    """

    sources: Mapping[str, Any]
    text: StrPath | Mapping[str, str | Sequence[str]] | None = None
    speakers: StrPath | Mapping[str, str] | None = None


Data = StrPath | Dataset | Mapping[str, Any]
AnyLexicon = StrPath | Mapping[str, Any] | Collection[Any]


def extract(
    samples: Array, rate: int, preset: str = "mfcc", settings: Settings | None = None
) -> Features:
    """Return the features of samples such as a `Recording` has.

    Examples:
        >>> import numpy as np
        >>> sonorant.extract(np.zeros(16000), 16000, "fbank", {"bands": 40}).frames.shape
        (98, 40)
    """
    options = {key.removeprefix("features."): value for key, value in (settings or {}).items()}
    return configured("features", preset, options).extract(audio.scaled(samples, rate), rate)


def takes_arrays(function: Callable[P, T]) -> Callable[P, T]:
    """Let `Data` and `AnyLexicon` arguments be in memory. The function sees temporary files."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        with registry.command("stage-arguments")(function, args, kwargs) as call:
            return function(*call.args, **call.kwargs)

    return wrapper


def data_path(data: Data) -> Path:
    """Return the path that `takes_arrays` has made of `data`."""
    return Path(cast(StrPath, data))


def lexicon_path(lexicon: AnyLexicon | None) -> Path | None:
    """Return the path that `takes_arrays` has made of any `lexicon`."""
    return Path(cast(StrPath, lexicon)) if lexicon else None
