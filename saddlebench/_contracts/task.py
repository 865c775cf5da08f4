"""What a method is given: its draws, gradients on them, the domains and the constants."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .._base.arrays import Array, Geometry, Pair, floats
from .._objectives.constants import Constants, geometry_of
from .._objectives.objective import Objective
from .problem import Problem
from .seeds import Random, Seeds
from .streams import Sample


class Brief:
    """What a method knows before it sees a draw: the budget `n`, the domains `X` and `Y`, their own
    `geometry` and the constants."""

    def __init__(self, problem: Problem, n: int) -> None:
        self.n, self.X, self.Y, self.geometry = n, problem.X, problem.Y, geometry_of(problem)
        self._problem = problem

    def constants(self, geometry: Geometry | None = None) -> Constants:
        """The problem's declared constants, by default in the domains' own geometry."""
        return self._problem.constants("euclidean" if geometry == "euclidean" else self.geometry)


class Task(Brief):
    """A block of `reps` repetitions, each with its own n draws, numbered 0 to n − 1.

    An index is one integer for all repetitions, or an array with one for each.
    """

    def __init__(self, problem: Problem, n: int, seeds: Seeds, one_pass: bool) -> None:
        super().__init__(problem, n)
        self.reps = len(seeds.reps)
        self._seeds = seeds
        self._sample = Sample(problem, n, seeds, may_hold=not one_pass)
        self._shapes = (self.reps, self.X.dim), (self.reps, self.Y.dim)
        self._gradients = 0

    def start(self) -> Pair:
        """The centres of the domains, one row for each repetition."""
        return np.tile(self.X.centre, (self.reps, 1)), np.tile(self.Y.centre, (self.reps, 1))

    def gradient(self, x: Array, y: Array, index: int | Array) -> Pair:
        """∇ₓF and ∇ᵧF on one draw of each repetition. It counts as one gradient."""
        if (x.shape, y.shape) != self._shapes:
            raise ValueError(f"x and y must be shaped {self._shapes}, not {x.shape, y.shape}")
        self._gradients += 1
        if type(index) is np.ndarray and index.ndim:
            draws, rows = self._sample.locate(index)
            return self._problem.gradient_at(x, y, draws, rows)
        return self._problem.gradient(x, y, self._sample.at(index))

    def draw(self, index: int | Array) -> Array:
        """A copy of one draw of each repetition."""
        return np.array(self._problem.observe(self._sample.at(index)))

    def empirical(self) -> Objective:
        """The empirical problem of each repetition. Forming it counts as n gradients, and so does each
        gradient of it, by the method or by a generic solver."""
        return self._empirical

    @cached_property
    def random(self) -> Random:
        """The only source of randomness that keeps a run reproducible."""
        return Random(self._seeds)

    def _close(self) -> None:
        """Free the draws now. They lie in reference cycles, and the collector, blind to size, lets blocks pile up."""
        self._sample.close()
        if "_empirical" in vars(self):
            del vars(vars(self).pop("_empirical"))["gradient"]

    @cached_property
    def _empirical(self) -> Objective:
        objective = self._problem.empirical(self._sample.chunks())
        self._gradients += self.n
        unmetered = objective.gradient

        def gradient(x: Array, y: Array) -> Pair:
            self._gradients += self.n
            return unmetered(x, y)

        # Set on the instance, so that the generic solvers' own calls are counted too.
        vars(objective)["gradient"] = gradient
        return objective


class Unbatched:
    """Shows a block of one repetition, and whatever it hands out, without the axis of repetitions."""

    _BATCHED_ARGUMENTS = ("gradient", "value", "best_x", "best_y", "gap")

    def __init__(self, block: Task | Objective | Random) -> None:
        self._block = block

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._block, name)
        return self._adapt(member, name in self._BATCHED_ARGUMENTS) if callable(member) else _first(member)

    @staticmethod
    def _adapt(function: Callable[..., Any], takes_points: bool) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            if takes_points:
                arguments = tuple(floats(a)[None] if np.ndim(a) else a for a in arguments)
            return _first(function(*arguments, **options))

        return call


def _first(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_first, result))
    if isinstance(result, Objective | Random):
        return Unbatched(result)
    return result[0] if isinstance(result, np.ndarray) else result
