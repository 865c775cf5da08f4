"""The AUC objective of narrow data, whose scatter is a matrix and is decomposed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saddlebench import Array, Problem

from ._auc_data import Rows
from ._auc_objective import AucObjective, Options
from ._trust_region import BallQuadratic, apply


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


class DenseObjective(AucObjective):
    def __init__(self, problem: Problem, options: Options, moments: Moments, count: int | None, whole: Moments) -> None:
        """The `whole` population gives the columns' units: one that is constant in a sample leaves only rounding."""
        super().__init__(problem, options, moments.weights, moments.means, count)
        self._S = moments.scatter + options.beta * np.eye(self.X.dim - 2)
        self._units = 2 * np.diag(whole.scatter[0])

    def _times(self, w: Array, problems: Array | None = None) -> Array:
        return apply(self._S if problems is None or len(self._S) in (1, len(problems)) else self._S[problems], w)

    def _smooth_minimum(self, leans: Array, stiffness: float) -> Array:
        if not stiffness:
            return self._decomposed.minimise(leans[:, None] * self._k)
        reduced = 2 * self._S + stiffness * self._k[:, :, None] * self._k[:, None, :]
        return BallQuadratic(reduced, self._options.radius, self._units).minimise(leans[:, None] * self._k)

    def least_curvature(self) -> float:
        """As the inverse Hessian's largest eigenvalue, it survives columns of any size."""
        lifted = np.vstack([np.eye(self.X.dim - 2), self._m[0]]) @ self._decomposed.vectors[0]
        inverse = (lifted / self._decomposed.values[0]) @ lifted.T
        inverse[-2:, -2:] += np.diag(1 / (2 * self._c[0]))
        return float(1 / np.linalg.eigvalsh(inverse)[-1])

    @cached_property
    def _decomposed(self) -> BallQuadratic:
        return BallQuadratic(2 * self._S, self._options.radius, self._units)
