"""Compiled projections and mirror steps. Every row is computed apart, and NaN passes through."""

import numpy as np

from .._base.arrays import Array
from .._compile.elementary import exp
from .._compile.kernel import kernel

BALL, BOX, SIMPLEX = 0, 1, 2

# A weight that underflowed to zero could never grow again.
SMALLEST_WEIGHT = 1e-200


@kernel(reorder=True)
def euclidean_step(point: Array, gradient: Array, size: float, parts: Array, bounds: Array, out: Array) -> None:
    """Project point − size·gradient. A row of `parts` is (kind, start, stop); see Domain._layout."""
    longest = np.inf
    if parts[0, 0] == BALL:
        longest = _move_and_measure(point, gradient, size, out)
    else:
        flat_point, flat_gradient, flat_out = point.ravel(), gradient.ravel(), out.ravel()
        for i in range(flat_out.size):
            flat_out[i] = flat_point[i] - size * flat_gradient[i]
    for part in range(len(parts)):
        kind, start, stop = parts[part, 0], parts[part, 1], parts[part, 2]
        if kind == BALL:
            # Rows well inside the ball need no second pass. The margin keeps rounding from deciding that.
            if longest > 0.99 * bounds[1, start]:
                _onto_ball(out, start, stop, bounds[1, start])
        elif kind == BOX:
            _onto_box(out, start, stop, bounds)
        else:
            _onto_simplex(out, start, stop, bounds[0, start])


@kernel(reorder=True)
def _move_and_measure(point: Array, gradient: Array, size: float, out: Array) -> float:
    """out = point − size·gradient. Returns the largest norm of its rows, those with NaN aside."""
    largest = 0.0
    for r in range(len(out)):
        square = 0.0
        for j in range(out.shape[1]):
            out[r, j] = value = point[r, j] - size * gradient[r, j]
            square += value * value
        largest = square if square > largest else largest
    return float(np.sqrt(largest))


@kernel(reorder=True)
def _onto_ball(out: Array, start: int, stop: int, radius: float) -> None:
    for r in range(len(out)):
        square = 0.0
        for j in range(start, stop):
            square += out[r, j] * out[r, j]
        if square > radius * radius:
            shrink = radius / np.sqrt(square) if square < np.inf else np.nan
            for j in range(start, stop):
                out[r, j] *= shrink


@kernel()
def _onto_box(out: Array, start: int, stop: int, bounds: Array) -> None:
    for j in range(start, stop):
        lower, upper = bounds[0, j], bounds[1, j]
        for r in range(len(out)):
            value = out[r, j]
            if value < lower or value > upper:
                out[r, j] = np.nan if np.isinf(value) else min(max(value, lower), upper)


@kernel()
def _onto_simplex(out: Array, start: int, stop: int, floor: float) -> None:
    """Michelot's iteration: raise the shift until the set of entries above the floor settles."""
    dim = int(stop - start)
    for r in range(len(out)):
        total, lowest = 0.0, np.inf
        for j in range(start, stop):
            total += out[r, j]
            lowest = out[r, j] if out[r, j] < lowest else lowest
        shift = (total - 1.0) / dim
        if lowest - shift < floor or abs(shift) > 1.0:
            # Measure from the largest entry, or a long step would round the answer away.
            highest = lowest
            for j in range(start, stop):
                highest = out[r, j] if out[r, j] > highest else highest
            for j in range(start, stop):
                out[r, j] -= highest
            shift, free = -1.0 + 0.0 * total, dim + 1
            while True:
                total, count = 0.0, 0
                for j in range(start, stop):
                    above = out[r, j] - shift > floor
                    total += out[r, j] if above else 0.0
                    count += above
                if count >= free or count == 0:
                    break
                shift, free = (total + (dim - count) * floor - 1.0) / count, count
        for j in range(start, stop):
            value = out[r, j] - shift
            out[r, j] = floor if value < floor else value


@kernel()
def entropic_step(point: Array, gradient: Array, size: float, floor: float, out: Array) -> None:
    """out = max(floor, c · point · exp(−size · gradient)), with c set by Σ out = 1."""
    rows, dim = out.shape
    flat_point, flat_gradient, flat_out = point.ravel(), gradient.ravel(), out.ravel()
    # One flat loop vectorises. An infinity marks the rare rows whose exponents need shifting.
    for i in range(flat_out.size):
        exponent = -size * flat_gradient[i]
        weight = SMALLEST_WEIGHT if flat_point[i] < SMALLEST_WEIGHT else flat_point[i]
        flat_out[i] = np.inf if abs(exponent) > 100.0 else weight * exp(exponent)
    for r in range(rows):
        total, lowest = 0.0, np.inf
        for j in range(dim):
            total += out[r, j]
            lowest = out[r, j] if out[r, j] < lowest else lowest
        if total == np.inf:
            total, lowest = _shifted_weights(point, gradient, size, r, out), 0.0
        scale, free = 1.0 / total, dim
        while lowest * scale < floor:
            total, count = 0.0, 0
            for j in range(dim):
                above = out[r, j] * scale > floor
                total += out[r, j] if above else 0.0
                count += above
            if count >= free or count == 0:
                break
            scale, free = (1.0 - (dim - count) * floor) / total, count
        for j in range(dim):
            value = out[r, j] * scale
            out[r, j] = floor if value < floor else value


@kernel()
def _shifted_weights(point: Array, gradient: Array, size: float, r: int, out: Array) -> float:
    """Row r's weights, with the exponents measured from their largest. Returns their sum."""
    lowest, total = np.inf, 0.0
    for j in range(out.shape[1]):
        out[r, j] = size * gradient[r, j]
        lowest = min(lowest, out[r, j])
    for j in range(out.shape[1]):
        weight = SMALLEST_WEIGHT if point[r, j] < SMALLEST_WEIGHT else point[r, j]
        out[r, j] = weight * np.exp(lowest - out[r, j]) if np.isfinite(out[r, j]) else np.nan
        total += out[r, j]
    return total
