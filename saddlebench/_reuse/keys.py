"""The key of a plugin's results: its parameters, files, code and values, and the versions that it runs on."""

import importlib.util
import os
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib.metadata import distribution, version
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import psutil

from .._base.values import checksum, digest_file
from .._compile.digest import Digest, is_cached, outline
from .._compile.kernel import Kernel
from .._compile.libraries import library_at, library_of
from .._contracts.plugin import Plugin, file_digests
from .sources import digest_sources, digest_sources_once, with_imports

# Those whose arithmetic, random streams, parsers or bundled data reach any result, by release and by module.
LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "pandas", "pyarrow")
_CORE = {"saddlebench", "numpy", "numba", "scipy", "sklearn", "pandas", "pyarrow", "pydantic", "pydantic_core"}
_PACKAGE = Path(__file__).parents[1]
# These take no part in a job. Every other folder counts, so that a new one cannot be forgotten.
_BYSTANDERS = {"_api.py", "_checking", "_cli", "_registry", "_reporting", "_reuse"}
_BYSTANDERS |= {"_running", "_specs.py", "_statistics", "_studies", "_workers"}
# It counts only for a plugin that calls a reader.
_READERS = "_reading"


@cache
def versions() -> dict[str, str]:
    return {"python": sys.version.split()[0], **{name: version(name) for name in ("saddlebench", *LIBRARIES)}}


@cache
def built_in_packages() -> set[str]:
    return {entry.module for entry in distribution("saddlebench").entry_points}


def _framework_files(readers: bool) -> list[Path]:
    folders = {file: file.relative_to(_PACKAGE).parts[0] for file in _PACKAGE.rglob("[!.]*.py")}
    return [file for file, folder in folders.items() if folder not in _BYSTANDERS and (folder == _READERS) == readers]


@cache
def framework_digest(readers: bool = False) -> str | None:
    """Of the code that this process runs. None if it was edited since the process started."""
    files = _framework_files(readers)
    # The start is known only to a second.
    edited = max(file.stat().st_mtime for file in files) > psutil.Process().create_time() + 1
    return None if edited else digest_sources_once(files)


@cache
def installation() -> str:
    """What a worker must share with the run. It is quicker to find than the framework's digest."""
    contents = sorted(map(digest_file, _framework_files(readers=False)))
    return checksum(*contents, *(versions()[name] for name in LIBRARIES))


