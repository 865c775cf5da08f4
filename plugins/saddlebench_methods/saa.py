"""Sample-average approximation."""

from collections.abc import Iterator

import numpy as np

from saddlebench import Array, Domain, Method, SolverError, Task

# A gap below this share of F's size is rounding.
ROUNDING = 1e-13
# A larger one must be below this share of the risk that the sample's noise causes, as a few draws show it.
NEGLIGIBLE, NOISE_DRAWS = 1e-3, 8


class Saa(Method):
    """The saddle point of the sample's mean (also known as ERM), certified by its empirical duality gap.

    With curvature on both sides its risk tends to the statistical limit over n. It is a poor choice when
    the empirical problem is too large to solve.
    """

    name = "saa"
    aliases = ("erm",)
    one_pass = True

    def solve(self, task: Task) -> tuple[Array, Array]:
        empirical = task.empirical()
        x, y = empirical.saddle()
        gap = abs(empirical.gap(x, y))
        allowed = np.zeros(task.reps)
        for allowance in _allowances(task, x, y):
            if np.all(gap <= (allowed := np.maximum(allowed, allowance))):
                return x, y
        raise SolverError(f"the empirical duality gap is {gap.max():.1e}, which is not negligible beside the risk")


def _allowances(task: Task, x: Array, y: Array) -> Iterator[Array]:
    """Gaps that would be negligible, the cheapest to find first."""
    empirical = task.empirical()
    yield ROUNDING * abs(empirical.value(x, y))
    yield ROUNDING * (size := _size_of_terms(task, x, y))
    # Without curvature a best response may lie far away, where F has larger terms.
    far = _size_of_terms(task, empirical.best_x(y), empirical.best_y(x))
    size = np.max([size, far, empirical.gap(*task.start())], axis=0)
    yield ROUNDING * size
    # Fewer draws say little of their variance.
    yield NEGLIGIBLE * (_least_risk(task, x, y) if task.n >= NOISE_DRAWS else 1e-6 * size)


def _size_of_terms(task: Task, x: Array, y: Array) -> Array:
    """F can be small by cancellation. Moving the players by up to their own length shows what cancelled."""
    (start_x, start_y), aside_x, aside_y = task.start(), _aside(task.X, x), _aside(task.Y, y)
    others = (start_x, y), (x, start_y), (aside_x, y), (x, aside_y), (aside_x, aside_y)
    return np.asarray(np.max([abs(task.empirical().value(*other)) for other in others], axis=0))


def _aside(domain: Domain, point: Array) -> Array:
    move = domain.extreme(-point) - point
    share = domain.norm(point) / np.maximum(domain.norm(move), domain.norm(point)).clip(1e-300)
    return np.asarray(point + share[:, None] * move)


def _least_risk(task: Task, x: Array, y: Array) -> Array:
    """The variance of the mean gradient, over the greatest curvature. It is also taken at the start, since a point
    can fit a small sample so well that its gradients all vanish."""
    gradients = np.array(
        [[np.hstack(task.gradient(*z, t)) for z in ((x, y), task.start())] for t in range(NOISE_DRAWS)]
    )
    return np.asarray(gradients.var(axis=0).max(axis=(0, 2)) / (task.n * (task.constants().smoothness or np.inf)))
