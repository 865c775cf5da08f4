"""A problem's gradient as a kernel for one row, which serves both the compiled loop and lockstep."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numpy as np

from .._base.arrays import Array, Pair, floats
from .._compile.inlining import as_inlined
from .._compile.kernel import Kernel, kernel
from .._compile.prefetch import prefetch
from .._compile.views import borrowed, row


class RowGradient:
    """`kernel(x, y, draw, in_x, in_y, *data)` writes ∇ₓF and ∇ᵧF, at one point and on one draw, into `in_x` and
    `in_y`. `data` are the arrays and numbers that it needs. `observe(draw, out, *data)` is a second kernel, which
    writes what the problem's `observe` shows of one draw, for updates that read draws. If that is a sparse row,
    numbered by the draw, and one more number, `sparse_rows` may give the rows' `indptr`, `indices` and `data` as
    SciPy's canonical CSR has them, and those numbers. If x then starts with the weights w of the row's `width`
    columns, and F depends on them only through their score and ridge·‖w‖²/2, `by_score` may give
    `(kernel, width, ridge)`: a kernel like the first, whose x has the score in place of w.

    Called with rows of points and of draws, this is the problem's `gradient`, or with `rows` its `gradient_at`.
    """

    def __init__(
        self,
        kernel: Callable[..., None],
        *data: Any,
        observe: Callable[..., None] | None = None,
        sparse_rows: tuple[Array, Array, Array, Array] | None = None,
        by_score: tuple[Callable[..., None], int, float] | None = None,
    ) -> None:
        if by_score and not sparse_rows:
            raise TypeError("a RowGradient's by_score needs its sparse_rows")
        if not all(isinstance(each, Kernel) for each in (kernel, observe or kernel, (by_score or [kernel])[0])):
            raise TypeError("a RowGradient takes a function that is decorated with @saddlebench.kernel()")
        if not all(isinstance(each, np.ndarray | np.number | int | float) for each in data):
            raise TypeError("a RowGradient's data are arrays and numbers")
        self.kernel, self.data = cast(Kernel, kernel), data
        self.observe, self.sparse_rows, self.by_score = observe, sparse_rows, by_score

    def __reduce__(self) -> tuple[Any, ...]:
        options = {name: getattr(self, name) for name in ("observe", "sparse_rows", "by_score")}
        return RowGradient, (self.kernel, *self.data), options

    def __call__(self, x: Array, y: Array, draws: Array, rows: Array | None = None) -> Pair:
        x, y = floats(x), floats(y)
        if rows is None:
            # One draw may serve all the points.
            rows = np.zeros(len(x), np.int64) if len(draws) == 1 else np.arange(len(draws))
        if x.ndim != 2 or y.ndim != 2 or not len(x) == len(y) == len(rows):
            raise ValueError("x, y and the draws must have one row for each repetition")
        in_x, in_y = np.empty(x.shape), np.empty(y.shape)
        self._on_rows(x, y, np.ascontiguousarray(draws), rows, in_x, in_y, self.data)
        return in_x, in_y

    @cached_property
    def _on_rows(self) -> Callable[..., None]:
        gradient = as_inlined(self.kernel)

        @kernel()
        def on_rows(x: Array, y: Array, draws: Array, rows: Array, in_x: Array, in_y: Array, data: Any) -> None:
            own = borrowed(data)
            for r in range(len(x)):
                if not 0 <= rows[r] < len(draws):
                    raise IndexError("a row lies beyond the draws")
                prefetch(draws, rows[min(r + 4, len(x) - 1)])
                gradient(row(x, r), row(y, r), row(draws, rows[r]), row(in_x, r), row(in_y, r), *own)

        return on_rows
