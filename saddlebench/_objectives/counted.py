"""An objective that tells of each gradient taken of it."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from .._base.arrays import Array, Pair
from .objective import Objective


class Counted(Objective):
    """The generic solvers run on the wrapper, so their gradients count. A closed form takes none."""

    def __init__(self, inner: Objective, charge: Callable[[], None]) -> None:
        self._inner, self._charge = inner, charge

    def __getattribute__(self, name: str) -> Any:
        """Whatever the objective has of its own, apart from its gradient, is passed through."""
        if name in ("_inner", "_charge", "gradient"):
            return object.__getattribute__(self, name)
        inner, generic = self._inner, getattr(Objective, name, None)
        if isinstance(generic, FunctionType) and getattr(type(inner), name) is generic:
            return object.__getattribute__(self, name)
        return getattr(inner, name)

    def value(self, x: Array, y: Array) -> Array:
        return self._inner.value(x, y)

    def gradient(self, x: Array, y: Array) -> Pair:
        self._charge()
        return self._inner.gradient(x, y)
