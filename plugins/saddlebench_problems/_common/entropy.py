"""The entropy's gradient, for the kernels of problems on simplices."""

from decimal import Context, Decimal

import numpy as np

from saddlebench import Array, kernel

# A weight counts as no smaller than this, so that its logarithm is finite.
SMALLEST_WEIGHT = 1e-200
# The mantissas, from 1 to 2, are cut into 256 equal parts. These tables have 1/c and log c for the centre c of each.
_RECIPROCALS = 1 / (1 + (np.arange(256) + 0.5) / 256)
# The tables enter the keys of results, and decimal logarithms are the same on every machine.
_LOGS = -np.array([Context(prec=20).ln(Decimal(each)) for each in _RECIPROCALS], float)


@kernel()
def entropy_gradient(p: Array, lam: float, out: Array) -> None:
    """Writes λ(1 + log p), the gradient of λ Σ p log p."""
    if lam == 0:
        for i in range(len(p)):
            out[i] = 0.0
        return
    for i in range(len(p)):
        weight = SMALLEST_WEIGHT if p[i] < SMALLEST_WEIGHT else p[i]
        out[i] = lam * (1.0 + _log(weight))


@kernel()
def _log(x: float) -> float:
    """log(x) for a normal x > 0, to within 4e-16·max(1, |log x|). It takes 0.4 of libm's time."""
    # These are local, since every call of a kernel checks the globals that it reads.
    BITS_OF_ONE = 0x3FF0000000000000
    MANTISSA_MASK = 0x000FFFFFFFFFFFFF
    EXPONENT_BIAS = 1023
    # Of the mantissa's 52 bits, the first 8 number its part.
    BITS_WITHIN_A_PART = 44
    LOG_2 = 0.6931471805599453

    # Write x = 2^k · c · (1 + r), where c is the centre nearest to the mantissa, so that |r| ≤ 1/512.
    bits = np.float64(x).view(np.int64)
    k = (bits >> 52) - EXPONENT_BIAS
    mantissa_bits = bits & MANTISSA_MASK
    mantissa = np.int64(mantissa_bits | BITS_OF_ONE).view(np.float64)
    part = np.uint64(mantissa_bits >> BITS_WITHIN_A_PART)
    r = mantissa * _RECIPROCALS[part] - 1.0
    r2 = r * r
    series = r + r2 * ((-1 / 2 + r * (1 / 3)) + r2 * (-1 / 4 + r * (1 / 5)))
    # x − x carries a NaN through the bit operations.
    return float((k * LOG_2 + _LOGS[part]) + series + (x - x))
