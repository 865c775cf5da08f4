"""A domain together with a proximal term, whose step minimises the term too."""

from copy import copy

import numpy as np

from .._base.arrays import Array, Geometry, Pair, dot
from .._base.errors import InputError, SolverError
from .domain import Domain, length
from .product import Product, leaves, simplex_mask
from .simplex import Simplex
from .space import Space
from .terms import L1, ProximalTerm

# Rounds of Dykstra's iteration: for a step that is a solver's trial, and for one that must be right.
TRIAL_ROUNDS, ROUNDS = 100, 20_000


class Penalised(Domain):
    """Its step is the minimiser of size·(⟨gradient, u⟩ + h(u)) + divergence(u, point) within `domain`."""

    def __init__(self, domain: Domain, term: ProximalTerm) -> None:
        self.domain, self.term, self.dim = domain, term, domain.dim
        if isinstance(term, L1) and term.weights.shape not in ((), (self.dim,)):
            raise InputError(f"The ℓ₁ term has {term.weights.size} weights, but {domain!r} has {self.dim} coordinates.")
        self._on_simplex = simplex_mask(domain)
        if self._on_simplex.any() and type(term) is not L1:
            raise InputError("On a simplex the only proximal term is L1. Put any other into loss and gradient.")
        others = [Space(part.dim) if isinstance(part, Simplex) else part for part in leaves(domain)]
        self._projects = term.projects_onto(Product(*others) if self._on_simplex.any() else domain)

    @property
    def geometry(self) -> Geometry:
        return self.domain.geometry

    @property
    def centre(self) -> Array:
        return self.domain.centre

    def contains(self, point: Array) -> Array:
        return self.domain.contains(point)

    def extreme(self, direction: Array) -> Array:
        return self.domain.extreme(direction)

    def size(self, geometry: Geometry | None = None) -> float:
        return self.domain.size(geometry)

    def project(self, point: Array) -> Array:
        return self.domain.project(point)

    def norm(self, move: Array, geometry: Geometry | None = None) -> Array:
        return self.domain.norm(move, geometry)

    def dual_norm(self, gradient: Array, geometry: Geometry | None = None) -> Array:
        return self.domain.dual_norm(gradient, geometry)

    def divergence(self, point: Array, origin: Array, geometry: Geometry | None = None) -> Array:
        return self.domain.divergence(point, origin, geometry)

    def step(
        self, point: Array, gradient: Array, size: float | Array, geometry: Geometry | None = None, trial: bool = False
    ) -> Array:
        shape = np.shape(point)
        rows = np.reshape(point, (-1, self.dim)), np.reshape(gradient, (-1, self.dim))
        sizes = np.broadcast_to(np.reshape(size, (-1, 1)), (len(rows[0]), 1))
        return self._solve(*rows, sizes, geometry, trial)[0].reshape(shape)

    def support(self, point: Array, gradient: Array, size: Array) -> Pair:
        """A point near the step's, and a subgradient of h there: the one that best cancels `gradient`."""
        _, given, inner = self._solve(point, gradient, size[:, None], None, trial=True)
        # The prox of a point differs from it by a subgradient.
        slope = (given - inner) / size[:, None]
        if self._on_simplex.any():
            return np.where(self._on_simplex, point, inner), np.where(self._on_simplex, self._linear_part(), slope)
        return inner, slope

    def iterated(self, point: Array, size: Array) -> Array:
        """The prox within the domain, without the term's word that one projection gives it."""
        doubting = copy(self)
        doubting._projects = False
        return doubting.step(point, np.zeros(point.shape), size, "euclidean")

    def rise(self, start: Array, end: Array) -> Pair:
        """h(end) − h(start), and the size of the terms whose rounding it carries. By convexity the slopes at the two
        ends enclose it, and between near points they do so more closely than rounding does."""
        values, move = [self.term.value(at) for at in (start, end)], end - start
        slopes = [self.term.subgradient(at) for at in (start, end)]
        low, high = (dot(slope, move) for slope in slopes)
        by_slopes = dot(abs(slopes[0]) + abs(slopes[1]), abs(move)) + abs(high - low) / np.finfo(float).eps
        return np.clip(values[1] - values[0], low, high), np.minimum(abs(values[0]) + abs(values[1]), by_slopes)

    def _linear_part(self) -> Array:
        """On a simplex ℓ₁ is linear."""
        return np.asarray(self.term.subgradient(self._on_simplex * 1.0))

    def _solve(
        self, point: Array, gradient: Array, size: Array, geometry: Geometry | None, trial: bool
    ) -> tuple[Array, Array, Array]:
        """The step, and the last argument and result of `prox`. This is Dykstra's iteration, whose first round
        is enough where the term projects onto the domain. A negative size turns the gradient, never the term."""
        free = point - size * gradient
        push, on_simplex = np.zeros(free.shape), self._on_simplex
        for _ in range(TRIAL_ROUNDS if trial else ROUNDS):
            inner = self.term.prox(given := free - push, abs(size))
            outer = self.domain.project(inner + push)
            if self._projects or not (length(inner - outer) > 1e-14 * (length(free) + length(outer))).any():
                break
            push += inner - outer
        else:
            if not trial:
                raise SolverError(f"the proximal step within {self.domain!r} does not settle; run `saddlebench check`")
        if on_simplex.any():
            pull = (size * gradient + abs(size) * self._linear_part()) * on_simplex
            outer = self.domain.step(np.where(on_simplex, point, outer), pull, 1.0, geometry)
        return outer, given, inner


def bare(domain: Domain) -> Domain:
    """Without its term."""
    return domain.domain if isinstance(domain, Penalised) else domain


def penalty(domain: Domain, point: Array) -> Array:
    return domain.term.value(point) if isinstance(domain, Penalised) else np.zeros(point.shape[:-1])


def rise(domain: Domain, start: Array, end: Array) -> Pair:
    return domain.rise(start, end) if isinstance(domain, Penalised) else (np.zeros(()), np.zeros(()))


def trial_step(domain: Domain, point: Array, gradient: Array, size: Array) -> Array:
    """A step that may be inexact, for a solver that certifies its answer in another way."""
    if isinstance(domain, Penalised):
        return domain.step(point, gradient, size, trial=True)
    return domain.step(point, gradient, size)
