"""Seeded points and draws to try a problem on."""

import numpy as np

from .._base.arrays import Array
from .._contracts.problem import Problem
from .._geometry.domain import Domain
from .._geometry.penalised import bare
from .._geometry.product import leaves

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


def scattered(domain: Domain, rng: np.random.Generator) -> Array:
    """Moves that reach beyond the domain's edge. Where it has none, they are of length about 1."""
    parts = leaves(bare(domain)) if domain.size() == np.inf else [domain]
    sizes = [part.size("euclidean") if part.size() < np.inf else part.dim**-0.5 for part in parts]
    return np.asarray(np.repeat(sizes, [part.dim for part in parts]) * rng.standard_normal((POINTS, domain.dim)))


def _inside(domain: Domain, rng: np.random.Generator) -> Array:
    edge = domain.project(domain.centre + scattered(domain, rng))
    return np.asarray(domain.centre + rng.uniform(0.05, 0.95, (POINTS, 1)) * (edge - domain.centre))
