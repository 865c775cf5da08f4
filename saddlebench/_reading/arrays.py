"""The named arrays of NumPy and MATLAB files."""

import io
import math
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError, unknown
from . import files
from .sources import Source


def read_arrays(source: Source) -> dict[str, Any]:
    """At least one array. A sparse matrix stays sparse."""
    stream = io.BytesIO(source.content)
    with files.parsing(source.format):
        arrays = _matlab(stream) if source.format == "MATLAB" else _numpy(stream)
    if not arrays:
        raise InputError("the file holds no array.")
    return arrays


def _numpy(stream: io.BytesIO) -> dict[str, Any]:
    try:
        loaded = np.load(stream, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"array": loaded}
        if {"format", "shape", "data"} <= set(loaded):
            others = (name for name in loaded if name not in _SPARSE_PARTS)
            return {"array": _sparse(stream), **{name: _member(loaded, name) for name in others}}
        arrays = {name: _member(loaded, name) for name in loaded}
    except (ValueError, MemoryError) as error:
        raise InputError(f"this NumPy file is damaged or holds Python objects ({error}).") from None
    return {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}


_SPARSE_PARTS = ("format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets", "_is_array")


def _member(archive: Any, name: str) -> Any:
    """pandas' texts are saved as objects. They are never unpickled, and matter only if they are needed."""
    try:
        return archive[name]
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        return np.array("Python objects, which astype(str) or astype(float) avoids, or save_npz if sparse", object)


def _sparse(stream: io.BytesIO) -> Any:
    import scipy.sparse

    stream.seek(0)
    return _checked(scipy.sparse.load_npz(stream))


def _checked(matrix: Any) -> Any:
    files.require_cells(max(matrix.shape), 1)
    files.require_nonzeros(matrix.nnz)
    if hasattr(matrix, "check_format"):
        # Compiled code would follow a damaged index out of bounds.
        matrix.check_format(full_check=True)
    return matrix.tocsr()


def _matlab(stream: io.BytesIO) -> dict[str, Any]:
    import scipy.io

    listed = scipy.io.whosmat(stream)
    # What a cell or a struct holds has no size that could be checked before it is unpacked.
    nested = {name: np.array(f"a MATLAB {kind}", object) for name, _, kind in listed if kind in _NESTED}
    # A logical matrix may be sparse too.
    full = [shape for name, shape, kind in listed if name not in nested and kind not in ("sparse", "logical")]
    for shape in full:
        files.require_cells(shape[0], math.prod(shape[1:]))
    files.require_bytes(8 * sum(map(math.prod, full)))
    loaded = scipy.io.loadmat(stream, variable_names=[name for name, _, _ in listed if name not in nested])
    own = {name: array for name, array in (loaded | nested).items() if not name.startswith("__")}
    return {name: _checked(array) if hasattr(array, "nnz") else array for name, array in own.items()}


_NESTED = ("cell", "struct", "object", "function", "opaque", "unknown")


def pick(arrays: dict[str, Any], name: str) -> Any:
    for own in (name, *(own for own in arrays if own.casefold() == name.casefold())):
        if own in arrays:
            return arrays[own]
    raise unknown("array", name, arrays)


def listing(arrays: dict[str, Any]) -> str:
    return ", ".join(f"{name} {array.shape or f'({array})'}" for name, array in arrays.items())


def finite(array: Any, name: str, *, gaps: bool = False) -> Array:
    """Dense real numbers, among which NaN may stand for a missing one if `gaps`."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {array.dtype}, not real numbers.")
    files.require_cells(array.shape[0], math.prod(array.shape[1:]))
    dense = np.asarray(array if isinstance(array, np.ndarray) else array.toarray(), np.float64)
    if (wrong := np.isinf(dense) if gaps else ~np.isfinite(dense)).any():
        place = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
        raise InputError(f"{name} holds {dense[place]} at index {place}, where a finite number is needed.")
    return dense
