"""Convex quadratics over a ball."""

import numpy as np

from saddlebench import Array

# Diagonal entries further apart than this cost `eigh` too many digits of the small eigenvalues.
GRADED = 1e8
FLAT = 1e-13
# Stands in for zero in a denominator.
TINY = 1e-300


def spectrum(matrices: Array) -> tuple[Array, Array]:
    """The positive eigenvalues and the eigenvectors of semidefinite matrices, whatever their coordinates' units."""
    values, vectors = np.linalg.eigh(matrices)
    # Rounding leaves the eigenvalues of a singular matrix on either side of zero.
    values = np.maximum(values, 1e-16 * values[:, -1:].clip(0))
    diagonals = np.diagonal(matrices, axis1=1, axis2=2)
    least = diagonals.min(axis=1, where=diagonals > 0, initial=np.inf)
    for graded in np.flatnonzero(diagonals.max(axis=1) > GRADED * least):
        values[graded], vectors[graded] = _by_jacobi(matrices[graded], least[graded])
    return values, vectors


def _by_jacobi(matrix: Array, least: float) -> tuple[Array, Array]:
    """Jacobi's SVD of a square root is as accurate as the matrix, scaled to a unit diagonal, is well conditioned."""
    from scipy.linalg.lapack import dgejsv

    units = np.sqrt(np.maximum(np.diag(matrix), least))
    values, vectors = np.linalg.eigh(matrix / units / units[:, None])
    root = np.sqrt(np.maximum(values, 1e-16))[:, None] * vectors.T * units
    singular, _, vectors, work, _, _ = dgejsv(root, joba=0)
    return (singular[::-1] * work[0] / work[1]) ** 2, vectors[:, ::-1]


class BallQuadratic:
    """Minimises ½ wᵀHw + gᵀw over ‖w‖ ≤ radius, for a stack of positive semidefinite H and any g.

    With an infinite radius w stays 0 along the directions in which H is flat, which is right only where g is too.
    """

    def __init__(self, hessians: Array, radius: float) -> None:
        self.values, self.vectors = spectrum(hessians)
        self._radius = radius
        if radius == np.inf:
            # Flat is what rounding leaves of the diagonal entries that a direction is made of.
            sizes = apply(self.vectors.swapaxes(1, 2) ** 2, np.diagonal(hessians, axis1=1, axis2=2))
            curved = (self.values > FLAT * sizes) & (sizes > FLAT * self.values)
            self._inverses = np.divide(1, self.values, out=np.zeros(self.values.shape), where=curved)

    def minimise(self, g: Array) -> Array:
        if self._radius == np.inf:
            return apply(self.vectors, -(g[:, None, :] @ self.vectors)[:, 0] * self._inverses)
        # Over the unit ball, so that no power below leaves the range of a float.
        pull = -(g[:, None, :] @ self.vectors)[:, 0] / self._radius
        # Newton's method on 1/‖w‖ rises monotonically to the ball's multiplier from this lower bound.
        multiplier = np.maximum(abs(pull) - self.values, TINY).max(axis=1, keepdims=True)
        for _ in range(100):
            w = pull / (self.values + multiplier)
            length = np.linalg.norm(w, axis=1, keepdims=True)
            outside = length > 1 + 1e-15
            if not outside.any():
                break
            slope = np.sum(w**2 / (self.values + multiplier), axis=1, keepdims=True)
            multiplier += outside * (length - 1) * length**2 / np.maximum(slope, TINY)
        return apply(self.vectors, w * (self._radius / np.maximum(length, 1)))


def apply(matrices: Array, vectors: Array) -> Array:
    """Each matrix times its vector. One matrix may serve all the vectors."""
    return np.asarray((matrices @ vectors[:, :, None])[:, :, 0])


def dot(a: Array, b: Array) -> Array:
    return np.asarray(np.sum(a * b, axis=-1))
