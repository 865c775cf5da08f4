"""Strong, primal and weak risk on the population, with bounds on their errors."""

from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array
from .._base.errors import SolverError
from .._objectives.differences import (
    Site,
    Terms,
    by_slopes,
    by_values,
    declared_terms,
    flattest,
    probed_terms,
    shortfall,
    visit,
)
from .._objectives.objective import Objective, best_against_all, sampling_error, sharpen
from .._objectives.optimum import optimum_of

# A risk whose quick bound exceeds this share of it is measured again, with care.
PRECISE = 1e-5
# A risk is measurable above this many times the bound on its numerical error.
MARGIN = 100


@dataclass(frozen=True)
class Risks:
    strong: Array
    primal: Array
    # How far either may be from the true population's, where draws stand in for that.
    error: Array
    # How far either may be off through rounding and inexact solvers; inf where nothing is certified.
    numerical: Array


def absent(count: int) -> Risks:
    """Where there is no gap."""
    return Risks(*np.full((4, count), np.nan))


def measure(population: Objective, value: float, x: Array, y: Array) -> Risks:
    """The risks of each row. `value` is min max F."""
    best_x, best_y = population.best_x(y), population.best_y(x)
    optimum = optimum_of(population)
    upper, lower = visit(population, x, best_y), visit(population, best_x, y)
    with np.errstate(invalid="ignore"):
        terms = declared_terms(population, lower, upper)
        strong, numerical = by_values(lower, upper, terms)
        numerical += sum(_unsolved(population, lower, upper, terms))
    numerical += optimum.error + abs(value - optimum.value)
    primal = upper.value - value
    if (rough := ~(numerical <= PRECISE * np.minimum(primal, strong))).any():
        strong[rough], primal[rough], numerical[rough] = _with_care(
            population, *(a[rough] for a in (x, y, best_x, best_y))
        )
    if not np.isfinite(strong + primal).all() or (np.minimum(primal, strong - primal) < -1e3 * numerical).any():
        raise SolverError(
            "the problem's best responses or saddle point are wrong, for a risk came out negative or NaN; "
            "run `saddlebench check` on it"
        )
    # A risk below zero is itself proof of an error that large.
    numerical = np.maximum(np.where(np.isnan(numerical), np.inf, numerical), -np.minimum(primal, strong - primal))
    error = sampling_error(population, x, y, best_x, best_y)
    return Risks(np.maximum(strong, 0.0), np.maximum(primal, 0.0), error, numerical)


def _with_care(population: Objective, x: Array, y: Array, best_x: Array, best_y: Array) -> tuple[Array, Array, Array]:
    """Strong risk, primal risk and their bound, from the three legs that lead from (x, y) to the two best
    responses and to the saddle point."""
    here, optimum = visit(population, x, y), optimum_of(population)
    upper = visit(population, x, sharpen(population, 1, best_y, x))
    lower = visit(population, sharpen(population, 0, best_x, y), y)
    terms = probed_terms(population, here)
    terms = Terms(terms.value, np.maximum(terms.gradient, optimum.terms.gradient))
    (up, up_error), (down, down_error), (across, across_error) = (
        by_slopes(population, here, end, terms) for end in (upper, lower, optimum.site)
    )
    unsolved = sum(_unsolved(population, flattest(population, lower), flattest(population, upper), terms))
    return up - down, up - across, up_error + down_error + across_error + unsolved + optimum.gap


def weak_terms(population: Objective, x: Array, y: Array) -> Array:
    """u = F(x, y') − F(x', y) for each row, where x' and y' do best against all the rows. Their mean is the
    weak risk of these points, and the mean of the rows' `numerical` serves as its bound."""
    lower, upper = _against_all(population, x, y, sharp=False)
    with np.errstate(invalid="ignore"):
        terms = declared_terms(population, lower, upper)
        weak, error = by_values(lower, upper, terms)
        pooled = (replace(s, z=s.z[:1], gradient=s.gradient.mean(axis=0, keepdims=True)) for s in (lower, upper))
        unsolved = sum(_unsolved(population, next(pooled), next(pooled), Terms(0.0, terms.gradient[:1])))
        if error.mean() + unsolved <= PRECISE * weak.mean():
            return weak
    here, (lower, upper) = visit(population, x, y), _against_all(population, x, y, sharp=True)
    terms = probed_terms(population, here)
    weak = by_slopes(population, here, upper, terms)[0] - by_slopes(population, here, lower, terms)[0]
    lower, upper = (flattest(population, site, pooled=True) for site in (lower, upper))
    (excess,), _ = _unsolved(population, lower, upper, Terms(0.0, terms.gradient[:1]))
    if not excess <= PRECISE * weak.mean():
        allowed = measure(population, optimum_of(population).value, x, y).numerical.mean()
        if not excess <= 10 * allowed:
            raise SolverError(f"the best responses for the weak risk are certified only to {excess:.1e}")
    return np.asarray(weak)


def _against_all(population: Objective, x: Array, y: Array, sharp: bool) -> tuple[Site, Site]:
    best_x, best_y = (
        np.repeat(best_against_all(population, side, others, sharp), len(x), axis=0)
        for side, others in enumerate((y, x))
    )
    return visit(population, best_x, y), visit(population, x, best_y)


def _unsolved(population: Objective, lower: Site, upper: Site, terms: Terms) -> Array:
    """The two parts of `shortfall`, summed over the best responses in x, at `lower`, and in y, at `upper`."""
    return np.asarray(np.add(shortfall(population, lower, 0, terms), shortfall(population, upper, 1, terms)))
