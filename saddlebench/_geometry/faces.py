"""The directions in which a minimiser is free to move, and how its constraints and its term curve along them."""

from contextlib import suppress

import numpy as np

from .._base.arrays import Array, Pair
from .domain import Domain, length, reach

# The width of the differences, as a share of the point's scale, and the error that their Jacobian may have.
WIDTH, AGREEMENT = 1e-6, 1e-4


class NoFace(Exception):
    """The step has no derivative there."""


def face_of(domain: Domain, point: Array, gradient: Array, size: float) -> Pair:
    """A basis B, in columns, and the curvature C that is added in that basis. `size` is a step of ordinary length.

    Where the domain does not say, they are read off the step, whose Jacobian is B(I + size·C)⁻¹Bᵀ.
    """
    with suppress(NotImplementedError):
        basis, bend = domain.face(point, gradient)
        return basis, (basis.T * bend) @ basis
    scale = float(np.max(np.maximum(length(point), 1e-3 * reach(domain, point))))
    moves = WIDTH * scale * np.eye(domain.dim)
    here, above, below = (
        domain.step(at, np.broadcast_to(gradient, at.shape), size, "euclidean")
        for at in (point[None], point + moves, point - moves)
    )
    if abs(above - 2 * here + below).max() > AGREEMENT * WIDTH * scale:
        raise NoFace
    jacobian = (above - below) / (2 * WIDTH * scale)
    values, vectors = np.linalg.eigh((jacobian + jacobian.T) / 2)
    free = values > WIDTH
    return vectors[:, free], np.diag(np.where(values[free] < 1 - 1e-8, 1 / values[free] - 1, 0.0) / size)
