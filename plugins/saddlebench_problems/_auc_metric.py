"""The exact AUC of linear scores."""

from collections.abc import Iterator

import numpy as np

from saddlebench import Array, kernel

from ._scaling import Matrix, is_sparse

# The scores that are held at a time. Each group of points reads the features once.
SCORES = 16_000_000
# Rows that are scored together, from a transposed copy.
TILE = 64
# Below this many rows the scores themselves are sorted.
FEW = 4096
# The marks that the levels share, a power of two.
MARKS = 1 << 18


def areas(features: Matrix, positive: Array, weights: Array) -> Array:
    """For each row of `weights`: the chance that a positive outscores a negative, ties counting half."""
    count = _by_sorting if len(positive) < FEW else _by_keys
    half_wins = np.array([count(scores, positive) for scores in _scores(features, weights)])
    return np.asarray(half_wins / (2 * int(positive.sum()) * int(np.sum(~positive))))


def _by_sorting(scores: Array, positive: Array) -> int:
    """Two for each pair that the positive wins, and one for each tie."""
    negatives, positives = np.sort(scores[~positive]), np.sort(scores[positive])
    return int(negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum())


def _by_keys(scores: Array, positive: Array) -> int:
    """The same count from keys, which sort in half the time: a score's level among 2³¹, then its class. Pairs on
    different levels are in the right order. Those on one level are counted again, by their scores."""
    low, high = scores.min(), scores.max()
    if not 1e-290 < high - low < np.inf:
        return _by_sorting(scores, positive)
    keys, marks = np.empty(len(scores), np.uint32), np.zeros(MARKS, bool)
    _fill_keys(scores, positive, low, (2**31 - 2) / (high - low), keys)
    roughly = _wins(np.sort(keys), marks)
    doubtful = _marked(keys, marks)
    return int(
        2 * (roughly - _wins(np.sort(keys[doubtful]), marks)) + _by_sorting(scores[doubtful], positive[doubtful])
    )


@kernel()
def _fill_keys(scores: Array, positive: Array, low: float, density: float, keys: Array) -> None:
    for i in range(len(keys)):
        keys[i] = 2 * np.int32((scores[i] - low) * density) + positive[i]


@kernel()
def _wins(keys: Array, marks: Array) -> int:
    """The pairs in which the positive comes later. Marks the levels that hold both classes."""
    total, negatives, previous = 0, 0, -1
    for key in keys:
        total += negatives * (key & 1)
        negatives += 1 - (key & 1)
        if key ^ previous == 1:
            marks[(key >> 1) & (MARKS - 1)] = True
        previous = key
    return total


@kernel()
def _marked(keys: Array, marks: Array) -> Array:
    found, count = np.empty(len(keys), np.int64), 0
    for i in range(len(keys)):
        if marks[(keys[i] >> 1) & (MARKS - 1)]:
            found[count], count = i, count + 1
    return found[:count]


def _scores(features: Matrix, weights: Array) -> Iterator[Array]:
    """Each point's. Unlike BLAS, both ways give equal rows equal scores wherever they lie, so
    ties stay ties."""
    if is_sparse(features):
        yield from (features @ w for w in weights)
        return
    together = max(1, min(len(weights), SCORES // len(features)))
    padded = np.ascontiguousarray(np.pad(weights, [(0, 0), (0, -features.shape[1] % 4)]), float)
    scores, tile = np.empty((together, len(features) + -len(features) % TILE)), np.zeros((padded.shape[1], TILE))
    for first in range(0, len(weights), together):
        _dense_scores(features, group := padded[first : first + together], tile, scores)
        yield from scores[: len(group), : len(features)]


@kernel()
def _dense_scores(features: Array, weights: Array, tile: Array, scores: Array) -> None:
    for first in range(0, len(features), TILE):
        for i in range(min(TILE, len(features) - first)):
            for column in range(features.shape[1]):
                tile[column, i] = features[np.uint64(first + i), column]
        for point in range(len(weights)):
            out = scores[point, first : first + TILE]
            out[:] = 0.0
            for quarter in range(len(tile) // 4):
                j = np.uint64(4 * quarter)
                k, m, n = j + np.uint64(1), j + np.uint64(2), j + np.uint64(3)
                a, b, c, d = weights[point, j], weights[point, k], weights[point, m], weights[point, n]
                for i in range(len(out)):
                    out[i] = out[i] + a * tile[j, i] + b * tile[k, i] + c * tile[m, i] + d * tile[n, i]
