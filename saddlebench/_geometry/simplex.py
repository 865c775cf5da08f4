"""The simplex, and its Euclidean and entropic steps. A gradient that is not finite gives NaN."""

import math
from typing import cast

import numpy as np

from .._base.arrays import Array, Geometry, Pair
from .._base.errors import InputError
from .._compile.elementary import exp
from .._compile.inlining import inlined
from .._compile.kernel import kernel
from .._compile.views import window
from .capping import LARGEST_EXPONENT, SMALLEST_WEIGHT, capped_rows
from .domain import SLACK, Domain, complement

# An entry this near the floor rests on it, also where the floor is 0.
FLOOR_SLACK = 1e-12
# Larger sums of entries would cost a projection more than two digits.
LARGE_SUM = 100.0


class Simplex(Domain):
    """Probability vectors of `dim` entries, each at least `floor` and at most `cap`. The centre is uniform, and
    steps are entropic unless the geometry is "euclidean".

    Example:

        sb.Simplex(2, floor=0.1).project(np.array([[3.0, 0.0]]))  # [[0.9, 0.1]]
        sb.Simplex(3, cap=0.5).project(np.array([[3.0, 0.0, 0.0]]))  # [[0.5, 0.25, 0.25]]
    """

    cap: float = 1.0
    """The largest that an entry may be."""

    def __init__(self, dim: int, floor: float = 0.0, cap: float = 1.0) -> None:
        if dim < 1 or not 0 <= floor * dim < 1:
            raise InputError(f"A floor of {floor:g} leaves no room in a simplex of {dim} entries.")
        if not (cap >= 1 or cap * dim > 1):
            raise InputError(f"A cap of {cap:g} leaves no room in a simplex of {dim} entries: it must exceed 1/{dim}.")
        self.dim = dim
        self.floor = float(floor)
        self.cap = min(float(cap), 1.0)

    def __repr__(self) -> str:
        cap = f", cap={self.cap:g}" if self.cap < 1 else ""
        return f"Simplex({self.dim}, floor={self.floor:g}{cap})"

    @property
    def geometry(self) -> Geometry:
        return "entropy"

    @property
    def centre(self) -> Array:
        return np.full(self.dim, 1 / self.dim)

    def contains(self, point: Array) -> Array:
        sums_to_one = abs(point.sum(axis=-1) - 1) <= SLACK
        above_floor = point.min(axis=-1) >= self.floor - SLACK
        below_cap = point.max(axis=-1) <= self.cap + SLACK if self.cap < 1 else True
        return np.asarray(sums_to_one & above_floor & below_cap)

    def extreme(self, direction: Array) -> Array:
        if self.cap < 1:
            # The entries fill up to the cap, from the best one down.
            ranks = np.argsort(np.argsort(-direction, axis=-1, kind="stable"), axis=-1)
            left = 1 - self.dim * self.floor - ranks * (self.cap - self.floor)
            return np.asarray(np.clip(self.floor + left, self.floor, self.cap))
        best = np.arange(self.dim) == direction.argmax(axis=-1)[..., None]
        return np.asarray(self.floor + (1 - self.dim * self.floor) * best)

    def softmax(self, scores: Array) -> Array:
        """The point p of the simplex that maximises ⟨scores, p⟩ − Σ p log p. Both are shaped (..., dim).

        It is c·exp(scores), clipped to the floor and the cap, with c set by Σp = 1.
        """
        if self.cap < 1:
            return self.step(np.broadcast_to(self.centre, scores.shape), scores, -1.0)
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        # Σp is the largest, over k, of c·(the sum of the k heaviest weights) + (dim − k)·floor.
        # So c is the least, over k, of (1 − (dim − k)·floor) / (that sum).
        descending = -np.sort(-weights, axis=-1)
        heaviest = np.cumsum(descending, axis=-1)
        room = 1 - self.floor * np.arange(self.dim - 1, -1, -1)
        c = (room / heaviest).min(axis=-1, keepdims=True)
        return np.asarray(np.maximum(self.floor, weights * c))

    def size(self, geometry: Geometry | None = None) -> float:
        corner = self.extreme(self.centre)
        return math.sqrt(2 * self.divergence(corner, self.centre, geometry))

    def norm(self, move: Array, geometry: Geometry | None = None) -> Array:
        if geometry == "euclidean":
            return super().norm(move)
        return cast(Array, np.sum(abs(move), axis=-1))

    def dual_norm(self, gradient: Array, geometry: Geometry | None = None) -> Array:
        # A move within the simplex sums to 0, so a constant in the gradient does not count.
        if geometry == "euclidean":
            return super().dual_norm(gradient - np.mean(gradient, axis=-1, keepdims=True))
        return cast(Array, (np.max(gradient, axis=-1) - np.min(gradient, axis=-1)) / 2)

    def divergence(self, point: Array, origin: Array, geometry: Geometry | None = None) -> Array:
        if geometry == "euclidean":
            return super().divergence(point, origin)
        point, origin = np.maximum(point, SMALLEST_WEIGHT), np.maximum(origin, SMALLEST_WEIGHT)
        move = point - origin
        # log1p keeps the divergence of close points accurate; the solvers' step sizes rest on it.
        close = abs(move) < origin / 2
        close_logs = np.log1p(np.maximum(move / origin, -0.5))
        logs = np.where(close, close_logs, np.log(point / origin))
        divergence = (point * logs - move).sum(axis=-1)
        return np.asarray(np.maximum(divergence, 0.0))

    def _step(
        self, point: Array, gradient: Array, size: float, geometry: Geometry | None, start: int, out: Array
    ) -> None:
        if self.cap < 1:
            bounds = np.array([self.floor, self.cap])
            capped_rows(point, gradient, size, start, self.dim, bounds, geometry != "euclidean", out)
            return
        rows = _euclidean_rows if geometry == "euclidean" else _entropic_rows
        rows(point, gradient, size, start, self.dim, self.floor, out)

    def face(self, point: Array, gradient: Array) -> Pair:
        free = point > self.floor * (1 + SLACK) + FLOOR_SLACK
        if self.cap < 1:
            free &= point < self.cap * (1 - SLACK)
        if not free.any():
            return np.zeros((self.dim, 0)), np.zeros(self.dim)
        # Scaling by √p keeps an entropy's Hessian well conditioned in this basis.
        root = np.sqrt(point[free])
        basis = np.zeros((self.dim, free.sum() - 1))
        basis[free] = root[:, None] * complement(root)
        return basis, np.zeros(self.dim)


