"""Rewriting a tape so that a step costs a sparse row's nonzeros, not the dimension.

It serves an update that only scales and adds its long vectors and the row, and takes their inner products. Each long
vector then gives way to its coefficients, on which scaling and adding are the same operations. That extends the
trick of keeping w as a number times a vector to several vectors and their average.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any, cast

import numpy as np

from .._base.arrays import Array
from . import combinations, operations
from .combinations import FIRST, REST, ROW, SIDE, VECTORS
from .operations import Operation
from .recording import Recorder
from .symbols import Place

Line = tuple[Operation, int, Sequence[Place | int]]


class NotLinear(Exception):
    """The tape needs its long vectors whole."""


class SparseTape:
    """Rewrites the recorded tape, or raises NotLinear and leaves its lines alone. A long vector is the first `dim`
    entries of any buffer that has so many. `swapped` maps a buffer of the state to that of its successor."""

    def __init__(self, recorded: Recorder, swapped: dict[int, int], observation: Operation) -> None:
        tape = recorded.tape
        observed = [length for operation, length, _ in tape.lines if operation is observation]
        if len(observed) != 1 or recorded.draws_a_step != 1 or recorded.gradients_a_step != 1:
            raise NotLinear
        self._tape, self._dim, self._mean = tape, (dim := observed[0] - 1), recorded.mean.buffer
        held = [buffer for buffer in tape.contents if tape.lengths[buffer] >= dim and buffer != self._mean]
        self._k, self._observation = len(held), observation
        if not 0 < self._k <= combinations.MOST_VECTORS or not SIDE <= dim <= recorded.mean.length:
            raise NotLinear
        if any(part.length >= dim and not part.each for part in recorded.before):
            raise NotLinear
        self.store = len(tape.lengths)
        self._parts = [swapped.get(buffer, buffer) for buffer in held]
        # The buffer that holds the row; entrywise products, which can only be summed; and plain copies.
        self._row = 0
        self._products: dict[int, Sequence[Place | int]] = {}
        self._originals: dict[int, int] = {}
        lines = [new for line in tape.lines for new in self._rewritten(line)]
        if {self._row, *self._products}.intersection(self._parts):
            raise NotLinear
        wholes = [(buffer, 0) for buffer in (self.store, self._mean, *self._parts)]
        tape.lines = [*lines, (combinations.absorb_row(self._k), dim, wholes)]
        self.readers = {combinations.take_row(self._k), combinations.absorb_row(self._k)}
        self._fill_store([self._mean, *held])

    def _rewritten(self, line: Line) -> list[Line]:
        operation, length, operands = line
        dim, k, store = self._dim, self._k, (self.store, 0)
        long = [isinstance(each, tuple) and each[1] < dim <= self._tape.lengths[each[0]] for each in operands]
        if not any(long):
            return [line]
        places = [cast(Place, each) for each, is_long in zip(operands, long, strict=True) if is_long]
        if length < dim or any(offset for _, offset in places):
            raise NotLinear
        out, last = places[0][0], places[-1][0]
        if operation is self._observation:
            self._row = out
            return [(combinations.take_row(k), 1, [(out, dim), store])]
        if operation is operations.reduction(np.add) and length == dim and last in self._products:
            return [(combinations.inner_product(k), 1, [operands[0], *self._products[last], store])]
        function, wide = _linear().get(operation, (None, ()))
        if tuple(long) != (True, *wide) or any(buffer in self._products for buffer, _ in places):
            raise NotLinear
        if function in (np.multiply, np.square) and all(wide) and length == dim:
            self._products[out] = operands[1], operands[-1]
            return []
        if function is np.square or (function is np.multiply and all(wide)):
            raise NotLinear
        if function is np.positive:
            self._originals[out] = self._original(last)
        if operation is operations.average and self._original(last) not in map(self._original, self._parts):
            raise NotLinear
        rest = [(cast(Place, each)[0], dim) if is_long else each for each, is_long in zip(operands, long, strict=True)]
        return [(operation, FIRST + k, operands), *[(operation, length - dim, rest)] * (length > dim)]

    def _original(self, buffer: int) -> int:
        return self._originals.get(buffer, buffer)

    def _fill_store(self, buffers: list[int]) -> None:
        """Moves the long vectors there, and leaves a single coefficient of 1 in each one's place."""
        tape, dim = self._tape, self._dim
        tape.new((VECTORS + len(buffers) * dim,), True)
        tape.contents[self.store] = store = np.zeros((tape.reps, tape.lengths[self.store]))
        vectors = [tape.contents[buffer][:, :dim] for buffer in buffers]
        for i, (buffer, vector) in enumerate(zip(buffers, vectors, strict=True)):
            store[:, VECTORS + i :: len(buffers)] = vector
            for j in range(1, len(buffers) if i else 0):
                store[:, (REST + i) * SIDE + REST + j] = np.sum(vector * vectors[j], axis=1)
            tape.contents[buffer] = tape.contents[buffer].copy()
            tape.contents[buffer][:, :SIDE] = np.arange(SIDE) == REST + i
        tape.contents[self._row] = (np.arange(SIDE) == ROW)[None].astype(float)

    def expand(self, values: Array, stores: Array) -> Array:
        """What a buffer's `values` stand for, given the memory from the store on. Each has a row a repetition."""
        if values.shape[1] < self._dim:
            return values
        width = self._k + 1
        vectors = stores[:, VECTORS : VECTORS + width * self._dim]
        whole = sum(values[:, REST + i, None] * vectors[:, i::width] for i in range(width))
        return np.hstack([whole, values[:, self._dim :]])


@cache
def _linear() -> dict[Operation, tuple[Any, tuple[bool, ...]]]:
    """The operations that may meet long vectors, with their function and which of their operands are long."""
    forms = [
        *product([np.positive, np.negative, np.square], [(True,)]),
        *product([np.add, np.subtract, np.multiply], [(True, True)]),
        *product([np.multiply, np.divide], [(True, False)]),
        (np.multiply, (False, True)),
    ]
    return {operations.elementwise(*form): form for form in forms} | {operations.average: (None, (True,))}
