"""Differences of F between points, each with a bound on its error.

A difference of two values loses what is small beside the magnitude of F. The integral of the slope between the
points loses only what is small beside the magnitude of the gradient, times the distance. Near a saddle point that
is far less, and it is worth its further gradients where the values do not suffice.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array, dot
from .._geometry.domain import Domain
from .._geometry.penalised import Penalised, TermChange, term_change, term_value
from .._geometry.product import Product
from .certificates import ROUNDING, resolution, suboptimality, tangential
from .composite import Player, sides_of, split, whole_value
from .constants import own_constants
from .objective import Magnitudes, Objective

# The share by which coordinates are moved, to see how large the numbers are that they enter.
NUDGE = 2.0**-20
# Single precision has 29 bits fewer than double.
SINGLE_COARSENESS = 2.0**29
# Moves that are within rounding: a share of the coordinate, and the move from a coordinate of 0.
LAST_PLACES = 2.0**-51
OFF_ZERO = 1e-150
# A certificate within this many times what rounding can feign is taken to be rounding.
ROUNDING_MARGIN = 100


@dataclass(frozen=True)
class Evaluation:
    """Points z = (x, y), in rows, with F there, and the gradient of its smooth part."""

    z: Array
    value: Array
    gradient: Array
    # How much coarser than double precision the objective computes.
    coarseness: float
    # The size of the proximal terms within `value`.
    term_sizes: Array


class Difference(NamedTuple):
    # F(end) − F(start).
    value: Array
    # A bound on the error of that.
    error: Array


class Shortfall(NamedTuple):
    """How much a player could still gain."""

    # By the certificate.
    certified: Array
    # What rounding can hide besides.
    rounding: Array

    @property
    def total(self) -> Array:
        return np.asarray(self.certified + self.rounding)


def evaluate(objective: Objective, x: Array, y: Array) -> Evaluation:
    smooth_value = np.asarray(objective.value(x, y))
    gradient = np.hstack(objective.gradient(x, y))
    is_single = np.float32 in (smooth_value.dtype, gradient.dtype)
    X, Y = sides_of(objective._problem)
    return Evaluation(
        z=np.hstack([x, y]),
        value=whole_value((X, Y), x, y, smooth_value.astype(float)),
        gradient=gradient.astype(float, copy=False),
        coarseness=SINGLE_COARSENESS if is_single else 1.0,
        term_sizes=abs(term_value(X, x)) + abs(term_value(Y, y)),
    )


def gradient_in_z(objective: Objective, z: Array) -> Array:
    """∇ₓF and ∇ᵧF side by side, at rows of z = (x, y)."""
    x, y = split(z, objective.X.dim)
    return np.hstack(objective.gradient(x, y))


def declared_magnitudes(objective: Objective, one: Evaluation, other: Evaluation) -> Magnitudes:
    """From the problem's constants. It costs nothing, but gives every coordinate the largest one's units."""
    constants = own_constants(objective._problem)
    length = np.sqrt(np.maximum(dot(one.z, one.z), dot(other.z, other.z)))
    size = constants.gradient_bound + constants.smoothness * length
    return Magnitudes(0.0, np.broadcast_to(size[:, None], one.z.shape))


def measured_magnitudes(objective: Objective, at: Evaluation) -> Magnitudes:
    """From the gradient's response to a small relative change of x, and then of y."""
    x_dim = objective.X.dim
    of_value, of_gradient = objective._draw_magnitudes(at.z[:, :x_dim], at.z[:, x_dim:])
    coordinates = np.arange(at.z.shape[1])
    # Irregular shares keep what cancels in the gradient from cancelling in its response.
    signs = (-1.0) ** coordinates
    shares = np.random.default_rng(0).uniform(0.5, 2, len(coordinates)) * signs
    for moving in (coordinates < x_dim, coordinates >= x_dim):
        nudged = gradient_in_z(objective, at.z * (1 + NUDGE * shares * moving))
        of_gradient = of_gradient + abs(nudged - at.gradient) / NUDGE
    return Magnitudes(of_value, of_gradient)


def by_values(start: Evaluation, end: Evaluation, magnitudes: Magnitudes) -> Difference:
    """F(end) − F(start), by subtraction."""

    def magnitude(at: Evaluation) -> Array:
        from_gradient = dot(abs(at.gradient) + magnitudes.gradient, abs(at.z))
        return np.asarray(abs(at.value) + at.term_sizes + magnitudes.value + from_gradient)

    error = ROUNDING * start.coarseness * (magnitude(start) + magnitude(end))
    return Difference(end.value - start.value, error)


