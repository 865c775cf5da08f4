"""The draws of a block of repetitions."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from .._base.arrays import Array, Pair
from .._base.errors import BudgetError
from .._compile.kernel import kernel
from .._objectives.objective import Objective
from .finite_sum import ForEachRepetition, element_weights, elements, is_solved_as_population
from .problem import Problem, empirical_of, new_population, one_draw
from .seeds import Seeds
from .stopwatch import Stopwatch, cpu_seconds

# One call of the problem's `sample` makes a chunk: at most this many bytes, and this many draws.
CHUNK_BYTES = 65_536
LONGEST_CHUNK = 512
# Draws that are read in order are made this many bytes at a time, if the chunks of a block are smaller together.
WINDOW_BYTES = 1_000_000


def chunk_length(problem: Problem) -> int:
    """Draws come in chunks of a length that the problem alone decides, so budgets nest."""
    fitting = max(1, CHUNK_BYTES // one_draw(problem).nbytes)
    power_of_two = 1 << int(math.log2(fitting))
    return problem.max_draws() or min(LONGEST_CHUNK, power_of_two)


class Stream:
    """The n draws of each repetition in a block.

    While they are read in order, only a window of them is in memory. A read out of order makes them all again and
    holds them, unless `may_hold` forbids it. The `stopwatch` is stopped while they are drawn. In a finite sum they are
    the support, in its order, and may have `weights`. They lie in the bytes of `room`, if that is given.
    """

    def __init__(
        self,
        problem: Problem,
        n: int,
        seeds: Seeds,
        may_hold: bool,
        stopwatch: Stopwatch | None = None,
        room: Array | None = None,
    ) -> None:
        self.n = n
        self.reps = len(seeds.reps)
        self.weights = element_weights(problem) if seeds.finite_sum else None
        # A weight is looked up by the draw's place in the whole sample.
        self.may_hold = may_hold or self.weights is not None
        self._stopwatch = stopwatch or Stopwatch(cpu_seconds)
        self._problem = problem
        self._seeds = seeds
        self._room = room
        self._later_windows = self._generate(span=WINDOW_BYTES // (one_draw(problem).nbytes * self.reps))
        # The draws from `_window_start` on, shaped (draws, repetitions, ...).
        self._window = self._allocate(0)
        self._window_start = 0
        # Once all are held: the window, with its first two axes merged.
        self._held: Array | None = None
        self._adopted: Array | None = None
        self._rows = np.empty(self.reps, np.int64)

    def adopt(self, drawn: Array) -> None:
        """Reads from a `whole` sample of the same seeds, of this budget or a larger one, and draws nothing."""
        self._adopted = self._window = drawn[: self.n]
        self._held = self._window.reshape(-1, *drawn.shape[2:])

    def at(self, index: int | Array) -> Array:
        """Draw `index` of every repetition, or draw `index[r]` of repetition r."""
        if isinstance(index, np.ndarray) and index.ndim:
            draws, rows = self.locate(index)
            return draws.take(rows, axis=0)
        if not 0 <= index < self.n:
            raise self._overdrawn(index)
        if index < self._window_start:
            self._hold()
        while index >= self._window_start + len(self._window):
            self._window_start += len(self._window)
            self._window = next(self._later_windows)
        return self._window[index - self._window_start, ...]

    def locate(self, index: Array) -> Pair:
        """All the draws along one axis, and the row there of draw `index[r]` of repetition r."""
        if index.shape != (self.reps,) or index.dtype.kind not in "iu":
            raise ValueError(
                f"an index is one integer, or an array with one for each of the {self.reps} repetitions; for the "
                "mean gradient of several draws, call task.gradient(x, y, batch=...)"
            )
        within_budget = _flat_rows(np.ascontiguousarray(index, np.int64), self.n, self._rows)
        if not within_budget:
            raise self._overdrawn(index.max() if index.max() >= self.n else index.min())
        draws = self._hold() if self._held is None else self._held
        return draws, self._rows

    def stretch(self, start: int, least: int) -> Array:
        """The draws from `start` on that are at hand, and no fewer than `least`, shaped (draws, repetitions, ...)."""
        if start + least > self.n:
            raise self._overdrawn(start + least - 1)
        self.at(start)  # Moves the window there.
        if self._window_start + len(self._window) < start + least:
            # Windows share a buffer, so each is copied before the next is drawn.
            parts = [self._window[start - self._window_start :].copy()]
            while sum(map(len, parts)) < least:
                parts.append(next(self._later_windows).copy())
            self._window = np.concatenate(parts)
            self._window_start = start
        return self._window[start - self._window_start :]

    def whole(self) -> Array:
        """All the draws, shaped (draws, repetitions, ...)."""
        if self._held is None:
            self._hold()
        return self._window

    def chunks(self) -> Iterator[Array]:
        """All the draws from the first, in chunks shaped (draws, repetitions, ...)."""
        if self._adopted is None:
            return self._generate()
        length = chunk_length(self._problem)
        return iter(np.split(self._adopted, range(length, self.n, length)))

    def objective(self, wrap: Callable[[Objective], Objective] = lambda objective: objective) -> Objective:
        """The mean of F's smooth part over each sample. Its generic solvers work on what `wrap` gives."""
        if self._seeds.finite_sum and is_solved_as_population(self._problem):
            return ForEachRepetition(wrap(new_population(self._problem)), self.reps)
        return wrap(empirical_of(self._problem, self.chunks()))

    def close(self) -> None:
        """Frees the draws."""
        self._later_windows = iter(())
        self._window = self._allocate(0)
        self._held = self._adopted = None

    def _overdrawn(self, index: object) -> BudgetError:
        return BudgetError(f"asked for the draw at index {index}, but the budget allows 0 to {self.n - 1}")

    def _allocate(self, length: int) -> Array:
        example = elements(self._problem) if self._seeds.finite_sum else one_draw(self._problem)
        return np.ndarray((length, self.reps, *example.shape[1:]), example.dtype, buffer=self._room)

    def _generate(self, span: int = 0) -> Iterator[Array]:
        """Windows of as many whole chunks as `span` draws fill, and at least one. They share one buffer."""
        windows = self._windows(span)
        while True:
            with self._stopwatch.stopped():
                window = next(windows, None)
            if window is None:
                return
            yield window

    def _windows(self, span: int) -> Iterator[Array]:
        length = chunk_length(self._problem)
        generators = [] if self._seeds.finite_sum else self._seeds.generators("draws")
        whole_chunks = max(span // length, 1) * length
        buffer = self._allocate(self.n if span >= self.n else min(whole_chunks, self.n))
        replacements = self._replacements()
        for start in range(0, self.n, len(buffer)):
            window = buffer[: self.n - start]
            if self._seeds.finite_sum:
                window[:] = elements(self._problem)[start : start + len(window), None]
            else:
                self._draw_into(window, length, generators)
            for rep, (index, draw) in enumerate(replacements):
                if start <= index < start + len(window):
                    window[index - start, rep] = draw
            yield window

    def _draw_into(self, window: Array, length: int, generators: list[np.random.Generator]) -> None:
        sample = self._problem.sample
        for first in range(0, len(window), length):
            chunk = window[first : first + length]
            for rep, generator in enumerate(generators):
                # A last, short chunk is drawn in full too, so that budgets nest.
                chunk[:, rep] = sample(generator, length)[: len(chunk)]

    def _replacements(self) -> list[tuple[int, Array]]:
        """For neighbouring samples: the index that each repetition replaces, and the fresh draw that it puts there."""
        if not self._seeds.neighbour:
            return []
        replacements = []
        for generator in self._seeds.generators("neighbour"):
            index = int(generator.integers(self.n))
            replacements.append((index, self._problem.sample(generator, 1)[0]))
        return replacements

    def _hold(self) -> Array:
        if not self.may_hold:
            raise ValueError("the method says one_pass = True, yet reads its draws out of order")
        self._window = next(self._generate(self.n))
        self._window_start = 0
        self._held = self._window.reshape(-1, *self._window.shape[2:])
        return self._held


@kernel()
def _flat_rows(index: Array, n: int, out: Array) -> bool:
    """Writes the row, among the held draws, of each repetition's index. Returns whether all are within the budget."""
    within = True
    for rep in range(len(index)):
        within &= (index[rep] >= 0) & (index[rep] < n)
        out[rep] = index[rep] * len(index) + rep
    return within
