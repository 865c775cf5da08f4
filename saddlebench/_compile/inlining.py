"""Code that becomes part of the kernels that call it. Numba is imported only when one of them compiles."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from .kernel import Kernel


def inlined(*, reorder: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Decorator: a kernel for other kernels alone. Python cannot call it, which halves the time to compile it."""
    return lambda function: Kernel(function, reorder, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def as_inlined(kernel: Kernel) -> Callable[..., Any]:
    return inlined(reorder=kernel._reorder)(kernel.py_func)


class Intrinsic:
    """Decorates a definition as `numba.extending.intrinsic` takes it."""

    def __init__(self, definition: Callable[..., Any]) -> None:
        self._definition = definition

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self._definition.__name__} can be called in a kernel only")

    @cached_property
    def _defined(self) -> Any:
        """Numba holds it only weakly. As a cached property it stays out of the digests of the kernels that call it."""
        from numba.extending import intrinsic

        return intrinsic(self._definition)

    @cached_property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        defined = self._defined
        # Only now can the context learn of it.
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(defined)
