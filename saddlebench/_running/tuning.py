"""Choosing a method's parameters: the same trials and repetitions for every method, on seeds of their own."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any, get_args

import numpy as np

from .._base.errors import InputError
from .._base.specs import Tunable, parse_spec
from .._base.values import plain
from .._contracts.method import Method
from .._registry.configure import Configured
from .._statistics.fits import upper_budgets
from .._statistics.formula import rate_of
from .._store.record import Run, TuningRecord
from .._store.repetitions import METRIC
from .._studies.study import Tuned, Tuning
from .dispatch import Work

# A value for each tuned parameter, in the spec's order.
Setting = tuple[Any, ...]

# Unless a study asks for more.
MOST_TRIALS = 64
# The search ignores --seed, so that its outcome can be shipped with a study and reused for every seed.
TUNING_SEED = 0


def aim(run: Run, problem: str, method: str) -> tuple[list[int], float]:
    """The budgets to tune on, and the power of n that the risk should follow there."""
    for claim in run.claims:
        if (claim.problem, claim.method) == (problem, method):
            return [run.cells[cell].n for cell in claim.cells], rate_of(claim, passes=2).power
    budgets = sorted({cell.n for cell in run.cells if (cell.problem, cell.method) == (problem, method)})
    constants = (run.problems[problem].survey or {})["constants"]
    return upper_budgets(budgets) or budgets, -1.0 if min(constants["sigma_x"], constants["sigma_y"]) > 0 else -0.5


def shipped(entries: Sequence[Tuned], run: Run) -> dict[tuple[str, str], Tuned]:
    """By problem and method. An entry's problem may be a grid."""
    lists = {key for each in run.problems.values() for key, value in each.parameters.items() if type(value) is list}
    found: dict[tuple[str, str], Tuned] = {}
    for entry in entries:
        with suppress(InputError):
            found |= {(str(spec), entry.method): entry for spec in parse_spec(entry.problem).grid(lists)}
    return found | {(entry.problem, entry.method): entry for entry in entries}


def fair_trials(methods: Sequence[Configured], options: Tuning) -> int:
    """As many as the largest search has, with ranges in steps of 2."""
    sizes = [math.prod(_natural_size(axis, options) for axis in method.tuned.values()) for method in methods]
    return min(max(sizes, default=0), max(MOST_TRIALS, len(options.grid)))


def _natural_size(axis: Tunable, options: Tuning) -> int:
    if axis.ends:
        return 1 + math.ceil(math.log2(axis.ends[1] / axis.ends[0]) - 1e-9)
    return len(axis.listed or options.grid)