@inlined()
def simplex_step(point: Array, gradient: Array, size: float, floor: float, out: Array) -> None:
    """The Euclidean step of one row: out = max(floor, point − size·gradient − shift), with the shift set by Σ out = 1.

    Michelot's iteration raises the shift until the set of entries above the floor settles.
    """
    dim = len(out)
    total = 0.0
    lowest = np.inf
    for j in range(dim):
        value = point[j] - size * gradient[j]
        out[j] = value
        total += value
        lowest = value if value < lowest else lowest
    # This is the answer if no entry falls below the floor.
    shift = (total - 1.0) / dim
    last_count = dim
    # No entry exceeds the lowest by more than all of them do together.
    widest_spread = total - dim * lowest
    is_long = abs(shift) > 1.0 or abs(total) + widest_spread > LARGE_SUM
    if is_long:
        # Measure from the largest entry, or the step would round the answer away.
        highest = lowest
        for j in range(dim):
            highest = out[j] if out[j] > highest else highest
        for j in range(dim):
            out[j] -= highest
        # No entry ends above 1, so the shift is at least −1. The product is NaN if the step is not finite.
        shift = -1.0 + 0.0 * total
        last_count = dim + 1
    while is_long or lowest - shift < floor:
        excess, count = _above_floor(out, 1.0, floor + shift)
        if count == 0:
            break
        # Once the set has settled, this takes out the rounding of a longer move before.
        shift += (excess + dim * floor - 1.0) / count
        if count >= last_count:
            break
        last_count = count
    for j in range(dim):
        value = out[j] - shift
        out[j] = floor if value < floor else value


