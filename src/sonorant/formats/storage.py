"""Dataclasses, torch modules and scikit-learn estimators as JSON and plain arrays.

Nothing is pickled. Loading builds only registered classes and those libraries' own, so a model
from a stranger runs none of the stranger's code.
"""

import hashlib
import json
import pkgutil
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.files import replacing
from sonorant.formats.library_objects import estimator_storage, torch_storage

# Stored names are part of the model format: a class may move, but its name here stays.
_CORE = {
    "alignment": "sonorant.data.alignment:BatchAlignment",
    "batch": "sonorant.data.features:Batch",
    "context-tree": "sonorant.data.hmm:ContextTree",
    "decoding-request": "sonorant.interfaces.systems:DecodingRequest",
    "ema-model": "sonorant.ema.model:EmaModel",
    "front-end": "sonorant.asr.front_end:FrontEnd",
    "grammar": "sonorant.data.graph:Grammar",
    "graph": "sonorant.data.graph:Graph",
    "kaldi-ids": "sonorant.data.kaldi_ids:KaldiIds",
    "lexicon": "sonorant.data.lexicon:Lexicon",
    "model": "sonorant.asr.model:Model",
    "nbest": "sonorant.data.lattice:NBest",
    "new-words": "sonorant.data.new_words:NewWords",
    "ngram": "sonorant.data.ngram:NGramModel",
    "search-graph": "sonorant.data.graph:SearchGraph",
    "grapheme-g2p": "sonorant.data.grapheme_g2p:GraphemeG2p",
    "ema-recording": "sonorant.data.track:EmaRecording",
    "track": "sonorant.data.track:Track",
    "topology": "sonorant.data.hmm:Topology",
    "transcript": "sonorant.data.transcript:Transcript",
    "utterance": "sonorant.data.corpus:Utterance",
    "weights": "sonorant.data.lattice:Weights",
}
_PLAIN = (str, int, float, bool, type(None))
# What reading a damaged file can raise.
DAMAGE: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,  # from numpy, as it reads the header of an array
    NotImplementedError,
    MemoryError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)


def encode(value: Any, arrays: list[Array], for_digest: bool = False) -> Any:
    """Return `value` as JSON data, appending its arrays to `arrays`.

    With `for_digest`, equal values give equal data, but those may not be enough to decode.
    """
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:  # numpy would pickle objects
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, tuple | list):
        return [encode(item, arrays, for_digest) for item in value]
    if isinstance(value, dict):
        return {"map": {key: encode(item, arrays, for_digest) for key, item in value.items()}}
    if _is_instance(value, "torch", "Tensor"):
        return {"tensor": encode(torch_storage().tensor_parts(value), arrays)}
    if _is_instance(value, "torch.nn", "Module"):
        return _encode_module(value, arrays, for_digest)
    if _is_instance(value, "sklearn.base", "BaseEstimator"):
        sklearn = estimator_storage()
        stored = sklearn.estimator_contents(value) if for_digest else sklearn.estimator_bytes(value)
        return {"estimator": encode(stored, arrays)}
    if is_dataclass(value):
        contents = {
            spec.name: encode(getattr(value, spec.name), arrays, for_digest)
            for spec in fields(value)
        }
        return {"type": _stored_name(cast(Any, type(value))), "fields": contents}
    raise TypeError(
        f"{type(value).__name__} cannot be stored; use dataclasses, arrays of numbers, "
        "torch modules and scikit-learn estimators"
    )


def _encode_module(module: Any, arrays: list[Array], for_digest: bool) -> Any:
    torch = torch_storage()
    cls: Any = type(module)
    name = cls.__name__ if torch.standard_layer(cls.__name__) is cls else _stored_name(cls)
    data = {"module": name, "parts": encode(torch.module_parts(module), arrays, for_digest)}
    if not for_digest:
        # A module that would not load is refused now, while its author can still mend it.
        decode(data, {f"arr_{n}": array for n, array in enumerate(arrays)})
    return data


def decode(data: Any, arrays: Mapping[str, Array]) -> Any:
    """Undo `encode`. Lists come back as tuples."""
    if isinstance(data, list):
        return tuple(item if type(item) in _PLAIN else decode(item, arrays) for item in data)
    if not isinstance(data, dict):
        return data
    if "array" in data:
        return arrays[f"arr_{data['array']}"]
    if "map" in data:
        return {key: decode(item, arrays) for key, item in data["map"].items()}
    if "estimator" in data:
        return estimator_storage().estimator_from_bytes(decode(data["estimator"], arrays))
    if "tensor" in data or "module" in data:
        return _decode_torch(data, arrays)
    contents = {name: decode(item, arrays) for name, item in data["fields"].items()}
    return _stored_class(*data["type"])(**contents)


def _decode_torch(data: dict[str, Any], arrays: Mapping[str, Array]) -> Any:
    torch = torch_storage()
    if "tensor" in data:
        return torch.built_tensor(*decode(data["tensor"], arrays))
    name = data["module"]
    cls = torch.standard_layer(name) if isinstance(name, str) else _stored_class(*name)
    return torch.built_module(cls, **decode(data["parts"], arrays))


def _is_instance(value: Any, module: str, class_name: str) -> bool:
    """A library that nothing has imported has no instances, so this need not import it."""
    return sys.modules.get(module) is not None and isinstance(
        value, pkgutil.resolve_name(f"{module}:{class_name}")
    )


def digest(value: Any) -> str:
    """Return a hash of the contents of anything that `encode` accepts."""
    arrays: list[Array] = []
    hasher = hashlib.sha256(json.dumps(encode(value, arrays, for_digest=True)).encode())
    for array in arrays:
        hasher.update(f"{array.dtype.str}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()[:24]


def write_arrays(path: Path, arrays: list[Array], **named: Any) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, *arrays, **named)


def write_value(path: Path, value: Any) -> None:
    """Write a value as one `.npz` file, whose checksums reveal any damage."""
    arrays: list[Array] = []
    text = json.dumps(encode(value, arrays)).encode()
    write_arrays(path, arrays, json=np.frombuffer(text, np.uint8))


def read_value(path: Path) -> Any:
    with path.open("rb") as file, np.load(file) as arrays:
        return decode(json.loads(arrays["json"].tobytes()), arrays)


@cache
def _stored_name(cls: type) -> list[str]:
    target = f"{cls.__module__}:{cls.__qualname__}"
    if name := next((name for name, path in _CORE.items() if path == target), None):
        return ["core", name, "sonorant"]
    if entry := registry.installed().entry_of(cls):
        return [entry.kind, entry.name, entry.package]
    raise SonorantError(
        f"{target} cannot be saved. Its plugin must call register('stored', NAME, '{target}')."
    )


@cache
def _stored_class(kind: str, name: str, package: str) -> Any:
    if kind == "core":
        return pkgutil.resolve_name(_CORE[name])
    if entry := registry.installed().entries.get((kind, name)):
        return entry.load()
    remedy = (
        f"Give --plugin {package}" if package.endswith(".py") else f"Install the package {package}"
    )
    raise SonorantError(f"It needs the plugin '{name}'. {remedy}.")
