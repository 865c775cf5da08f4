"""Array types and the row-wise products that lockstep code needs."""

from typing import Any, Literal, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Pair: TypeAlias = tuple[Array, Array]
Geometry: TypeAlias = Literal["euclidean", "entropy"]


def dot(a: Array, b: Array) -> Array:
    """The inner product of each row of `a` with the same row of `b`."""
    return np.asarray(np.einsum("...i,...i->...", a, b))


def floats(values: Any) -> Array:
    """`values` in the one layout that kernels are compiled for."""
    return np.ascontiguousarray(values, np.float64)
