"""How far a point is from a minimum, judged by its gradient, and how much of that rounding can hide."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import Array, Pair, dot
from .._geometry.domain import Domain, length, reach
from .._geometry.penalised import Penalised, bare
from .._geometry.product import Product
from .._geometry.simplex import Simplex

# The error of a computed sum, as a share of the size of its terms: a few dozen roundings.
ROUNDING = 32 * float(np.finfo(float).eps)


def tangential(domain: Domain, point: Array, gradient: Array) -> Array:
    """`gradient` less the constant that no move within a simplex feels. A large one would multiply the
    rounding in the weights' sum."""
    if isinstance(domain := bare(domain), Simplex):
        return np.asarray(gradient - dot(point, gradient)[..., None])
    if not isinstance(domain, Product) or domain.geometry != "entropy":
        return gradient
    return np.hstack([tangential(part, *own) for part, own in _parts(domain, point, gradient)])


def suboptimality(domain: Domain, point: Array, gradient: Array, sigma: float) -> Array:
    """An upper bound on f(point) − min f, for a σ-strongly convex f with this gradient at `point`, to which the
    domain's term is added. With neither curvature nor a bound, the minimum is that within reach of the point."""
    if isinstance(domain, Penalised):
        gradient, slack = _under_term(domain, point, gradient, sigma)
        return np.asarray(slack + suboptimality(domain.domain, point, gradient, sigma))
    if isinstance(domain, Product):
        return np.asarray(sum(suboptimality(part, p, g, sigma) for part, (p, g) in _parts(domain, point, gradient)))
    gradient = tangential(domain, point, gradient)
    if domain.size() < np.inf:
        linear = dot(gradient, point - domain.extreme(-gradient))
    else:
        linear = np.full(len(point), np.inf) if sigma > 0 else _within_reach(domain, point, gradient)
    if sigma <= 0:
        return linear
    lowest = domain.step(point, gradient, 1 / sigma)
    return np.asarray(np.fmin(linear, dot(gradient, point - lowest) - sigma * domain.divergence(lowest, point)))


def resolution(domain: Domain, point: Array, gradient: Array, sigma: float, terms: Array) -> Array:
    """The suboptimality that rounding can hide or feign, where each entry of the gradient sums `terms` that large."""
    if isinstance(domain, Penalised):
        whole = _under_term(domain, point, gradient, sigma)[0]
        return resolution(domain.domain, point, whole, sigma, terms + abs(whole - gradient))
    if isinstance(domain, Product):
        parts = _parts(domain, point, gradient, terms)
        return np.asarray(sum(resolution(part, p, g, sigma, t) for part, (p, g, t) in parts))
    noise = ROUNDING * np.sqrt(dot(terms, terms))
    hidden = noise * (np.minimum(2 * domain.size(), noise / sigma) if sigma > 0 else 2 * reach(domain, point))
    return np.asarray(hidden + ROUNDING * dot(abs(tangential(domain, point, gradient)), abs(point)))


def _under_term(domain: Penalised, point: Array, gradient: Array, sigma: float) -> Pair:
    """The gradient with the term replaced by a plane beneath it, and how far beneath it that is at `point`."""
    slope = length(gradient) + length(domain.term.subgradient(point))
    scale = np.where(length(point) > 0, length(point), reach(domain, point))
    size = np.minimum(scale / np.where(slope > 0, slope, 1.0), 1 / sigma if sigma > 0 else np.inf)
    touching, subgradient = domain.support(point, gradient, size)
    slack = domain.rise(touching, point)[0] - dot(subgradient, point - touching)
    return gradient + subgradient, np.maximum(slack, 0.0)


def _within_reach(domain: Domain, point: Array, gradient: Array) -> Array:
    """What a linear function can fall within reach. The step's end shows a half-space that holds the domain."""
    radius, slope = reach(domain, point), length(gradient)
    size = radius / np.where(slope > 0, slope, 1.0)
    move = point - domain.step(point, gradient, size)
    return np.asarray(dot(gradient, move) + length(move) * (radius - length(move)) / size)


def _parts(domain: Product, *arrays: Array) -> Iterator[tuple[Domain, list[Array]]]:
    """Parts may have units of their own, so each is judged apart."""
    start = 0
    for part in domain.parts:
        yield part, [array[..., start : start + part.dim] for array in arrays]
        start += part.dim
