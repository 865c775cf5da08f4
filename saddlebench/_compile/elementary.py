"""Elementary functions for kernels. Unlike libm's, they vectorise."""

import numpy as np

from .inlining import inlined


@inlined()
def exp(x: float) -> float:
    """exp(x) for |x| < 700, to two units in the last place."""
    # Adding 1.5·2⁵² rounds x/log 2 to an integer k and leaves k in the low bits.
    shifted = x * 1.4426950408889634 + 6755399441055744.0
    k = shifted - 6755399441055744.0
    r = (x - k * 0.6931471803691238) - k * 1.9082149292705877e-10
    r2 = r * r
    r4 = r2 * r2
    low = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
    middle = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
    high = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600 + r * (1 / 6227020800))
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    return float(series * np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64))
