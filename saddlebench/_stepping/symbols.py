"""Stand-ins for arrays, which write what NumPy is asked to do with them onto a tape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._base.arrays import Array
from . import operations
from .operations import Operation

# A buffer's number, and an offset into it.
Place = tuple[int, int]


class Untraceable(Exception):
    """The message completes "The update ..."."""


class AcrossRepetitions(Untraceable):
    """In lockstep it would mix repetitions, without any error."""


class Tape:
    """Operations on numbered buffers. A buffer with `contents` starts with them; any other is written first."""

    def __init__(self, reps: int) -> None:
        self.reps = reps
        self.lines: list[tuple[Operation, int, Sequence[Place | int]]] = []
        self.lengths: list[int] = []
        self.contents: dict[int, Array] = {}
        self.refusals: list[Untraceable] = []

    def refuse(self, why: str, kind: type[Untraceable] = Untraceable) -> Untraceable:
        """It is kept, since the update may catch it and go on as it would not with arrays."""
        self.refusals.append(kind(why))
        return self.refusals[-1]

    def new(self, shape: tuple[int, ...], each: bool) -> Symbol:
        self.lengths.append(shape[0] if shape else 1)
        return Symbol(self, len(self.lengths) - 1, 0, shape, each)

    def emit(self, operation: Operation, length: int, *operands: Symbol | int) -> None:
        self.lines.append((operation, length, [(o.buffer, o.offset) if isinstance(o, Symbol) else o for o in operands]))

    def holding(self, given: Any, each: bool | None = None) -> Symbol:
        """A symbol for a number or an array. As NumPy broadcasts, one axis is the coordinates' unless told `each`."""
        if isinstance(given, Symbol):
            return given
        values = np.asarray(given)
        each = values.ndim == 2 if each is None else each
        if (
            values.dtype.kind not in "biuf"
            or values.ndim > 1 + each
            or not values.size
            or (each and len(values) != self.reps)
        ):
            raise self.refuse(f"uses a {type(given).__name__} of shape {values.shape}")
        symbol = self.new(values.shape[each:], each)
        self.contents[symbol.buffer] = values.reshape(self.reps if each else 1, -1).astype(float)
        return replace(symbol, truth=values.dtype.kind == "b")

    def copy(self, symbol: Symbol, out: Symbol) -> Symbol:
        """Into `out`, which a single number fills."""
        if symbol.length not in (1, out.length):
            raise self.refuse(f"combines arrays of {symbol.length} and {out.length} entries")
        self.emit(operations.elementwise(np.positive, (symbol.length == out.length,)), out.length, out, symbol)
        return out

    def widened(self, symbol: Symbol, length: int) -> Symbol:
        return symbol if symbol.length == length else self.copy(symbol, self.new((length,), symbol.each))

    def result_of(self, operands: list[Symbol]) -> Symbol:
        tail = max(each.tail for each in operands)
        if tail and any(each.each and not each.tail for each in operands):
            raise self.refuse(
                "combines a number for each repetition with an array; give keepdims=True", AcrossRepetitions
            )
        if len({each.length for each in operands} - {1}) > 1:
            raise self.refuse("combines arrays of different lengths")
        return self.new(tail, any(each.each for each in operands))

    def apply(self, function: np.ufunc, *given: Any) -> Symbol:
        operands = [self.holding(each) for each in given]
        if logical := all(each.truth for each in operands):
            function = _LOGICAL.get(function, function)
        if function not in _COMPARISONS and (function not in _ARITHMETIC or logical):
            raise self.refuse(f"calls numpy.{function.__name__}" + " on truth values" * logical)
        out = self.result_of(operands)
        wide = tuple(each.length == out.length for each in operands)
        self.emit(operations.elementwise(function, wide), out.length, out, *operands)
        return replace(out, truth=function in _COMPARISONS)


