"""Quantiles of Σ wᵢχ²₁, the law that n × SAA's strong risk tends to."""

import math
from collections.abc import Sequence

import numpy as np

# Abate and Whitt's Euler method: the error is about exp(−DAMPING).
DAMPING, TERMS, AVERAGED = 20.0, 200, 20


def weighted_quantile(weights: Sequence[float], delta: float) -> float:
    """The value that the mixture exceeds with probability δ."""
    from scipy.optimize import brentq

    if not (total := sum(weights)):
        return 0.0
    shares = np.array(weights) / total
    k = np.arange(TERMS + AVERAGED + 1)
    signs = np.where(k == 0, 0.5, (-1.0) ** k)
    binomial = np.array([math.comb(AVERAGED, j) for j in range(AVERAGED + 1)]) / 2**AVERAGED

    def survival(t: float) -> float:
        s = (DAMPING + 2j * np.pi * k) / (2 * t)
        transform = (1 - np.exp(-np.log(1 + 2 * np.outer(s, shares)).sum(axis=1) / 2)) / s
        return float(math.exp(DAMPING / 2) / t * np.cumsum(signs * transform.real)[TERMS:] @ binomial)

    # Laurent and Massart's bound gives the upper end.
    high = 1 + 2 * math.sqrt(-math.log(delta)) - 2 * math.log(delta)
    return total * float(brentq(lambda t: survival(t) - delta if t else 1 - delta, 0.0, high, rtol=1e-7))
