"""A recorded update, run by the machine."""

from contextlib import suppress
from typing import Any, cast

import numpy as np

from .._base.arrays import Array
from .._contracts.task import account_of
from . import machine
from .oracle import Rules, Update
from .recording import Recorder, in_form_of, record, row_gradient_of
from .sparse import SparseRecorder, SparseTape
from .symbols import Symbol, Untraceable

# Buffers start on a line of the cache, so that no vector is loaded from two.
LINE = 8


class Compiled:
    """Raises Untraceable unless the update can be recorded."""

    def __init__(self, rules: Rules, update: Update, state: Any, start: Array) -> None:
        self._rules, self._account = rules, account_of(rules.task)
        gradient, self._sparse = row_gradient_of(rules), None
        if gradient.sparse_rows:
            with suppress(Untraceable):
                swapped = _swaps(recorded := record(SparseRecorder, rules, update, state, start))
                self._sparse, self._data = SparseTape(recorded, swapped), (*gradient.sparse_rows, *gradient.data)
        if not self._sparse:
            swapped, self._data = _swaps(recorded := record(Recorder, rules, update, state, start)), gradient.data
        self._form, self._before, self._mean, self._readers = state, recorded.before, recorded.mean, recorded.readers
        self.draws_a_step, self.gradients_a_step, tape = recorded.draws_a_step, recorded.gradients_a_step, recorded.tape
        ends = np.cumsum([-(-length // LINE) * LINE for length in tape.lengths])
        starts = [0, *ends[:-1].tolist()]
        self._starts = [[starts[swapped.get(buffer, buffer)] for buffer in range(len(starts))], starts]
        self._lines, self._tapes, self._steps = tape.lines, np.empty(0), 0
        room = np.zeros(len(start) * ends[-1] + LINE)
        self._memories = room[-room.ctypes.data // 8 % LINE :][: len(room) - LINE].reshape(len(start), -1)
        self._offsets = np.arange(len(start)) * ends[-1]
        for buffer, values in tape.contents.items():
            self._memories[:, starts[buffer] : starts[buffer] + values.shape[1]] = values

    def advance(self, indices: Array, t: Array, sizes: Array, shares: Array) -> None:
        sample, stride = self._account.sample, self.draws_a_step * self._rules.batch
        done = 0
        while done < len(t):
            steps = len(t) - done
            own = indices[:, done * stride :]
            if sample.may_hold or not self._rules.in_order:
                draws = sample.whole()
            else:
                draws = sample.stretch(first := int(own[0, 0]), stride)
                steps = min(steps, len(draws) // stride)
                own = own[:, : steps * stride] - first
            with self._account.paused():
                data = self._packed(draws)
            rows = draws.reshape(len(draws) * sample.reps, -1).view(np.uint8)
            scalars = (each[done : done + steps] for each in (t, sizes, shares))
            machine.advance(self._memories, self._offsets, self._tapes, rows, np.ascontiguousarray(own), *scalars, data)
            done += steps
        self._steps += len(t)
        self._account.gradients += len(t) * self.gradients_a_step

    def _packed(self, draws: Array) -> Array:
        """The draws and the problem's data as the operations read them."""
        data = (draws, *self._data)
        if not self._tapes.size:
            self._tapes = self._assembled(data)
        # An array takes five words, and two for each axis.
        machine.pack(data, room := np.empty(sum(5 + 2 * np.ndim(each) for each in data), np.int64))
        return room

    def _assembled(self, data: tuple[Any, ...]) -> Array:
        tapes = np.zeros((2, len(self._lines), machine.WIDTH), np.int64)
        for number, (operation, length, operands) in enumerate(self._lines):
            address = machine.address(operation, data if operation in self._readers else None)
            for tape, starts in zip(tapes, self._starts, strict=True):
                places = [each if isinstance(each, int) else starts[each[0]] + each[1] for each in operands]
                tape[number, : 2 + len(places)] = address, length, *places
        return tapes

    def state(self) -> Any:
        return in_form_of(self._form, [self._read(part) for part in self._before])

    def mean(self) -> Array:
        return cast(Array, self._read(self._mean))

    def _read(self, symbol: Symbol) -> Any:
        start = self._starts[(self._steps + 1) % 2][symbol.buffer]
        values = self._memories[: None if symbol.each else 1, start : start + symbol.length]
        if self._sparse:
            values = self._sparse.expand(values, self._memories[:, self._starts[0][self._sparse.store] :])
        return values.reshape(symbol.shape).copy()[()]


def _swaps(recorded: Recorder) -> dict[int, int]:
    """Pairs each changing part of the state with a buffer that holds its next value and nothing else. The two change
    places after each step, which spares copying one to the other."""
    tape, swapped = recorded.tape, dict[int, int]()
    for old, new in zip(recorded.before, recorded.after, strict=True):
        if new.buffer != old.buffer:
            taken = new.buffer in tape.contents or new.buffer in swapped
            # The first buffer is the machine's.
            own = new.buffer and not taken and tape.lengths[new.buffer] == new.length
            successor = new if own else tape.copy(new, tape.new(new.tail, new.each))
            swapped |= {old.buffer: successor.buffer, successor.buffer: old.buffer}
    return swapped
