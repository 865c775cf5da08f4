"""Everything that is known of a problem before any method runs."""

from dataclasses import asdict
from typing import Any

from .._base.values import plain
from .._contracts.problem import Problem, one_draw, population_of
from .._objectives.constants import geometry_of, own_constants
from .audit import audit
from .limit import limit_weights
from .risks import measure


def survey(problem: Problem) -> dict[str, Any]:
    """The saddle point, the limit, the constants and the audit, as JSON values."""
    population = population_of(problem)
    x, y = population.saddle()
    value = float(population.value(x, y)[0])
    at_saddle = measure(population, value, x, y)
    weights = limit_weights(problem, x[0], y[0])
    constants = own_constants(problem)
    own = {
        "value": value,
        "x": x[0],
        "y": y[0],
        "gap": at_saddle.strong[0],
        "limit": None if weights is None else weights.sum(),
        "limit_weights": weights,
        "estimated_from": population._estimated_from,
        "domains": [repr(problem.X), repr(problem.Y)],
        "geometry": geometry_of(problem),
        "constants": asdict(constants),
        "assumptions": audit(constants),
        "draw_bytes": one_draw(problem).nbytes,
    }
    return dict(plain({**problem.facts(), **problem.interpret(x[0], y[0], value), **own}))
