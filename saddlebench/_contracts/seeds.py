"""Random numbers: one stream for each repetition's draws, and another for its method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np

from .._base.arrays import Array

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
    # Whether one draw of each sample, at a random index, is replaced by a fresh one.
    neighbour: bool = False

    def generators(self, role: Literal["draws", "method", "neighbour"]) -> list[np.random.Generator]:
        keys = [(int(self.purpose), ("draws", "method", "neighbour").index(role), int(rep)) for rep in self.reps]
        sequences = (np.random.SeedSequence(self.seed, spawn_key=key) for key in keys)
        return [np.random.Generator(np.random.SFC64(sequence)) for sequence in sequences]


class Random:
    """A method's own randomness. Row r of every result comes from repetition r's stream."""

    def __init__(self, seeds: Seeds) -> None:
        self._generators = seeds.generators("method")
        self._uses = 0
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
        self._uses += 1
        return np.array([generator.permutation(n) for generator in self._generators])

    def _take(self, kind: str, shape: tuple[int, ...]) -> Array:
        self._uses += 1
        count, buffer = math.prod(shape), self._buffers[kind]
        if count > (left := buffer.shape[1]):
            refilled = np.empty((len(buffer), left + max(RANDOM_BUFFER, count - left)))
            refilled[:, :left] = buffer
            for generator, row in zip(self._generators, refilled, strict=True):
                getattr(generator, kind)(out=row[left:])
            buffer = refilled
        self._buffers[kind] = buffer[:, count:]
        return buffer[:, :count].reshape(len(buffer), *shape)


def uses_of(random: Random) -> int:
    return random._uses
