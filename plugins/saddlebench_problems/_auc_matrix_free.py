"""The AUC objective of wide or sparse data, whose scatter is known only by its products."""

from collections import deque
from collections.abc import Iterable
from functools import partial

import numpy as np

from saddlebench import Array, Problem

from ._auc_data import Rows
from ._auc_objective import AucObjective, Options
from ._krylov import Krylov
from ._scaling import Matrix

# The scores that a product holds at a time.
SCORES = 4_000_000


def tally(rows: int, chunks: Iterable[Array]) -> Array:
    """How often each repetition drew each row."""
    counts = np.zeros((0, rows))
    for chunk in chunks:
        counts = counts if len(counts) else np.zeros((chunk.shape[1], rows))
        np.add.at(counts, (np.arange(len(counts)), chunk), 1.0)
    return counts


class _Samples:
    """Each problem's rows. Those of one at a time are copied out, if they are few, so that a product skips the rest."""

    def __init__(self, rows: Rows, counts: Array, options: Options) -> None:
        self._rows, self._counts, self._options = rows, counts, options
        self._held: tuple[int, Matrix, Array] | None = None
        self.weights, self.means = np.empty((len(counts), 2)), np.empty((len(counts), 2, rows.features.shape[1]))
        for problem in range(len(counts)):
            features, shares = self._of(problem)
            self.weights[problem] = weights = shares.sum(axis=1)
            # A class that was never drawn has no weight; its a or b then stays at the start.
            self.means[problem] = shares @ features / np.where(weights > 0, weights, 1.0)[:, None]

    def _of(self, problem: int) -> tuple[Matrix, Array]:
        """The features, and each row's share in the positive and in the negative class's weight."""
        if self._held is None or self._held[0] != problem:
            self._held = None
            counts, features, positive, p = (
                self._counts[problem],
                self._rows.features,
                self._rows.positive,
                self._options.p,
            )
            if len(drawn := np.flatnonzero(counts)) < len(counts) / 2:
                counts, features, positive = counts[drawn], features[drawn], positive[drawn]
            self._held = problem, features, np.array([(1 - p) * positive, p * ~positive]) * (counts / counts.sum())
        return self._held[1:]

    def times(self, problem: int, w: Array) -> Array:
        """Sw for each row of w. The rows are centred in their scores, which keeps them sparse."""
        (features, shares), means = self._of(problem), self.means[problem]
        side, share = (shares[1] > 0).astype(int), shares.sum(axis=0)[:, None]
        out, together = self._options.beta * w, max(1, SCORES // len(side))
        for first in range(0, len(w), together):
            own = w[first : first + together].T
            centred = features @ own
            centred -= (means @ own)[side]
            # Zero but for rounding, which a large mean would magnify.
            drift = shares @ centred
            centred *= share
            out[first : first + together] += centred.T @ features - drift.T @ means
        return out


class MatrixFreeObjective(AucObjective):
    def __init__(self, problem: Problem, options: Options, rows: Rows, counts: Array, count: int | None) -> None:
        self._samples = _Samples(rows, counts, options)
        super().__init__(problem, options, self._samples.weights, self._samples.means, count)
        self._recurrence: tuple[int, Krylov] | None = None
        self._cells, self._recent = rows.features.size, deque[tuple[Array, Array]](maxlen=3)

    def _times(self, w: Array, problems: Array | None = None) -> Array:
        if problems is None:
            return self._remembered(w)
        if len(problems) == 1:
            # The weak risk sets one answer against all the points.
            distinct = w[:1] if (w == w[0]).all() else w
            return np.broadcast_to(self._samples.times(problems[0], distinct), w.shape)
        rows = np.broadcast_to(w, (len(problems), w.shape[1]))[:, None]
        return np.vstack([self._samples.times(int(problem), own) for problem, own in zip(problems, rows, strict=True)])

    def _remembered(self, w: Array) -> Array:
        """Measuring a risk asks for values and gradients at the same few w, about twice each."""
        for known, product in self._recent:
            if np.array_equal(known, w):
                return product
        self._recent.append((own := w.copy(), self._times(own, np.arange(len(self._k)))))
        return self._recent[-1][1]

    def _batches(self, count: int) -> list[Array]:
        return list(np.arange(count).reshape(len(self._k), -1))

    def _smooth_minimum(self, leans: Array, stiffness: float) -> Array:
        leans = np.broadcast_to(leans, max(len(leans), len(self._k)))
        # The recurrence is on S, which is half the Hessian.
        batches = enumerate(self._batches(len(leans)))
        w = np.vstack([self._krylov(problem).minimise(leans[rows] / 2, stiffness / 2) for problem, rows in batches])
        return self._certified(w, leans, stiffness)

    def _krylov(self, problem: int) -> Krylov:
        """The last one is kept, so the population's is run once for all its best responses."""
        if self._recurrence is None or self._recurrence[0] != problem:
            times = partial(self._samples.times, problem)
            self._recurrence = problem, Krylov(times, self._k[problem], self._options.radius, kept=self._cells)
        return self._recurrence[1]

    def least_curvature(self) -> float:
        """With βI for S, which is nearly exact when features outnumber rows. Only the means' span then matters."""
        root = np.linalg.qr(self._m[0].T).R.T
        lifted = np.vstack([np.eye(root.shape[1]), root])
        inverse = lifted @ lifted.T / (2 * self._options.beta)
        inverse[-2:, -2:] += np.diag(1 / (2 * self._c[0]))
        return float(1 / np.linalg.eigvalsh(inverse)[-1])
