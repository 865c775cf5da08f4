"""A quadratic saddle function on two balls or on the whole space, solved exactly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saddlebench import Array, Ball, Domain, Objective, Problem, SolverError, Space

from ._trust_region import FLAT, TINY, BallQuadratic, apply, dot

# The error of a computed gradient, as a share of the size of its terms.
ROUNDING = 2e-15


@dataclass(frozen=True)
class Coefficients:
    """F = ½ xᵀPx + xᵀKy − ½ yᵀQy + pᵀx − qᵀy + constant. Each has a leading axis of problems, or of one."""

    P: Array
    K: Array
    Q: Array
    p: Array
    q: Array
    constant: Array | float = 0.0

    def gradient(self, x: Array, y: Array) -> tuple[Array, Array]:
        in_x = apply(self.P, x) + apply(self.K, y) + self.p
        return in_x, apply(self.K.swapaxes(1, 2), x) - apply(self.Q, y) - self.q


def ball_or_space(dim: int, radius: float) -> Domain:
    return Ball(dim, radius) if radius < np.inf else Space(dim)


class QuadraticSaddle(Objective):
    bilinear = True

    def __init__(self, problem: Problem, terms: Coefficients, count: int | None = None) -> None:
        super().__init__(problem, count)
        self._terms = terms

    def value(self, x: Array, y: Array) -> Array:
        c = self._terms
        in_x = dot(x, apply(c.P, x) / 2 + apply(c.K, y) + c.p)
        return np.asarray(in_x - dot(y, apply(c.Q, y) / 2 + c.q) + c.constant)

    def gradient(self, x: Array, y: Array) -> tuple[Array, Array]:
        return self._terms.gradient(x, y)

    @cached_property
    def _sides(self) -> tuple[BallQuadratic, BallQuadratic]:
        return BallQuadratic(self._terms.P, self.X.size()), BallQuadratic(self._terms.Q, self.Y.size())

    def best_x(self, y: Array) -> Array:
        return self._sides[0].minimise(apply(self._terms.K, y) + self._terms.p)

    def best_y(self, x: Array) -> Array:
        return self._sides[1].minimise(self._terms.q - apply(self._terms.K.swapaxes(1, 2), x))

    def saddle(self) -> tuple[Array, Array]:
        if self.Y.size() == np.inf:
            return self._by_newton()
        x, y = self._by_elimination()
        # Elimination loses digits where y has little curvature and its ball does not bind.
        for rescue in (self._by_newton, super().saddle):
            gap, rounding = self._gap_and_rounding(x, y)
            if not (inexact := gap > rounding).any():
                break
            try:
                other_x, other_y = rescue()
            except SolverError:
                # The point in hand may still do; whoever uses it certifies it.
                break
            better = inexact & (self._gap_and_rounding(other_x, other_y)[0] < gap)
            x[better], y[better] = other_x[better], other_y[better]
        return x, y

    def _gap_and_rounding(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The duality gap, free of the cancellation in F, and how much of it rounding explains."""
        c, (in_x, in_y) = self._terms, self._terms.gradient(x, y)
        # A solve leaves in every coordinate the rounding of the largest.
        largest = abs(np.hstack([x, y])).max(axis=1, keepdims=True)
        magnitudes = Coefficients(abs(c.P), abs(c.K), -abs(c.Q), abs(c.p), -abs(c.q))
        sizes = magnitudes.gradient(largest + 0 * x, largest + 0 * y)
        gap = rounding = np.zeros(len(x))
        for z, best, slope, hessian, size, side, domain in (
            (x, self.best_x(y), in_x, c.P, sizes[0], self._sides[0], self.X),
            (y, self.best_y(x), -in_y, c.Q, sizes[1], self._sides[1], self.Y),
        ):
            gap = gap + dot(z - best, slope - apply(hessian, z - best) / 2)
            noise = ROUNDING * np.linalg.norm(size, axis=1)
            reach = noise / np.maximum(side.values[:, 0], noise / (2 * domain.size()) + TINY)
            rounding = rounding + noise * reach + ROUNDING * dot(abs(slope), abs(z))
        return gap, rounding

    def _by_newton(self) -> tuple[Array, Array]:
        """The stationary point, projected: right where neither ball binds."""
        c, dim = self._terms, self.X.dim
        P, K, Q = (np.broadcast_to(m, (len(c.p), *m.shape[1:])) for m in (c.P, c.K, c.Q))
        system, right = np.block([[P, K], [K.swapaxes(1, 2), -Q]]), np.hstack([-c.p, c.q])
        # Rounding must not pass for curvature where the system is singular.
        inverse = np.linalg.pinv(system, 1e-15 if self.Y.size() < np.inf else FLAT, hermitian=True)
        z = apply(inverse, right)
        z += apply(inverse, right - apply(system, z))
        return self.X.project(z[:, :dim]), self.Y.project(z[:, dim:])

    def _by_elimination(self) -> tuple[Array, Array]:
        """Eliminate y at a given multiplier of its ball; bisect on that multiplier where the ball binds."""
        c, radius = self._terms, self.Y.size()
        values, vectors = np.linalg.eigh(c.Q)
        K, q = c.K @ vectors, apply(vectors.swapaxes(1, 2), c.q)
        reach = np.linalg.norm(K, axis=(1, 2)) * self.X.size() + np.linalg.norm(q, axis=1)
        # Q may be singular. This much extra curvature moves F by less than rounding does.
        values = np.maximum(values, 1e-15 * np.maximum(values[:, -1:], reach[:, None] / radius) + 1e-150)

        def solve(multiplier: Array | float) -> tuple[Array, Array]:
            inverse = 1 / (values + multiplier)
            weighted = K * inverse[:, None, :]
            reduced = BallQuadratic(c.P + weighted @ K.swapaxes(1, 2), self.X.size())
            x = reduced.minimise(c.p - apply(weighted, q))
            return x, inverse * (apply(K.swapaxes(1, 2), x) - q)

        x, y = solve(0.0)
        if (binds := dot(y, y) > radius**2).any():
            high = (binds * reach / radius)[:, None]
            low = 1e-16 * high
            for _ in range(60):
                middle = np.sqrt(low * high)
                outside = np.linalg.norm(solve(middle)[1], axis=1, keepdims=True) > radius
                low, high = np.where(outside, middle, low), np.where(outside, high, middle)
            x, y = solve(high)
        return x, apply(vectors, y)
