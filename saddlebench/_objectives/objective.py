"""A deterministic saddle function: the population, or the empirical problems of a block."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from .._base.arrays import Array, Pair
from .._geometry.domain import length
from .._geometry.space import Space
from . import solvers
from .composite import sides_of, whole_value
from .constants import Setting, draw_sigmas, own_constants


class Objective(ABC):
    """Points come in rows. A population scores them all; `count` empirical problems score one row each.

    Write `value` and `gradient`. Best responses and the saddle point then come from generic solvers,
    which certify their answers or raise. Override them where you have closed forms.

    What you write in `value` and `gradient` leaves out the problem's proximal terms. The other methods take them in.
    """

    bilinear: ClassVar[bool] = False
    """True if F = f(x) + xᵀKy − g(y). Weak risk then needs best responses to the mean point only."""

    linear_in_y: ClassVar[bool] = False
    """True if F = f(x) + yᵀL(x) − g(y). The same then holds for the best response in x."""

    # The solvers' certified error in F, as a share of their certificate at the start.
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
        return _minimise(self, 0, _loss_against(self, 0, y), len(y))

    def best_y(self, x: Array) -> Array:
        """The maximiser of F(x, ·), for each row of x."""
        return _minimise(self, 1, _loss_against(self, 1, x), len(x))

    def saddle(self) -> Pair:
        """The saddle point of each problem, as rows of x and of y."""
        start = np.tile(np.concatenate([self.X.centre, self.Y.centre]), (self._count or 1, 1))
        return saddle_from(self, start)

    def gap(self, x: Array, y: Array) -> Array:
        """The duality gap: max F(x, ·) − min F(·, y)."""
        sides, ends = sides_of(self._problem), ((x, self.best_y(x)), (self.best_x(y), y))
        upper, lower = (whole_value(sides, *at, self.value(*at)) for at in ends)
        return np.asarray(upper - lower)

    @property
    def _sigmas(self) -> tuple[float, float]:
        """The curvature that a certificate may rely on. A sample is only sure to have one draw's."""
        constants = own_constants(self._problem)
        exact = self._count is None and self._estimated_from is None
        return (constants.sigma_x, constants.sigma_y) if exact else draw_sigmas(constants)

    def _gaps_sought(self) -> tuple[Array | float, Array | float]:
        """The saddle point's certificate that is worth reaching, and the largest that will do. With no word on the
        risk that it stands beside, the solver goes as far as it can."""
        return 0.0, np.inf

    def _draw_sizes(self, x: Array, y: Array) -> tuple[Array | float, Array]:
        """The mean size of the losses and gradients, where F is an average of them."""
        return 0.0, np.zeros(())

    def _sampling_error(self, x: Array, y: Array, best_x: Array, best_y: Array) -> Array:
        return np.zeros(len(x))


def saddle_from(objective: Objective, start: Array) -> Pair:
    """The generic solver's saddle point."""
    (X, Y), smoothness = sides_of(objective._problem), own_constants(objective._problem).smoothness
    sought = objective._tolerance, *objective._gaps_sought()
    return solvers.saddle(objective.gradient, X, Y, start, objective._sigmas, smoothness, *sought)


def unit_step(objective: Objective) -> float:
    """1/ℓ in the Euclidean geometry, or 1 where ℓ is zero or infinite."""
    smoothness = objective._problem.constants("euclidean").smoothness
    return 1 / smoothness if 0 < smoothness < np.inf else 1.0


def gradient_norm(objective: Objective, x: Array, y: Array) -> Array:
    """The gradient's Euclidean norm. Where a domain or a term acts, it is the length of a proximal step of 1/ℓ,
    times ℓ, which also vanishes at saddle points alone."""
    (in_x, in_y), size = objective.gradient(x, y), unit_step(objective)
    parts = [
        slope if type(side) is Space else (point - side.step(point, slope, size, "euclidean")) / size
        for side, point, slope in zip(sides_of(objective._problem), (x, y), (in_x, -in_y), strict=True)
    ]
    return length(np.hstack(parts))


def estimated_from(population: Objective) -> int | None:
    """The number of draws that stand in for a population known only by sampling."""
    return population._estimated_from


def sampling_error(population: Objective, x: Array, y: Array, best_x: Array, best_y: Array) -> Array:
    """How far each gap may be from the true population's."""
    return population._sampling_error(x, y, best_x, best_y)


def sharpen(objective: Objective, side: int, response: Array, other: Array) -> Array:
    """The generic solver's best response in x (side 0) or y (side 1), carried on from where it stopped."""
    name = ("best_x", "best_y")[side]
    if getattr(type(objective), name) is not getattr(Objective, name):
        return response
    return _carry_on(objective, side, _loss_against(objective, side, other), response)


def best_against_all(objective: Objective, side: int, others: Array, sharp: bool) -> Array:
    """The one x (side 0) or y (side 1) that does best against all the rows of the other player, on average."""
    if objective.bilinear or (side == 0 and objective.linear_in_y):
        mean = others.mean(axis=0, keepdims=True)
        response = (objective.best_x, objective.best_y)[side](mean)
        return sharpen(objective, side, response, mean) if sharp else response

    def mean_loss(one: Array) -> Pair:
        values, gradients = _loss_against(objective, side, others)(np.repeat(one, len(others), axis=0))
        return values.mean(keepdims=True), gradients.mean(axis=0, keepdims=True)

    response = _minimise(objective, side, mean_loss, 1)
    return _carry_on(objective, side, mean_loss, response) if sharp else response


def _loss_against(objective: Objective, side: int, other: Array) -> Callable[[Array], Pair]:
    """What one player minimises, with its gradient."""
    if side:
        return lambda y: (-objective.value(other, y), -objective.gradient(other, y)[1])
    return lambda x: (objective.value(x, other), objective.gradient(x, other)[0])


def _minimise(objective: Objective, side: int, loss: Callable[[Array], Pair], count: int) -> Array:
    domain, smoothness = sides_of(objective._problem)[side], own_constants(objective._problem).smoothness
    start = np.tile(domain.centre, (count, 1))
    return solvers.minimise(loss, domain, start, objective._sigmas[side], smoothness, objective._tolerance)


def _carry_on(objective: Objective, side: int, loss: Callable[[Array], Pair], start: Array) -> Array:
    domain, smoothness = sides_of(objective._problem)[side], own_constants(objective._problem).smoothness
    return solvers.minimise(loss, domain, start, objective._sigmas[side], smoothness, 0.0, strict=False)
