"""What determines a result. Equal fingerprints mean that a stored result may be reused."""

import sys
import uuid
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from .._base.reach import Unknowable, is_cached
from .._base.sources import digest_files, digest_module, edited_since_import
from .._base.values import checksum
from .._contracts.plugin import Plugin
from .state import LIBRARIES, State, own_classes

_PACKAGE = Path(__file__).parents[1]
# Every other file of the framework counts, so that a new or moved one cannot be forgotten.
_IRRELEVANT = {"_checking", "_cli", "_reporting", "_statistics", "_studies", "__pycache__"}
_EDITED = "was edited after its import"


@cache
def versions() -> dict[str, str]:
    found = {name: version(name) for name in ("saddlebench", *LIBRARIES)}
    return {"python": sys.version.split()[0], **found, "numpy": np.__version__}


def core_digest() -> str | None:
    """The numerical core's source and the libraries' versions."""
    files = [
        file
        for file in _PACKAGE.rglob("[!.]*")
        if _IRRELEVANT.isdisjoint(file.relative_to(_PACKAGE).parts) and file.is_file()
    ]
    if any(map(edited_since_import, files)):
        return None
    return checksum(digest_files(files), *(versions()[name] for name in LIBRARIES))


def source_digest(cls: type) -> str | None:
    parts = []
    for base in own_classes(cls):
        digest = digest_module(base.__module__)
        # A class that was made in a function, or was replaced, is not the one that the file shows.
        if digest is None or getattr(sys.modules[base.__module__], base.__qualname__, None) is not base:
            return None
        parts += [digest, base.__qualname__]
    return checksum(*parts)


class Fingerprints:
    """Made anew for each run, since files and values may change between two runs of one process."""

    def __init__(self) -> None:
        self.core = core_digest()
        self.source_of = cache(source_digest)
        self.class_state = cache(State)
        # By name, the plugins whose results are not reused, each with the end of the sentence "It ...".
        self.opaque: dict[str, str] = {}
        # A state holds its plugin, which keeps the id from being given to another.
        self._known: dict[int, tuple[State, str]] = {}

    def of(self, plugin: Plugin) -> str:
        """What cannot be fingerprinted gets a value that no other run has."""
        return self._look_up(plugin)[1]

    def states(self, plugin: Plugin) -> tuple[State, State]:
        """What its class reaches, and what the object adds."""
        return self.class_state(type(plugin)), self._look_up(plugin)[0]

    def forget_late_values(self) -> None:
        """Drop the cached properties that the run itself has filled in. They are in no fingerprint, so a worker
        must compute them again, where what they read is seen."""
        for state, _ in self._known.values():
            for plugin, names in state.attributes:
                for name in vars(plugin).keys() - names:
                    if is_cached(plugin, name):
                        del vars(plugin)[name]

    def _look_up(self, plugin: Plugin) -> tuple[State, str]:
        if id(plugin) not in self._known:
            shared = self.class_state(type(plugin))
            own = State(plugin, shared)
            try:
                if self.core is None:
                    raise Unknowable(f"runs on a saddlebench that {_EDITED}")
                if (source := self.source_of(type(plugin))) is None:
                    raise Unknowable(f"is not defined at the top level of a source file, or {_EDITED}")
                fingerprint = checksum(self.core, source, shared.result(), own.result())
            except Unknowable as reason:
                self.opaque[plugin.name], fingerprint = str(reason), checksum(uuid.uuid4().hex)
            self._known[id(plugin)] = own, fingerprint
        return self._known[id(plugin)]