@dataclass(frozen=True, eq=False)
class Symbol(NDArrayOperatorsMixin):
    """An array shaped (repetitions, *tail) if it is for `each` repetition, else `tail`, which has at most one axis."""

    tape: Tape
    buffer: int
    offset: int
    tail: tuple[int, ...]
    each: bool
    truth: bool = False

    @property
    def length(self) -> int:
        return self.tail[0] if self.tail else 1

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.tape.reps,) * self.each + self.tail

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options:
            raise self.tape.refuse("changes an array in place; write a = a + b for a += b")
        if method != "__call__" or options or ufunc is np.matmul:
            raise self.tape.refuse(f"calls numpy.{ufunc.__name__} in a way that has no compiled form")
        if ufunc is np.vecdot:
            return np.sum(inputs[0] * inputs[1], axis=-1)
        if ufunc is np.power and isinstance(inputs[1], int | float) and inputs[1] in (2, 0.5):
            return self.tape.apply(np.square if inputs[1] == 2 else np.sqrt, inputs[0])
        return self.tape.apply(ufunc, *inputs)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        try:
            return _FUNCTIONS[function](self.tape, *arguments, **options)
        except (KeyError, TypeError):
            raise self.tape.refuse(f"calls numpy.{function.__name__} in a way that has no compiled form") from None

    def __getitem__(self, key: Any) -> Symbol:
        *leading, last = key if isinstance(key, tuple) else (key,)
        if leading in ([...], [slice(None)] * self.each):
            if last is None and not self.tail:
                return replace(self, tail=(1,))
            if self.tail and isinstance(last, int):
                return replace(self, offset=self.offset + range(self.length)[last], tail=())
            if self.tail and isinstance(last, slice) and (kept := range(self.length)[last]) and kept.step == 1:
                return replace(self, offset=self.offset + kept.start, tail=(len(kept),))
        raise self.tape.refuse("indexes an array otherwise than by a slice of its last axis")

    def __getattr__(self, name: str) -> Any:
        if name in ("sum", "mean", "max", "min", "clip", "copy"):
            return lambda *arguments, **options: getattr(np, name)(self, *arguments, **options)
        raise (AttributeError(name) if name.startswith("__") else self.tape.refuse(f"uses an array's .{name}"))

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise self.tape.refuse("changes an array in place")

    def _as_python(self, *arguments: Any, **options: Any) -> NoReturn:
        raise self.tape.refuse(
            "needs a value in Python, as `if`, `float`, `math` and `numpy.asarray` do; use numpy.where"
        )

    __bool__ = __float__ = __int__ = __index__ = __array__ = __iter__ = __hash__ = __format__ = _as_python


def _reduce(function: np.ufunc, tape: Tape, a: Symbol, axis: int | None = None, *, keepdims: bool = False) -> Symbol:
    if not a.each and a.tail and axis is None:
        axis = -1
    if not a.tail or axis not in (-1, a.ndim - 1):
        raise tape.refuse("reduces across repetitions; give axis=-1", AcrossRepetitions)
    tape.emit(operations.reduction(function), a.length, out := tape.new((1,) * keepdims, a.each), a)
    return out


def _concatenate(tape: Tape, given: Sequence[Any], axis: int = 0) -> Symbol:
    parts = [tape.holding(part) for part in given]
    if axis not in (-1, 1) or any(part.ndim != 2 for part in parts):
        raise tape.refuse("joins arrays otherwise than along their last axis")
    out, start = tape.new((sum(part.length for part in parts),), True), 0
    for part in parts:
        tape.copy(part, out[..., start : start + part.length])
        start += part.length
    return out


def _like(value: float, tape: Tape, a: Symbol) -> Symbol:
    return tape.holding(np.full(a.shape, value), a.each)


def _clip(tape: Tape, a: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(a, -np.inf if low is None else low), np.inf if high is None else high)


def _where(tape: Tape, *given: Any) -> Symbol:
    condition, a, b = operands = [tape.holding(each) for each in given]
    out = tape.result_of(operands)
    tape.emit(operations.where, out.length, out, *(tape.widened(each, out.length) for each in (condition, a, b)))
    return replace(out, truth=a.truth and b.truth)


_ARITHMETIC = {
    *(np.add, np.subtract, np.multiply, np.divide, np.negative, np.positive, np.power, np.square, np.sqrt),
    *(np.absolute, np.sign, np.maximum, np.minimum, np.hypot, np.floor, np.ceil, np.floor_divide, np.remainder),
    *(np.exp, np.expm1, np.log, np.log1p, np.log2, np.logaddexp, np.tanh, np.sin, np.cos),
}
_COMPARISONS = {
    *(np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal, np.isfinite, np.isnan),
    *(np.logical_and, np.logical_or, np.logical_not),
}
_LOGICAL: dict[Any, Any] = {np.bitwise_and: np.logical_and, np.bitwise_or: np.logical_or, np.invert: np.logical_not}
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: partial(_reduce, np.add),
    np.max: partial(_reduce, np.maximum),
    np.min: partial(_reduce, np.minimum),
    np.mean: lambda tape, a, *arguments, **options: np.sum(a, *arguments, **options) / a.length,
    np.linalg.norm: lambda tape, a, **options: np.sqrt(np.sum(a * a, **options)),
    np.where: _where,
    np.clip: _clip,
    np.concatenate: _concatenate,
    np.hstack: partial(_concatenate, axis=-1),
    np.zeros_like: partial(_like, 0.0),
    np.ones_like: partial(_like, 1.0),
    np.copy: lambda tape, a: a,
}
