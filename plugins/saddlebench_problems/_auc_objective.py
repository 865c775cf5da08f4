"""The AUC objective from class moments, with exact best responses and saddle point."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saddlebench import Array, Objective, Problem

from ._auc_data import Rows
from ._trust_region import BallQuadratic, apply, dot


@dataclass(frozen=True)
class Moments:
    """For each problem: the two classes' weights and means (positive first), and their weighted scatter."""

    weights: Array
    means: Array
    scatter: Array


def class_means(rows: Rows) -> Array:
    return np.array([members @ rows.features / members.sum() for members in (rows.positive, ~rows.positive)])


def fold(rows: Rows, centres: Array, chunks: Iterable[Array]) -> Moments:
    """The moments of each repetition's draws. Measuring from the classes' `centres` avoids cancellation."""
    p, dim, n = rows.positive.mean(), rows.features.shape[1], 0
    emphasis = np.array([1 - p, p])
    for chunk in chunks:
        if not n:
            reps = chunk.shape[1]
            counts, sums, scatter = np.zeros((reps, 2)), np.zeros((reps, 2, dim)), np.zeros((reps, dim, dim))
        n += len(chunk)
        for rep, drawn in enumerate(chunk.T):
            is_positive = rows.positive[drawn]
            for side, members in enumerate((drawn[is_positive], drawn[~is_positive])):
                centred = rows.features.take(members, axis=0)
                centred -= centres[side]
                counts[rep, side] += len(members)
                sums[rep, side] += np.ones(len(members)) @ centred
                scatter[rep] += emphasis[side] * (centred.T @ centred)
    weights, shifts = emphasis * counts / n, sums / np.maximum(counts, 1)[:, :, None]
    scatter /= n
    scatter -= (shifts * weights[:, :, None]).swapaxes(1, 2) @ shifts
    # A class that was never drawn has no weight; its a or b then stays at the start.
    return Moments(weights, (centres + shifts) * (counts > 0)[:, :, None], scatter)


class AucObjective(Objective):
    """F = wᵀSw + Σ c(mᵀw − a or b)² + (1 + α)kᵀw − qα², summed over the classes' weights c and means m.

    S is the scatter plus βI, k = 2(c₋m₋ − c₊m₊) and q = p(1 − p). The best a and b are mᵀw, inside their box.
    """

    bilinear = True

    def __init__(
        self, problem: Problem, moments: Moments, beta: float, q: float, radius: float, count: int | None
    ) -> None:
        super().__init__(problem, count)
        self._c, self._m, self._q, self._radius = moments.weights, moments.means, q, radius
        self._S = moments.scatter + beta * np.eye(self.X.dim - 2)
        self._k = 2 * (self._c[:, 1:] * self._m[:, 1] - self._c[:, :1] * self._m[:, 0])

    def value(self, x: Array, y: Array) -> Array:
        w, alpha = x[:, :-2], y[:, 0]
        spread = dot(w, apply(self._S, w)) + dot(self._c, (apply(self._m, w) - x[:, -2:]) ** 2)
        return np.asarray(spread + (1 + alpha) * dot(self._k, w) - self._q * alpha**2)

    def gradient(self, x: Array, y: Array) -> tuple[Array, Array]:
        w = x[:, :-2]
        pull = 2 * self._c * (apply(self._m, w) - x[:, -2:])
        in_w = 2 * apply(self._S, w) + apply(self._m.swapaxes(1, 2), pull) + (1 + y) * self._k
        return np.hstack([in_w, -pull]), dot(self._k, w)[:, None] - 2 * self._q * y

    def least_curvature(self) -> float:
        """Of the first problem in x. As the inverse Hessian's largest eigenvalue, it survives columns of any size."""
        lifted = np.vstack([np.eye(self.X.dim - 2), self._m[0]]) @ self._in_w.vectors[0]
        inverse = (lifted / self._in_w.values[0]) @ lifted.T
        inverse[-2:, -2:] += np.diag(1 / (2 * self._c[0]))
        return float(1 / np.linalg.eigvalsh(inverse)[-1])

    def coupling(self) -> float:
        return float(np.linalg.norm(self._k[0]))

    @cached_property
    def _in_w(self) -> BallQuadratic:
        return BallQuadratic(2 * self._S, self._radius)

    def _with_offsets(self, w: Array) -> Array:
        return np.hstack([w, apply(self._m, w)])

    def _free_alpha(self, x: Array) -> Array:
        return dot(self._k, x[:, :-2])[:, None] / (2 * self._q)

    def best_x(self, y: Array) -> Array:
        return self._with_offsets(self._in_w.minimise((1 + y) * self._k))

    def best_y(self, x: Array) -> Array:
        return np.clip(self._free_alpha(x), -self.Y.size(), self.Y.size())

    def saddle(self) -> tuple[Array, Array]:
        reduced = 2 * self._S + self._k[:, :, None] * self._k[:, None, :] / (2 * self._q)
        x = self._with_offsets(BallQuadratic(reduced, self._radius).minimise(self._k))
        y = self.best_y(x)
        # The dual function is concave in α, so if its free maximum lies outside the box, the end is best.
        clipped = y != self._free_alpha(x)
        return (np.where(clipped, self.best_x(y), x) if clipped.any() else x), y
