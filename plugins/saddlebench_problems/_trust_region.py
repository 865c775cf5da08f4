"""Convex quadratics over a ball."""

import numpy as np

from saddlebench import Array

# Diagonal entries further apart than this cost `eigh` too many digits of the small eigenvalues.
GRADED = 1e8
FLAT = 1e-13
# Nor does `eigh` tell an eigenvalue from zero below this share of the largest.
RESOLVED = 2e-15
# Stands in for zero in a denominator.
TINY = 1e-300


def spectrum(matrices: Array, least: Array | float) -> tuple[Array, Array, Array]:
    """The positive eigenvalues and the eigenvectors of semidefinite matrices, whatever their coordinates' units, and
    which of them are flat: no more than what rounding leaves of the diagonal entries that they are made of."""
    values, vectors = np.linalg.eigh(matrices)
    # Rounding leaves the eigenvalues of a singular matrix on either side of zero.
    values = np.maximum(values, 1e-16 * (largest := values[:, -1:].clip(0)))
    diagonals = np.maximum(np.diagonal(matrices, axis1=1, axis2=2), least)
    flat = values <= np.maximum(FLAT * apply(vectors.swapaxes(1, 2) ** 2, diagonals), RESOLVED * largest)
    lowest = diagonals.min(axis=1, where=diagonals > 0, initial=np.inf)
    for i in np.flatnonzero(diagonals.max(axis=1) > GRADED * lowest):
        values[i], vectors[i], flat[i] = _by_jacobi(matrices[i], np.sqrt(np.maximum(diagonals[i], lowest[i])))
    return values, vectors, flat


def _by_jacobi(matrix: Array, units: Array) -> tuple[Array, Array, Array]:
    """Jacobi's SVD of a square root is as accurate as the matrix, scaled to a unit diagonal, is well conditioned."""
    from scipy.linalg.lapack import dgejsv

    values, vectors = np.linalg.eigh(matrix / units / units[:, None])
    root = np.sqrt(np.where(values > RESOLVED * values[-1], values, 0.0))[:, None] * vectors.T * units
    singular, _, vectors, work, _, _ = dgejsv(root, joba=0)
    values, vectors = (singular[::-1] * work[0] / work[1]) ** 2, vectors[:, ::-1]
    sizes = units**2 @ vectors**2
    return np.maximum(values, 1e-16 * sizes), vectors, values <= FLAT * sizes


class BallQuadratic:
    """Minimises ½ wᵀHw + gᵀw over ‖w‖ ≤ radius, for a stack of positive semidefinite H and any g.

    Of several minimisers it gives the shortest. With an infinite radius w stays 0 along the directions in which H is
    flat, which is right only where g is too. `least` is the size below which a diagonal entry may be rounding.
    """

    def __init__(self, hessians: Array, radius: float, least: Array | float = 0.0) -> None:
        self.values, self.vectors, self._flat = spectrum(hessians, least)
        self._radius = radius
        self._inverses = np.divide(1, self.values, out=np.zeros(self.values.shape), where=~self._flat)

    def minimise(self, g: Array) -> Array:
        pull = -(g[:, None, :] @ self.vectors)[:, 0]
        if self._radius == np.inf:
            return apply(self.vectors, pull * self._inverses)
        if self._flat.any():
            # Where nothing resists it, a pull of mere rounding would carry w to the sphere.
            reach = np.minimum(np.linalg.norm(pull * self._inverses, axis=1), self._radius)
            is_rounding = np.linalg.norm(pull * self._flat, axis=1) <= FLAT * self.values[:, -1] * reach
            pull *= ~(self._flat & is_rounding[:, None])
        # Over the unit ball, so that no power below leaves the range of a float.
        pull /= self._radius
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
