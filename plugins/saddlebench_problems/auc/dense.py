"""The AUC objective of narrow data, whose scatter is a matrix and is decomposed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saddlebench import Array, Problem

from .._common.folding import lengthened
from .._labelled_data.rows import LabelledRows
from .._linear_algebra.products import apply, transposed
from .._linear_algebra.trust_region import BallQuadratic
from .objective import AucObjective, AucParameters

# This share of the scatter's diagonal keeps it definite where columns are collinear.
ROUNDING = 1e-13
# With fewer rows in a product, calling NumPy takes as long as the arithmetic.
ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class ClassMoments:
    """For each problem: the two classes' weights and means (positive first), and their weighted scatter."""

    weights: Array  # (problems, 2)
    means: Array  # (problems, 2, features)
    scatter: Array  # (problems, features, features)


def class_means(rows: LabelledRows) -> Array:
    """The mean of the positive rows, and that of the negative ones."""
    return np.array([members @ rows.features / members.sum() for members in (rows.positive, ~rows.positive)])


def class_moments(rows: LabelledRows, centres: Array, chunks: Iterable[Array]) -> ClassMoments:
    """The moments of each repetition's draws. Measuring from the classes' `centres` avoids cancellation."""
    p = rows.positive.mean()
    dim = rows.features.shape[1]
    # The factor of a positive and of a negative row in F.
    factors = np.array([1 - p, p])
    n = 0
    for chunk in lengthened(chunks, ROWS_AT_ONCE):
        if n == 0:
            reps = chunk.shape[1]
            counts = np.zeros((reps, 2))
            sums = np.zeros((reps, 2, dim))
            scatter = np.zeros((reps, dim, dim))
        n += len(chunk)
        for rep, drawn in enumerate(chunk.T):
            is_positive = rows.positive[drawn]
            for label, members in enumerate((drawn[is_positive], drawn[~is_positive])):
                centred = rows.features.take(members, axis=0)
                centred -= centres[label]
                counts[rep, label] += len(members)
                sums[rep, label] += np.ones(len(members)) @ centred
                scatter[rep] += factors[label] * (centred.T @ centred)

    weights = factors * counts / n
    # From the centres to the sample's own means, about which the scatter is wanted.
    shifts = sums / np.maximum(counts, 1)[:, :, None]
    scatter /= n
    scatter -= transposed(shifts * weights[:, :, None]) @ shifts
    # A class that was never drawn has no weight; its a or b then stays at the start.
    was_drawn = counts > 0
    means = (centres + shifts) * was_drawn[:, :, None]
    return ClassMoments(weights, means, scatter)


class DenseObjective(AucObjective):
    """The objective with these `moments`."""

    def __init__(
        self,
        problem: Problem,
        parameters: AucParameters,
        moments: ClassMoments,
        count: int | None,
        population: ClassMoments,
    ) -> None:
        super().__init__(problem, parameters, moments.weights, moments.means, count)
        self._scatter = moments.scatter + parameters.beta * np.eye(self.X.dim - 2)
        # The population gives the columns' units: one that is constant in a sample leaves only rounding.
        self._units = 2 * np.diag(population.scatter[0])

    def _times_scatter(self, w: Array, problems: Array | None = None) -> Array:
        # Picking problems copies their matrices, which is needless if there is one or all are wanted.
        if problems is None or len(self._scatter) in (1, len(problems)):
            return apply(self._scatter, w)
        return apply(self._scatter[problems], w)

    def _smooth_minimum(self, tilts: Array, stiffness: float) -> Array:
        g = tilts[:, None] * self._k
        if not stiffness:
            return self._decomposed.minimise(g)
        hessian = 2 * self._scatter + stiffness * self._k[:, :, None] * self._k[:, None, :]
        return BallQuadratic(hessian, self._parameters.radius, self._units).minimise(g)

    def _ridge_directions(self, betas: list[float]) -> Iterator[Array]:
        # One decomposition for all β would lose the small columns beside a large one.
        scatter = self._scatter[0] + ROUNDING * np.diag(np.diag(self._scatter[0]))
        identity = np.eye(len(scatter))
        yield np.array([np.linalg.solve(scatter + beta * identity, self._mean_difference) for beta in betas])

    def least_curvature(self) -> float:
        lift = np.vstack([np.eye(self.X.dim - 2), self._class_means[0]])
        lifted_vectors = lift @ self._decomposed.vectors[0]
        return self._least_curvature_from((lifted_vectors / self._decomposed.values[0]) @ lifted_vectors.T)

    @cached_property
    def _decomposed(self) -> BallQuadratic:
        """The quadratic without stiffness, which all best responses share."""
        return BallQuadratic(2 * self._scatter, self._parameters.radius, self._units)
