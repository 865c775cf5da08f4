"""Packing jobs for workers that share neither memory nor a disk with the run."""

import io
import pickle
import sys
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, cast

import cloudpickle
import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError, explain
from .._base.libraries import library_of
from .._base.outside import UNKNOWN
from .._base.sources import module_files
from .._contracts.plugin import Plugin
from .._contracts.problem import Problem
from .._registry.fingerprints import Fingerprints, core_digest, source_digest
from .._registry.registry import GROUP
from .._registry.state import State, own_classes
from .._store.entry import Entry
from .watching import with_reads

# An array of this size stays out of its problem's pickle, which would copy it.
LARGE_ARRAY_BYTES = 1_000_000


@dataclass(frozen=True)
class Job:
    """`function(problem, *arguments)`. `done` gets its entry, or a message if it failed as a whole."""

    problem: Problem
    function: Callable[..., Entry]
    arguments: tuple[Any, ...]
    done: Callable[[Entry | str], None]

    @property
    def plugins(self) -> list[Plugin]:
        given = (item for each in self.arguments for item in (each if isinstance(each, list | tuple) else [each]))
        return [self.problem, *(each for each in given if isinstance(each, Plugin))]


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


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Adds functools' caches, of which one holds a lock and the other would go by name."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and issubclass(value, Plugin):
            # pydantic keeps the locals around a class made in a function, to resolve its annotations.
            value.__pydantic_parent_namespace__ = None
        if isinstance(value, cached_property):
            return cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, type(_own_core)) and value.__module__ in (
            "__main__",
            *cloudpickle.list_registry_pickle_by_value(),
        ):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


class Shipper:
    def __init__(self, plugins: Iterable[Plugin], fingerprints: Fingerprints) -> None:
        installed = {entry.module.partition(".")[0] for entry in entry_points(group=GROUP)}
        self._fingerprints = fingerprints
        self._id = uuid.uuid4().hex
        self._last: tuple[Problem | None, Packed] = None, Packed(b"", [])
        _packed_here.add(self._id)
        plugins = list(plugins)
        states = {state for plugin in plugins for state in fingerprints.states(plugin)}
        # Code that is not installed is sent along, with its helpers.
        classes = {*map(type, plugins), *(cls for state in states for cls in state.classes)}
        loose = {base.__module__ for cls in classes for base in own_classes(cls)}
        loose |= {name for state in states if not state.unknowable for name in state.modules}
        files = {str(file) for name in loose if not _is_installed(name, installed) for file in module_files(name)}
        self._loose = {
            module
            for module in (list(sys.modules.values()) if files else ())
            if getattr(module, "__dict__", {}).get("__file__") in files and module.__name__ in sys.modules
        }
        self._installed = {
            cls: [base for base in own_classes(cls) if _is_installed(base.__module__, installed)][:1] for cls in classes
        }

    def pack(self, job: Job) -> Parcel:
        if self._last[0] is not job.problem:
            self._last = job.problem, self._packed(job.problem)
        known, plugins = self._fingerprints, job.plugins
        expected = {
            base: (known.source_of(base), _state_digest(known.class_state(base)))
            for plugin in plugins
            for base in self._installed.get(type(plugin), ())
        }
        late = {name for plugin in plugins for state in known.states(plugin) for name in state.imported_late}
        helpers = {module.__name__: module for module in self._loose if module.__name__ in late}
        call = self._dump((self._id, known.core, expected, helpers, job.function, job.arguments))
        return Parcel(f"{self._id}-{id(job.problem)}", self._last[1], call)

    def _packed(self, problem: Problem) -> Packed:
        arrays = []

        def goes_inside(buffer: pickle.PickleBuffer) -> bool:
            if not (small := buffer.raw().nbytes < LARGE_ARRAY_BYTES):
                arrays.append(np.asarray(buffer.raw()))
            return small

        return Packed(self._dump(problem, goes_inside), arrays)

    def _dump(self, value: Any, goes_inside: Callable[[pickle.PickleBuffer], bool] | None = None) -> bytes:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in self._loose if module.__name__ not in registered]
        try:
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            _Pickler(stream := io.BytesIO(), buffer_callback=goes_inside).dump(value)
            return stream.getvalue()
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"A plugin holds something that cannot be sent to a worker: {explain(error)}") from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _is_installed(module: str, installed: set[str]) -> bool:
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    in_site = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return in_site or module.partition(".")[0] in installed or library_of(module) is not None


def _state_digest(state: State) -> str | None:
    return None if state.unknowable else state.result()


# A forked worker inherits these ids, and with them the run's own modules as they are.
_packed_here: set[str] = set()
_own_core, _own_source, _own_state = cache(core_digest), cache(source_digest), cache(State)


def unpack_call(call: bytes) -> tuple[Callable[..., Entry], tuple[Any, ...]]:
    """On the worker. Other code there would put wrong results into the store under the run's fingerprints."""
    shipper, core, expected, helpers, function, arguments = pickle.loads(call)
    if core not in (None, _own_core()):
        raise RuntimeError("the worker has other versions of saddlebench or its libraries; install the same ones")
    doubts: dict[str, str | None] = {}
    for cls, (source, state) in expected.items():
        if source not in (None, _own_source(cls)):
            raise RuntimeError(f"the worker has another source of {cls.__name__}; install the same one, or run again")
        if shipper not in _packed_here and state not in (None, _state_digest(_own_state(cls))):
            doubts[f"{UNKNOWN}:ran on a worker where {cls.__module__} has other values or libraries than here"] = None
    if shipper not in _packed_here:
        sys.modules.update(helpers)
    return lambda *given: with_reads(function(*given), doubts), arguments
