"""Mirror-prox with a step size that it finds for itself."""

import math

import numpy as np
from pydantic import Field

from saddlebench import Array, Brief, Oracle, Order, Schedule, Simplex, Task

from ._mirror import MirrorMethod


class UniversalMirrorProx(MirrorMethod):
    """Universal mirror-prox (Bach and Levy 2019). It reads none of the problem's constants.

        η = D/√(G₀² + ΣZ²),   Z² = (‖w − z_new‖² + ‖w − z‖²)/(5η²),   and the w are averaged uniformly.

    The guarantee is 1/√n with noise, and it does not use curvature, so it is a poor choice when σ is known.

    Departures from the paper: G₀, which is free there, is the dual norm of the first gradient; x and y share
    one unweighted norm, with D² the sum of their largest divergences from the centre; `step_scale` scales D.
    On a simplex without a floor the default geometry is Euclidean: the entropic divergence is unbounded there,
    and the long first steps push weights so far down that the risk falls only like n^−0.3.
    """

    name = "universal-mirror-prox"
    one_pass = True

    step_scale: float = Field(1.0, gt=0, description="multiplies D")

    def needs(self, brief: Brief) -> str | None:
        bounded = brief.X.size() + brief.Y.size() < math.inf
        return super().needs(brief) if bounded else "a bounded domain, whose diameter sets its steps"

    def update(self, run: Oracle, state: tuple[Array, Array], size: float) -> tuple[tuple[Array, Array], Array]:
        z, total = state
        g = run.field(z)
        # A repetition whose gradients have all been zero so far has no G₀ yet.
        total = np.where(total > 0, total, run.dual_norm(g) ** 2)
        eta = size / np.sqrt(np.where(total > 0, total, 1.0))
        w = run.step(z, g, eta)
        z_new = run.step(z, run.field(w), eta)
        return (z_new, total + (run.norm(w - z_new) ** 2 + run.norm(w - z) ** 2) / (5 * eta**2)), w

    def solve(self, task: Task) -> tuple[Array, Array]:
        if self.geometry is None and any(isinstance(d, Simplex) and not d.floor for d in (task.X, task.Y)):
            return self.model_copy(update={"geometry": "euclidean"}).solve(task)
        size = self.step_scale * math.hypot(task.X.size(self.geometry), task.Y.size(self.geometry)) / math.sqrt(2)
        loop = self.loop(task, Order("once"))
        return loop.split(loop.run(self.update, (loop.start(), 0.0), task.n, Schedule(size))[1])
