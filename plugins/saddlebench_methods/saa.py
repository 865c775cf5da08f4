"""Sample-average approximation."""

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
        rounding = ROUNDING * abs(empirical.value(x, y))
        if not np.all(gap <= rounding):
            rounding = np.maximum(rounding, ROUNDING * _size_of_terms(task, x, y))
        if not (np.all(gap <= rounding) or np.all(gap <= np.maximum(rounding, NEGLIGIBLE * _least_risk(task, x, y)))):
            raise SolverError(f"the empirical duality gap is {gap.max():.1e}, which is not negligible beside the risk")
        return x, y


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
    """The variance of the mean gradient, over the greatest curvature. One draw shows no variance, and is all noise."""
    gradients = np.array([np.hstack(task.gradient(x, y, t)) for t in range(min(task.n, NOISE_DRAWS))])
    if task.n == 1:
        return 1e-6 * _size_of_terms(task, x, y)
    return np.asarray(gradients.var(axis=0).max(axis=1) / (task.n * (task.constants().smoothness or np.inf)))
