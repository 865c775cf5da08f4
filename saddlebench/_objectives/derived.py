"""Objectives that are made from another, and solved by the generic solvers."""

import numpy as np

from .._base.arrays import Array, Geometry, Pair
from .._geometry.product import simplex_mask
from .._geometry.simplex import SMALLEST_WEIGHT
from .objective import Objective, saddle_from


class Unsolved(Objective):
    """The values and gradients of `inner`, without its closed forms."""

    def __init__(self, inner: Objective) -> None:
        super().__init__(inner._problem, inner._count)
        self._inner = inner
        vars(self).update(bilinear=inner.bilinear, _tolerance=inner._tolerance, _estimated_from=inner._estimated_from)

    def value(self, x: Array, y: Array) -> Array:
        return self._inner.value(x, y)

    def gradient(self, x: Array, y: Array) -> Pair:
        return self._inner.gradient(x, y)

    def _draw_sizes(self, x: Array, y: Array) -> tuple[Array | float, Array]:
        return self._inner._draw_sizes(x, y)

    def _sampling_error(self, x: Array, y: Array, best_x: Array, best_y: Array) -> Array:
        return self._inner._sampling_error(x, y, best_x, best_y)


class Regularised(Unsolved):
    """`inner` + weight·divergence(x, x₀) − weight·divergence(y, y₀), with a weight for each side."""

    def __init__(
        self, inner: Objective, weights: tuple[float, float], around: Pair | None, geometry: Geometry | None
    ) -> None:
        super().__init__(inner)
        if not all(0 <= weight < np.inf for weight in weights):
            raise ValueError(f"a regulariser's weight must be finite and at least 0, not {weights}")
        self._weights, self._geometry, domains = weights, geometry, (self.X, self.Y)
        self._around = [
            np.broadcast_to(point, (self._count or 1, domain.dim))
            for point, domain in zip(around or (self.X.centre, self.Y.centre), domains, strict=True)
        ]
        self._entropic = [simplex_mask(domain) & (geometry != "euclidean") for domain in domains]

    def value(self, x: Array, y: Array) -> Array:
        in_x = self._weights[0] * self.X.divergence(x, self._around[0], self._geometry)
        in_y = self._weights[1] * self.Y.divergence(y, self._around[1], self._geometry)
        return np.asarray(self._inner.value(x, y) + in_x - in_y)

    def gradient(self, x: Array, y: Array) -> Pair:
        in_x, in_y = self._inner.gradient(x, y)
        return in_x + self._pull(0, x), in_y - self._pull(1, y)

    def saddle(self) -> Pair:
        return saddle_from(self, np.hstack([self.X.project(self._around[0]), self.Y.project(self._around[1])]))

    def _gaps_sought(self) -> tuple[float, float]:
        return np.inf, np.inf

    def _pull(self, side: int, point: Array) -> Array:
        origin, entropic = self._around[side], self._entropic[side]
        slope = point - origin
        if entropic.any():
            ratio = np.maximum(point, SMALLEST_WEIGHT) / np.maximum(origin, SMALLEST_WEIGHT)
            slope = np.where(entropic, np.log(ratio), slope)
        return np.asarray(self._weights[side] * slope)

    @property
    def _sigmas(self) -> tuple[float, float]:
        # Curvature on a simplex is measured against the entropy's, which no quadratic matches.
        in_x, in_y = (
            sigma + weight * (self._geometry != "euclidean" or domain.geometry == "euclidean")
            for sigma, weight, domain in zip(self._inner._sigmas, self._weights, (self.X, self.Y), strict=True)
        )
        return in_x, in_y
