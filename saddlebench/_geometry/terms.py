"""Convex terms that are taken by proximal steps, since they need not be smooth."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError
from .._compile.kernel import kernel
from .ball import Ball
from .box import Box
from .domain import Domain
from .product import leaves
from .space import Space


class ProximalTerm(ABC):
    """A finite convex function h of x, which is added to F, or of y, which is subtracted. Points come in rows."""

    def __repr__(self) -> str:
        return type(self).__name__

    @abstractmethod
    def value(self, point: Array) -> Array:
        """h, one value a row."""

    @abstractmethod
    def subgradient(self, point: Array) -> Array:
        """Any subgradient of h at each row."""

    @abstractmethod
    def prox(self, point: Array, size: Array) -> Array:
        """The minimiser of size·h(u) + ‖u − point‖²/2 over all u. `size` is a column, with an entry for each row."""

    def projects_onto(self, domain: Domain) -> bool:
        """Whether the projection of `prox` is the minimiser within `domain`. If not, an iteration finds that."""
        return all(type(part) is Space for part in leaves(domain))

    def row_prox(self) -> tuple[Callable[..., None], Sequence[float] | Array] | None:
        """`prox` as a kernel(point, size, out, numbers) for one row, and the numbers that it needs. With it, updates
        run compiled on a domain that the term projects onto."""
        return None


class L1(ProximalTerm):
    """Σ weightⱼ·|uⱼ|, with one weight for all coordinates or one for each."""

    def __init__(self, weights: float | Sequence[float] | Array) -> None:
        self.weights = np.array(weights, float)
        if self.weights.ndim > 1 or not (np.isfinite(self.weights) & (self.weights >= 0)).all():
            raise InputError("An ℓ₁ term needs a finite weight ≥ 0, or a list with one for each coordinate.")

    def __init_subclass__(cls) -> None:
        # What holds for the soft threshold must not stand in for a subclass's other prox.
        for shortcut in {"projects_onto", "row_prox"} - set(vars(cls)) if "prox" in vars(cls) else ():
            setattr(cls, shortcut, getattr(ProximalTerm, shortcut))

    def __repr__(self) -> str:
        return f"L1({'up to ' * self.weights.ndim}{self.weights.max(initial=0):g})"

    def value(self, point: Array) -> Array:
        return np.asarray(np.sum(self.weights * abs(point), axis=-1))

    def subgradient(self, point: Array) -> Array:
        return cast(Array, self.weights * np.sign(point))

    def prox(self, point: Array, size: Array) -> Array:
        threshold = size * self.weights
        return np.asarray(point - np.clip(point, -threshold, threshold))

    def projects_onto(self, domain: Domain) -> bool:
        # A box acts on each coordinate alone, as the threshold does. A ball scales, which keeps the subgradients.
        return all(type(part) in (Space, Ball, Box) for part in leaves(domain))

    def row_prox(self) -> tuple[Callable[..., None], Array]:
        return _soft_threshold, np.atleast_1d(self.weights)


@kernel()
def _soft_threshold(point: Array, size: float, out: Array, weights: Array) -> None:
    if len(weights) == 1:
        threshold = size * weights[0]
        for j in range(len(out)):
            out[j] = point[j] - min(max(point[j], -threshold), threshold)
    else:
        for j in range(len(out)):
            out[j] = point[j] - min(max(point[j], -size * weights[j]), size * weights[j])
