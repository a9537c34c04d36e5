"""The arrays of structures in a MATLAB file, of any version."""

from pathlib import Path
from typing import Any

import numpy as np

from sonorant.errors import SonorantError

_HDF5 = 2  # This is scipy's major version of a file that MATLAB saved with -v7.3.
# Labels lie two levels down, in a structure's field. HDF5's references could go round for ever.
_DEEPEST = 4
_MOST_BYTES = 2 << 30  # of one array


def read_structures(path: Path) -> list[dict[str, Any]]:
    """Return the elements of every array of structures, with their arrays squeezed."""
    from scipy.io import matlab

    try:
        with path.open("rb") as file:
            is_hdf5 = matlab.matfile_version(file)[0] == _HDF5
            variables = _load_hdf5(path) if is_hdf5 else matlab.loadmat(file, simplify_cells=True)
    except Exception as error:  # The libraries raise a dozen kinds for a damaged file.
        raise SonorantError(f"{path} cannot be read ({error}). Save it again.") from error
    items = (item for value in variables.values() if isinstance(value, list) for item in value)
    return [item for item in items if isinstance(item, dict)]


def _load_hdf5(path: Path) -> dict[str, Any]:
    """Return the variables of a version 7.3 file, as scipy gives those of earlier versions."""
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        return {name: _value(file[name], 0) for name in file if not name.startswith("#")}


def _value(node: Any, depth: int) -> Any:
    import h5py

    if depth > _DEEPEST or node.attrs.get("MATLAB_empty"):
        return np.zeros(0)  # An empty array's data are its dimensions, and not its elements.
    if isinstance(node, h5py.Group):
        is_structure = node.attrs.get("MATLAB_class") == b"struct"  # It may be a sparse matrix.
        return _structures(node, depth + 1) if is_structure else None
    if node.nbytes > _MOST_BYTES:
        raise ValueError(f"an array is over the limit of {_MOST_BYTES >> 30} GB")
    array = np.asarray(node[()]).T  # MATLAB's arrays are in column order.
    if h5py.check_ref_dtype(node.dtype):
        items = [_value(node.file[reference], depth + 1) for reference in array.ravel("F")]
        return items[0] if len(items) == 1 and "MATLAB_class" in node.attrs else items
    if node.attrs.get("MATLAB_class") == b"char":
        return array.astype("<u2").tobytes().decode("utf-16-le")
    return array.item() if array.size == 1 else array.squeeze()


def _structures(group: Any, depth: int) -> Any:
    """Return one structure as a dict, or an array of them as a list of dicts.

    In an array, each field has no class of its own, and holds a reference for each element.
    """
    if any("MATLAB_class" in field.attrs for field in group.values()):
        return {name: _value(field, depth) for name, field in group.items()}
    fields = {name: _value(field, depth - 1) for name, field in group.items()}
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
