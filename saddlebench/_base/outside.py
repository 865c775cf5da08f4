"""What a plugin's code reads from outside its process while a job runs: files, folders and environment variables."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, MutableMapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from .libraries import library_of
from .sources import digest_file
from .values import checksum

# A read is named "KIND:WHAT". One of this kind can never be shown unchanged; WHAT ends the sentence "It ...".
UNKNOWN = "unknown"
_PROGRAM, _NETWORK = "starts another program", "uses the network"
_UNSEEN = {"subprocess.Popen": _PROGRAM, "os.system": _PROGRAM, "os.posix_spawn": _PROGRAM, "socket.connect": _NETWORK}
_EVENTS = {"open": "file", "sqlite3.connect": "file", "os.listdir": "folder", "os.scandir": "folder"}
# What these read as they load, compile or warn is no input of the plugin that called them.
_MACHINERY = ("importlib._bootstrap", "importlib.metadata", "numba.", "llvmlite.", "linecache", "saddlebench._compile")
_PASSING_ON = ("os", "collections.abc", "_collections_abc", "posixpath", "ntpath", __name__)


def code_name(code: CodeType) -> str:
    """The same on every machine."""
    return f"{code.co_filename.replace(chr(92), '/').rpartition('/')[2]}:{code.co_qualname}"


def current(read: str) -> str | None:
    """A digest of what that read would give now. None if it cannot be known."""
    kind, _, name = read.partition(":")
    try:
        if kind == "variable":
            return checksum(ascii(os.environ.get(name)))
        if kind != UNKNOWN and not Path(name).exists():
            return "absent"
        if kind == "folder":
            return checksum(ascii(sorted(each.name for each in Path(name).iterdir())))
        return digest_file(Path(name)) if kind == "file" and Path(name).is_file() else None
    except (OSError, ValueError):
        return None


class Recorder:
    """The reads of one run in one process. `declared` tells a file that an object has as a parameter."""

    def __init__(self, declared: Callable[[Any, str], bool]) -> None:
        self._declared = declared
        self._digests: dict[str, str | None] = {}
        self._readers: dict[str, set[str]] = {}
        self._written: set[str] = set()
        self._in_job: set[str] = set()
        self._busy = False

    @contextmanager
    def job(self, codes: Collection[str]) -> Iterator[dict[str, str | None]]:
        """Gives, once it ends, the job's reads. Those that the same code made in earlier jobs count too, since it
        may have kept what it read."""
        global _active
        _install_hook()
        reads: dict[str, str | None] = {}
        self._in_job, environment = set(), os.environ
        _active, os.environ = self, _Environment(environment)  # type: ignore[assignment]
        try:
            yield reads
        finally:
            _active, os.environ = None, environment
        for read, digest in self._digests.items():
            if read in self._in_job or not self._readers[read].isdisjoint(codes):
                reads[read] = digest

    def event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _UNSEEN:
            return self.note(UNKNOWN, _UNSEEN[event])
        if isinstance(arguments[0], int):
            return None
        name = os.fsdecode(arguments[0] or ".")
        if event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL):
            self._written.add(name)
        only_writes = event == "open" and arguments[2] & os.O_WRONLY
        if only_writes or name in self._written or name.startswith(("/proc/", "/sys/", "/dev/null")):
            return None
        return self.note(_EVENTS[event], name)

    def note(self, kind: str, name: str, direct: bool = False) -> None:
        """`direct` leaves out what a library reads on the plugin's behalf."""
        if self._busy:
            return
        self._busy = True
        try:
            if reader := self._reader(name if kind in ("file", "folder") else None, direct):
                read = f"{kind}:{name}"
                if read not in self._digests:
                    self._digests[read] = current(read)
                self._readers.setdefault(read, set()).add(reader)
                self._in_job.add(read)
        finally:
            self._busy = False

    def _reader(self, path: str | None, direct: bool) -> str | None:
        """The innermost code of a plugin on the stack, if the read is that plugin's input."""
        reader = None
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code.co_name != "watched_job":
            module = frame.f_globals.get("__name__") or ""
            if path and "self" in frame.f_code.co_varnames and self._declared(frame.f_locals.get("self"), path):
                return None
            if reader is None and module not in _PASSING_ON:
                if module.startswith(_MACHINERY):
                    return None
                if not (module.startswith("saddlebench.") or library_of(module)):
                    reader = code_name(frame.f_code)
                elif direct or (path and _belongs_to(module, path)):
                    return None
            frame = frame.f_back
        return reader


_active: Recorder | None = None


def _belongs_to(library: str, path: str) -> bool:
    folders = getattr(sys.modules.get(library.partition(".")[0]), "__path__", ())
    return any(Path(path).is_relative_to(folder) for folder in folders)


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _active and (event in _EVENTS or event in _UNSEEN):
            _active.event(event, arguments)

    sys.addaudithook(hook)


class _Environment(MutableMapping[str, str]):
    """Stands in for os.environ, whose reads raise no audit event."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getitem__(self, name: str) -> str:
        if _active:
            _active.note("variable", name, direct=True)
        return str(self._real[name])

    def __iter__(self) -> Iterator[str]:
        if _active:
            _active.note(UNKNOWN, "reads the whole environment", direct=True)
        return iter(list(self._real))

    def __setitem__(self, name: str, value: str) -> None:
        self._real[name] = value

    def __delitem__(self, name: str) -> None:
        del self._real[name]

    def __len__(self) -> int:
        return len(self._real)

    def __or__(self, other: Any) -> dict[str, str]:
        return {**self, **other}

    def copy(self) -> dict[str, str]:
        return dict(self)
