"""The AUC objective in terms of the classes' moments, with its best responses and saddle point."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saddlebench import Array, Objective, Problem, SolverError

from ._lasso import Lasso, largest_eigenvalues
from ._trust_region import apply, dot

# An iterative solver's answer must be certified to this share of F's terms.
CERTIFIED = 1e-9


@dataclass(frozen=True)
class Options:
    beta: float
    l1: float
    radius: float
    # The population's positive rate.
    p: float


class AucObjective(Objective):
    """F = wᵀSw + Σ c(mᵀw − a or b)² + (1 + α)kᵀw − qα², summed over the classes' weights c and means m.

    S is the classes' weighted scatter plus βI, k = 2(c₋m₋ − c₊m₊) and q = p(1 − p). The best a and b are mᵀw, inside
    their box. What remains is wᵀSw + (1 + α)kᵀw for a given α, and wᵀSw + kᵀw + (kᵀw)²/4q for the best one.
    """

    bilinear = True

    def __init__(self, problem: Problem, options: Options, weights: Array, means: Array, count: int | None) -> None:
        """For each problem, the two classes' `weights` and `means`, positive first."""
        super().__init__(problem, count)
        self._c, self._m, self._q, self._options = weights, means, options.p * (1 - options.p), options
        self._is_population = count is None
        self._k = 2 * (self._c[:, 1:] * self._m[:, 1] - self._c[:, :1] * self._m[:, 0])

    @abstractmethod
    def _times(self, w: Array, problems: Array | None = None) -> Array:
        """Sw, with the S of those problems, by default all. One may serve all the rows."""

    @abstractmethod
    def _smooth_minimum(self, leans: Array, stiffness: float) -> Array:
        """The w that minimises wᵀSw + ½ stiffness·(kᵀw)² + lean·kᵀw, for each lean."""

    @abstractmethod
    def least_curvature(self) -> float:
        """Of the first problem in x, or a lower bound."""

    def _batches(self, count: int) -> list[Array]:
        """The rows that are best solved together."""
        return [np.arange(count)]

    def value(self, x: Array, y: Array) -> Array:
        w, alpha = x[:, :-2], y[:, 0]
        spread = dot(w, self._times(w)) + dot(self._c, (apply(self._m, w) - x[:, -2:]) ** 2)
        return np.asarray(spread + (1 + alpha) * dot(self._k, w) - self._q * alpha**2)

    def gradient(self, x: Array, y: Array) -> tuple[Array, Array]:
        w = x[:, :-2]
        pull = 2 * self._c * (apply(self._m, w) - x[:, -2:])
        in_w = 2 * self._times(w) + apply(self._m.swapaxes(1, 2), pull) + (1 + y) * self._k
        return np.hstack([in_w, -pull]), dot(self._k, w)[:, None] - 2 * self._q * y

    def coupling(self) -> float:
        return float(np.linalg.norm(self._k[0]))

    def best_x(self, y: Array) -> Array:
        return self._best(1 + y[:, 0], 0.0)

    def best_y(self, x: Array) -> Array:
        return np.clip(self._free_alpha(x), -self.Y.size(), self.Y.size())

    def saddle(self) -> tuple[Array, Array]:
        x = self._best(np.ones(len(self._k)), 1 / (2 * self._q))
        y = self.best_y(x)
        # The dual function is concave in α, so if its free maximum lies outside the box, the end is best.
        clipped = y != self._free_alpha(x)
        return (np.where(clipped, self.best_x(y), x) if clipped.any() else x), y

    def _free_alpha(self, x: Array) -> Array:
        return dot(self._k, x[:, :-2])[:, None] / (2 * self._q)

    def _best(self, leans: Array, stiffness: float) -> Array:
        w = self._l1_minimum(leans, stiffness) if self._options.l1 else self._smooth_minimum(leans, stiffness)
        return np.hstack([w, apply(self._m, w)])

    def _l1_minimum(self, leans: Array, stiffness: float) -> Array:
        largest = np.broadcast_to(self._largest + stiffness * dot(self._k, self._k), len(leans))
        # Where F has no curvature at all, any step will do.
        lasso, largest = self._in_w(leans, stiffness), np.where(largest > 0, largest, 1e-100)
        w = np.vstack([lasso.minimise(rows, largest[rows]) for rows in self._batches(len(leans))])
        return self._certified(w, leans, stiffness)

    @cached_property
    def _largest(self) -> Array:
        def of(problems: Array) -> Array:
            return largest_eigenvalues(lambda w: 2 * self._times(w, problems), len(problems), self._k.shape[1])

        return np.concatenate([of(problems) for problems in self._batches(len(self._k))])

    def _in_w(self, leans: Array, stiffness: float) -> Lasso:
        def times(w: Array, rows: Array) -> Array:
            k = self._k[problems := rows if len(self._k) > 1 else np.zeros(1, int)]
            return np.asarray(2 * self._times(w, problems) + stiffness * dot(k, w)[:, None] * k)

        return Lasso(times, leans[:, None] * self._k, self._options.l1, self._options.radius)

    def _certified(self, w: Array, leans: Array, stiffness: float) -> Array:
        """A duality gap would not show the error of an iterative solver, which it shares. The population's
        answers are certified with the risks that they enter."""
        if self._is_population:
            return w
        excess = self._in_w(leans, stiffness).excess(w, np.arange(len(w)), 2 * self._options.beta)
        if not np.all(excess <= CERTIFIED * (self._q * (1 + leans**2) + abs(leans * dot(self._k, w)))):
            raise SolverError(
                f"the best w is certified only to {excess.max():.1e}, for the problem is ill conditioned; "
                "raise beta, or scale the data"
            )
        return w
