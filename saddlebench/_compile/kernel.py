"""Numba kernels that compile on first use and are cached under a digest of their sources."""

import time
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from operator import attrgetter
from typing import Any

from .._base.sources import digest_module


class StartUp:
    """Time lost to compiling and loading in this process. No method is charged for it, and no time limit."""

    def __init__(self) -> None:
        self.seconds = 0.0
        # Told None when a start-up begins, and its length when it ends.
        self.listener: Callable[[float | None], None] = lambda seconds: None

    @contextmanager
    def running(self) -> Iterator[None]:
        self.listener(None)
        started = time.perf_counter()
        try:
            yield
        finally:
            seconds = time.perf_counter() - started
            self.seconds += seconds
            self.listener(seconds)


start_up = StartUp()


class Kernel:
    """A function that Numba compiles when it is first called."""

    # Python looks __call__ up on the class, so this reaches the dispatcher with no Python frame between.
    __call__: Any = property(attrgetter("_call"))

    def __init__(self, function: Callable[..., Any], reorder: bool) -> None:
        self._function = function
        self._reorder = reorder
        self._call: Callable[..., Any] = self._first_call

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._function, self._reorder)

    def _first_call(self, *arguments: Any) -> Any:
        with start_up.running():
            result = self._dispatcher(*arguments)
        self._call = self._dispatcher
        return result

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        source = self._function
        digest = digest_module(source.__module__)
        # Numba's cache watches the function's own file only. It files code under the qualified name,
        # so a digest in that name makes an edited helper in another file a miss.
        function = types.FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
        function.__qualname__ = f"{source.__name__}_{(digest or '')[:16]}"
        # Never "nnan" or "ninf": a diverged repetition must stay visible.
        flags = {"contract", "reassoc", "nsz"} if self._reorder else {"contract"}
        return numba.njit(function, cache=digest is not None, fastmath=flags, error_model="numpy")

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when one kernel calls another."""
        return self._dispatcher._numba_type_


def kernel(*, reorder: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Decorator: compile with Numba on first use, and again when the module or a helper of it is edited.

    `reorder` lets sums be taken in any order, which vectorises them.
    """
    return lambda function: Kernel(function, reorder)
