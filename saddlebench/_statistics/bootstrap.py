"""The percentile bootstrap over whole repetitions.

Samples of one size are always resampled alike. So resampled means of different budgets and methods are
paired, and slopes and ratios can be taken between them afterwards.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array

RESAMPLES = 2000
LEVEL = 0.95
PIECE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    value: float
    # None for a single repetition, which has no interval.
    resampled: Array | None

    @property
    def interval(self) -> list[float] | None:
        if self.resampled is None:
            return None
        tail = round(len(self.resampled) * (1 - LEVEL) / 2)
        ordered = np.sort(self.resampled)
        return [float(ordered[tail - 1]), float(ordered[-tail])]

    def at_least_zero(self) -> "Estimate":
        return Estimate(max(self.value, 0.0), None if self.resampled is None else np.maximum(self.resampled, 0.0))


def _counts(size: int) -> Iterator[Array]:
    """How often each repetition is drawn, one row a resample, in pieces of bounded memory."""
    rng, rows = np.random.default_rng(size), max(1, PIECE // size)
    for start in range(0, RESAMPLES, rows):
        count = min(rows, RESAMPLES - start)
        drawn = rng.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(count, size).astype(np.float64)


def means(samples: Sequence[Array]) -> list[Estimate]:
    by_size = defaultdict(list)
    for index, sample in enumerate(samples):
        by_size[len(sample)].append(index)
    pieces: list[list[Array]] = [[] for _ in samples]
    for size, indices in by_size.items():
        for counts in _counts(size) if size > 1 else ():
            # One product for each sample: a joint one would round differently as its neighbours change.
            for index in indices:
                pieces[index].append(counts @ samples[index] / size)
    return [Estimate(float(s.mean()), np.concatenate(p) if p else None) for s, p in zip(samples, pieces, strict=True)]


def enough_for_quantile(reps: int, delta: float) -> bool:
    return reps >= reps_for_quantile(delta)


def reps_for_quantile(delta: float) -> int:
    return math.ceil(10 / min(delta, 1 - delta) - 1e-9)


def _rank(size: int, delta: float) -> int:
    return math.ceil(size * (1 - delta) - 1e-9)


def quantile(sample: Array, delta: float) -> tuple[float, list[float]]:
    """The (1 − δ)-quantile, with the order statistics that enclose it at least 95% of the time."""
    size, ordered = len(sample), np.sort(sample)
    # The number of values below the true quantile is binomial.
    k = np.arange(1, size + 1)
    log_mass = np.cumsum(np.concatenate([[0.0], np.log((size - k + 1) / k * (1 - delta) / delta)]))
    cumulative = np.cumsum(np.exp(log_mass - log_mass.max()))
    low, high = np.searchsorted(cumulative / cumulative[-1], [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(ordered[_rank(size, delta) - 1]), [
        float(ordered[max(low - 1, 0)]),
        float(ordered[min(high, size - 1)]),
    ]


def resampled_quantiles(samples: Sequence[Array], delta: float) -> list[Estimate]:
    """For slopes: the quantiles of samples of one size, resampled together."""
    size, rank = len(samples[0]), _rank(len(samples[0]), delta)
    orders = [np.argsort(sample) for sample in samples]
    pieces: list[list[Array]] = [[] for _ in samples]
    for counts in _counts(size):
        for sample, order, piece in zip(samples, orders, pieces, strict=True):
            piece.append(sample[order[(np.cumsum(counts[:, order], axis=1) < rank).sum(axis=1)]])
    return [
        Estimate(float(sample[order[rank - 1]]), np.concatenate(piece))
        for sample, order, piece in zip(samples, orders, pieces, strict=True)
    ]