def by_slopes(objective: Objective, start: Evaluation, end: Evaluation, magnitudes: Magnitudes) -> Difference:
    """F(end) − F(start) by Simpson's rule, or by the values where those are the surer. Each checks the other."""
    integral = _simpson(objective, start, end, magnitudes)
    subtracted = by_values(start, end, magnitudes)
    disagreement = abs(integral.value - subtracted.value)
    clash = disagreement > integral.error + subtracted.error
    value = np.where(clash | (subtracted.error < integral.error), subtracted.value, integral.value)
    clash_error = disagreement + integral.error + subtracted.error
    error = np.where(clash, clash_error, np.minimum(integral.error, subtracted.error))
    return Difference(value, error)


def _simpson(objective: Objective, start: Evaluation, end: Evaluation, magnitudes: Magnitudes) -> Difference:
    middle = (start.z + end.z) / 2
    move = end.z - start.z
    at_middle = gradient_in_z(objective, middle)
    mean_gradient = (start.gradient + 4 * at_middle + end.gradient) / 6
    slope = tangential(Product(objective.X, objective.Y), middle, mean_gradient)
    value = dot(slope, move)

    # The distance between the trapezoid and midpoint rules is zero for a quadratic, and covers a kink.
    rule_error = abs(start.gradient - 2 * at_middle + end.gradient) / 2
    sizes = magnitudes.gradient + abs(start.gradient) + abs(end.gradient)
    error = dot(rule_error + ROUNDING * start.coarseness * sizes, abs(move))

    sides = sides_of(objective._problem)
    for player in Player:
        own = player.columns(objective._problem)
        change = _tangential_change(sides[player], start.z[:, own], end.z[:, own])
        value = value + player.sign * change.amount
        error = error + ROUNDING * change.magnitude
    return Difference(value, error)


def _tangential_change(side: Domain, start: Array, end: Array) -> TermChange:
    """That of the side's term, less what its slope makes of the rounding in the sum of a simplex's weights."""
    change = term_change(side, start, end)
    if not isinstance(side, Penalised):
        return change
    middle = (start + end) / 2
    slope = side.term.subgradient(middle)
    constant = slope - tangential(side, middle, slope)
    return TermChange(change.amount - dot(constant, end - start), change.magnitude)


def with_least_slope(objective: Objective, at: Evaluation, pooled: bool = False) -> Evaluation:
    """`at`, with the least slope that each coordinate shows within rounding of it. If `pooled`, it has one row, with
    the least mean slope of all the rows.

    At a kink, such as an ℓ₁ term's, the subgradient that a problem happens to return certifies nothing.
    """
    nudge = np.where(at.z == 0, OFF_ZERO, LAST_PLACES * abs(at.z))
    with np.errstate(all="ignore"):
        above = gradient_in_z(objective, at.z + nudge)
        below = gradient_in_z(objective, at.z - nudge)
    slopes = np.array([at.gradient, above, below])
    if pooled:
        slopes = slopes.mean(axis=1, keepdims=True)
    nearest_zero = np.clip(0.0, np.fmin.reduce(slopes), np.fmax.reduce(slopes))
    return replace(at, z=at.z[: len(nearest_zero)], gradient=nearest_zero)


def shortfall(objective: Objective, at: Evaluation, player: Player, magnitudes: Magnitudes) -> Shortfall:
    """How much the player could still gain at each row, while the other stays."""
    own = player.columns(objective._problem)
    domain = sides_of(objective._problem)[player]
    sigma = objective._sigmas[player]
    point = at.z[:, own]
    gradient = at.gradient[:, own] if player is Player.X else -at.gradient[:, own]
    sizes = at.coarseness * (magnitudes.gradient[:, own] + abs(gradient))
    rounding = resolution(domain, point, gradient, sigma, sizes)
    certified = 2 * abs(suboptimality(domain, point, gradient, sigma))
    # A point outside the domain can gain more than any inside, which no certificate bounds.
    return Shortfall(np.where(domain.contains(point), certified, np.inf), rounding)


def joint_shortfall(objective: Objective, for_x: Evaluation, for_y: Evaluation, magnitudes: Magnitudes) -> Shortfall:
    """What x could still gain at `for_x`, and y at `for_y`, together."""
    in_x = shortfall(objective, for_x, Player.X, magnitudes)
    in_y = shortfall(objective, for_y, Player.Y, magnitudes)
    return Shortfall(in_x.certified + in_y.certified, in_x.rounding + in_y.rounding)
