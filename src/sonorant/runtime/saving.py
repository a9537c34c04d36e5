"""A model's folder: a JSON description with a format version, and one file of plain arrays.

Equal arrays are written once, and each in the narrowest type that holds its values exactly.
"""

import json
import logging
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from sonorant import registry
from sonorant.data import Array
from sonorant.errors import SonorantError, suggestion
from sonorant.formats import storage
from sonorant.formats.files import remove, write_lines
from sonorant.formats.migration import upgraded_from_format_1

T = TypeVar("T")

FORMAT = 2
DESCRIPTION = "model.json"
_ARRAYS = re.compile(r"arrays-[0-9a-f]{24}\.npz")
_UNFINISHED = ("training-cache", "arrays-*.npz")  # what an interrupted training leaves

log = logging.getLogger("sonorant")


def save_model(folder: Path, model: object) -> None:
    """The description is written last, so an earlier model stays whole until then."""
    arrays: list[Array] = []
    contents = storage.encode(model, arrays)
    digests = [storage.digest(array) for array in arrays]
    distinct = {key: _narrowed(array) for key, array in zip(digests, arrays, strict=True)}
    name = f"arrays-{storage.digest(digests)}.npz"
    storage.write_arrays(folder / name, [], **distinct)
    index = [(key, _widening(a, distinct[key])) for key, a in zip(digests, arrays, strict=True)]
    description = {"format": FORMAT, "arrays": name, "index": index, "model": contents}
    write_lines(folder / DESCRIPTION, [json.dumps(description, ensure_ascii=False)])
    for file in folder.iterdir():
        if _ARRAYS.fullmatch(file.name) and file.name != name:
            remove(file)


def model_folder(name: str | os.PathLike[str]) -> Path:
    """Return the folder of that name, or else that of a bundled model such as `english`.

    A folder with no trace of a model, such as one of English recordings, is passed over.
    """
    folder = Path(name)
    bundled = registry.installed().entries.get((registry.MODEL, os.fspath(name)))
    if not bundled or any(any(folder.glob(file)) for file in (DESCRIPTION, *_UNFINISHED)):
        return folder
    if folder.is_dir():
        log.warning("The folder %s holds no model, so the bundled one of that name is used.", name)
    return bundled.load()


def load_model(name: str | os.PathLike[str], kind: type[T]) -> T:
    folder = model_folder(name)
    if not folder.exists():
        bundled = suggestion(str(name).lower(), registry.installed().names(registry.MODEL))
        raise SonorantError(f"{name} is neither a model's folder nor a bundled model. {bundled}")
    if not (folder / DESCRIPTION).is_file():
        raise SonorantError(
            f"{folder} is not a finished model: it has no {DESCRIPTION}. "
            "Check the path, or train again to finish it."
        )
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["format"] not in (1, FORMAT):
            raise SonorantError(f"It has format {description['format']}. Upgrade sonorant.")
        if not _ARRAYS.fullmatch(description["arrays"]):
            raise ValueError("it names no file of arrays")
        contents = description["model"]
        if description["format"] == 1:
            contents = upgraded_from_format_1(contents)
        with (folder / description["arrays"]).open("rb") as file, np.load(file) as arrays:
            index = description.get("index")
            model = storage.decode(contents, arrays if index is None else _widened(arrays, index))
    except SonorantError as error:
        raise SonorantError(f"The model {folder} cannot be loaded. {error}") from error
    except storage.DAMAGE as error:
        raise SonorantError(
            f"The model {folder} is damaged ({error}). Copy it again, or train it again."
        ) from error
    if not isinstance(model, kind):
        raise SonorantError(
            f"{folder} is another kind of model. `decode` takes what `train` made, "
            "and `ema predict` what `ema train` made."
        )
    return model


def _narrowed(array: Array) -> Array:
    if not array.size or array.dtype.kind not in "if":
        return array
    for dtype in (np.int16, np.int32) if array.dtype.kind == "i" else (np.float16,):
        with np.errstate(over="ignore"):
            narrow = array.astype(dtype)
        if narrow.nbytes < array.nbytes and np.array_equal(narrow, array):
            return narrow
    return array


def _widening(array: Array, narrow: Array) -> str | None:
    """Return the type that loading must restore, if the array was narrowed."""
    return None if narrow.dtype == array.dtype else array.dtype.str


def _widened(stored: Mapping[str, Array], index: Sequence[list[str]]) -> dict[str, Array]:
    """Return the arrays by the names that `storage.decode` uses."""
    return {
        f"arr_{n}": stored[key].astype(dtype) if dtype else stored[key]
        for n, (key, dtype) in enumerate(index)
    }
