"""Generic solvers for batches of convex problems. Each stops on a certificate, or raises."""

from collections.abc import Callable

import numpy as np

from .._base.arrays import Array, Pair, dot
from .._base.errors import SolverError
from .._geometry.domains import Domain, simplex_mask
from .._geometry.product import Product

MAX_ITERATIONS = 5000
LINE_SEARCH_MEMORY = 10
ANDERSON_MEMORY = 20


def suboptimality(domain: Domain, point: Array, gradient: Array, sigma: float) -> Array:
    """An upper bound on f(point) − min f, for a σ-strongly convex f with this gradient at `point`."""
    linear = dot(gradient, point - domain.extreme(-gradient))
    if sigma <= 0:
        return linear
    lowest = domain.step(point, gradient, 1 / sigma)
    return np.asarray(np.minimum(linear, dot(gradient, point - lowest) - sigma * domain.divergence(lowest, point)))


def minimise(evaluate: Callable[[Array], Pair], domain: Domain, count: int, sigma: float, tolerance: float) -> Array:
    """Mirror descent with Barzilai-Borwein steps and a non-monotone line search.

    `evaluate` gives the values and gradients of `count` functions, at one point each.
    """
    point = np.tile(domain.centre, (count, 1))
    value, gradient = evaluate(point)
    recent = np.tile(value, (LINE_SEARCH_MEMORY, 1))
    size = _first_step(domain, gradient, sigma)
    for iteration in range(MAX_ITERATIONS):
        bound = suboptimality(domain, point, gradient, sigma)
        scale = np.maximum(1.0, abs(value))
        unsolved = ~(bound <= tolerance * scale)
        if not unsolved.any():
            return point
        if not np.isfinite(bound).all():
            break
        trial = domain.step(point, gradient, size)
        trial_value, trial_gradient = evaluate(trial)
        promised = 1e-4 * dot(gradient, trial - point)
        accepted = unsolved & (trial_value <= recent.max(axis=0) + promised + 1e-14 * scale)
        bend = dot(trial_gradient - gradient, trial - point)
        distance = domain.divergence(trial, point) + domain.divergence(point, trial)
        spectral = np.minimum(_ratio(distance, bend), 1e3 * size)
        size = np.clip(np.where(accepted, spectral, np.minimum(spectral, size / 2)), 1e-30, 1e30)
        point, gradient = _choose(accepted, trial, point), _choose(accepted, trial_gradient, gradient)
        recent[iteration % LINE_SEARCH_MEMORY] = value = np.where(accepted, trial_value, value)
    raise _uncertified("best response", bound)


def saddle(
    gradient: Callable[[Array, Array], Pair],
    X: Domain,
    Y: Domain,
    count: int,
    sigmas: tuple[float, float],
    tolerance: float,
) -> Pair:
    """Mirror-prox with a backtracked step, sped up by Anderson extrapolation while that helps."""
    domain = Product(X, Y)

    def field(z: Array) -> Array:
        in_x, in_y = gradient(z[:, : X.dim], z[:, X.dim :])
        return np.hstack([in_x, -in_y])

    def gap_bound(z: Array, g: Array) -> Array:
        in_x = suboptimality(X, z[:, : X.dim], g[:, : X.dim], sigmas[0])
        return np.asarray(in_x + suboptimality(Y, z[:, X.dim :], g[:, X.dim :], sigmas[1]))

    z = np.tile(domain.centre, (count, 1))
    at_z = field(z)
    size = _first_step(domain, at_z, max(sigmas))
    best, best_bound = z, gap_bound(z, at_z)
    target = tolerance * np.maximum(1.0, best_bound)
    mixer = _Anderson(z)
    for _ in range(MAX_ITERATIONS):
        w = domain.step(z, at_z, size)
        at_w = field(w)
        bound = gap_bound(w, at_w)
        better = (bound < best_bound) & (best_bound > target)
        best, best_bound = _choose(better, w, best), np.where(better, bound, best_bound)
        if (best_bound <= target).all():
            return best[:, : X.dim], best[:, X.dim :]
        if not np.isfinite(bound).all():
            break
        ahead = domain.step(z, at_w, size)
        # Mirror-prox's own condition on the step, with room to spare.
        allowed = 0.7 * (domain.divergence(w, z) + domain.divergence(ahead, w))
        stable = size * dot(at_w - at_z, w - ahead) <= allowed + 1e-28
        size = np.where(stable, size, size / 2)
        mixed = domain.project(mixer.next(z, ahead, stable))
        # An entropic step cannot regrow a weight that extrapolation has cut to nothing.
        z = _choose(np.asarray((mixed >= ahead / 10)[:, simplex_mask(domain)].all(axis=1)), mixed, mixer.fallback)
        at_z = field(z)
    raise _uncertified("saddle point", best_bound)


class _Anderson:
    """Extrapolates a fixed-point iteration, and returns to the plain iterate when the residual grows."""

    def __init__(self, start: Array) -> None:
        shape = (len(start), min(ANDERSON_MEMORY, start.shape[1]), start.shape[1])
        self._image_changes, self._residual_changes = np.zeros(shape), np.zeros(shape)
        self.fallback, self._residual = start, np.zeros_like(start)
        self._fresh = np.ones(len(start), bool)
        self._turn = 0

    def next(self, point: Array, image: Array, stable: Array) -> Array:
        residual = image - point
        worse = ~self._fresh & (dot(residual, residual) > 4 * dot(self._residual, self._residual))
        restart = worse | ~stable
        slot = self._turn = (self._turn + 1) % self._image_changes.shape[1]
        self._image_changes[:, slot] = image - self.fallback
        self._residual_changes[:, slot] = residual - self._residual
        self._image_changes[restart | self._fresh] = self._residual_changes[restart | self._fresh] = 0.0
        self.fallback, self._residual, self._fresh = _choose(restart, self.fallback, image), residual, restart
        lengths = np.linalg.norm(self._residual_changes, axis=2, keepdims=True) + 1e-150
        changes = self._residual_changes / lengths
        gram = changes @ changes.swapaxes(1, 2) + 1e-12 * np.eye(changes.shape[1])
        weights = np.linalg.solve(gram, changes @ residual[:, :, None]) / lengths
        return np.asarray(self.fallback - (weights * self._image_changes).sum(axis=1))


def _first_step(domain: Domain, gradient: Array, sigma: float) -> Array:
    """A step long enough to cross the domain; the solvers shorten it."""
    crossing = domain.size() / np.maximum(domain.dual_norm(gradient), 1e-30)
    return np.asarray(np.minimum(crossing, 1 / sigma if sigma > 0 else np.inf))


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(np.divide(top, bottom, out=np.full(len(top), np.inf), where=(bottom > 0) & (top > 0)))


def _choose(mask: Array, rows: Array, others: Array) -> Array:
    return np.where(mask[:, None], rows, others)


def _uncertified(what: str, bound: Array) -> SolverError:
    return SolverError(
        f"the generic solver certified the {what} only to {np.max(bound):.1e}; "
        "run `saddlebench check` on the problem, add curvature, or supply a closed form"
    )
