"""Random numbers: one stream for each repetition's draws, and another for its method."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Literal

import numpy as np

from .._base.arrays import Array, Pair
from .._base.errors import BudgetError
from .._compile.kernel import kernel

if TYPE_CHECKING:
    from .problem import Problem

CHUNK_BYTES = 65_536
LONGEST_CHUNK = 512
RANDOM_BUFFER = 1000


class Purpose(IntEnum):
    """Streams of different purposes never coincide, whatever the seed."""

    REPORT = 0
    TUNE = 1
    POPULATION = 2
    PROBE = 3


@dataclass(frozen=True)
class Seeds:
    """Where a block's randomness comes from."""

    seed: int
    reps: Sequence[int]
    purpose: Purpose = Purpose.REPORT

    def generators(self, role: Literal["draws", "method"]) -> list[np.random.Generator]:
        keys = [(int(self.purpose), int(role == "method"), int(rep)) for rep in self.reps]
        sequences = (np.random.SeedSequence(self.seed, spawn_key=key) for key in keys)
        return [np.random.Generator(np.random.SFC64(sequence)) for sequence in sequences]


def draw_sample(problem: Problem, size: int, purpose: Purpose) -> Array:
    """A fixed sample that no repetition shares."""
    draws = np.asarray(problem.sample(Seeds(0, [0], purpose).generators("draws")[0], size))
    if draws.shape[:1] != (size,):
        raise ValueError(f"sample(rng, {size}) must return {size} draws along axis 0, not shape {draws.shape}")
    return draws


def chunk_length(problem: Problem) -> int:
    """Draws come in chunks of a length that the problem alone decides, so budgets nest."""
    fitting = max(1, CHUNK_BYTES // problem._one_draw.nbytes)
    return problem.max_draws() or min(LONGEST_CHUNK, 1 << int(math.log2(fitting)))


class Sample:
    """The n draws of each repetition in a block: streamed while read in order, else held whole."""

    def __init__(self, problem: Problem, n: int, seeds: Seeds, may_hold: bool) -> None:
        self.n, self.reps = n, len(seeds.reps)
        self.seconds = 0.0
        self._problem, self._seeds, self._may_hold = problem, seeds, may_hold
        self._stream = self._generate()
        self._window = self._allocate(0)
        self._start = 0
        self._flat: Array | None = None
        self._rows = np.empty(self.reps, np.int64)

    def at(self, index: int | Array) -> Array:
        """Draw `index` of every repetition, or draw `index[r]` of repetition r."""
        if isinstance(index, np.ndarray) and index.ndim:
            draws, rows = self.locate(index)
            return draws.take(rows, axis=0)
        if not 0 <= index < self.n:
            raise self._overdrawn(index)
        if index < self._start:
            self._hold()
        while index >= self._start + len(self._window):
            self._start += len(self._window)
            self._window = next(self._stream)
        return self._window[index - self._start, ...]

    def locate(self, index: Array) -> Pair:
        """All the draws along one axis, and the row there of draw `index[r]` of repetition r."""
        if index.shape != (self.reps,) or index.dtype.kind not in "iu":
            raise ValueError(f"give one integer index, or one for each of the {self.reps} repetitions")
        if not _flat_rows(np.ascontiguousarray(index, np.int64), self.n, self._rows):
            raise self._overdrawn(index.max() if index.max() >= self.n else index.min())
        return self._hold() if self._flat is None else self._flat, self._rows

    def chunks(self) -> Iterator[Array]:
        """All the draws from the first, in chunks shaped (draws, repetitions, ...)."""
        return self._generate()

    def close(self) -> None:
        self._stream, self._window, self._flat = iter(()), self._allocate(0), None

    def _overdrawn(self, index: object) -> BudgetError:
        return BudgetError(f"asked for the draw at index {index}, but the budget allows 0 to {self.n - 1}")

    def _allocate(self, length: int) -> Array:
        example = self._problem._one_draw
        return np.empty((length, self.reps, *example.shape[1:]), example.dtype)

    def _generate(self, whole: Array | None = None) -> Iterator[Array]:
        started = time.perf_counter()
        length = chunk_length(self._problem)
        generators, sample = self._seeds.generators("draws"), self._problem.sample
        buffer = self._allocate(min(length, self.n))
        for start in range(0, self.n, length):
            count = min(length, self.n - start)
            chunk = buffer[:count] if whole is None else whole[start : start + count]
            for rep, generator in enumerate(generators):
                chunk[:, rep] = sample(generator, length)[:count]
            self.seconds += time.perf_counter() - started
            yield chunk
            started = time.perf_counter()

    def _hold(self) -> Array:
        if not self._may_hold:
            raise ValueError("the method says one_pass = True, yet reads its draws out of order")
        self._window, self._start = self._allocate(self.n), 0
        for _ in self._generate(self._window):
            pass
        self._flat = self._window.reshape(-1, *self._window.shape[2:])
        return self._flat


@kernel()
def _flat_rows(index: Array, n: int, out: Array) -> bool:
    within = True
    for rep in range(len(index)):
        within &= (index[rep] >= 0) & (index[rep] < n)
        out[rep] = index[rep] * len(index) + rep
    return within


class Random:
    """A method's own randomness. Row r of every result comes from repetition r's stream."""

    def __init__(self, seeds: Seeds) -> None:
        self._generators = seeds.generators("method")
        self._buffers = {kind: np.empty((len(seeds.reps), 0)) for kind in ("random", "standard_normal")}

    def uniform(self, *shape: int) -> Array:
        """Uniform on [0, 1), shaped (repetitions, *shape)."""
        return self._take("random", shape)

    def normal(self, *shape: int) -> Array:
        """Standard normal, shaped (repetitions, *shape)."""
        return self._take("standard_normal", shape)

    def integers(self, high: int, *shape: int) -> Array:
        """Uniform on 0 .. high − 1, shaped (repetitions, *shape)."""
        uniform = self._take("random", shape).T
        # Laid out so that one index for each repetition, which is what a step needs, is contiguous.
        return np.asarray(np.multiply(uniform, high, out=np.empty(uniform.shape, np.int64), casting="unsafe").T)

    def permutation(self, n: int) -> Array:
        """An order of 0 .. n − 1 for each repetition."""
        return np.array([generator.permutation(n) for generator in self._generators])

    def _take(self, kind: str, shape: tuple[int, ...]) -> Array:
        count, buffer = math.prod(shape), self._buffers[kind]
        if count > (left := buffer.shape[1]):
            refilled = np.empty((len(buffer), left + max(RANDOM_BUFFER, count - left)))
            refilled[:, :left] = buffer
            for generator, row in zip(self._generators, refilled, strict=True):
                getattr(generator, kind)(out=row[left:])
            buffer = refilled
        self._buffers[kind] = buffer[:, count:]
        return buffer[:, :count].reshape(len(buffer), *shape)
