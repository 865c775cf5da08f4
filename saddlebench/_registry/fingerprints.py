"""What determines a result. Equal fingerprints mean that a stored result may be reused."""

import sys
import types
import uuid
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from .._base.sources import digest_files, digest_module, edited_since_import
from .._base.values import checksum
from .._contracts.plugin import Plugin, file_digests

# Those whose arithmetic, random streams, parsers or bundled data reach a result.
LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "pandas", "pyarrow")
_PACKAGE = Path(__file__).parents[1]
# Every other file of the framework counts, so that a new or moved one cannot be forgotten.
_IRRELEVANT = {"_checking", "_cli", "_reporting", "_statistics", "_studies"}


class _Opaque(Exception):
    """Something that determines the result cannot be fingerprinted."""


@cache
def versions() -> dict[str, str]:
    found = {name: version(name) for name in ("saddlebench", *LIBRARIES)}
    return {"python": sys.version.split()[0], **found, "numpy": np.__version__}


def core_digest() -> str | None:
    """The numerical core's source and the libraries' versions."""
    files = [file for file in _PACKAGE.rglob("*.py") if file.relative_to(_PACKAGE).parts[0] not in _IRRELEVANT]
    if any(map(edited_since_import, files)):
        return None
    return checksum(digest_files(files), *(versions()[name] for name in LIBRARIES))


def own_classes(cls: type) -> list[type]:
    """A plugin's class with the bases that are not the framework's."""
    framework = ("saddlebench", "pydantic", "abc", "builtins", "typing")
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] not in framework]


def class_digest(cls: type) -> str | None:
    parts = []
    for base in own_classes(cls):
        digest = digest_module(base.__module__)
        # A class made in a function may close over anything, and one that was replaced has other code.
        if digest is None or getattr(sys.modules[base.__module__], base.__qualname__, None) is not base:
            return None
        parts += [digest, base.__qualname__]
    return checksum(*parts)


class Fingerprints:
    """Made anew for each run, since files may change between two runs of one process."""

    def __init__(self) -> None:
        self.core = core_digest()
        self.of_class = cache(class_digest)
        self.opaque: set[str] = set()
        # Holding the object keeps its id from being given to another.
        self._known: dict[int, tuple[Plugin, str]] = {}

    def of(self, plugin: Plugin) -> str:
        """What cannot be fingerprinted gets a value that no other run has."""
        if id(plugin) not in self._known:
            self._known[id(plugin)] = plugin, self._compute(plugin)
        return self._known[id(plugin)][1]

    def _compute(self, plugin: Plugin) -> str:
        try:
            if self.core is None or (source := self.of_class(type(plugin))) is None:
                raise _Opaque
            constants = [repr(each) for base in own_classes(type(plugin)) for each in _scalar_globals(base)]
            given = [f"{name}={self._of_value(value, plugin)}" for name, value in plugin]
            return checksum(self.core, source, *constants, *given)
        except _Opaque:
            self.opaque.add(plugin.name)
            return checksum(uuid.uuid4().hex)

    def _of_value(self, value: Any, owner: Plugin) -> str:
        if value is None or isinstance(value, str | int | float):
            return repr(value)
        if isinstance(value, Path) and value in file_digests(owner):
            return value.suffix + file_digests(owner)[value]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return checksum(str(value.dtype), str(value.shape), value.tobytes())
        if isinstance(value, Plugin):
            return self.of(value)
        if isinstance(value, list | tuple | dict):
            items = value.items() if isinstance(value, dict) else value
            return checksum(*(self._of_value(item, owner) for item in items))
        raise _Opaque


def _scalar_globals(cls: type) -> Iterator[tuple[str, Any]]:
    """Numbers and texts that a class reads from its module or itself: a script may set them as it runs."""
    names = vars(sys.modules[cls.__module__])
    codes = [member.__code__ for member in vars(cls).values() if isinstance(member, types.FunctionType)]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
    used = {name: names.get(name) for code in codes for name in code.co_names}
    for name, value in [*sorted(used.items(), key=lambda item: item[0]), *vars(cls).items()]:
        if isinstance(value, str | int | float) and not name.startswith("_"):
            yield name, value
