"""Seeded points and draws to try a problem on."""

import numpy as np

from .._base.arrays import Array
from .._contracts.problem import Problem
from .._geometry.domain import Domain

POINTS = 100


class Probe:
    """Two sets of points inside each domain, from near its centre to near its edge, and a draw for each."""

    def __init__(self, problem: Problem) -> None:
        rng = np.random.default_rng(0)
        self.x, self.other_x, self.y, self.other_y = (
            _inside(d, rng) for d in (problem.X, problem.X, problem.Y, problem.Y)
        )
        draws = np.asarray(problem.sample(rng, min(POINTS, problem.max_draws() or POINTS)))
        self.draws = draws[np.arange(POINTS) % len(draws)]


def _inside(domain: Domain, rng: np.random.Generator) -> Array:
    edge = domain.project(domain.centre + domain.size("euclidean") * rng.standard_normal((POINTS, domain.dim)))
    return np.asarray(domain.centre + rng.uniform(0.05, 0.95, (POINTS, 1)) * (edge - domain.centre))
