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
from typing import Any

import cloudpickle

from .._base.errors import InputError, explain
from .._base.sources import module_files
from .._contracts.plugin import Plugin
from .._contracts.problem import Problem
from .._registry.fingerprints import Fingerprints, class_digest, core_digest, own_classes
from .._registry.registry import GROUP
from .._store.entry import Entry


@dataclass(frozen=True)
class Job:
    """`function(problem, *arguments)`. `done` gets its entry, or a message if it failed as a whole."""

    problem: Problem
    function: Callable[..., Entry]
    arguments: tuple[Any, ...]
    done: Callable[[Entry | str], None]


@dataclass(frozen=True)
class Parcel:
    """The problem travels apart from the call, so that a worker can keep it for its next job."""

    token: str
    problem: bytes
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
        self._loose: set[Any] = set()
        self._expected: dict[type, str | None] = {}
        self._core, self._id = fingerprints.core, uuid.uuid4().hex
        self._last: tuple[Problem | None, bytes] = None, b""
        for cls in {type(plugin) for plugin in plugins}:
            loose = [base.__module__ for base in own_classes(cls) if not _is_installed(base.__module__, installed)]
            # Code that is not installed is sent along, with its helpers.
            files = {str(file) for module in loose for file in module_files(module)}
            for module in list(sys.modules.values()) if files else ():
                if getattr(module, "__dict__", {}).get("__file__") in files and module.__name__ in sys.modules:
                    self._loose.add(module)
            if not loose:
                self._expected[cls] = fingerprints.of_class(cls)

    def pack(self, job: Job) -> Parcel:
        if self._last[0] is not job.problem:
            self._last = job.problem, self._dump(job.problem)
        involved = {type(each) for each in (job.problem, *job.arguments)}
        expected = {cls: digest for cls, digest in self._expected.items() if cls in involved}
        call = self._dump((self._core, expected, job.function, job.arguments))
        return Parcel(f"{self._id}-{id(job.problem)}", self._last[1], call)

    def _dump(self, value: Any) -> bytes:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in self._loose if module.__name__ not in registered]
        try:
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            _Pickler(stream := io.BytesIO()).dump(value)
            return stream.getvalue()
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"A plugin holds something that cannot be sent to a worker: {explain(error)}") from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _is_installed(module: str, installed: set[str]) -> bool:
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    return module.partition(".")[0] in installed or bool({"site-packages", "dist-packages"} & set(file.parts))


_own_core, _own_class = cache(core_digest), cache(class_digest)


def unpack_call(call: bytes) -> tuple[Callable[..., Entry], tuple[Any, ...]]:
    """On the worker. Other code there would put wrong results into the store under the run's fingerprints."""
    core, expected, function, arguments = pickle.loads(call)
    if core not in (None, _own_core()):
        raise RuntimeError("the worker has other versions of saddlebench or its libraries; install the same ones")
    for cls, digest in expected.items():
        if digest not in (None, _own_class(cls)):
            raise RuntimeError(f"the worker has another source of {cls.name}; install the same one, or run again")
    return function, arguments
