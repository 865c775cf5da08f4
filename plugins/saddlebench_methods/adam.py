"""Adam, on the field (∇ₓF, −∇ᵧF)."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from saddlebench import Array, Brief, Domain, GradientMethod, Oracle, Product, Schedule, Simplex, Task

State = tuple[Any, ...]


class Adam(GradientMethod):
    """Adam (Kingma and Ba 2015) for both players at once, as it is used to train min-max models.

    It has no guarantee here. Its direction has entries of size 1 whatever the gradients' scale, so step t has the
    size s·r/√t, or s·r/√T under `constant`, where r is the domains' size over the root of their dimension. The
    projection is the plain one, not weighted by the second moments, so it can stall where a constraint binds.
    On a simplex the gradient is measured from its mean under the weights, since that constraint always does.
    On an unbounded domain r is 1. A proximal term is taken by its subgradient, so that it is rescaled with the rest.
    """

    name = "adam"
    proximal = False

    schedule: Literal["sqrt", "constant"] = Field("sqrt", description="s·r/√t or s·r/√T")
    step_scale: float = Field(0.25, gt=0, description="s")
    averaging: Literal["last", "uniform", "linear", "step"] = Field("linear", description="linear weighs by t")
    beta1: float = Field(0.9, ge=0, lt=1, description="decay of the first moment")
    beta2: float = Field(0.999, ge=0, lt=1, description="decay of the second moment")
    epsilon: float = Field(1e-8, gt=0, description="added to the root of the second moment")

    def start(self, task: Task, z: Array) -> State:
        parts = _parts(Product(task.X, task.Y))
        owner = np.repeat(range(len(parts)), [part.dim for part in parts])
        return z, 0.0, 0.0, *(0 * z + (owner == i) for i, part in enumerate(parts) if isinstance(part, Simplex))

    def update(self, run: Oracle, state: State, eta: float) -> tuple[State, Array]:
        z, m, v, *simplices = state
        g = run.field(z)
        for on in simplices:
            g = g - on * np.sum(on * z * g, axis=-1, keepdims=True)
        m, v = self.beta1 * m + (1 - self.beta1) * g, self.beta2 * v + (1 - self.beta2) * g**2
        z = run.step(z, m / (np.sqrt(v / (1 - self.beta2**run.t)) + self.epsilon), eta / (1 - self.beta1**run.t))
        return (z, m, v, *simplices), z

    def step_sizes(self, brief: Brief) -> Schedule:
        size = math.hypot(brief.X.size(self.geometry), brief.Y.size(self.geometry))
        scale = self.step_scale * size / math.sqrt(brief.X.dim + brief.Y.dim) if size < math.inf else self.step_scale
        return Schedule(scale, power=0.5) if self.schedule == "sqrt" else Schedule(scale, horizon=0.5)


def _parts(domain: Domain) -> list[Domain]:
    return [each for part in domain.parts for each in _parts(part)] if isinstance(domain, Product) else [domain]
