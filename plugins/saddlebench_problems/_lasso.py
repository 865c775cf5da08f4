"""Convex quadratics with an ℓ₁ term, over a ball."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from saddlebench import Array

from ._krylov import Krylov, Operator, is_rounding
from ._trust_region import dot

# The proximal steps of each round, and the faces that a round may try.
ROUNDS, FACES = (200, 200, 400, 400, 800, 1600, 3200, 6400, 12_800), 10


@dataclass(frozen=True)
class Lasso:
    """½ wᵀHw + gᵀw + l1·‖w‖₁ over ‖w‖ ≤ radius, for each row of g. `times(w, rows)` multiplies by those rows' H."""

    times: Callable[[Array, Array], Array]
    g: Array
    l1: float
    radius: float

    def minimise(self, rows: Array, largest: Array) -> Array:
        """`largest` bounds each row's H. Proximal gradients solve all the rows at once if they are well conditioned.
        Otherwise they serve to find the signs, on which the problem is a plain quadratic. The caller must certify."""
        w, left = np.zeros((len(rows), self.g.shape[1])), np.arange(len(rows))
        for steps in ROUNDS:
            for improve in (partial(self._descend, steps), self._on_faces):
                w[left] = improve(w[left], rows[left], largest[left])
                left = left[~self._is_solved(w[left], rows[left], largest[left])]
                if not left.size:
                    return w
        return w

    def excess(self, w: Array, rows: Array, sigma: float) -> Array:
        """A bound on the distance from the minimum if H ⪰ σI; with neither σ nor a radius, from that within ‖w‖."""
        residual, multiplier = self._residual(w, rows)
        reach = self.radius if self.radius < np.inf else np.linalg.norm(w, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            curved = residual**2 / (2 * (sigma + multiplier))
        return np.asarray(curved if sigma and self.radius == np.inf else np.fmin(curved, 2 * reach * residual))

    def _residual(self, w: Array, rows: Array) -> tuple[Array, Array]:
        """The length of the Lagrangian's shortest subgradient, and the ball's multiplier in it."""
        slope = self.times(w, rows) + self.g[rows]
        slope = np.where(w == 0, _shrink(slope, self.l1), slope + self.l1 * np.sign(w))
        bound = np.linalg.norm(w, axis=1) >= self.radius * (1 - 1e-14)
        multiplier = bound * np.maximum(-dot(slope, w), 0.0) / self.radius**2
        return np.linalg.norm(slope + multiplier[:, None] * w, axis=1), multiplier

    def _is_solved(self, w: Array, rows: Array, largest: Array) -> Array:
        sizes = np.linalg.norm(self.g[rows], axis=1), largest * np.linalg.norm(w, axis=1)
        return is_rounding(self._residual(w, rows)[0], *sizes)

    def _descend(self, steps: int, w: Array, rows: Array, largest: Array) -> Array:
        """FISTA, which starts afresh when its momentum leads uphill."""
        ahead, age, size, g = w, np.zeros((len(w), 1)), 1 / largest[:, None], self.g[rows]
        for step in range(1, steps + 1):
            moved = _shrink(ahead - size * (self.times(ahead, rows) + g), size * self.l1)
            moved /= np.maximum(np.linalg.norm(moved, axis=1, keepdims=True) / self.radius, 1.0)
            age = (age + 1) * (dot(ahead - moved, moved - w) <= 0)[:, None]
            ahead, w = moved + age / (age + 3) * (moved - w), moved
            if step % 10 == 0 and self._is_solved(w, rows, largest).all():
                break
        return w

    def _on_faces(self, w: Array, rows: Array, largest: Array) -> Array:
        return np.array([self._on_face(own, row) for own, row in zip(w, rows[:, None], strict=True)])

    def _on_face(self, w: Array, row: Array) -> Array:
        """Towards the minimum for w's signs. Entries that would change sign are set to 0: all at once if that is
        lower, else the first to get there."""
        g = self.g[row[0]]
        for _ in range(FACES):
            free, signs = w != 0, np.sign(w)
            face = Krylov(self._restricted(row, free), free * (g + self.l1 * signs), self.radius)
            target = face.minimise(np.ones(1))[0]
            crossing = target * signs < 0
            shares = np.divide(w, w - target, out=np.ones(len(w)), where=crossing)
            partway = np.where(crossing & (shares == shares.min()), 0.0, w + shares.min() * (target - w))
            points = np.array([w, partway, target * ~crossing])
            values = dot(points, self.times(points, row) / 2 + g) + self.l1 * abs(points).sum(axis=1)
            # Without a radius a singular face may have no minimum, and the target is then of no use.
            if not values[1:].min() <= values[0] + 1e-14 * abs(values[0]):
                break
            w = points[1 + values[1:].argmin()]
            if not crossing.any():
                break
        return w

    def _restricted(self, row: Array, free: Array) -> Operator:
        return lambda w: free * self.times(w, row)


def largest_eigenvalues(times: Operator, count: int, dim: int) -> Array:
    """Of `count` semidefinite operators, by the power method, with a margin."""
    v = np.tile(np.random.default_rng(0).standard_normal(dim), (count, 1))
    for _ in range(30):
        v = times(v / np.maximum(np.linalg.norm(v, axis=1, keepdims=True), 1e-300))
    return np.asarray(1.2 * np.linalg.norm(v, axis=1))


def _shrink(values: Array, by: Array | float) -> Array:
    return np.asarray(values - np.clip(values, -by, by))
