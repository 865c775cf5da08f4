"""Matrices of features, which may be sparse."""

from typing import Any, Literal

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError
from . import files
from .arrays import finite

Sparse = bool | Literal["auto"]

# With no more features, a dense matrix is cheap to hold and to decompose.
NARROW = 2_000
# Above this share of nonzeros, dense products are the quicker.
THIN = 0.25


def is_dense(matrix: Any) -> bool:
    return isinstance(matrix, np.ndarray)


def held_sparse(matrices: list[Any], features: int, wanted: Sparse) -> bool:
    """How these files' matrices are to be held. Raises InputError if they are too large for that."""
    rows, columns = sum(matrix.shape[0] for matrix in matrices), matrices[0].shape[1]
    long = rows * columns > files.MAX_CELLS
    if wanted is True or (wanted and (long or features > NARROW)):
        nonzeros = sum(np.count_nonzero(matrix) if is_dense(matrix) else matrix.nnz for matrix in matrices)
        if wanted is True or long or nonzeros <= THIN * rows * columns:
            files.require_nonzeros(int(nonzeros))
            return True
    files.require_cells(rows, columns)
    return False


def as_held(matrix: Any, sparse: bool) -> Any:
    """Of doubles, among which NaN stands for a missing one. A sparse one has sorted indices, each once."""
    if not sparse:
        return finite(matrix, "X", gaps=True)
    from scipy.sparse import csr_array

    if not is_dense(matrix) and matrix.dtype.kind not in "biuf":
        raise InputError(f"X holds values of type {matrix.dtype}, not real numbers.")
    matrix = csr_array(finite(matrix, "X", gaps=True) if is_dense(matrix) else matrix, dtype=np.float64)
    matrix.sum_duplicates()
    if len(wrong := np.flatnonzero(np.isinf(matrix.data))):
        place = int(matrix.indptr.searchsorted(wrong[0], "right")) - 1, int(matrix.indices[wrong[0]])
        raise InputError(f"X holds {matrix.data[wrong[0]]} at index {place}, where a finite number is needed.")
    matrix.indices, matrix.indptr = (each.astype(np.int32, copy=False) for each in (matrix.indices, matrix.indptr))
    return matrix


def dense(matrix: Any) -> Array:
    return np.asarray(matrix if is_dense(matrix) else matrix.toarray())


def stacked(matrices: list[Any]) -> Any:
    if len(matrices) == 1 or is_dense(matrices[0]):
        return matrices[0] if len(matrices) == 1 else np.vstack(matrices)
    from scipy.sparse import vstack

    return vstack(matrices, format="csr")


def fullest_columns(sparse: Any, least: int, cells: int = 10_000_000) -> Array:
    """Those with at least so many nonzeros, and no more of them than fill that many cells."""
    counts = np.zeros(sparse.shape[1], np.int64)
    np.add.at(counts, sparse.indices, 1)
    full = np.flatnonzero(counts >= least)
    return np.sort(full[np.argsort(-counts[full], kind="stable")[: max(1, cells // sparse.shape[0])]])
