"""A model's folder: a JSON description with a format version, and one file of plain arrays."""

import json
import re
from pathlib import Path
from typing import TypeVar

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats import storage
from sonorant.formats.files import remove, write_lines
from sonorant.formats.migration import upgraded_from_format_1

T = TypeVar("T")

FORMAT = 2
DESCRIPTION = "model.json"
_ARRAYS = re.compile(r"arrays-[0-9a-f]{24}\.npz")


def save_model(folder: Path, model: object) -> None:
    """The description is written last, so an earlier model stays whole until then."""
    arrays: list[Array] = []
    contents = storage.encode(model, arrays)
    name = f"arrays-{storage.digest(arrays)}.npz"
    storage.write_arrays(folder / name, arrays)
    description = {"format": FORMAT, "arrays": name, "model": contents}
    write_lines(folder / DESCRIPTION, [json.dumps(description, ensure_ascii=False)])
    for file in folder.iterdir():
        if _ARRAYS.fullmatch(file.name) and file.name != name:
            remove(file)


def load_model(folder: Path, kind: type[T]) -> T:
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
            model = storage.decode(contents, arrays)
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