@inlined()
def _above_floor(values: Array, scale: float, floor: float) -> tuple[float, int]:
    """By how much the scaled values exceed the floor in all, and how many do.

    A sum of only those values would take a branch for each, which the processor cannot foresee.
    """
    excess = 0.0
    count = 0
    for j in range(len(values)):
        height = scale * values[j] - floor
        excess += 0.0 if height < 0.0 else height
        count += height > 0.0
    return excess, count


@inlined()
def entropic_step(point: Array, gradient: Array, size: float, floor: float, out: Array) -> None:
    """The entropic step of one row: out = max(floor, c·point·exp(−size·gradient)), with c set by Σ out = 1."""
    _weigh(point, gradient, size, out)
    _normalise(point, gradient, size, floor, out)


@inlined()
def _weigh(point: Array, gradient: Array, size: float, out: Array) -> None:
    """out = point·exp(−size·gradient). An infinity marks the rare exponents that need shifting."""
    for j in range(len(out)):
        exponent = -size * gradient[j]
        weight = SMALLEST_WEIGHT if point[j] < SMALLEST_WEIGHT else point[j]
        out[j] = np.inf if abs(exponent) > LARGEST_EXPONENT else weight * exp(exponent)


@inlined()
def _normalise(point: Array, gradient: Array, size: float, floor: float, out: Array) -> None:
    """Scales the weights in `out` to a sum of 1, lowering the scale until the set of those above the floor settles."""
    dim = len(out)
    floor = max(floor, SMALLEST_WEIGHT)
    total = 0.0
    lowest = np.inf
    for j in range(dim):
        total += out[j]
        lowest = out[j] if out[j] < lowest else lowest
    if total == np.inf:
        total = _shifted_weights(point, gradient, size, out)
        lowest = 0.0
    scale = 1.0 / total
    last_count = dim
    while lowest * scale < floor:
        excess, count = _above_floor(out, scale, floor)
        if count >= last_count or count == 0:
            break
        scale *= (1.0 - (dim - count) * floor) / (excess + count * floor)
        last_count = count
    for j in range(dim):
        value = out[j] * scale
        out[j] = floor if value < floor else value


@kernel()
def _shifted_weights(point: Array, gradient: Array, size: float, out: Array) -> float:
    """The weights, with the exponents measured from their largest. Returns their sum."""
    lowest = np.inf
    total = 0.0
    for j in range(len(out)):
        out[j] = size * gradient[j]
        lowest = out[j] if out[j] < lowest else lowest
    for j in range(len(out)):
        weight = SMALLEST_WEIGHT if point[j] < SMALLEST_WEIGHT else point[j]
        out[j] = weight * np.exp(lowest - out[j]) if np.isfinite(out[j]) else np.nan
        total += out[j]
    return total


@kernel()
def _euclidean_rows(point: Array, gradient: Array, size: float, start: int, dim: int, floor: float, out: Array) -> None:
    for at in range(start, out.size, out.shape[1]):
        simplex_step(window(point, at, dim), window(gradient, at, dim), size, floor, window(out, at, dim))


@kernel()
def _entropic_rows(point: Array, gradient: Array, size: float, start: int, dim: int, floor: float, out: Array) -> None:
    # Where the rows are whole, one flat loop vectorises better than a short one for each.
    run = out.size if dim == out.shape[1] else dim
    stride = max(run, out.shape[1], 1)
    for at in range(start, out.size, stride):
        _weigh(window(point, at, run), window(gradient, at, run), size, window(out, at, run))
    for at in range(start, out.size, out.shape[1]):
        _normalise(window(point, at, dim), window(gradient, at, dim), size, floor, window(out, at, dim))
