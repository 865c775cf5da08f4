"""Filling in and scaling features, fitted on the training rows alone. Sparse features stay sparse."""

from typing import Any, TypeAlias

import numpy as np

from saddlebench import Array, InputError

Matrix: TypeAlias = Any
"""An array, or a `scipy.sparse.csr_array` with sorted indices."""

# The solvers form fourth powers of a feature.
UNSCALED_LIMIT = 1e70
MAX_CENTRED_CELLS = 100_000_000


def is_sparse(features: Matrix) -> bool:
    return not isinstance(features, np.ndarray)


def scaled(features: Matrix, is_test: Array, scale: str, has_gaps: bool) -> tuple[Matrix, Matrix]:
    """The training and the test features. Sparse ones may be overwritten."""
    if is_sparse(features) and scale == "standard":
        if (cells := features.shape[0] * features.shape[1]) > MAX_CENTRED_CELLS:
            raise InputError(
                f"scale=standard would fill all {cells:,} cells of this sparse data, over the limit of "
                f"{MAX_CENTRED_CELLS:,}. Give scale=unit or scale=none."
            )
        features = features.toarray()
    if is_sparse(features):
        train, test = features[~is_test] if is_test.any() else features, features[is_test]
    else:
        train, test = (np.ascontiguousarray(features[rows], np.float64) for rows in (~is_test, is_test))
    low, high = _column_ranges(train)
    if not (varies := low < high).any():
        raise InputError("No feature varies over the training rows, so there is nothing to learn.")
    powers = _power_near(np.nan_to_num(np.maximum(-low, high)))
    if has_gaps:
        # Rounding must not make a constant column vary.
        means = np.nan_to_num(_column_means(train, powers).clip(low, high))
        for part in (train, test):
            cells, fill = (part.data, means[part.indices]) if is_sparse(part) else (part, means)
            np.copyto(cells, fill, where=np.isnan(cells))
    if scale == "standard":
        _standardise(train, test, powers, varies)
    elif scale == "unit":
        for part in (train, test):
            _divide_rows(part, _power_near(_largest_cells(part)))
            lengths = row_norms(part)
            _divide_rows(part, np.where(lengths > 0, lengths, 1))
    elif not 1 / UNSCALED_LIMIT < powers[varies].max() <= powers.max() < UNSCALED_LIMIT:
        raise InputError(
            f"Features beyond {UNSCALED_LIMIT:g}, or all below {1 / UNSCALED_LIMIT:g}, overflow or vanish when they "
            f"are multiplied. Give scale={'unit' if is_sparse(train) else 'standard'}."
        )
    return train, test


def row_norms(features: Matrix) -> Array:
    if is_sparse(features):
        return np.sqrt(_over_rows(np.add, features, features.data**2))
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", features, features)))


def largest_norm(features: Matrix) -> float:
    return float(row_norms(features).max())


def _standardise(train: Array, test: Array, powers: Array, varies: Array) -> None:
    for part in (train, test):
        part /= powers
    centre, spread = train.mean(axis=0), np.where(varies, train.std(axis=0), np.inf)
    for part in (train, test):
        part -= centre
        part /= spread
    longest = largest_norm(train)
    train /= longest
    test /= longest


def _column_ranges(features: Matrix) -> tuple[Array, Array]:
    if not is_sparse(features):
        return np.fmin.reduce(features), np.fmax.reduce(features)
    has_zeros = _over_columns(features, 1.0) < features.shape[0]
    low, high = np.where(has_zeros, 0.0, np.nan), np.where(has_zeros, 0.0, np.nan)
    np.fmin.at(low, features.indices, features.data)
    np.fmax.at(high, features.indices, features.data)
    return low, high


def _column_means(features: Matrix, powers: Array) -> Array:
    if is_sparse(features):
        sums = _over_columns(features, np.nan_to_num(features.data / powers[features.indices]))
        counts = features.shape[0] - _over_columns(features, np.isnan(features.data))
    else:
        sums, counts = np.nansum(features / powers, axis=0), np.sum(~np.isnan(features), axis=0)
    return np.asarray(sums / np.maximum(counts, 1) * powers)


def _largest_cells(features: Matrix) -> Array:
    if is_sparse(features):
        return _over_rows(np.maximum, features, abs(features.data))
    return np.asarray(np.maximum(-features.min(axis=1), features.max(axis=1)))


def _divide_rows(features: Matrix, divisors: Array) -> None:
    if is_sparse(features):
        features.data /= np.repeat(divisors, np.diff(features.indptr))
    else:
        features /= divisors[:, None]


def _over_rows(operation: np.ufunc, sparse: Matrix, cells: Array) -> Array:
    """Reduces a value for each stored cell along the rows. An empty row gets 0."""
    filled, found = np.flatnonzero(np.diff(sparse.indptr)), np.zeros(sparse.shape[0])
    found[filled] = operation.reduceat(cells, sparse.indptr[filled])
    return found


def _over_columns(sparse: Matrix, cells: Array | float) -> Array:
    sums = np.zeros(sparse.shape[1])
    np.add.at(sums, sparse.indices, np.asarray(cells, float))
    return sums


def _power_near(sizes: Array) -> Array:
    """Dividing by a power of two is exact, and keeps the squares of 1e160 or 1e-170 in range."""
    return np.asarray(np.ldexp(1.0, np.frexp(sizes)[1] - 1))
