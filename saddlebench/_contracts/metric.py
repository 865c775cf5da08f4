"""The metric contract."""

import inspect
from abc import abstractmethod
from functools import cached_property

import numpy as np

from .._base.arrays import Array
from .._objectives.counted import with_terms
from .._objectives.objective import Objective
from .plugin import Plugin
from .problem import Problem, empirical_of
from .seeds import Seeds
from .streams import Stream


class Sample:
    """The samples of some repetitions, as their methods had them. They are drawn again when they are first used."""

    def __init__(self, problem: Problem, n: int, seeds: Seeds) -> None:
        self.n, self._problem, self._seeds = n, problem, seeds

    @cached_property
    def draws(self) -> Array:
        """Shaped (repetitions, n, ...), as the problem's `loss` and `observe` take them."""
        draws = Stream(self._problem, self.n, self._seeds, may_hold=True).whole().swapaxes(0, 1)
        draws.flags.writeable = False
        return draws

    def empirical(self) -> Objective:
        """The mean of F over each sample."""
        return self._empirical

    @cached_property
    def _empirical(self) -> Objective:
        return with_terms(
            empirical_of(self._problem, Stream(self._problem, self.n, self._seeds, may_hold=False).chunks())
        )


class Metric(Plugin):
    """A further figure for every point. Its mean appears in each row, under the metric's name."""

    @abstractmethod
    def measure(self, problem: Problem, x: Array, y: Array) -> Array | None:
        """One value for each row of x and y, or None where the metric does not apply.

        Add a parameter named `sample` to be given the `Sample` of these rows.
        """


def sees_sample(metric: Metric) -> bool:
    parameter = inspect.signature(metric.measure).parameters.get("sample")
    return parameter is not None and parameter.default in (parameter.empty, None)


def one_each(values: Array, points: Array) -> Array:
    if np.shape(values) != (len(points),):
        raise ValueError(f"a metric must give one value for each of {len(points)} points, not shape {np.shape(values)}")
    return np.asarray(values, np.float64)


def values_of(metric: Metric, problem: Problem, x: Array, y: Array, sample: Sample) -> Array | None:
    values = metric.measure(problem, x.copy(), y.copy(), **({"sample": sample} if sees_sample(metric) else {}))
    return None if values is None else one_each(values, x)
