"""The work itself. Each job is a pure function of its arguments."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from .._base.arrays import Array, Pair
from .._base.errors import explain
from .._compile.kernel import start_up
from .._contracts.method import Method
from .._contracts.metric import Metric
from .._contracts.problem import Problem, population_of
from .._contracts.seeds import Seeds
from .._contracts.task import Task, Unbatched
from .._measuring import risks
from .._measuring.survey import survey
from .._store.entry import Entry
from .._store.repetitions import METRIC, failed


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
    return Entry({"failures": [failure for single in singles for failure in single.facts["failures"]]}, arrays)


def solve(problem: Problem, method: Method, n: int, seeds: Seeds) -> tuple[Pair, int, float]:
    """A method's points, its gradients a repetition, and its seconds without drawing and compiling."""
    task = Task(problem, n, seeds, method.one_pass)
    started = time.perf_counter() - start_up.seconds
    try:
        answer = method.solve(task if method.lockstep else cast(Task, Unbatched(task)))
        seconds = time.perf_counter() - start_up.seconds - started - task._sample.seconds
    finally:
        task._close()
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise TypeError(f"solve must return the pair (x, y), not {type(answer).__name__}")
    x, y = (np.array(part if method.lockstep else [part], np.float64) for part in answer)
    if (x.shape, y.shape) != task._shapes:
        raise ValueError(f"solve must return x and y shaped {task._shapes}, not {x.shape, y.shape}")
    return (x, y), task._gradients, max(seconds, 0.0)


def _run_and_score(problem: Problem, method: Method, n: int, seeds: Seeds, value: float) -> Entry:
    (x, y), gradients, seconds = solve(problem, method, n, seeds)
    reps = np.array(seeds.reps)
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
        arrays |= {"gradients": np.full(len(x), gradients), "seconds": np.full(len(x), seconds / len(reps))}
        arrays |= {METRIC + name: _one_each(values, x) for name, values in problem.metrics(x.copy(), y.copy()).items()}
    return Entry({"failures": failures}, arrays)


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
