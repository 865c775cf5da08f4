"""The gradient of the AUC objective on single rows, compiled."""

import numpy as np

from saddlebench import Array, RowGradient, kernel

from ._auc_data import Rows
from ._scaling import is_sparse

# Rows are kept sparse if no more than this share of the cells differ from their column's usual value.
SPARSE_SHARE = 0.15


def auc_gradient(rows: Rows, beta: float) -> RowGradient:
    """Reading rows at random is bound by memory, so sparse or one-hot data is kept as one usual row and each
    row's differences from it. Standardising has moved the zeros, hence the usual row."""
    features, shared = rows.features, (rows.positive.astype(float), float(rows.positive.mean()), beta)
    if is_sparse(features):
        entries, labels = (features.indptr, features.indices, features.data), 2.0 * rows.positive - 1
        by_score = _by_score, features.shape[1], 2 * beta
        return RowGradient(
            _wide, *shared, *entries, observe=_wide_row, sparse_rows=(*entries, labels), by_score=by_score
        )
    some = features[:: len(features) // 1000 + 1]
    usual = np.quantile(some, 0.5, axis=0, method="lower")
    if np.mean(some != usual) > SPARSE_SHARE:
        return RowGradient(_dense, *shared, features, observe=_dense_row)
    row, column = np.nonzero(features != usual)
    starts = np.searchsorted(row, np.arange(len(features) + 1)).astype(np.uint32)
    return RowGradient(
        _sparse,
        *shared,
        usual,
        starts,
        column.astype(np.uint32),
        features[row, column] - usual[column],
        observe=_sparse_row,
    )


@kernel(reorder=True)
def _dense(
    x: Array, y: Array, draw: int, in_x: Array, in_y: Array, positive: Array, p: float, beta: float, features: Array
) -> None:
    dim, row, score = features.shape[1], np.uint64(draw), 0.0
    for j in range(dim):
        score += x[j] * features[row, j]
    along, in_x[dim], in_x[dim + 1], in_y[0] = _slopes(score, x[dim], x[dim + 1], y[0], positive[row], p)
    for j in range(dim):
        in_x[j] = along * features[row, j] + 2 * beta * x[j]


@kernel(reorder=True)
def _sparse(
    x: Array,
    y: Array,
    draw: int,
    in_x: Array,
    in_y: Array,
    positive: Array,
    p: float,
    beta: float,
    usual: Array,
    starts: Array,
    columns: Array,
    differences: Array,
) -> None:
    dim, row, score = len(usual), np.uint64(draw), 0.0
    first, last = starts[row], starts[row + np.uint64(1)]
    for j in range(dim):
        score += x[j] * usual[j]
    for k in range(first, last):
        score += x[columns[k]] * differences[k]
    along, in_x[dim], in_x[dim + 1], in_y[0] = _slopes(score, x[dim], x[dim + 1], y[0], positive[row], p)
    for j in range(dim):
        in_x[j] = along * usual[j] + 2 * beta * x[j]
    for k in range(first, last):
        in_x[columns[k]] += along * differences[k]


@kernel(reorder=True)
def _wide(
    x: Array,
    y: Array,
    draw: int,
    in_x: Array,
    in_y: Array,
    positive: Array,
    p: float,
    beta: float,
    starts: Array,
    columns: Array,
    values: Array,
) -> None:
    dim, score = len(x) - 2, 0.0
    entries = range(np.uint64(starts[draw]), np.uint64(starts[draw + 1]))
    for k in entries:
        score += x[np.uint64(columns[k])] * values[k]
    along, in_x[dim], in_x[dim + 1], in_y[0] = _slopes(score, x[dim], x[dim + 1], y[0], positive[draw], p)
    for j in range(dim):
        in_x[j] = 2 * beta * x[j]
    for k in entries:
        in_x[np.uint64(columns[k])] += along * values[k]


@kernel(reorder=True)
def _by_score(
    x: Array, y: Array, draw: int, in_x: Array, in_y: Array, positive: Array, p: float, *unused: Array
) -> None:
    in_x[0], in_x[1], in_x[2], in_y[0] = _slopes(x[0], x[1], x[2], y[0], positive[draw], p)


@kernel(reorder=True)
def _slopes(score: float, a: float, b: float, alpha: float, label: float, p: float) -> tuple[float, ...]:
    """F's derivatives in the score, a, b and α. A branch on the label would be mispredicted half the time."""
    pull_a, pull_b, lean = 2 * (1 - p) * label * (score - a), 2 * p * (1 - label) * (score - b), 2 * (p - label)
    return pull_a + pull_b + (1 + alpha) * lean, -pull_a, -pull_b, lean * score - 2 * p * (1 - p) * alpha


@kernel()
def _dense_row(draw: int, out: Array, positive: Array, p: float, beta: float, features: Array) -> None:
    for j in range(features.shape[1]):
        out[j] = features[draw, j]
    out[-1] = 2 * positive[draw] - 1


@kernel()
def _sparse_row(
    draw: int,
    out: Array,
    positive: Array,
    p: float,
    beta: float,
    usual: Array,
    starts: Array,
    columns: Array,
    differences: Array,
) -> None:
    for j in range(len(usual)):
        out[j] = usual[j]
    for k in range(starts[draw], starts[draw + 1]):
        out[columns[k]] += differences[k]
    out[-1] = 2 * positive[draw] - 1


@kernel()
def _wide_row(
    draw: int, out: Array, positive: Array, p: float, beta: float, starts: Array, columns: Array, values: Array
) -> None:
    for j in range(len(out)):
        out[j] = 0.0
    for k in range(starts[draw], starts[draw + 1]):
        out[columns[k]] = values[k]
    out[-1] = 2 * positive[draw] - 1
