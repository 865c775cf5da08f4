"""Quantiles of a risk, and their intervals."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .._base.arrays import Array
from .estimates import LEVEL, RESAMPLES, Estimate, drawn_counts, tail_values

PIECE = 1_000_000


class Resampled(Estimate):
    """Leaving out one repetition says nothing of a quantile. Its replicates are bootstrap resamples instead."""

    def _ends(self, value: float, replicates: Array, level: float) -> Array:
        return tail_values(replicates, level)


def reps_needed(delta: float) -> int:
    return math.ceil(10 / min(delta, 1 - delta) - 1e-9)


def _rank(size: int, delta: float) -> int:
    return math.ceil(size * (1 - delta) - 1e-9)


def quantile(sample: Array, delta: float) -> tuple[float, list[float]]:
    """The (1 − δ)-quantile, with the order statistics that enclose it at least 95% of the time."""
    from scipy.special import bdtrik

    size, ordered = len(sample), np.sort(sample)
    # The number of values below the true quantile is binomial.
    low, high = np.ceil(bdtrik([(1 - LEVEL) / 2, (1 + LEVEL) / 2], size, 1 - delta)).astype(int)
    return float(ordered[_rank(size, delta) - 1]), ordered[[max(low - 1, 0), min(high, size - 1)]].tolist()


@lru_cache(maxsize=2)
def _counts(size: int, start: int, resamples: int) -> Array:
    return drawn_counts(np.random.default_rng([size, start]), resamples, size)


def resampled(samples: Sequence[Array], delta: float) -> list[Estimate]:
    """For slopes: the quantiles of samples of one size, resampled together, in pieces of bounded memory."""
    size, rank = len(samples[0]), _rank(len(samples[0]), delta)
    # A resample's quantile is within ten standard deviations of this rank.
    reach = math.ceil(10 * math.sqrt(size * delta * (1 - delta)))
    first, columns = max(rank - reach, 0), max(1, PIECE // size)
    orders = [np.argsort(sample) for sample in samples]
    pieces: list[list[Array]] = [[] for _ in samples]
    for start in range(0, RESAMPLES, columns):
        counts = _counts(size, start, min(columns, RESAMPLES - start))
        for sample, order, piece in zip(samples, orders, pieces, strict=True):
            below = counts[order[:first]].sum(axis=0, dtype=np.int32)
            running = below + np.cumsum(counts[order[first : rank + reach]], axis=0, dtype=np.int32)
            piece.append(sample[order[first + (running < rank).sum(axis=0)]])
    return [
        Resampled(float(sample[order[rank - 1]]), np.concatenate(piece))
        for sample, order, piece in zip(samples, orders, pieces, strict=True)
    ]
