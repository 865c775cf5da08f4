"""The statistical limit: the law that n × SAA's strong risk tends to."""

import numpy as np

from .._base.arrays import Array
from .._contracts.problem import Problem, population_of
from .._geometry.domains import simplex_mask
from .._geometry.product import Product
from .._objectives.constants import own_constants

DIFFERENCE = 1e-5


def limit_weights(problem: Problem, x: Array, y: Array) -> Array | None:
    """The weights of the limiting χ² mixture at the saddle point (x, y); their sum is the limit.

    None where F has no curvature along some direction that the active constraints leave free.
    """
    population, constants = population_of(problem), own_constants(problem)
    gradient = population.gradient(x[None], y[None])
    jacobian = gradient_jacobian(problem, np.concatenate([x, y]))
    dim, whiteners = len(x), []
    sides = (
        (problem.X, x, gradient[0][0], jacobian[:dim, :dim], constants.sigma_x, (0, len(y))),
        (problem.Y, y, -gradient[1][0], -jacobian[dim:, dim:], constants.sigma_y, (dim, 0)),
    )
    for domain, point, slope, hessian, sigma, padding in sides:
        basis, bend = domain.face(point, slope)
        values, vectors = np.linalg.eigh(basis.T @ ((hessian + hessian.T) / 2 + np.diag(bend)) @ basis)
        # Without declared curvature, only what stands clear of the differences' own error counts.
        noise = 0.0 if sigma > 0 else 1e-9 * max(abs(jacobian).max(), abs(slope).max())
        if (values <= noise).any() or (sigma <= 0 and not values.size):
            return None
        whiteners.append(np.pad(basis @ vectors / np.sqrt(values), [padding, (0, 0)]))
    whitener = np.hstack(whiteners)
    return np.maximum(np.linalg.eigvalsh(whitener.T @ problem.covariance(x, y) @ whitener) / 2, 0.0)


def gradient_jacobian(problem: Problem, z: Array) -> Array:
    """Central differences of the population's gradient."""
    on_simplex = simplex_mask(Product(problem.X, problem.Y))
    # An entropy bends on the scale of the weight itself.
    widths = DIFFERENCE * np.where(on_simplex, np.maximum(z, 1e-12), np.maximum(abs(z), 1.0))
    above, below = (
        np.hstack(population_of(problem).gradient(*np.hsplit(z + sign * np.diag(widths), [problem.X.dim])))
        for sign in (1, -1)
    )
    return np.asarray((above - below) / (2 * widths[:, None]))
