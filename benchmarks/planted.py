"""Planted sparse data, like words in documents, by default of real-sim's size.

python benchmarks/planted.py planted.svm [--rows N] [--features D] [--per-row K]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file

ROWS, FEATURES, PER_ROW = 72_309, 20_958, 50
POSITIVE_RATE = 0.31
# The labels' noise, beside a planted score of deviation 1.
NOISE = 0.3


def planted(
    rows: int = ROWS, features: int = FEATURES, per_row: int = PER_ROW, seed: int = 0
) -> tuple[csr_array, np.ndarray, np.ndarray]:
    """Rows of length 1 with about `per_row` nonzeros, their labels ±1, and the weights that planted those."""
    rng = np.random.default_rng(seed)
    starts = np.concatenate([[0], np.cumsum(rng.poisson(per_row - 1, rows) + 1)])
    # The word of rank r has a frequency like 1/(r + 30).
    ranks = (30 * ((features / 30 + 1) ** rng.random(starts[-1]) - 1)).astype(np.int32)
    columns = rng.permutation(features).astype(np.int32)[ranks]
    # A file is as wide as its last column in use.
    columns[0] = features - 1
    matrix = csr_array((rng.uniform(0.2, 1, len(columns)), columns, starts.astype(np.int32)), (rows, features))
    matrix.sum_duplicates()
    matrix.data /= np.repeat(np.sqrt(np.add.reduceat(matrix.data**2, matrix.indptr[:-1])), np.diff(matrix.indptr))
    weights = rng.standard_normal(features)
    scores = matrix @ weights
    noisy = scores / scores.std() + NOISE * rng.standard_normal(rows)
    return matrix, np.where(noisy > np.quantile(noisy, 1 - POSITIVE_RATE), 1, -1), weights


def terrain(rows: int = 581_012) -> tuple[np.ndarray, np.ndarray]:
    """Shaped like covtype: ten whole numbers, and two categories of 4 and 40 levels as indicators."""
    rng = np.random.default_rng(0)
    levels = (np.eye(count)[rng.integers(count, size=rows)] for count in (4, 40))
    features = np.hstack([rng.integers(1, 3000, (rows, 10)), *levels])
    scores = features @ (rng.standard_normal(54) / features.std(axis=0))
    noisy = scores / scores.std() + rng.standard_normal(rows)
    return features, np.where(noisy > np.median(noisy), 2, 1)


def write(path: Path, **size: int) -> Path:
    """As LIBSVM."""
    dump_svmlight_file(*planted(**size)[:2], str(path), zero_based=False)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    for option, default in (("--rows", ROWS), ("--features", FEATURES), ("--per-row", PER_ROW)):
        parser.add_argument(option, type=int, default=default)
    write(**vars(parser.parse_args()))
