"""Numba kernels that compile on first use and are cached under a digest of all that they read."""

import gc
import operator
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from .._base.values import digest_file
from .digest import Digest
from .libraries import library_of

# Numba copies a contiguous array up to this size into the code, and reads any other where it lies.
FROZEN_BYTES = 10**6


class StartUp:
    """Time lost to compiling and loading in this process. No method is charged for it, and no time limit."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.cpu_seconds = 0.0
        # Told None when a start-up begins, and its length when it ends.
        self.listener: Callable[[float | None], None] = lambda seconds: None
        self._running = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """One inside another counts once."""
        if self._running:
            yield
            return
        self.listener(None)
        self._running = True
        started, cpu_at_start = time.perf_counter(), time.process_time()
        was_collecting = gc.isenabled()
        # The compiler makes many objects, and each collection would walk them all.
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()
            self._running = False
            seconds = time.perf_counter() - started
            self.seconds += seconds
            self.cpu_seconds += time.process_time() - cpu_at_start
            self.listener(seconds)


start_up = StartUp()


class Kernel:
    """A function that Numba compiles when it is first called, and again when a value that it reads has changed.

    `options` go to `numba.njit`.
    """

    def __init__(self, function: Callable[..., Any], reorder: bool, **options: Any) -> None:
        # Numba looks for these two names when it inlines.
        self.py_func: Any = function
        self.__doc__ = function.__doc__
        # Never "nnan" or "ninf": a diverged repetition must stay visible.
        flags = {"contract", "reassoc", "nsz"} if reorder else {"contract"}
        self.targetoptions = {"fastmath": flags, "error_model": "numpy", **options}
        self._reorder, self._options = reorder, options
        # The framework's own constants do not change, and looking at them costs as much as a small step.
        self._fixed = str(getattr(function, "__module__", "")).startswith("saddlebench._") and not function.__closure__
        self._inputs: _Inputs | None = None
        self._compiled: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        # The function comes as state, since it may refer to its own kernel.
        return Kernel, (None, self._reorder), {**vars(self), "_inputs": None, "_compiled": None}

    @property
    def _dispatcher(self) -> Any:
        if self._inputs is None or not (self._fixed or self._inputs.unchanged()):
            with start_up.running():
                self._inputs, self._compiled = _find_dispatcher(self)
        return self._compiled

    # Python looks __call__ up on the class, so the arguments go straight to the dispatcher.
    __call__: Any = _dispatcher

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when one kernel calls another."""
        return self._dispatcher._numba_type_


def kernel(*, reorder: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Decorator: compile with Numba on first use, and again when its code, a helper or a value that it reads changes.

    `reorder` lets sums be taken in any order, which vectorises them. The result is called like the function, from
    Python or from another kernel.

        @saddlebench.kernel()
        def scaled(values, factor):
            return factor * values
    """
    return lambda function: Kernel(function, reorder)


class _Inputs(Digest):
    """What Numba freezes into a kernel's code, with a quick way to see that it is still the same."""

    def __init__(self) -> None:
        super().__init__()
        self.suits_the_disk = True
        # The functions that the walk is inside.
        self._callers: list[FunctionType] = []
        self._variables: list[Callable[[], Any]] = []
        self._values: list[Any] = []
        self._arrays: list[tuple[Any, bytes]] = []

    def unchanged(self) -> bool:
        same = all(map(operator.is_, map(operator.call, self._variables), self._values))
        return same and (not self._arrays or all(array.tobytes() == content for array, content in self._arrays))

    def watch_too(self, other: "_Inputs") -> None:
        self._variables += other._variables
        self._values += other._values
        self._arrays += other._arrays

    def read(self, fetch: Callable[[], Any]) -> Any:
        value = fetch()
        if isinstance(value, Kernel) and value.py_func in self._callers:
            # Numba links some recursive calls only as it compiles, so loaded code would crash at them.
            self.suits_the_disk = False
        if not (isinstance(value, ModuleType) and library_of(value.__name__)):
            self._variables.append(fetch)
            self._values.append(value)
        return value

    def visit(self, value: Any) -> None:
        if isinstance(value, np.ndarray):
            if value.nbytes <= FROZEN_BYTES and value.flags.forc:
                self._arrays.append((value, value.tobytes()))
            else:
                self.add(id(value))
        # The walk goes on past what it cannot compare, so that every variable is watched.
        try:
            super().visit(value)
        except Exception:
            self.add(uuid.uuid4().hex)
            self.suits_the_disk = False

    def follow(self, value: Any, attributes: Iterable[str]) -> None:
        attributes = list(attributes)
        if isinstance(value, ModuleType) and attributes and not library_of(value.__name__):
            self.follow(self.read(partial(getattr, value, attributes[0], None)), attributes[1:])
        else:
            self.add(value)

    def function(self, function: FunctionType) -> None:
        from numba.core.typing.templates import builtin_registry

        self._callers.append(function)
        super().function(function)
        self._callers.pop()
        # What `numba.extending` attaches to a function or a type is not reached through any name.
        for target, kind in builtin_registry.globals:
            if target is function:
                self.add(*(getattr(each, "_overload_func", None) for each in getattr(kind, "templates", ())))
        with suppress(OSError):
            self.add(digest_file(Path(function.__code__.co_filename)))

    def parts(self, value: Any) -> Iterable[Any]:
        return (value.py_func, value.targetoptions) if isinstance(value, Kernel) else super().parts(value)


# By digest. Every job unpickles its kernels anew, and they need not be loaded again.
_dispatchers: dict[str, tuple[_Inputs, Any]] = {}


def _find_dispatcher(kernel: Kernel) -> tuple[_Inputs, Any]:
    import numba

    source, inputs = kernel.py_func, _Inputs()
    # Loading cached code imports its module, which a worker may not have.
    at_home = getattr(sys.modules.get(source.__module__), "__dict__", None) is source.__globals__
    module = source.__module__ if at_home else __name__
    digest = inputs.of(kernel, module, np.__version__)
    if digest in _dispatchers and _dispatchers[digest][0].unchanged():
        # A further signature would be compiled from the earlier function.
        inputs.watch_too(_dispatchers[digest][0])
        return inputs, _dispatchers[digest][1]
    function = FunctionType(source.__code__, source.__globals__, None, source.__defaults__, source.__closure__)
    function.__kwdefaults__, function.__module__ = source.__kwdefaults__, module
    # The name goes into the machine code's symbols, where two kernels must not meet.
    function.__qualname__ = f"{source.__name__.strip('<>')}_{digest[:24]}"
    dispatcher = numba.njit(function, **kernel.targetoptions)
    if not numba.config.DISABLE_JIT:
        # These are Numba's private names. Without them a kernel only compiles in each process.
        with suppress(ImportError):
            from .cache import DiskCache

            if inputs.suits_the_disk:
                dispatcher._cache = DiskCache(Path(source.__code__.co_filename), function.__qualname__)
        for name in ("compile", "_compile_for_args"):
            if hasattr(dispatcher, name):
                setattr(dispatcher, name, start_up.running()(getattr(dispatcher, name)))
    _dispatchers[digest] = inputs, dispatcher
    return inputs, dispatcher
