"""Packing jobs for workers that share neither memory nor a disk with the run."""

import importlib
import io
import marshal
import pickle
import sys
import uuid
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeAlias, cast

import cloudpickle
import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError, explain
from .._compile.libraries import library_of
from .._contracts.plugin import Plugin
from .._contracts.problem import Problem
from .._registry.importing import new_imports
from .._registry.registry import GROUP
from .._reuse.keys import Declared, Keys, built_in_packages, installation
from .._store.entry import RETRY, Entry

# A job's entry, or why it failed as a whole.
Outcome: TypeAlias = Entry | str
# The fact that says why an entry's worker may have run other code than the run has.
DOUBT = "doubt"
# An array of this size stays out of its problem's pickle, which would copy it.
LARGE_ARRAY_BYTES = 1_000_000


@dataclass(frozen=True)
class Job:
    """`function(problem, *arguments)`, whose outcome goes to `done`."""

    problem: Problem
    function: Callable[..., Entry]
    arguments: tuple[Any, ...]
    done: Callable[[Outcome], None]


@dataclass(frozen=True)
class Packed:
    """A problem's pickle, and the bytes of its large arrays where they lie."""

    pickled: bytes
    arrays: list[Array]

    def unpack(self) -> Problem:
        # As a view of an array of bytes, a sparse matrix's data would look too long to SciPy, which would copy it.
        return cast(Problem, pickle.loads(self.pickled, buffers=[array.data for array in self.arrays]))


@dataclass(frozen=True)
class Parcel:
    """The problem travels apart from the call, so that a worker can keep it for its next job."""

    token: str
    problem: Packed
    call: bytes


@dataclass(frozen=True)
class RunSetup:
    """What a worker needs once for each run."""

    run: str
    installation: str
    # The digest of each installed plugin class, which travels by name alone.
    installed: dict[type[Plugin], str]
    # The modules that are not installed, and that a plugin imports only when it is called.
    helpers: dict[str, ModuleType]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Adds functools' caches, of which one holds a lock and the other would go by name; and JAX's arrays of
    64 bits, which a worker that has not enabled those would round."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # cloudpickle would drop the name of its file, which error messages and the digests of kernels need.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, type) and issubclass(value, Plugin):
            return _without_locals(super().reducer_override(value))
        if isinstance(value, cached_property):
            return cached_property, (value.func,), {"attrname": value.attrname}
        is_jax_array = isinstance(value, getattr(sys.modules.get("jax"), "Array", ()))
        if is_jax_array and value.dtype in (np.float64, np.int64):
            return _wide_jax_array, (np.asarray(value),)
        by_value = "__main__", *cloudpickle.list_registry_pickle_by_value()
        if isinstance(value, _CACHED) and (value.__module__ in by_value or value.__module__ not in sys.modules):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _without_locals(reduced: Any) -> Any:
    """pydantic keeps the locals around a class made in a function, to resolve its annotations."""
    if reduced is not NotImplemented:
        attributes, _ = reduced[2]
        attributes["__pydantic_parent_namespace__"] = None
    return reduced


def _wide_jax_array(values: Array) -> Any:
    import jax

    with jax.enable_x64(True):
        return jax.numpy.asarray(values)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


_CACHED = type(cache(int))


