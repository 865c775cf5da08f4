"""A deterministic saddle function: the population, or the empirical problems of a block."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from .._base.arrays import Array, Pair
from . import solvers
from .constants import Setting, draw_sigmas, own_constants


class Objective(ABC):
    """Points come in rows. A population scores them all; `count` empirical problems score one row each.

    Write `value` and `gradient`. Best responses and the saddle point then come from generic solvers,
    which certify their answers or raise. Override them where you have closed forms.
    """

    bilinear: ClassVar[bool] = False
    """True if F = f(x) + xᵀKy − g(y). Weak risk then needs best responses to the mean point only."""

    # The solvers' certified error in F, relative to max(1, |F|).
    _tolerance = 1e-12
    # The number of draws that stand in for a population known only by sampling.
    _estimated_from: int | None = None

    def __init__(self, problem: Setting, count: int | None = None) -> None:
        """`count` is the number of empirical problems; leave it out for the population."""
        self.X, self.Y = problem.X, problem.Y
        self._problem, self._count = problem, count

    @abstractmethod
    def value(self, x: Array, y: Array) -> Array:
        """F(x, y), one value a row."""

    @abstractmethod
    def gradient(self, x: Array, y: Array) -> Pair:
        """∇ₓF and ∇ᵧF."""

    def best_x(self, y: Array) -> Array:
        """The minimiser of F(·, y), for each row of y."""

        def evaluate(x: Array) -> Pair:
            return self.value(x, y), self.gradient(x, y)[0]

        return solvers.minimise(evaluate, self.X, len(y), self._sigmas[0], self._tolerance)

    def best_y(self, x: Array) -> Array:
        """The maximiser of F(x, ·), for each row of x."""

        def evaluate(y: Array) -> Pair:
            return -self.value(x, y), -self.gradient(x, y)[1]

        return solvers.minimise(evaluate, self.Y, len(x), self._sigmas[1], self._tolerance)

    def saddle(self) -> Pair:
        """The saddle point of each problem, as rows of x and of y."""
        return solvers.saddle(self.gradient, self.X, self.Y, self._count or 1, self._sigmas, self._tolerance)

    def gap(self, x: Array, y: Array) -> Array:
        """The duality gap: max F(x, ·) − min F(·, y)."""
        return np.asarray(self.value(x, self.best_y(x)) - self.value(self.best_x(y), y))

    @property
    def _sigmas(self) -> tuple[float, float]:
        """The curvature that a certificate may rely on. A sample is only sure to have one draw's."""
        constants = own_constants(self._problem)
        exact = self._count is None and self._estimated_from is None
        return (constants.sigma_x, constants.sigma_y) if exact else draw_sigmas(constants)

    def _best_against_all(self, x: Array, y: Array) -> Pair:
        """The one x' and the one y' that do best against all the rows on average."""
        if self.bilinear:
            return self.best_x(y.mean(axis=0, keepdims=True)), self.best_y(x.mean(axis=0, keepdims=True))

        def mean_in_x(one: Array) -> Pair:
            pair = np.repeat(one, len(y), axis=0), y
            return self.value(*pair).mean(keepdims=True), self.gradient(*pair)[0].mean(axis=0, keepdims=True)

        def mean_in_y(one: Array) -> Pair:
            pair = x, np.repeat(one, len(x), axis=0)
            return -self.value(*pair).mean(keepdims=True), -self.gradient(*pair)[1].mean(axis=0, keepdims=True)

        sigma_x, sigma_y = self._sigmas
        return (
            solvers.minimise(mean_in_x, self.X, 1, sigma_x, self._tolerance),
            solvers.minimise(mean_in_y, self.Y, 1, sigma_y, self._tolerance),
        )

    def _sampling_error(self, x: Array, y: Array, best_x: Array, best_y: Array) -> Array:
        """How far each gap may be from the true population's."""
        return np.zeros(len(x))
