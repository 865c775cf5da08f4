"""The values that a plugin's code can reach in this process."""

import importlib.util
import os
import random
import sys
import threading
from collections.abc import Iterable
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .._base.libraries import library_at, library_of
from .._base.outside import code_name
from .._base.reach import CACHED, Reach, Unknowable, is_cached, outline
from .._base.sources import digest_file
from .._compile.kernel import Kernel
from .._contracts.plugin import Plugin, file_digests

# Those whose arithmetic, random streams, parsers or bundled data reach any result, by release and by module.
LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "pandas", "pyarrow")
_CORE = {"saddlebench", "numpy", "numba", "scipy", "sklearn", "pandas", "pydantic", "pydantic_core"}
LONGEST_PATH = 1024
_LOCKS = type(threading.Lock()), type(threading.RLock())


def own_classes(cls: type) -> list[type]:
    """A plugin's class with the bases that are not the framework's."""
    framework = ("saddlebench", "pydantic", "abc", "builtins", "typing")
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] not in framework]


@cache
def _built_in() -> set[str]:
    return {entry.module for entry in distribution("saddlebench").entry_points}


def _top(module: str | None) -> str:
    return (module or "").partition(".")[0]


class State(Reach):
    """A walk from a plugin's class, or from an object whose class has had the walk `of_class`."""

    def __init__(self, root: Any, of_class: "State | None" = None) -> None:
        super().__init__()
        self.codes: set[str] = set()
        self.classes: set[type] = set()
        # The modules whose code it entered, and those of them that a function imports when it is called.
        self.modules: set[str] = set()
        self.imported_late: set[str] = set()
        # Each plugin object whose cached properties count, with the attributes that it had.
        self.attributes: list[tuple[Plugin, set[str]]] = []
        self._root, self._of_class = root, of_class
        self._texts: set[str] = set()
        self._foreign: bool = of_class._foreign if of_class else False
        self._global_draws: set[str] = set()
        self.unknowable: str | None = None
        try:
            self.digest(root)
            if self._global_draws and "seed" not in self._global_draws:
                raise Unknowable("draws from a global random state, which it does not seed")
            self._digest = self.digest(*self._named_files())
        except Unknowable as reason:
            self.unknowable = str(reason)

    def result(self) -> str:
        if self.unknowable:
            raise Unknowable(self.unknowable)
        return self._digest

    def library(self, module: str | None) -> str | None:
        if _top(module) in _CORE:
            return "core"
        library = library_of(module)
        self._foreign |= library not in (None, "python")
        return library

    def add(self, *values: Any) -> None:
        self._texts.update(each for each in values if type(each) is str and len(each) < LONGEST_PATH)
        super().add(*values)

    def visit(self, value: Any) -> None:
        if self._of_class and value is self._of_class._root:
            return self.add("its class")
        if value is os.environ:
            raise Unknowable("holds the whole environment; read a variable as os.environ[NAME]")
        if isinstance(value, type) and issubclass(value, Plugin):
            self.classes.add(value)
            # Also those that it inherits from the framework, where a script may set them.
            self.add(*(getattr(value, name, None) for name in sorted(value.__class_vars__)))
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        if isinstance(home, str) and home not in self.modules and not self.library(home):
            self.modules.add(home)
            file = getattr(sys.modules.get(home), "__dict__", {}).get("__file__") or ""
            if file.endswith((".so", ".pyd")):
                self.add(digest_file(Path(file)))
        return super().visit(value)

    def function(self, function: FunctionType) -> None:
        super().function(function)
        if not self.library(function.__globals__.get("__name__")):
            codes = [function.__code__]
            for code in codes:
                codes += [each for each in code.co_consts if isinstance(each, CodeType)]
                self._texts.update(each for each in code.co_consts if type(each) is str and len(each) < LONGEST_PATH)
                if {"eval", "exec", "globals", "__import__", "import_module"}.intersection(code.co_names):
                    self._refuse_lookups(code)
            self.codes.update(map(code_name, codes))
            for level, name, members in outline(function.__code__).imports:
                self._import("." * level + name, function.__globals__.get("__package__"), members)

    def _refuse_lookups(self, code: CodeType) -> None:
        for chain in outline(code).globals:
            if chain[0] in ("eval", "exec", "globals", "__import__") or chain[-1] == "import_module":
                raise Unknowable(f"finds what it reads through {chain[-1]}()")

    def _import(self, name: str, package: str | None, members: Iterable[str]) -> None:
        try:
            name = importlib.util.resolve_name(name, package)
            if library := self._library_unimported(_top(name)):
                return self.add(library)
            # What a helper reads as it is imported shows only in its values.
            with redirect_stdout(sys.stderr):
                module = __import__(name, fromlist=list(members))
        except ImportError:
            return self.add("missing")
        except (Exception, SystemExit):
            raise Unknowable(f"imports {name}, which fails") from None
        self.imported_late |= {name, _top(name)}
        return self.add(*([getattr(module, member, None) for member in members] or [module]))

    def _library_unimported(self, top: str) -> str | None:
        if top in _CORE or top in sys.modules:
            return self.library(top)
        if (spec := importlib.util.find_spec(top)) is None:
            raise ImportError(top)
        origin = spec.origin if spec.has_location else None
        library = library_at(top, next(iter(spec.submodule_search_locations or ()), origin))
        self._foreign |= library not in (None, "python")
        return library

    def follow(self, value: Any, attributes: Iterable[str]) -> None:
        attributes = list(attributes)
        super().follow(value, attributes)
        # A library's code is known by its release, but a script may set its variables.
        while isinstance(value, ModuleType) and attributes:
            owner, name = value, attributes.pop(0)
            value = getattr(owner, name, None) if owner is np else vars(owner).get(name)
            if owner is sys and name == "modules":
                raise Unknowable("finds what it reads through sys.modules")
            if (
                isinstance(getattr(value, "__self__", None), np.random.RandomState | random.Random)
                or value is np.random.seed
            ):
                self._global_draws.add(name)
            if (owner is sys and name == "argv") or self.library(owner.__name__) not in (None, "python", "core"):
                self.add(value)

    def parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, Kernel):
            return value.py_func, value.targetoptions
        if isinstance(value, CACHED):
            # It may remember what it made of a file or a value that has changed since.
            value.cache_clear()
        if isinstance(value, _LOCKS) or value is sys.stderr or value is sys.stdout:
            return ("no input",)
        if isinstance(value, Path):
            return "path", str(value)
        return self._plugin(value) if isinstance(value, Plugin) else super().parts(value)

    def _plugin(self, plugin: Plugin) -> Iterable[Any]:
        files, fields = file_digests(plugin), type(plugin).model_fields
        # Anybody else's may come from a file or a variable that was read as the plugin was made.
        cached_count = any(_top(base.__module__) not in _built_in() for base in own_classes(type(plugin)))
        if cached_count:
            self.attributes.append((plugin, set(vars(plugin))))
        private = {**(plugin.__pydantic_private__ or {}), **(plugin.__pydantic_extra__ or {})}
        yield type(plugin)
        for name, value in sorted({**vars(plugin), **private}.items()):
            if name in fields and isinstance(value, Path) and value in files:
                yield name, value.suffix, files[value]
            elif value is not files and (cached_count or not is_cached(plugin, name)):
                yield name, value

    def _named_files(self) -> Iterable[str]:
        """A library written in C can open a file unseen, so with one in reach every file that is named counts."""
        for text in sorted(self._texts) if self._foreign else ():
            if os.path.isfile(text) and os.access(text, os.R_OK):  # noqa: PTH113 (it takes any text)
                yield digest_file(Path(text))
