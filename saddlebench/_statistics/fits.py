"""Exponents, how well they fit, and verdicts."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from .._base.arrays import Array
from .estimates import STRICT, Estimate, combined

TOLERANCE = 0.15
FEWEST_BUDGETS, NARROWEST_SPAN = 3, 8
# A power fits unless some point is clearly off it by more than this factor; with no interval, by more than the next.
MISFIT, PLAIN_MISFIT = 1.1, 2.0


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


def _of_logs(weights: Array, values: Array) -> Array:
    return np.asarray(weights @ np.log(values))


def slope(positions: Sequence[float], risks: Sequence[Estimate]) -> Estimate:
    """The risks must be positive. One that is so only thanks to a single repetition leaves no interval."""
    return combined(partial(_of_logs, _weights(positions)), risks)


def misfit(positions: Sequence[float], risks: Sequence[Estimate], variable: str) -> str | None:
    """A sentence, if the risks do not follow a power of their positions."""
    logs = np.log(positions)
    to_residuals = np.eye(len(logs)) - 1 / len(logs) - np.outer(logs - logs.mean(), _weights(positions))
    residuals = [combined(partial(_of_logs, weights), risks) for weights in to_residuals]
    for position, residual in sorted(zip(positions, residuals, strict=True), key=lambda pair: -abs(pair[1].value)):
        if abs(residual.value) <= math.log(MISFIT):
            break
        strict = residual.at_level(STRICT)
        if max(strict[0], -strict[1]) > math.log(MISFIT) if strict else abs(residual.value) > math.log(PLAIN_MISFIT):
            return (
                f"no power of {variable} fits: at {variable} = {position:g} the risk is "
                f"{np.exp(residual.value):.3g} times the best fit's"
            )
    return None


def verdict(usual: Sequence[float], strict: Sequence[float]) -> str:
    """From two intervals of the slope of log(risk / claimed rate). A departure must hold on the stricter."""
    if strict[0] > TOLERANCE:
        return "slower"
    if strict[1] < -TOLERANCE:
        return "faster"
    if usual[1] > TOLERANCE:
        return "inconclusive"
    return "tight" if usual[0] >= -TOLERANCE else "consistent"


def verdict_on(exponent: Estimate, claimed: float) -> str | None:
    usual, strict = exponent.interval, exponent.at_level(STRICT)
    if usual is None:
        return None
    return verdict([end - claimed for end in usual], [end - claimed for end in strict or (-math.inf, math.inf)])
