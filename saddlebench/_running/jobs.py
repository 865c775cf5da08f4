"""The work itself. Each job is a pure function of its arguments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._base.arrays import Array
from .._base.errors import explain
from .._contracts.method import Method
from .._contracts.metric import Metric
from .._contracts.problem import Problem, population_of
from .._contracts.seeds import Purpose, Seeds
from .._measuring import risks
from .._measuring.survey import survey
from .._store.entry import Entry
from .._store.repetitions import METRIC, failed
from .solving import seconds_alone, solve


def survey_job(problem: Problem) -> Entry:
    return Entry(survey(problem))


def block_job(problem: Problem, method: Method, n: int, seeds: Seeds, value: float) -> Entry:
    """Run a block of repetitions and score them. `value` is min max F."""
    if method.lockstep or len(seeds.reps) == 1:
        try:
            return _run_and_score(problem, method, n, seeds, value)
        except (Exception, SystemExit) as error:
            if len(seeds.reps) == 1:
                return failed(seeds.reps, explain(error))
    # One at a time, which also finds the guilty repetitions of a block that raised.
    singles = [block_job(problem, method, n, replace(seeds, reps=[rep]), value) for rep in seeds.reps]
    scored = [single.arrays for single in singles if len(single.arrays["reps"])] or [singles[0].arrays]
    arrays = {name: np.concatenate([each[name] for each in scored]) for name in scored[0]}
    facts = {name: fact for single in singles for name, fact in single.facts.items()}
    return Entry(facts | {"failures": [failure for single in singles for failure in single.facts["failures"]]}, arrays)


def _run_and_score(problem: Problem, method: Method, n: int, seeds: Seeds, value: float) -> Entry:
    solved = solve(problem, method, n, seeds)
    x, y, reps = solved.x, solved.y, np.array(seeds.reps)
    finite = np.isfinite(x).all(axis=1) & np.isfinite(y).all(axis=1)
    good = finite & problem.X.contains(x) & problem.Y.contains(y)
    failures = [[int(rep), "diverged: the point is not finite"] for rep in reps[~finite]]
    failures += [[int(rep), "the point is outside the domain"] for rep in reps[finite & ~good]]
    arrays = {"reps": reps[good]}
    if good.any():
        x, y = x[good], y[good]
        measured = risks.measure(population_of(problem), value, x, y)
        arrays |= {
            "x": x,
            "y": y,
            "strong": measured.strong,
            "primal": measured.primal,
            "error": measured.error,
            "numerical": measured.numerical,
        }
        costs = {"gradients": solved.gradients, "seconds": solved.seconds / len(reps), "alone": np.nan}
        if seeds.purpose == Purpose.REPORT and reps[0] == 0:
            # A method may raise on one row alone, which takes nothing from the block's points.
            with suppress(Exception):
                costs["alone"] = seconds_alone(problem, method, n, seeds, solved)
        arrays |= {name: np.full(len(x), cost) for name, cost in costs.items()}
        arrays |= {METRIC + name: _one_each(values, x) for name, values in problem.metrics(x.copy(), y.copy()).items()}
    return Entry({"failures": failures, "way": solved.way}, arrays)


def terms_job(problem: Problem, metrics: Sequence[Metric], x: Array, y: Array) -> Entry:
    """What is computed from a cell's points afterwards: the terms of the weak risk, and plugins' metrics."""
    arrays, warnings = {"weak": risks.weak_terms(population_of(problem), x, y)}, []
    for metric in metrics:
        try:
            if (values := metric.measure(problem, x.copy(), y.copy())) is not None:
                arrays[METRIC + metric.name] = _one_each(values, x)
        except Exception as error:
            warnings.append(f"The metric {metric.name} failed on {problem.name}: {explain(error)}")
    return Entry({"warnings": warnings}, arrays)


def _one_each(values: Array, points: Array) -> Array:
    if np.shape(values) != (len(points),):
        raise ValueError(f"a metric must give one value for each of {len(points)} points, not shape {np.shape(values)}")
    return np.asarray(values, np.float64)
