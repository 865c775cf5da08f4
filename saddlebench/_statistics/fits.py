"""Exponents, paired ratios and verdicts."""

import math
from collections.abc import Sequence

import numpy as np

from .._base.arrays import Array
from .bootstrap import Estimate

TOLERANCE = 0.15
FEWEST_BUDGETS, NARROWEST_SPAN = 3, 8
# Two methods that reach the same point differ by a tiny, steady amount, which no resampling hides.
NEGLIGIBLE_RATIO = 0.005


def can_fit(budgets: Sequence[int]) -> bool:
    return len(budgets) >= FEWEST_BUDGETS and budgets[-1] >= NARROWEST_SPAN * budgets[0]


def upper_budgets(budgets: Sequence[int]) -> list[int]:
    """The upper half of sorted budgets, widened until it can carry a fit. Empty if nothing can."""
    starts = range(len(budgets) // 2, -1, -1)
    return next((list(budgets[start:]) for start in starts if can_fit(budgets[start:])), [])


def _weights(positions: Sequence[float]) -> Array:
    centred = np.log(positions) - np.log(positions).mean()
    return np.asarray(centred / (centred @ centred))


def plain_slope(positions: Sequence[float], values: Sequence[float]) -> float:
    """The least-squares slope of log value against log position."""
    return float(_weights(positions) @ np.log(values))


def slope(positions: Sequence[float], risks: Sequence[Estimate]) -> Estimate:
    """The risks must be positive. A resample at zero gives a huge slope, and so a wide interval."""
    value = plain_slope(positions, [risk.value for risk in risks])
    resampled = [risk.resampled for risk in risks if risk.resampled is not None]
    if len(resampled) < len(risks):
        return Estimate(value, None)
    return Estimate(value, _weights(positions) @ np.log(np.maximum(resampled, 1e-300)))


def verdict(low: float, high: float) -> str:
    """From the interval of the slope of log(risk / claimed rate)."""
    if low >= -TOLERANCE and high <= TOLERANCE:
        return "tight"
    if high < -TOLERANCE:
        return "faster"
    if high <= TOLERANCE:
        return "consistent"
    return "slower" if low > TOLERANCE else "inconclusive"


def ratio(risk: Estimate, other: Estimate, zero: float) -> Estimate:
    """risk / other, paired. Risks below `zero` count as equal to it."""
    value = max(risk.value, zero) / max(other.value, zero)
    if risk.resampled is None or other.resampled is None:
        return Estimate(value, None)
    return Estimate(value, np.maximum(risk.resampled, zero) / np.maximum(other.resampled, zero))


def is_tie(paired: Estimate) -> bool:
    low, high = paired.interval or (0.0, math.inf)
    return low <= 1 <= high or abs(paired.value - 1) < NEGLIGIBLE_RATIO
