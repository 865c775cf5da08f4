"""Scoring a block's runs at their checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._base.arrays import Array
from .._base.errors import explain
from .._contracts.method import Method
from .._contracts.metric import Metric, Sample, one_each, values_of
from .._contracts.problem import Problem, population_of
from .._contracts.seeds import Seeds
from .._contracts.trail import Trail
from .._measuring import nearness, risks
from .._objectives.composite import why_no_gap
from .._objectives.objective import gradient_norm
from .._store.entry import Entry
from .._store.repetitions import CURVE, END, METRIC, START
from .solving import Solved, solve


@dataclass(frozen=True)
class Watch:
    """What is wanted along a run."""

    checkpoints: int | tuple[float, ...]
    stability: bool


@dataclass(frozen=True)
class Part:
    """Repetitions that ran together, with the rows of those that succeeded."""

    seeds: Seeds
    solved: Solved
    good: Array

    def marks(self) -> set[int]:
        """Those at which it has a point of its own."""
        trail, end = self.solved.trail, self.solved.gradients
        along = (mark for mark, each in (trail.checkpoints() if trail else {}).items() if each.gradients < end)
        return {START, END, *along}

    def at(self, mark: int, start: Array) -> tuple[Array, float] | None:
        """The points and the gradients spent. A run that has ended keeps its answer. None if the mark was not kept."""
        trail = self.solved.trail
        if mark == START:
            return np.tile(start, (self.good.sum(), 1)), 0.0
        if trail is None or not trail.has_passed(mark):
            return np.hstack([self.solved.x, self.solved.y])[self.good], self.solved.gradients
        checkpoint = trail.at(mark)
        return None if checkpoint is None else (trail.point(checkpoint)[self.good], checkpoint.gradients)


class Curves:
    """A figure that cannot be taken is left out, with the reason, and stops nothing else."""

    def __init__(
        self, problem: Problem, n: int, value: float, metrics: Sequence[Metric], parts: Sequence[Part]
    ) -> None:
        self._problem, self._n, self._value, self._metrics, self._parts = problem, n, value, metrics, parts
        reps = [int(rep) for part in parts for rep in np.array(part.seeds.reps)[part.good]]
        self._sample = Sample(problem, n, replace(parts[0].seeds, reps=reps))
        self._start = np.concatenate([problem.X.centre, problem.Y.centre])
        self._absent: dict[str, str] = {}

    def scored(self, method: Method, watch: Watch, timeline: Array | None) -> Entry:
        """`timeline` is that of a repetition timed alone, if this block has one."""
        neighbours = self._neighbours(method, watch) if watch.stability else []
        arrays: dict[str, Array] = {}
        for mark in sorted(set.union(*(part.marks() for part in self._parts))):
            if (found := self._at(self._parts, mark)) is None:
                continue
            z, gradients = found
            figures = self._figures(z) | {"gradients": gradients}
            if timeline is not None:
                seconds = {START: 0.0, END: timeline[-1, 1]}.get(mark, np.interp(gradients[0], *timeline.T))
                figures["alone"] = np.full(len(z), seconds)
            if neighbours and (others := self._at(neighbours, mark)):
                figures["stability"] = np.linalg.norm(z - others[0], axis=1)
                if not np.isfinite(figures["stability"]).all():
                    self._absent["stability"] = "a checkpoint on the sample or on its neighbour is not finite"
            arrays |= {f"{CURVE}{mark}:{name}": values for name, values in figures.items()}
        return Entry({"absent": self._absent}, arrays)

    def _at(self, parts: Sequence[Part], mark: int) -> tuple[Array, Array] | None:
        found = [each for part in parts if (each := part.at(mark, self._start))]
        if len(found) < len(parts):
            return None
        return np.vstack([z for z, _ in found]), np.concatenate([np.full(len(z), spent) for z, spent in found])

    def _neighbours(self, method: Method, watch: Watch) -> list[Part]:
        """The same runs, with one draw of each sample replaced."""
        try:
            run = partial(solve, self._problem, method, self._n)
            return [
                replace(part, solved=run(replace(part.seeds, neighbour=True), Trail(self._n, watch.checkpoints)))
                for part in self._parts
            ]
        except Exception as error:
            self._absent["stability"] = f"the run on a neighbouring sample raised {explain(error)}"
            return []

    def _figures(self, z: Array) -> dict[str, Array]:
        problem = self._problem
        x, y = map(np.ascontiguousarray, np.hsplit(z, [problem.X.dim]))
        population = population_of(problem)
        takers: dict[str, Callable[[], dict[str, Array | None]]] = {
            "distance": lambda: {"distance": nearness.distance(problem, x, y)},
            "metrics": lambda: {METRIC + k: one_each(v, x) for k, v in problem.metrics(x.copy(), y.copy()).items()},
        }
        takers |= {f"metric {metric.name}": partial(self._metric, metric, x, y) for metric in self._metrics}
        if not nearness.is_unique(problem):
            self._absent["distance"] = "the saddle point is not known to be unique"
        if why := why_no_gap(problem):
            self._absent["strong"] = why
            takers["gradient_norm"] = lambda: {f"{METRIC}gradient_norm": gradient_norm(population, x, y)}
        elif (np.isfinite(z).all(axis=1) & problem.X.contains(x) & problem.Y.contains(y)).all():
            takers["empirical"] = lambda: {"empirical": self._sample.empirical().gap(x, y)}
            takers["strong"] = lambda: vars(risks.measure(population, self._value, x, y))
            if len(z) > 1 and not problem.max_draws():
                takers["weak"] = lambda: {"weak": risks.weak_terms(population, x, y), "block": np.full(len(z), len(z))}
        else:
            self._absent["strong"] = self._absent["empirical"] = "a checkpoint is outside the domain, or not finite"
        figures: dict[str, Array] = {}
        for name, take in takers.items():
            try:
                figures |= {key: values for key, values in take().items() if values is not None}
            except Exception as error:
                self._absent[name] = explain(error)
        return figures

    def _metric(self, metric: Metric, x: Array, y: Array) -> dict[str, Array | None]:
        return {METRIC + metric.name: values_of(metric, self._problem, x, y, self._sample)}
