"""The objective that any problem has: its loss, averaged over given draws."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from .._base.arrays import Array, Pair
from .certificates import resolution
from .constants import Setting, own_constants
from .objective import Objective

SLAB_BYTES = 1 << 19
# The spread of a few thousand draws is known well enough for an error bar.
SPREAD_DRAWS = 2000
STANDARD_ERRORS = 4
# Enough for the noise's order of magnitude.
NOISE_DRAWS = 8


class Losses(Setting, Protocol):
    def loss(self, x: Array, y: Array, draws: Array) -> Array: ...

    def gradient(self, x: Array, y: Array, draws: Array) -> Pair: ...


class SampledObjective(Objective):
    """`draws` is shaped (draws, problems, ...); a population has one column for all points."""

    _problem: Losses

    def __init__(self, problem: Losses, draws: Array, weights: Array, count: int | None) -> None:
        super().__init__(problem, count)
        self._draws, self._weights = draws, weights

    @classmethod
    def of_samples(cls, problem: Losses, draws: Array) -> SampledObjective:
        return cls(problem, draws, np.full(len(draws), 1 / len(draws)), draws.shape[1])

    @classmethod
    def of_support(cls, problem: Losses, draws: Array, weights: Array) -> SampledObjective:
        if weights.shape != draws.shape[:1] or weights.min() < 0 or abs(weights.sum() - 1) > 1e-9:
            raise ValueError("support() must give one probability for each draw, summing to 1")
        return cls(problem, draws[:, None], weights, None)

    @classmethod
    def standing_in(cls, problem: Losses, draws: Array) -> SampledObjective:
        """A population that is known only by these draws."""
        size = len(draws)
        population = cls(problem, draws[:, None], np.full(size, 1 / size), None)
        # Far below the sampling error, which is of order 1/M, and it saves passes over the M draws.
        population._estimated_from, population._tolerance = size, 1e-9
        return population

    def value(self, x: Array, y: Array) -> Array:
        return self._average(lambda *rows: (self._problem.loss(*rows),), x, y, (1,))[0][:, 0]

    def gradient(self, x: Array, y: Array) -> Pair:
        in_x, in_y = self._average(self._problem.gradient, x, y, (self.X.dim, self.Y.dim))
        return in_x, in_y

    def covariance(self, x: Array, y: Array) -> Array:
        """The covariance of one draw's gradient at a single point."""
        mean = np.hstack(self.gradient(x[None], y[None]))
        total = np.zeros((mean.size, mean.size))
        for _, draws, rows in self._slabs(x[None], y[None]):
            centred = np.hstack(self._problem.gradient(*rows)) - mean
            total += (centred.T * self._weights[draws]) @ centred
        return total

    def _gaps_sought(self) -> tuple[Array | float, Array | float]:
        """An empirical problem's own gap must vanish beside the risk that its noise causes, or be rounding."""
        if self._count is None and self._estimated_from is None:
            return super()._gaps_sought()
        constants = own_constants(self._problem)
        if self._count is None or len(self._draws) == 1:
            return np.inf, np.inf
        x, y = (np.tile(domain.centre, (self._count, 1)) for domain in (self.X, self.Y))
        gradients = np.array([np.hstack(self._problem.gradient(x, y, draws)) for draws in self._draws[:NOISE_DRAWS]])
        # The risk is least where the curvature is greatest.
        risk = gradients.var(axis=0).max(axis=1) / (len(self._draws) * (constants.smoothness or np.inf))
        rounding = sum(
            resolution(domain, z, np.zeros_like(z), sigma, np.full(z.shape, constants.gradient_bound))
            for domain, z, sigma in zip((self.X, self.Y), (x, y), self._sigmas, strict=True)
        )
        return 1e-8 * risk, np.maximum(1e-3 * risk, rounding)

    def _draw_sizes(self, x: Array, y: Array) -> Pair:
        def sizes(*rows: Array) -> Pair:
            return abs(self._problem.loss(*rows)), abs(np.hstack(self._problem.gradient(*rows)))

        losses, gradients = self._average(sizes, x, y, (1, self.X.dim + self.Y.dim))
        return losses[:, 0], gradients

    def _average(
        self, function: Callable[..., tuple[Array, ...]], x: Array, y: Array, widths: tuple[int, ...]
    ) -> list[Array]:
        totals = [np.zeros((len(x), width)) for width in widths]
        for points, draws, rows in self._slabs(x, y):
            weights = self._weights[draws]
            for total, values in zip(totals, function(*rows), strict=True):
                total[points] += weights @ np.reshape(values, (-1, len(weights), total.shape[1]))
        return totals

    def _slabs(self, x: Array, y: Array) -> Iterator[tuple[slice, slice, tuple[Array, Array, Array]]]:
        """Every pairing of a point with one of its draws, in pieces that stay in the cache."""
        size, shape = len(self._draws), self._draws.shape[2:]
        rows = max(256, SLAB_BYTES // (self._draws[:1, :1].nbytes + x[0].nbytes + y[0].nbytes))
        columns = np.broadcast_to(self._draws, (size, len(x), *shape)).swapaxes(0, 1)
        stride = max(1, rows // size)
        for first in range(0, len(x), stride):
            points = slice(first, first + stride)
            repeated = [np.repeat(z[points], min(rows, size), axis=0) for z in (x, y)]
            for start in range(0, size, rows):
                draws = slice(start, start + rows)
                slab = columns[points, draws].reshape(-1, *shape)
                yield points, draws, (repeated[0][: len(slab)], repeated[1][: len(slab)], slab)

    def _sampling_error(self, x: Array, y: Array, best_x: Array, best_y: Array) -> Array:
        """The noise in F at the best responses, plus what a best response can gain from noise in its gradient."""
        errors = np.zeros(len(x))
        if self._estimated_from is None:
            return errors
        draws, problem = self._draws[:SPREAD_DRAWS, 0], self._problem
        constants = own_constants(problem)
        width = STANDARD_ERRORS / np.sqrt(self._estimated_from)
        for row in range(len(x)):
            upper = np.tile(x[row], (len(draws), 1)), np.tile(best_y[row], (len(draws), 1)), draws
            lower = np.tile(best_x[row], (len(draws), 1)), np.tile(y[row], (len(draws), 1)), draws
            errors[row] = width * np.std(problem.loss(*upper) - problem.loss(*lower))
            for domain, sigma, gradients in (
                (self.X, constants.sigma_x, problem.gradient(*lower)[0]),
                (self.Y, constants.sigma_y, problem.gradient(*upper)[1]),
            ):
                noise = width * np.sqrt(np.mean(domain.dual_norm(gradients - gradients.mean(axis=0)) ** 2))
                errors[row] += noise and noise * min(2 * domain.size(), noise / (2 * sigma) if sigma else np.inf)
        return errors
