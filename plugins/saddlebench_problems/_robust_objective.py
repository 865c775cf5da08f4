"""F = Σ y_g L_g(w) + β‖w‖² − λ Σ y log(G·y), where L_g is a weighted sum of the logistic losses in group g.

The best y is a softmax. The best w, and the saddle point's w, minimise smooth functions by Newton's method.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from saddlebench import Array, Objective, Problem

from ._grouped_rows import GroupedRows, logistic
from ._newton import Expansion, descend, minimise
from ._trust_region import dot

# A weight stays positive, so that its logarithm is finite.
SMALLEST_WEIGHT = 1e-200
# Newton's method crawls where λ is far below the losses, so λ is lowered by this factor at a time.
CONTINUATION = 5.0


class RobustObjective(Objective):
    """`weights` has a column for each data row, and a row for each problem; the population has one for all points."""

    linear_in_y = True

    def __init__(
        self,
        problem: Problem,
        rows: GroupedRows,
        weights: Array,
        lam: float,
        beta: float,
        radius: float,
        count: int | None,
    ) -> None:
        super().__init__(problem, count)
        self._rows, self._weights, self._lam, self._beta, self._radius = rows, weights, lam, beta, radius

    def value(self, x: Array, y: Array) -> Array:
        return np.asarray(dot(y, self._losses(x)) + self._beta * dot(x, x) - self._lam * divergence(y))

    def gradient(self, x: Array, y: Array) -> tuple[Array, Array]:
        in_x, in_y = 2 * self._beta * x, -self._lam * (_log_ratios(y) + 1)
        for slab, part in self._parts(len(x)):
            losses, falls = logistic(part.rows.margins(x[slab]))
            in_x[slab] -= part.rows.combine(part.under(y[slab]) * falls)
            in_y[slab] += part.rows.by_group(part.weights * losses)
        return in_x, in_y

    def best_y(self, x: Array) -> Array:
        return _soft_maximum(self._losses(x), self._lam)[1]

    def best_x(self, y: Array) -> Array:
        x = np.zeros((len(y), self.X.dim))
        for slab, part in self._parts(len(y)):
            x[slab] = minimise(partial(part.mixture, part.under(y[slab])), x[slab], self._beta, self._radius)
        return x

    def saddle(self) -> tuple[Array, Array]:
        x = np.zeros((len(self._weights), self.X.dim))
        for slab, part in self._parts(len(x)):
            w, lam = x[slab], float(part.losses(x[slab]).max())
            while (lam := lam / CONTINUATION) > 2 * self._lam:
                w, _ = descend(partial(part.worst_mixture, lam), w, np.full(len(w), self._beta), precision=1e-2)
            x[slab] = minimise(partial(part.worst_mixture, self._lam), w, self._beta, self._radius)
        return x, self.best_y(x)

    def _losses(self, x: Array) -> Array:
        return np.concatenate([part.losses(x[slab]) for slab, part in self._parts(len(x))])

    def _parts(self, points: int) -> Iterator[tuple[slice, "_Part"]]:
        """A few points at a time. Small samples are worked on the rows that they drew."""
        for slab in self._rows.slabs(points):
            weights = self._weights if len(self._weights) == 1 else self._weights[slab]
            if 2 * len(drawn := np.flatnonzero(weights.any(axis=0))) > weights.shape[1]:
                yield slab, _Part(self._rows, weights)
            else:
                yield slab, _Part(self._rows.only(drawn), weights[:, drawn])


@dataclass(frozen=True)
class _Part:
    rows: GroupedRows
    weights: Array

    def losses(self, w: Array) -> Array:
        """L(w)."""
        return self.rows.by_group(self.weights * logistic(self.rows.margins(w))[0])

    def under(self, y: Array) -> Array:
        """Each row's weight in Σ y_g L_g."""
        return np.asarray(self.weights * y.take(self.rows.groups, axis=1))

    def mixture(self, weights: Array, w: Array) -> Expansion:
        """The sum of the rows' losses under fixed weights."""
        losses, falls = logistic(self.rows.margins(w))
        return self._expansion(dot(weights, losses), weights, falls)

    def worst_mixture(self, lam: float, w: Array) -> Expansion:
        """λ log mean exp(L/λ). Its Hessian is the mixture's, plus the covariance of the ∇L_g under y, over λ."""
        rows = self.rows
        losses, falls = logistic(rows.margins(w))
        value, y = _soft_maximum(rows.by_group(self.weights * losses), lam)
        weights, own_falls = self.under(y), self.weights * falls
        pulls = weights * falls
        bends = pulls * (1 - falls)

        def times_hessian(move: Array) -> Array:
            margins = rows.margins(move)
            gains = rows.by_group(own_falls * margins)
            shifts = (gains - dot(y, gains)[:, None]) / lam
            return rows.combine(bends * margins + pulls * shifts.take(rows.groups, axis=1))

        return replace(self._expansion(value, weights, falls), size=value + lam, times_hessian=times_hessian)

    def _expansion(self, value: Array, weights: Array, falls: Array) -> Expansion:
        rows, pulls = self.rows, weights * falls
        bends = pulls * (1 - falls)
        diagonal = bends.sum(axis=1)[:, None] * rows.column_squares
        return Expansion(value, value, -rows.combine(pulls), lambda v: rows.combine(bends * rows.margins(v)), diagonal)


def divergence(y: Array) -> Array:
    """Σ y log(G·y), from the uniform weights."""
    return dot(y, _log_ratios(y))


def _log_ratios(y: Array) -> Array:
    return np.asarray(np.log(y.shape[1] * np.maximum(y, SMALLEST_WEIGHT)))


def _soft_maximum(losses: Array, lam: float) -> tuple[Array, Array]:
    """λ log mean exp(L/λ), and the y that attains it."""
    worst = losses.max(axis=1)
    y = np.exp(np.maximum((losses - worst[:, None]) / lam, np.log(SMALLEST_WEIGHT)))
    total = y.sum(axis=1)
    return worst + lam * np.log(total / y.shape[1]), y / total[:, None]
