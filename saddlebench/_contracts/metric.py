"""The metric contract."""

from abc import abstractmethod

from .._base.arrays import Array
from .plugin import Plugin
from .problem import Problem


class Metric(Plugin):
    """A further figure for every point. Its mean appears in each row, under the metric's name."""

    @abstractmethod
    def measure(self, problem: Problem, x: Array, y: Array) -> Array | None:
        """One value for each row of x and y, or None where the metric does not apply."""