class Shipper:
    """Code that is not installed is sent along, with its helpers."""

    def __init__(self, plugins: Iterable[Plugin], keys: Keys) -> None:
        packages = {entry.module.partition(".")[0] for entry in entry_points(group=GROUP)}
        declared = list(map(keys.declared, plugins))
        self._id = uuid.uuid4().hex
        _packed_here.add(self._id)
        self._last_problem: Problem | None = None
        self._last_packed = Packed(b"", [])

        with new_imports() as imported_now:
            helpers = _late_helpers(declared, packages)
        modules = _modules_of(declared)
        installed = {name for name in modules if _is_installed(name, packages)}
        self._loose = {module for name, module in modules.items() if name not in installed}
        classes = {cls for each in declared for cls in each.classes if cls.__module__ in installed}
        digests = {cls: keys.declared(cls).values for cls in classes}
        self._setup = self._dump(RunSetup(self._id, installation(), digests, helpers))
        # The next run must read them anew.
        for name in imported_now & (modules.keys() - installed):
            self._loose.discard(sys.modules.pop(name))

        # Whether its jobs leave a worker nothing but what our own code and libraries remember.
        only_ours = all(name.partition(".")[0] in built_in_packages() for name in installed)
        self.is_self_contained = only_ours and not any(each.libraries for each in declared)

    def pack(self, job: Job) -> Parcel:
        if self._last_problem is not job.problem:
            self._last_packed = self._packed(job.problem)
            self._last_problem = job.problem
        call = self._dump((self._setup, job.function, job.arguments))
        return Parcel(f"{self._id}-{id(job.problem)}", self._last_packed, call)

    def _packed(self, problem: Problem) -> Packed:
        arrays = []

        def goes_inside(buffer: pickle.PickleBuffer) -> bool:
            small = buffer.raw().nbytes < LARGE_ARRAY_BYTES
            if not small:
                arrays.append(np.asarray(buffer.raw()))
            return small

        return Packed(self._dump(problem, goes_inside), arrays)

    def _dump(self, value: Any, goes_inside: Callable[[pickle.PickleBuffer], bool] | None = None) -> bytes:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in self._loose if module.__name__ not in registered]
        try:
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            stream = io.BytesIO()
            _Pickler(stream, buffer_callback=goes_inside).dump(value)
            return stream.getvalue()
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"A plugin holds something that cannot be sent to a worker: {explain(error)}") from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _file(module: Any) -> str | None:
    return getattr(module, "__dict__", {}).get("__file__")


def _modules_of(declared: Iterable[Declared]) -> dict[str, ModuleType]:
    """Those of the plugins' source files that are imported."""
    files = {str(file) for each in declared for file in each.sources}
    return {name: module for name, module in list(sys.modules.items()) if _file(module) in files}


def _late_helpers(declared: Iterable[Declared], packages: set[str]) -> dict[str, ModuleType]:
    helpers = {}
    for name in sorted({name for each in declared for name in each.imported_late}):
        if not _is_installed(name, packages):
            # One that fails here will fail in the job, with its cause.
            with suppress(Exception, SystemExit), redirect_stdout(sys.stderr):
                helpers[name] = importlib.import_module(name)
    return helpers


def _is_installed(module: str, packages: set[str]) -> bool:
    in_site = not {"site-packages", "dist-packages"}.isdisjoint(Path(_file(sys.modules.get(module)) or "").parts)
    return in_site or module.partition(".")[0] in packages or library_of(module) is not None


# A worker that is forked during a run inherits its id, and with it the run's own modules as they are.
_packed_here: set[str] = set()
# On a worker: the digest of each installed class before any job used it.
_class_digest = cache(lambda cls: Declared(cls).values)


def unpack_call(call: bytes) -> tuple[Callable[..., Entry], tuple[Any, ...]]:
    """On the worker."""
    setup, function, arguments = pickle.loads(call)
    doubts = _enter(setup)

    def with_doubts(*given: Any) -> Entry:
        entry = function(*given)
        return Entry(entry.facts | doubts, entry.arrays)

    return with_doubts, arguments


@lru_cache(maxsize=1)
def _enter(pickled: bytes) -> dict[str, Any]:
    """Returns the facts that each entry of this run gets. Other code here would store wrong results under its keys."""
    setup: RunSetup = pickle.loads(pickled)
    if setup.run in _packed_here:
        return {}
    if setup.installation != installation():
        raise RuntimeError("the worker has other versions of saddlebench or its libraries; install the same ones")
    sys.modules.update(setup.helpers)
    differing = sorted(cls.name for cls, digest in setup.installed.items() if digest != _class_digest(cls))
    if not differing:
        return {}
    doubt = (
        f"Results of this run are not reused: {', '.join(differing)} ran on a worker whose code or values differ from "
        "those here. Install the same package there, and make what a script changes a parameter."
    )
    return {RETRY: True, DOUBT: doubt}


def forget_loose_modules() -> None:
    """On a worker between two runs, so that a helper which a job imports is read anew."""
    packages = {"__main__", "__mp_main__", "saddlebench", *built_in_packages()}
    for name, module in list(sys.modules.items()):
        if (_file(module) or "").endswith(".py") and not _is_installed(name, packages):
            del sys.modules[name]