class Declared(Digest):
    """What travels to a worker with a plugin or its class. What cannot be compared is left to the check."""

    def __init__(self, root: Plugin | type[Plugin]) -> None:
        super().__init__()
        # The modules that hold its code, those that its functions import, and the libraries beyond ours.
        self.modules: set[str] = set()
        self.imported_late: set[str] = set()
        self.libraries: set[str] = set()
        self.calls_readers = False
        # The plugin classes in it, and the digest of each file among their parameters.
        self.classes: set[type[Plugin]] = set()
        self.files: dict[Path, str] = {}
        self._texts: set[str] = set()
        self.values = self.of(root)

    @cached_property
    def sources(self) -> set[Path]:
        """A script's own file is left out: only what the plugin reaches of it is sent to the workers."""
        files = {name: _file_of(name) for name in self.modules - {"__main__"}}
        return {each for name, file in files.items() if file for each in with_imports(name, file)}

    @cached_property
    def code(self) -> str:
        return checksum(self.values, digest_sources(self.sources))

    @property
    def is_built_in(self) -> bool:
        return not self.libraries and {_top(module) for module in self.modules} <= built_in_packages()

    @property
    def named_files(self) -> set[Path]:
        """The script that it is in, and the files that some text in it names and that it may therefore read."""
        texts = {*self._texts, str(_file_of("__main__"))} if "__main__" in self.modules else self._texts
        return {Path(text) for text in texts if os.path.isfile(text) and os.access(text, os.R_OK)}  # noqa: PTH113

    def library(self, module: str | None) -> str | None:
        self.calls_readers |= (module or "").startswith(f"saddlebench.{_READERS}")
        return "core" if _top(module) in _CORE else self._noted(library_of(module))

    def _noted(self, library: str | None) -> str | None:
        if library and library != "python":
            self.libraries.add(library)
        return library

    def add(self, *values: Any) -> None:
        self._texts.update(each for each in values if type(each) is str)
        super().add(*values)

    def visit(self, value: Any) -> None:
        if isinstance(value, type) and issubclass(value, Plugin):
            self.classes.add(value)
            # Also those that it inherits from the framework, where a script may set them.
            self.add(*(getattr(value, name, None) for name in sorted(value.__class_vars__)))
        with suppress(Exception):
            if isinstance(value, ModuleType | FunctionType | type):
                home = value.__name__ if isinstance(value, ModuleType) else value.__module__
                # A named tuple's generated `__new__` names a module that does not exist.
                is_generated = (home or "").startswith("namedtuple_") and home not in sys.modules
                if not is_generated and not self.library(home):
                    self.modules.add(home or "__main__")
            super().visit(value)

    def follow(self, value: Any, attributes: Iterable[str]) -> None:
        if isinstance(value, ModuleType) and not self.library(value.__name__):
            self.modules.add(value.__name__)
        # As in `saddlebench.read_dataset`.
        self.calls_readers |= any(name.startswith("read_") for name in attributes)
        super().follow(value, attributes)

    def function(self, function: FunctionType) -> None:
        super().function(function)
        if not self.library(function.__globals__.get("__name__")):
            self._texts.update(outline(function.__code__).texts)
            for name in outline(function.__code__).imports:
                with suppress(ImportError, ValueError):
                    self._late_import(importlib.util.resolve_name(name, function.__globals__.get("__package__")))

    def _late_import(self, name: str) -> None:
        spec = None if _top(name) in _CORE else importlib.util.find_spec(_top(name))
        if spec is None:
            return
        folders = list(spec.submodule_search_locations or ())
        file = spec.origin if spec.has_location else None
        place = folders[0] if folders else file
        if library := self._noted(library_at(spec.name, place)):
            self.add(library)
        else:
            self.imported_late |= {spec.name, name}
            self.modules |= self.imported_late

    def parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, Kernel):
            return value.py_func, value.targetoptions
        if isinstance(value, Path):
            return "path", str(value)
        return self._plugin(value) if isinstance(value, Plugin) else super().parts(value)

    def _plugin(self, plugin: Plugin) -> Iterable[Any]:
        files = file_digests(plugin)
        self.files |= files
        attributes = {**vars(plugin), **(plugin.__pydantic_private__ or {}), **(plugin.__pydantic_extra__ or {})}
        # What our own classes remember follows from their parameters.
        our_packages = {"saddlebench", *built_in_packages()}
        our_base = next(base for base in type(plugin).__mro__ if _top(base.__module__) in our_packages)
        yield type(plugin)
        for name, value in sorted(attributes.items()):
            if isinstance(value, Path) and value in files:
                yield name, value.suffix
            elif value is not files and not is_cached(our_base, name):
                yield name, value
        yield from files.values()


def _top(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _file_of(module: str) -> Path | None:
    name = getattr(sys.modules.get(module), "__file__", None)
    if module not in sys.modules:
        with suppress(ImportError, ValueError):
            name = getattr(importlib.util.find_spec(module), "origin", None)
    return Path(name) if name and name.endswith(".py") and Path(name).is_file() else None


class Keys:
    """Made anew for each run, since files and values may change between two runs of one process."""

    def __init__(self) -> None:
        # Holding each plugin keeps its id from being given to another.
        self._declared: dict[int, tuple[Any, Declared]] = {}
        self._unique = uuid.uuid4().hex

    def declared(self, plugin: Plugin | type[Plugin]) -> Declared:
        if id(plugin) not in self._declared:
            self._declared[id(plugin)] = plugin, Declared(plugin)
        return self._declared[id(plugin)][1]

    def has_third_party(self, *plugins: Plugin) -> bool:
        return not all(self.declared(plugin).is_built_in for plugin in plugins)

    def of(self, plugin: Plugin) -> str:
        declared = self.declared(plugin)
        framework = [framework_digest()]
        if declared.calls_readers:
            framework.append(framework_digest(readers=True))
        libraries = [versions()[name] for name in LIBRARIES]
        # Results of an edited framework get a key that no other run has.
        return checksum(declared.code, *(digest or self._unique for digest in framework), *libraries)
