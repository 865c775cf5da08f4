"""Checks of a problem: its sampler, its gradients, and the closed forms that it supplies."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._base.arrays import Array, Pair, dot
from .._contracts.problem import Problem, empirical_of, one_draw, population_of
from .._objectives.composite import why_no_gap
from .._objectives.differences import flattest, probed_terms, shortfall, visit
from .._objectives.objective import Objective
from .._objectives.sampled import SampledObjective
from .._registry.configure import Configured
from .constants import check_bounds, check_curvature
from .finding import Fault, Finding, attempt, no_global_randomness
from .geometry import check_domains, check_terms
from .probe import Probe

WIDTH = 1e-5
POPULATION_DRAWS, STANDARD_ERRORS = 4000, 6


def check_problem(problem: Configured) -> Iterator[Finding]:
    # Each later check presumes these, and would only repeat their fault in other words.
    basic: dict[str, Callable[[Problem], None]] = {"domains": check_domains, "proximal terms": check_terms}
    basic |= {"determinism": _determinism, "independence": _independence, "gradients": _gradients}
    later = {"convexity": check_curvature, "constants": check_bounds, "population": _population}
    later |= {"empirical problem": _empirical, "best responses": _best_responses}
    for name, check in (basic | later).items():
        yield (finding := attempt(problem.label, name, partial(check, problem.plugin)))
        if finding.fault and name in basic:
            return


def _determinism(problem: Problem) -> None:
    with no_global_randomness("Draw from the rng that sample is given."):
        one, two = Probe(problem), Probe(problem)
        values = [problem.loss(each.x, each.y, each.draws) for each in (one, two)]
    if not np.array_equal(one.draws, two.draws) or not np.array_equal(values[0], values[1], equal_nan=True):
        raise Fault(
            "one seed gives different draws or losses. Draw from the rng that sample is given, and nowhere else."
        )


def _independence(problem: Problem) -> None:
    probe = Probe(problem)
    given = probe.x.copy(), probe.y.copy(), probe.draws.copy()
    results = problem.loss(*given), *problem.gradient(*given)
    if not all(map(np.array_equal, given, (probe.x, probe.y, probe.draws))):
        raise Fault("loss or gradient writes into its arguments. Work on copies.")
    if (shapes := tuple(map(np.shape, results))) != (wanted := ((len(probe.x),), probe.x.shape, probe.y.shape)):
        raise Fault(f"loss and gradient must return the shapes {wanted}, not {shapes}.")
    few = tuple(each[:2] for each in given)
    for whole, part in zip(results, (problem.loss(*few), *problem.gradient(*few)), strict=True):
        if not np.isfinite(whole).all():
            raise Fault("loss or gradient is not finite inside the domain.")
        if not np.allclose(whole[:2], part, rtol=1e-9, atol=1e-12 * abs(whole).max()):
            raise Fault("a row's loss or gradient depends on the other rows. Give axis=-1 to every sum, mean and norm.")


def _gradients(problem: Problem) -> None:
    probe = Probe(problem)
    _differences(
        probe,
        lambda x, y: problem.loss(x, y, probe.draws),
        problem.gradient(probe.x, probe.y, probe.draws),
        "loss",
    )
    rows = np.arange(len(probe.x))[::-1].copy()
    shortcut = problem.gradient_at(probe.x, probe.y, probe.draws[rows], rows)
    wanted = np.hstack(problem.gradient(probe.x, probe.y, probe.draws))
    if not np.allclose(np.hstack(shortcut), wanted, rtol=1e-9, atol=1e-12 * abs(wanted).max()):
        raise Fault("gradient_at(x, y, draws, rows) differs from gradient(x, y, draws[rows]). Make them agree.")
    if (compiled := problem.row_gradient()) is not None:
        found, wanted = (np.hstack(each(probe.x, probe.y, probe.draws)) for each in (compiled, problem.gradient))
        if not np.allclose(found, wanted, rtol=1e-9, atol=1e-12 * abs(wanted).max()):
            raise Fault(
                "row_gradient() differs from gradient. Its kernel must agree, and set every entry, not add to it."
            )


def _differences(probe: Probe, value: Callable[[Array, Array], Array], gradient: Pair, name: str) -> None:
    x, y, dx, dy = probe.x, probe.y, probe.other_x - probe.x, probe.other_y - probe.y
    for side, slope, (ux, uy) in (("x", dot(gradient[0], dx), (dx, 0)), ("y", dot(gradient[1], dy), (0, dy))):
        measured = (value(x + WIDTH * ux, y + WIDTH * uy) - value(x - WIDTH * ux, y - WIDTH * uy)) / (2 * WIDTH)
        room = 1e-5 * abs(measured).max() + 1e-14 * abs(value(x, y)).max() / WIDTH
        # A loss with kinks may be differenced across one at a rare point.
        if np.mean(~(abs(slope - measured) <= room)) > 0.02:
            flipped = np.mean(abs(slope + measured) <= room) > 0.9
            cause = (
                "has the wrong sign; return ∇F itself, negating neither part"
                if flipped
                else "does not match; look for a missing term or factor"
            )
            row = int(np.argmax(abs(slope - measured)))
            raise Fault(
                f"the gradient in {side} {cause}. Along one direction it gives {slope[row]:.6g}, and finite "
                f"differences of {name} give {measured[row]:.6g}."
            )


def _population(problem: Problem) -> None:
    probe, population = Probe(problem), population_of(problem)
    _differences(probe, population.value, population.gradient(probe.x, probe.y), "the population's value")
    # The point is repeated for every draw.
    each = max(one_draw(problem).nbytes, 8 * (problem.X.dim + problem.Y.dim))
    rng, size = np.random.default_rng(1), max(16, min(POPULATION_DRAWS, 10**8 // each))
    draws = problem.sample(rng, min(size, problem.max_draws() or size))
    scale = abs(population.value(probe.x, probe.y)).max()
    for x, y in zip(probe.x[:4], probe.y[:4], strict=True):
        rows = np.tile(x, (len(draws), 1)), np.tile(y, (len(draws), 1)), draws
        losses, exact = problem.loss(*rows), float(population.value(x[None], y[None])[0])
        room = STANDARD_ERRORS * losses.std() / np.sqrt(len(draws)) + 1e-9 * scale
        if abs(losses.mean() - exact) > room:
            raise Fault(
                f"the population has F = {exact:.6g} where {len(draws)} draws average {losses.mean():.6g}. Make "
                "population() or support() agree with sample()."
            )
    if population.bilinear:
        middle = (probe.y + probe.other_y) / 2
        at = [population.gradient(x, y)[0] for x in (probe.x, probe.other_x) for y in (probe.y, middle, probe.other_y)]
        if not np.allclose(at[0] - at[1], at[4] - at[5], atol=1e-8 * abs(np.array(at)).max()):
            raise Fault(
                "the population says bilinear = True, but its coupling is not. Remove that, or weak risks are wrong."
            )
    if population.linear_in_y:
        at = [population.gradient(probe.x, y)[0] for y in (probe.y, (probe.y + probe.other_y) / 2, probe.other_y)]
        if not np.allclose(at[0] + at[2], 2 * at[1], atol=1e-8 * abs(np.array(at)).max()):
            raise Fault(
                "the population says linear_in_y = True, but its coupling is not. Remove that, or weak risks are wrong."
            )


def _sample_objective(problem: Problem) -> tuple[Objective, Array]:
    rng = np.random.default_rng(2)
    draws = np.stack([problem.sample(rng, 24) for _ in range(4)], axis=1)
    return empirical_of(problem, iter(np.array_split(draws.copy(), 2))), draws


def _empirical(problem: Problem) -> None:
    (empirical, draws), probe = _sample_objective(problem), Probe(problem)
    x, y, plain = probe.x[:4], probe.y[:4], SampledObjective.of_samples(problem, draws)
    for got, wanted in zip(
        (empirical.value(x, y), *empirical.gradient(x, y)),
        (plain.value(x, y), *plain.gradient(x, y)),
        strict=True,
    ):
        if not np.allclose(got, wanted, rtol=1e-8, atol=1e-10 * abs(wanted).max()):
            raise Fault(
                "empirical() is not the mean of loss and gradient over the draws in all its chunks. Make them agree."
            )


def _best_responses(problem: Problem) -> None:
    probe = Probe(problem)
    x, y, no_gap = probe.x[:4], probe.y[:4], why_no_gap(problem)
    for name, objective in (
        ("population", population_of(problem)),
        ("empirical problem", _sample_objective(problem)[0]),
    ):
        saddle_x, saddle_y = objective.saddle()
        at_saddle = visit(objective, saddle_x, saddle_y)
        # Without a gap there may be no best responses, and the saddle point is judged beside the probe's points.
        best_x, best_y = (x[::-1], y[::-1]) if no_gap else (objective.best_x(y), objective.best_y(x))
        lower, upper = visit(objective, best_x, y), visit(objective, x, best_y)
        room = 1e-6 * abs(upper.value - lower.value).max()
        for what, side, point, site in (
            ("best_x", 0, best_x, lower),
            ("best_y", 1, best_y, upper),
            ("saddle", 0, saddle_x, at_saddle),
            ("saddle", 1, saddle_y, at_saddle),
        )[2 if no_gap else 0 :]:
            if not (domain := (problem.X, problem.Y)[side]).contains(point).all():
                raise Fault(
                    f"{what} of the {name} is outside the domain {domain!r}. Take the constraints into account."
                )
            excess, rounding = shortfall(objective, flattest(objective, site), side, probed_terms(objective, site))
            if not (excess <= room + 100 * rounding).all():
                raise Fault(
                    f"{what} of the {name} is not optimal, by up to {excess.max():.2g}. Mend it, or remove it to "
                    "use the generic solver."
                )
