"""The statistical limit: the law that n × SAA's strong risk tends to."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import Array, Pair
from .._contracts.problem import Problem, population_of
from .._geometry.faces import NoFace, face_of
from .._geometry.product import Product, simplex_mask
from .._objectives.certificates import ROUNDING
from .._objectives.composite import sides_of, why_no_gap
from .._objectives.constants import own_constants
from .._objectives.objective import unit_step
from .._objectives.optimum import optimum_of

DIFFERENCE = 1e-5
# Forward and backward differences must give one limit, to this share.
AGREEMENT = 1e-3
# The Hessian and the covariance are dense, and are decomposed.
MAX_DIMENSION = 2500


class NoLimit(Exception):
    """The message completes "There is no statistical limit, since"."""


def limit_weights(problem: Problem, x: Array, y: Array) -> Array:
    """The weights of the limiting χ² mixture at the saddle point (x, y); their sum is the limit."""
    z = np.concatenate([x, y])
    if why_no_gap(problem):
        raise NoLimit("a curvature is zero")
    if len(z) > MAX_DIMENSION:
        raise NoLimit(f"it is computed for at most {MAX_DIMENSION:,} coordinates, and there are {len(z):,}")
    if optimum_of(population_of(problem)).doubtful:
        raise NoLimit("the saddle point is not certified")
    gradient, covariance = _gradient(problem, z[None])[0], None
    for widths in _widths(problem, z):
        forward, backward = _one_sided(problem, z, widths)
        central = (forward + backward) / 2
        if (whitener := _whitener(problem, z, gradient, central)) is None:
            continue
        covariance = problem.covariance(x, y) if covariance is None else covariance
        # Two differences of a few units in the last place can agree by chance, so rounding is added to one.
        rounding = np.diag(ROUNDING * (abs(gradient) + abs(z) @ abs(central)) / widths)
        spread = whitener.T @ covariance @ whitener / 2
        doubt = abs(np.sum((whitener.T @ _symmetric(forward - backward, len(x)) @ whitener) * spread))
        doubt += np.sum((whitener.T @ rounding @ whitener) * spread)
        if doubt <= AGREEMENT * np.trace(spread):
            return np.maximum(np.linalg.eigvalsh(spread), 0.0)
    raise NoLimit("finite differences do not settle the curvature at the saddle point")


def _symmetric(jacobian: Array, dim: int) -> Array:
    """∇²ₓₓF and −∇²ᵧᵧF, on the diagonal of one matrix."""
    signs = np.where(np.arange(len(jacobian)) < dim, 1.0, -1.0)
    return np.asarray((jacobian + jacobian.T) * (signs + signs[:, None]) / 4)


def _whitener(problem: Problem, z: Array, gradient: Array, jacobian: Array) -> Array | None:
    """W with WWᵀ the inverse Hessian on the active faces. None if the differences miss a declared curvature."""
    constants, dim, whiteners = own_constants(problem), problem.X.dim, []
    hessians, (X, Y) = _symmetric(jacobian, dim), sides_of(problem)
    for domain, own, sign, sigma, padding in (
        (X, slice(dim), 1, constants.sigma_x, (0, problem.Y.dim)),
        (Y, slice(dim, None), -1, constants.sigma_y, (dim, 0)),
    ):
        try:
            basis, bend = face_of(domain, z[own], sign * gradient[own], unit_step(population_of(problem)))
        except NoFace:
            raise NoLimit("the saddle point lies where a constraint or a kink is just about to act") from None
        hessian = basis.T @ hessians[own, own] @ basis + bend
        # With a unit diagonal the eigenvalues do not depend on the coordinates' units.
        units = np.sqrt(np.where(np.diag(hessian) > 0, np.diag(hessian), np.inf))
        values, vectors = np.linalg.eigh(hessian / units / units[:, None])
        # Without declared curvature, only what stands clear of the differences' own error counts.
        if sigma <= 0 and (not values.size or values[0] <= 1e-9):
            raise NoLimit("a curvature is zero")
        if not (values > 0).all():
            return None
        whiteners.append(np.pad(basis / units @ vectors / np.sqrt(values), [padding, (0, 0)]))
    return np.hstack(whiteners)


def gradient_jacobian(problem: Problem, z: Array) -> Array:
    """Central differences of the population's gradient."""
    forward, backward = _one_sided(problem, z, next(_widths(problem, z)))
    return np.asarray((forward + backward) / 2)


def _widths(problem: Problem, z: Array) -> Iterator[Array]:
    """Widths for the differences, the likeliest first. Narrow ones drown in rounding, and wide ones miss bends."""
    on_simplex, sides = simplex_mask(Product(problem.X, problem.Y)), (problem.X, problem.Y)
    sizes = [domain.size() if domain.size() < np.inf else float(np.linalg.norm(z)) or 1.0 for domain in sides]
    # A point's own length gives the units, unless it is the origin in all but rounding.
    lengths = [float(np.linalg.norm(side)) for side in np.split(z, [problem.X.dim])]
    lengths = [length if length > 1e-9 * size else 1e-2 * size for length, size in zip(lengths, sizes, strict=True)]
    for share, scales in ((DIFFERENCE, lengths), (3e-4, sizes), (1e-8, lengths)):
        # An entropy bends on the scale of the weight itself.
        yield share * np.where(on_simplex, np.maximum(z, 1e-12), np.repeat(scales, [side.dim for side in sides]))


def _one_sided(problem: Problem, z: Array, widths: Array) -> Pair:
    here, above, below = (_gradient(problem, at) for at in (z[None], z + np.diag(widths), z - np.diag(widths)))
    return (above - here) / widths[:, None], (here - below) / widths[:, None]


def _gradient(problem: Problem, z: Array) -> Array:
    return np.hstack(population_of(problem).gradient(*np.hsplit(z, [problem.X.dim])))