class Search:
    """One method on one problem. It seeks the smallest worst case, over the budgets, of risk / n^power: tuning at
    the largest n alone would pick steps that are unstable at the smaller ones, and fake a steep slope."""

    def __init__(self, method: Configured, budgets: list[int], power: float, options: Tuning, trials: int) -> None:
        self.budgets, self.trials = budgets, dict[Setting, list[Work]]()
        self._method, self._power, self._options, self._extensions = method, power, options, 0
        self._checked = cache(lambda name, value: getattr(method.at({name: value}), name))
        # Integers that round alike count once, which a finer spread makes up for.
        for finer in range(trials, 8 * trials):
            self._axes = self._spread(finer)
            if math.prod(map(len, self._axes.values())) >= trials:
                break
        # A grid with more settings than trials is sampled evenly at random, which covers each parameter's values.
        size = math.prod(shape := [len(values) for values in self._axes.values()])
        places = np.unravel_index(
            np.sort(np.random.default_rng(0).choice(size, min(size, trials), replace=False)), shape
        )
        self._first = [
            tuple(values[i] for values, i in zip(self._axes.values(), place, strict=True))
            for place in zip(*places, strict=True)
        ]

    def _spread(self, trials: int) -> dict[str, list[Any]]:
        """Each parameter's values. Ranges and the study's grid are made finer or coarser to suit the trials."""
        tuned = self._method.tuned
        free = {name: _natural_size(axis, self._options) for name, axis in tuned.items() if not axis.listed}
        room = trials / math.prod(_natural_size(axis, self._options) for axis in tuned.values())
        axes = {}
        for name, axis in tuned.items():
            values: Sequence[Any] = axis.listed
            if name in free:
                count = max(math.ceil(free[name] * room ** (1 / len(free)) - 1e-9), min(3, free[name]))
                values = _between(axis.ends or self._options.grid, count)
            axes[name] = list(dict.fromkeys(self._typed(name, value) for value in values))
        return axes

    def _typed(self, name: str, value: Any) -> Any:
        kind = type(self._method.plugin).model_fields[name].annotation
        if isinstance(value, float) and int in (kinds := {kind, *get_args(kind)}) and float not in kinds:
            value = max(round(value), 1) if value > 0 else round(value)
        return self._checked(name, value)

    def method_at(self, setting: Setting) -> Method:
        method: Method = self._method.at(dict(zip(self._axes, setting, strict=True)))
        return method

    def next_round(self) -> list[Setting]:
        """First the grid; then, while the best lies on its edge, one step beyond."""
        if not self.trials:
            return self._first
        if (best := self._best()) is None or self._extensions == self._options.extend:
            return []
        for place, (name, values) in enumerate(self._axes.items()):
            if not self._method.tuned[name].listed and (beyond := self._beyond(name, best[place])) is not None:
                values.insert(0 if beyond < values[0] else len(values), beyond)
                self._extensions += 1
                return [(*best[:place], beyond, *best[place + 1 :])]
        return []

    def _extend_as_searched(self, name: str, best: Any) -> None:
        """The search that found a shipped value went past the grid's edge too."""
        values = self._axes[name]
        for _ in range(self._options.extend):
            edge = min(max(best, min(values)), max(values))
            if (beyond := self._beyond(name, edge)) is not None:
                values.insert(0 if beyond < values[0] else len(values), beyond)

    def _beyond(self, name: str, value: Any) -> Any:
        """The next value past the edge, if `value` lies there and the method allows one."""
        values = self._axes[name]
        if len(values) < 2 or not all(type(each) in (int, float) for each in values):
            return None
        ordered = sorted(values)
        edge, inner = ordered[:2] if value == ordered[0] else ordered[:-3:-1]
        with suppress(InputError):
            if value == edge and edge * inner > 0:
                beyond = self._typed(name, _rounded(edge * edge / inner))
                return None if beyond in values else beyond
        return None

    def _score(self, setting: Setting) -> float:
        """On the scale of the risk at the largest budget."""
        works = self.trials[setting]
        if not works or not all(work.repetitions.ok.all() for work in works):
            return math.inf
        return float(max(_risk(work) * (self.budgets[-1] / work.n) ** self._power for work in works))

    def _best(self) -> Setting | None:
        return min((each for each in self.trials if self._score(each) < math.inf), key=self._score, default=None)

    def best_values(self) -> dict[str, Any] | None:
        """None if every setting failed or did not fit."""
        best = self._best()
        return None if best is None else dict(zip(self._axes, best, strict=True))

    def first_failure(self) -> str | None:
        works = (work for own in self.trials.values() for work in own)
        return next((why for work in works for why in work.repetitions.failures.values()), None)

    def read(self, shipped: Tuned) -> dict[str, Any]:
        values = shipped.values or dict(zip(self._axes, [shipped.value], strict=False))
        if values.keys() != self._axes.keys() or None in values.values():
            raise InputError(f"The tuned entry of {shipped.method} must give `values` for {', '.join(self._axes)}.")
        return {name: self._typed(name, values[name]) for name in self._axes}

    def records(self, problem: str, values: dict[str, Any], shipped: bool) -> list[TuningRecord]:
        records = []
        for place, (name, grid) in enumerate(self._axes.items()):
            if shipped and not self._method.tuned[name].listed:
                self._extend_as_searched(name, values[name])
            scores = [[self._score(each) for each in self.trials if each[place] == value] for value in grid]
            record = {"problem": problem, "method": self._method.label, "parameter": name, "value": values[name]}
            record |= {"grid": grid, "reps": self._options.reps, "budgets": self.budgets, "shipped": shipped}
            record["on_edge"] = len(grid) > 2 and self._beyond(name, values[name]) is not None
            record |= {"trials": len(self._first), "extensions": self._extensions}
            record |= {"risks": [] if shipped else [min(own, default=None) for own in scores]}
            records.append(TuningRecord(**plain(record)))
        return records


def _between(knots: Sequence[float], count: int) -> list[float]:
    """So many values from the first knot to the last, spaced as they are: by ratios if all are positive."""
    if count == len(knots):
        return list(knots)
    places = np.linspace(0, len(knots) - 1, count), range(len(knots))
    values = np.exp(np.interp(*places, np.log(knots))) if knots[0] > 0 else np.interp(*places, knots)
    return [knots[0], *map(_rounded, values[1:-1]), knots[-1]]


def _rounded(value: float) -> float:
    return float(f"{value:.7g}" if math.log2(abs(value) or 1).is_integer() else f"{value:.4g}")


def _risk(work: Work) -> float:
    """A run on every row once is judged by its x alone; the test rows play no part."""
    arrays = work.repetitions.arrays
    names = "primal" if work.problem.max_draws() else "strong", f"{METRIC}gradient_norm"
    return next(
        (float(arrays[name].mean()) for name in names if name in arrays and np.isfinite(arrays[name]).all()), math.inf
    )
