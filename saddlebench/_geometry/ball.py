"""The Euclidean ball, and its step. NaN passes through a step, and an infinity becomes NaN."""

import math

import numpy as np

from .._base.arrays import Array, Geometry, Pair
from .._base.errors import InputError
from .._compile.inlining import inlined
from .._compile.kernel import kernel
from .._compile.views import window
from .domain import SLACK, Domain, complement


class Ball(Domain):
    """The Euclidean ball around the origin."""

    def __init__(self, dim: int, radius: float = 1.0) -> None:
        if dim < 1 or not 0 < radius < math.inf:
            raise InputError(
                f"A ball needs dim ≥ 1 and a finite radius > 0, not {dim} and {radius}. Space has no bound."
            )
        self.dim, self.radius = dim, float(radius)

    def __repr__(self) -> str:
        return f"Ball({self.dim}, radius={self.radius:g})"

    @property
    def centre(self) -> Array:
        return np.zeros(self.dim)

    def contains(self, point: Array) -> Array:
        return self.norm(point) <= self.radius * (1 + SLACK)

    def extreme(self, direction: Array) -> Array:
        length = self.norm(direction)[..., None]
        return np.asarray(self.radius * direction / np.where(length > 0, length, 1.0))

    def size(self, geometry: Geometry | None = None) -> float:
        return self.radius

    def _step(
        self, point: Array, gradient: Array, size: float, geometry: Geometry | None, start: int, out: Array
    ) -> None:
        _step_rows(point, gradient, size, start, self.dim, self.radius, out)

    def face(self, point: Array, gradient: Array) -> Pair:
        if self.norm(point) < self.radius * (1 - SLACK):
            return np.eye(self.dim), np.zeros(self.dim)
        return complement(point), np.full(self.dim, self.norm(gradient) / self.radius)


@inlined(reorder=True)
def ball_step(point: Array, gradient: Array, size: float, radius: float, out: Array) -> None:
    square = 0.0
    for j in range(len(out)):
        out[j] = value = point[j] - size * gradient[j]
        square += value * value
    if square > radius * radius:
        shrink = radius / np.sqrt(square) if square < np.inf else np.nan
        for j in range(len(out)):
            out[j] *= shrink


@kernel(reorder=True)
def _step_rows(point: Array, gradient: Array, size: float, start: int, dim: int, radius: float, out: Array) -> None:
    for at in range(start, out.size, out.shape[1]):
        ball_step(window(point, at, dim), window(gradient, at, dim), size, radius, window(out, at, dim))
