"""The game's draws and gradient, compiled."""

import numpy as np

from saddlebench import Array, kernel


def uniform_draws(rng: np.random.Generator, mean: Array, scale: float, size: int) -> Array:
    """mean + U[−scale, scale]. Each 64 random bits make two entries, which halves the cost of a draw.

    An entry is the midpoint of one of 2³² equal steps, so its mean and variance are exact in double precision.
    """
    draws = np.empty((size, *mean.shape))
    _spread(rng.bit_generator.random_raw((draws.size + 1) // 2).view(np.int32), mean, scale / 2**31, draws)
    return draws


@kernel()
def _spread(steps: Array, mean: Array, width: float, out: Array) -> None:
    flat_mean, flat_out = mean.ravel(), out.ravel()
    for draw in range(len(out)):
        first = np.uint64(draw * mean.size)
        for entry in range(np.uint64(mean.size)):
            flat_out[first + entry] = flat_mean[entry] + (steps[first + entry] + 0.5) * width


@kernel(reorder=True)
def game_gradient(x: Array, y: Array, A: Array, in_x: Array, in_y: Array, lam_x: float, lam_y: float) -> None:
    """Ay + λ_x(1 + log x) and Aᵀx − λ_y(1 + log y)."""
    rows, columns = len(x), len(y)
    entropy_gradient(x, lam_x, in_x)
    entropy_gradient(y, -lam_y, in_y)
    # Five rows at once share the loads of y and the updates of in_y, and still fit the registers.
    for block in range(rows // 5):
        i = 5 * block
        t0 = t1 = t2 = t3 = t4 = 0.0
        x0, x1, x2, x3, x4 = x[i], x[i + 1], x[i + 2], x[i + 3], x[i + 4]
        for j in range(columns):
            a0, a1, a2, a3, a4, v = A[i, j], A[i + 1, j], A[i + 2, j], A[i + 3, j], A[i + 4, j], y[j]
            t0, t1, t2, t3, t4 = t0 + a0 * v, t1 + a1 * v, t2 + a2 * v, t3 + a3 * v, t4 + a4 * v
            in_y[j] += a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3 + a4 * x4
        in_x[i] += t0
        in_x[i + 1] += t1
        in_x[i + 2] += t2
        in_x[i + 3] += t3
        in_x[i + 4] += t4
    for i in range(rows - rows % 5, rows):
        total, weight = 0.0, x[i]
        for j in range(columns):
            total += A[i, j] * y[j]
            in_y[j] += A[i, j] * weight
        in_x[i] += total


@kernel()
def entropy_gradient(p: Array, lam: float, out: Array) -> None:
    if lam == 0:
        for i in range(len(p)):
            out[i] = 0.0
        return
    for i in range(len(p)):
        out[i] = lam * (1.0 + _log(1e-200 if p[i] < 1e-200 else p[i]))


@kernel()
def _log(x: float) -> float:
    """log(x) for a normal x > 0, to two units in the last place. Unlike libm's, it vectorises."""
    # Write x = 2^k · m with √½ ≤ m < √2; then log m = 2 artanh((m − 1)/(m + 1)).
    bits = np.float64(x).view(np.int64) + (0x3FF0000000000000 - 0x3FE6A09E667F3BCD)
    m = np.int64((bits & 0x000FFFFFFFFFFFFF) + 0x3FE6A09E667F3BCD).view(np.float64)
    k = np.int64((bits >> 52) & 0x7FF | 0x4330000000000000).view(np.float64) - (2.0**52 + 1023)
    s = (m - 1.0) / (m + 1.0)
    z = s * s
    z2 = z * z
    z4 = z2 * z2
    low = (2 / 3 + z * (2 / 5)) + z2 * (2 / 7 + z * (2 / 9))
    high = (2 / 11 + z * (2 / 13)) + z2 * (2 / 15 + z * (2 / 17))
    series = low + z4 * (high + z4 * (2 / 19 + z * (2 / 21)))
    # x − x carries a NaN through the bit operations.
    return float(k * 0.6931471805599453 + (2.0 * s + s * z * series) + (x - x))
