"""Differences of F between points, each with a bound on its error.

A difference of two values loses what is small beside the terms of F. The integral of the slope between the
points loses only what is small beside the terms of the gradient, times the distance. Near a saddle point that
is far less, and it is worth its further gradients where the values do not suffice.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array, Pair, dot
from .._geometry.penalised import penalty, rise
from .._geometry.product import Product
from .certificates import ROUNDING, resolution, suboptimality, tangential
from .composite import sides_of, whole_value
from .constants import own_constants
from .objective import Objective

# The share by which coordinates are moved, to see how large the terms are that they enter.
NUDGE = 2.0**-20


@dataclass(frozen=True)
class Site:
    """Points z = (x, y), in rows, with F there, and the gradient of its smooth part."""

    z: Array
    value: Array
    gradient: Array
    # How much coarser than double precision the objective computes.
    coarseness: float
    # The size of the proximal terms within `value`.
    penalties: Array


def visit(objective: Objective, x: Array, y: Array) -> Site:
    value, gradient = np.asarray(objective.value(x, y)), np.hstack(objective.gradient(x, y))
    coarseness = 2.0**29 if np.float32 in (value.dtype, gradient.dtype) else 1.0
    sides = sides_of(objective._problem)
    value = whole_value(sides, x, y, value.astype(float))
    penalties = abs(penalty(sides[0], x)) + abs(penalty(sides[1], y))
    return Site(np.hstack([x, y]), value, gradient.astype(float, copy=False), coarseness, penalties)


@dataclass(frozen=True)
class Terms:
    """The size of the terms that may have cancelled, in F and in each entry of its gradient."""

    value: Array | float
    gradient: Array


def declared_terms(objective: Objective, one: Site, other: Site) -> Terms:
    """From the problem's constants. It costs nothing, but gives every coordinate the largest one's units."""
    constants = own_constants(objective._problem)
    length = np.sqrt(np.maximum(dot(one.z, one.z), dot(other.z, other.z)))
    size = constants.gradient_bound + constants.smoothness * length
    return Terms(0.0, np.broadcast_to(size[:, None], one.z.shape))


def probed_terms(objective: Objective, site: Site) -> Terms:
    """From the gradient's response to a small relative change of x, and then of y."""
    dim, width = objective.X.dim, site.z.shape[1]
    value, gradient = objective._draw_sizes(site.z[:, :dim], site.z[:, dim:])
    # Irregular shares keep terms that cancel in the gradient from cancelling in its response.
    shares = np.random.default_rng(0).uniform(0.5, 2, width) * (-1.0) ** np.arange(width)
    for side in (np.arange(width) < dim, np.arange(width) >= dim):
        moved = _gradient(objective, site.z * (1 + NUDGE * shares * side))
        gradient = gradient + abs(moved - site.gradient) / NUDGE
    return Terms(value, gradient)


def by_values(start: Site, end: Site, terms: Terms) -> Pair:
    """F(end) − F(start), and a bound on its error."""
    sizes = (
        abs(s.value) + s.penalties + terms.value + dot(abs(s.gradient) + terms.gradient, abs(s.z)) for s in (start, end)
    )
    return end.value - start.value, ROUNDING * start.coarseness * sum(sizes, np.zeros(()))


def by_slopes(objective: Objective, start: Site, end: Site, terms: Terms) -> Pair:
    """The same by Simpson's rule, or by the values where those are the surer. Each checks the other."""
    middle, move = (start.z + end.z) / 2, end.z - start.z
    at_middle, domain = _gradient(objective, middle), Product(objective.X, objective.Y)
    slope = tangential(domain, middle, (start.gradient + 4 * at_middle + end.gradient) / 6)
    sizes = terms.gradient + abs(start.gradient) + abs(end.gradient)
    # The distance between the trapezoid and midpoint rules is zero for a quadratic, and covers a kink.
    bend = abs(start.gradient - 2 * at_middle + end.gradient) / 2
    integral, error = dot(slope, move), dot(bend + ROUNDING * start.coarseness * sizes, abs(move))
    dim = objective.X.dim
    for side, own, sign in zip(sides_of(objective._problem), (slice(dim), slice(dim, None)), (1, -1), strict=True):
        change, size = rise(side, start.z[:, own], end.z[:, own])
        integral, error = integral + sign * change, error + ROUNDING * size
    plain, plain_error = by_values(start, end, terms)
    clash = abs(integral - plain) > error + plain_error
    return (
        np.where(clash | (plain_error < error), plain, integral),
        np.where(clash, abs(integral - plain) + error + plain_error, np.minimum(error, plain_error)),
    )


def flattest(objective: Objective, site: Site, pooled: bool = False) -> Site:
    """`site` with the least slope that each coordinate shows within rounding of it; if `pooled`, in the mean over
    its rows. At a kink, such as an ℓ₁ term's, the subgradient that a problem happens to return certifies nothing."""
    nudge = np.where(site.z == 0, 1e-150, 2.0**-51 * abs(site.z))
    with np.errstate(all="ignore"):
        around = np.array([site.gradient, *(_gradient(objective, site.z + way * nudge) for way in (1, -1))])
    around = around.mean(axis=1, keepdims=True) if pooled else around
    least = np.clip(0.0, np.fmin.reduce(around), np.fmax.reduce(around))
    return replace(site, z=site.z[: len(least)], gradient=least)


def shortfall(objective: Objective, site: Site, side: int, terms: Terms) -> Pair:
    """How much x (side 0) or y (side 1) could still gain at `site`: by its certificate, and unseen in rounding."""
    own = slice(objective.X.dim, None) if side else slice(objective.X.dim)
    gradient = site.gradient[:, own]
    at = sides_of(objective._problem)[side], site.z[:, own], -gradient if side else gradient, objective._sigmas[side]
    unseen = resolution(*at, site.coarseness * (terms.gradient[:, own] + abs(gradient)))
    # A point outside the domain can gain more than any inside, which no certificate bounds.
    return np.where(at[0].contains(at[1]), 2 * abs(suboptimality(*at)), np.inf), unseen


def _gradient(objective: Objective, z: Array) -> Array:
    return np.hstack(objective.gradient(*map(np.ascontiguousarray, np.hsplit(z, [objective.X.dim]))))
