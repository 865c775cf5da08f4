"""The risks of given points, as `score` reports them."""

from typing import Any

from .._base.arrays import Array
from .._base.values import plain
from .._contracts.problem import Problem, population_of
from .._objectives.objective import estimated_from
from .._objectives.optimum import optimum_of
from .risks import MARGIN, measure, weak_terms


def scores(problem: Problem, x: Array, y: Array) -> dict[str, Any]:
    """As JSON values. "unmeasurable" marks the risks that are not well above their bound, which is null if infinite."""
    population = population_of(problem)
    risks = measure(population, optimum_of(population).value, x, y)
    weak, weak_bound = max(float(weak_terms(population, x, y).mean()), 0.0), float(risks.numerical.mean())
    unmeasurable = {
        "strong": ~(risks.strong > MARGIN * risks.numerical),
        "primal": ~(risks.primal > MARGIN * risks.numerical),
        "weak": not weak > MARGIN * weak_bound,
    }
    rest = {"weak": weak, "weak_numerical": weak_bound, "unmeasurable": unmeasurable}
    return dict(plain({**vars(risks), **rest, "estimated_from": estimated_from(population)}))
