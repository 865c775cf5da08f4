"""How far a point is from a minimum, judged by its gradient, and how much of that rounding can hide."""

import numpy as np

from .._base.arrays import Array, dot
from .._geometry.domains import Domain, Simplex
from .._geometry.product import Product

# The error of a computed sum, as a share of the size of its terms: a few dozen roundings.
ROUNDING = 32 * float(np.finfo(float).eps)


def tangential(domain: Domain, point: Array, gradient: Array) -> Array:
    """`gradient` less the constant that no move within a simplex feels. A large one would multiply the
    rounding in the weights' sum."""
    if isinstance(domain, Simplex):
        return np.asarray(gradient - dot(point, gradient)[..., None])
    if not isinstance(domain, Product) or domain.geometry != "entropy":
        return gradient
    ends = np.cumsum([part.dim for part in domain.parts])[:-1]
    return np.hstack(list(map(tangential, domain.parts, np.hsplit(point, ends), np.hsplit(gradient, ends))))


def suboptimality(domain: Domain, point: Array, gradient: Array, sigma: float) -> Array:
    """An upper bound on f(point) − min f, for a σ-strongly convex f with this gradient at `point`."""
    gradient = tangential(domain, point, gradient)
    linear = dot(gradient, point - domain.extreme(-gradient))
    if sigma <= 0:
        return linear
    lowest = domain.step(point, gradient, 1 / sigma)
    return np.asarray(np.fmin(linear, dot(gradient, point - lowest) - sigma * domain.divergence(lowest, point)))


def resolution(domain: Domain, point: Array, gradient: Array, sigma: float, terms: Array) -> Array:
    """The suboptimality that rounding can hide or feign, where each entry of the gradient sums `terms` that large."""
    noise = ROUNDING * np.sqrt(dot(terms, terms))
    hidden = noise * np.minimum(2 * domain.size(), noise / sigma if sigma > 0 else np.inf)
    return np.asarray(hidden + ROUNDING * dot(abs(tangential(domain, point, gradient)), abs(point)))
