"""The gradient of the robust logistic objective on single rows, compiled."""

import numpy as np

from saddlebench import Array, RowGradient, kernel

from ._data_problem import NARROW
from ._game_kernels import entropy_gradient
from ._grouped_rows import GroupedRows


def robust_gradient(rows: GroupedRows, lam: float, beta: float) -> RowGradient:
    shared = rows.labels, rows.groups.astype(np.uint32), 1 / rows.shares, lam, beta
    if rows.is_dense:
        return RowGradient(_dense, *shared, rows.cells)
    # Unsigned indices spare Numba's test for negative ones.
    starts, columns = (each.view(f"u{each.itemsize}") for each in (rows.cells.indptr, rows.cells.indices))
    data = *shared, rows.usual, starts, columns, rows.cells.data
    if rows.dim <= NARROW or rows.usual[:-1].any():
        return RowGradient(_sparse, *data)
    entries = rows.cells.indptr, rows.cells.indices, rows.cells.data, rows.labels
    return RowGradient(_sparse, *data, sparse_rows=entries, by_score=(_by_score, rows.dim - 1, 2 * beta))


@kernel(reorder=True)
def _dense(
    x: Array,
    y: Array,
    draw: int,
    in_x: Array,
    in_y: Array,
    labels: Array,
    groups: Array,
    inverse_shares: Array,
    lam: float,
    beta: float,
    cells: Array,
) -> None:
    dim, row = cells.shape[1], np.uint64(draw)
    score = x[dim]
    for j in range(dim):
        score += x[j] * cells[row, j]
    along = _slopes(score, labels[row], groups[row], inverse_shares, y, lam, in_y)
    for j in range(dim):
        in_x[j] = along * cells[row, j] + 2 * beta * x[j]
    in_x[dim] = along + 2 * beta * x[dim]


@kernel(reorder=True)
def _sparse(
    x: Array,
    y: Array,
    draw: int,
    in_x: Array,
    in_y: Array,
    labels: Array,
    groups: Array,
    inverse_shares: Array,
    lam: float,
    beta: float,
    usual: Array,
    starts: Array,
    columns: Array,
    cells: Array,
) -> None:
    row, score = np.uint64(draw), 0.0
    first, last = starts[row], starts[row + np.uint64(1)]
    for j in range(len(usual)):
        score += x[j] * usual[j]
    for k in range(first, last):
        score += x[columns[k]] * cells[k]
    along = _slopes(score, labels[row], groups[row], inverse_shares, y, lam, in_y)
    for j in range(len(usual)):
        in_x[j] = along * usual[j] + 2 * beta * x[j]
    for k in range(first, last):
        in_x[columns[k]] += along * cells[k]


@kernel(reorder=True)
def _by_score(
    x: Array,
    y: Array,
    draw: int,
    in_x: Array,
    in_y: Array,
    labels: Array,
    groups: Array,
    inverse_shares: Array,
    lam: float,
    beta: float,
    *unused: Array,
) -> None:
    in_x[0] = along = _slopes(x[0] + x[1], labels[draw], groups[draw], inverse_shares, y, lam, in_y)
    in_x[1] = along + 2 * beta * x[1]


@kernel(reorder=True)
def _slopes(score: float, label: float, group: int, inverse_shares: Array, y: Array, lam: float, in_y: Array) -> float:
    """Writes ∇ᵧF, and returns F's derivative in the score."""
    margin, shift = label * score, lam * np.log(len(y))
    small = np.exp(-abs(margin))
    entropy_gradient(y, -lam, in_y)
    for g in range(len(y)):
        in_y[g] -= shift
    in_y[group] += (np.log1p(small) - min(margin, 0.0)) * inverse_shares[group]
    return float(-label * y[group] * inverse_shares[group] * (1.0 if margin < 0 else small) / (1 + small))
