"""How far a point is from a minimum, judged by its gradient, and how much of that rounding can hide."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import Array, dot
from .._geometry.domain import Domain
from .._geometry.product import Product
from .._geometry.simplex import Simplex

# The error of a computed sum, as a share of the size of its terms: a few dozen roundings.
ROUNDING = 32 * float(np.finfo(float).eps)


def tangential(domain: Domain, point: Array, gradient: Array) -> Array:
    """`gradient` less the constant that no move within a simplex feels. A large one would multiply the
    rounding in the weights' sum."""
    if isinstance(domain, Simplex):
        return np.asarray(gradient - dot(point, gradient)[..., None])
    if not isinstance(domain, Product) or domain.geometry != "entropy":
        return gradient
    return np.hstack([tangential(part, *own) for part, own in _parts(domain, point, gradient)])


def suboptimality(domain: Domain, point: Array, gradient: Array, sigma: float) -> Array:
    """An upper bound on f(point) − min f, for a σ-strongly convex f with this gradient at `point`."""
    if isinstance(domain, Product):
        return np.asarray(sum(suboptimality(part, p, g, sigma) for part, (p, g) in _parts(domain, point, gradient)))
    gradient = tangential(domain, point, gradient)
    linear = dot(gradient, point - domain.extreme(-gradient))
    if sigma <= 0:
        return linear
    lowest = domain.step(point, gradient, 1 / sigma)
    return np.asarray(np.fmin(linear, dot(gradient, point - lowest) - sigma * domain.divergence(lowest, point)))


def resolution(domain: Domain, point: Array, gradient: Array, sigma: float, terms: Array) -> Array:
    """The suboptimality that rounding can hide or feign, where each entry of the gradient sums `terms` that large."""
    if isinstance(domain, Product):
        parts = _parts(domain, point, gradient, terms)
        return np.asarray(sum(resolution(part, p, g, sigma, t) for part, (p, g, t) in parts))
    noise = ROUNDING * np.sqrt(dot(terms, terms))
    hidden = noise * np.minimum(2 * domain.size(), noise / sigma if sigma > 0 else np.inf)
    return np.asarray(hidden + ROUNDING * dot(abs(tangential(domain, point, gradient)), abs(point)))


def _parts(domain: Product, *arrays: Array) -> Iterator[tuple[Domain, list[Array]]]:
    """Parts may have units of their own, so each is judged apart."""
    start = 0
    for part in domain.parts:
        yield part, [array[..., start : start + part.dim] for array in arrays]
        start += part.dim
