"""The work itself. Each job is a pure function of its arguments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._base.arrays import Array
from .._base.errors import explain
from .._contracts.method import Method
from .._contracts.metric import Metric, Sample, one_each, sees_sample, values_of
from .._contracts.problem import Problem, one_draw, population_of
from .._contracts.seeds import Purpose, Seeds
from .._contracts.trail import Trail
from .._measuring import nearness, risks
from .._measuring.survey import survey
from .._objectives.composite import why_no_gap
from .._store.entry import Entry
from .._store.repetitions import LARGE_POINT, METRIC, POINTS, failed
from .blocks import blocks
from .curves import Curves, Part, Watch
from .solving import Solved, solve, timed_alone

FARTHEST = 1e70


def survey_job(problem: Problem) -> Entry:
    """A large saddle point would be written out with every run. `describe` computes it anew."""
    return Entry(survey(problem) | dict.fromkeys(POINTS if problem.X.dim + problem.Y.dim > LARGE_POINT else ()))


def block_job(
    problem: Problem,
    method: Method,
    n: int,
    seeds: Seeds,
    value: float,
    watch: Watch | None = None,
    metrics: Sequence[Metric] = (),
) -> Entry:
    """Run a block of repetitions and score them. `value` is min max F. `metrics` serve the curves, if `watch`ed."""
    runs = _runs(problem, method, n, seeds, value, watch)
    scored = [entry.arrays for entry, _ in runs if len(entry.arrays["reps"])] or [runs[0][0].arrays]
    arrays = {name: np.concatenate([each[name] for each in scored]) for name in scored[0]}
    facts: dict[str, Any] = {"failures": [failure for entry, _ in runs for failure in entry.facts["failures"]]}
    if parts := [part for _, part in runs if part and part.good.any()]:
        facts["way"], timeline = parts[0].solved.way, None
        if seeds.purpose == Purpose.REPORT and parts[0].seeds.reps[0] == 0:
            # A method may raise on one row alone, which takes nothing from the block's points.
            with suppress(Exception):
                timeline = timed_alone(problem, method, n, parts[0].seeds, parts[0].solved).timeline
                arrays["alone"] = np.full(len(arrays["reps"]), timeline[-1, 1])
        if watch:
            curves = Curves(problem, n, value, metrics, parts).scored(method, watch, timeline)
            facts, arrays = facts | curves.facts, arrays | curves.arrays
    return Entry(facts, arrays)


def _runs(
    problem: Problem, method: Method, n: int, seeds: Seeds, value: float, watch: Watch | None
) -> list[tuple[Entry, Part | None]]:
    if method.lockstep or len(seeds.reps) == 1:
        try:
            return [
                _score(
                    problem,
                    seeds,
                    value,
                    solve(problem, method, n, seeds, Trail(n, watch.checkpoints) if watch else None),
                )
            ]
        except (Exception, SystemExit) as error:
            if len(seeds.reps) == 1:
                return [(failed(seeds.reps, explain(error)), None)]
    # One at a time, which also finds the guilty repetitions of a block that raised.
    return [run for rep in seeds.reps for run in _runs(problem, method, n, replace(seeds, reps=[rep]), value, watch)]


def _score(problem: Problem, seeds: Seeds, value: float, solved: Solved) -> tuple[Entry, Part]:
    x, y, reps = solved.x, solved.y, np.array(seeds.reps)
    # On an unbounded domain a point can grow until its risk overflows.
    finite = (abs(x) < FARTHEST).all(axis=1) & (abs(y) < FARTHEST).all(axis=1)
    good = finite & problem.X.contains(x) & problem.Y.contains(y)
    # A step that is set by the size of an unbounded domain is infinite.
    hint = " (the domain is unbounded)" * (problem.X.size() + problem.Y.size() == np.inf)
    failures = [[int(rep), f"diverged: the point is not finite{hint}"] for rep in reps[~finite]]
    failures += [[int(rep), "the point is outside the domain"] for rep in reps[finite & ~good]]
    arrays = {"reps": reps[good]}
    if good.any():
        x, y = x[good], y[good]
        if why_no_gap(problem):
            measured = risks.absent(len(x))
            arrays |= {METRIC + name: values for name, values in nearness.in_place_of_risks(problem, x, y).items()}
        else:
            measured = risks.measure(population_of(problem), value, x, y)
        arrays |= {"x": x, "y": y, **vars(measured)}
        arrays |= {
            "gradients": np.full(len(x), solved.gradients),
            "seconds": np.full(len(x), solved.seconds / len(reps)),
        }
        for name, values in problem.metrics(x.copy(), y.copy()).items():
            arrays[METRIC + nearness.metric_name(problem, name)] = one_each(values, x)
    return Entry({"failures": failures}, arrays), Part(seeds, solved, good)


def terms_job(problem: Problem, metrics: Sequence[Metric], x: Array, y: Array, n: int, seeds: Seeds) -> Entry:
    """What is computed from a cell's points afterwards: the terms of the weak risk, and plugins' metrics."""
    arrays, warnings = {} if why_no_gap(problem) else {"weak": risks.weak_terms(population_of(problem), x, y)}, []
    for metric in metrics:
        # Samples are held a block at a time.
        parts = blocks(len(x), 3 * n * one_draw(problem).nbytes + problem.workspace(), True)
        try:
            values = [
                values_of(metric, problem, x[rows], y[rows], Sample(problem, n, replace(seeds, reps=seeds.reps[rows])))
                for rows in ([slice(part.start, part.stop) for part in parts] if sees_sample(metric) else [slice(None)])
            ]
            if all(each is not None for each in values):
                arrays[METRIC + nearness.metric_name(problem, metric.name)] = np.concatenate(cast(list[Array], values))
        except Exception as error:
            warnings.append(f"The metric {metric.name} failed on {problem.name}: {explain(error)}")
    return Entry({"warnings": warnings}, arrays)
