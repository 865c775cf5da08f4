"""Strong, primal and weak risk, on the population."""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array
from .._base.errors import SolverError
from .._objectives.objective import Objective

# A risk further below zero than this share of F is no rounding error.
IMPOSSIBLE = 1e-7


@dataclass(frozen=True)
class Risks:
    strong: Array
    primal: Array
    # How far either may be from the truth, beyond rounding. Zero where there are closed forms.
    error: Array


def measure(population: Objective, value: float, x: Array, y: Array) -> Risks:
    """The risks of each row. `value` is min max F."""
    best_x, best_y = population.best_x(y), population.best_y(x)
    upper, lower = population.value(x, best_y), population.value(best_x, y)
    scale = np.maximum(1.0, np.maximum(abs(upper), abs(lower)))
    if not (np.minimum(upper - value, value - lower) >= -IMPOSSIBLE * scale).all():
        raise SolverError(
            "the problem's best responses or saddle point are wrong, for a risk came out negative or NaN; "
            "run `saddlebench check` on it"
        )
    error = population._sampling_error(x, y, best_x, best_y)
    if not has_closed_forms(population):
        error = error + 2 * population._tolerance * scale
    return Risks(np.maximum(upper - lower, 0.0), np.maximum(upper - value, 0.0), error)


def has_closed_forms(objective: Objective) -> bool:
    return type(objective).best_x is not Objective.best_x and type(objective).best_y is not Objective.best_y


def weak_terms(population: Objective, x: Array, y: Array) -> Array:
    """u = F(x, y') − F(x', y) for each row, where x' and y' do best against all the rows. Their mean is the
    weak risk of these points."""
    best_x, best_y = (np.repeat(best, len(x), axis=0) for best in population._best_against_all(x, y))
    return np.asarray(population.value(x, best_y) - population.value(best_x, y))
