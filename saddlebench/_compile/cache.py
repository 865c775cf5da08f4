"""Machine code on disk, one file for each kernel, signature and processor.

Numba's own cache does not see the values that a function reads, needs its source file, and numbers its files
through an index that two processes can race for.
"""

import os
import pickle
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite.binding import address_of_symbol
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import AppDirs

from .._base.values import checksum


class DiskCache(NullCache):  # type: ignore[misc]
    """A file that cannot be read or written, or a change in Numba's internals, only costs a compilation."""

    def __init__(self, source: Path, name: str) -> None:
        self._name = f"{source.stem}.{name}" if source.stem.isidentifier() else name
        self._folders = [Path(AppDirs(appname="numba", appauthor=False).user_cache_dir, "saddlebench")]
        if numba.config.CACHE_DIR:
            self._folders.insert(0, Path(numba.config.CACHE_DIR, "saddlebench"))
        elif source.is_file():
            self._folders.insert(0, source.parent / "__pycache__")

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            return self._load(signature, context)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            self._save(signature, result)

    def _load(self, signature: Any, context: Any) -> Any:
        for file in self._files(signature, context.codegen()):
            with suppress(Exception):
                content = file.read_bytes()
                if content[:64].decode() == checksum(content[64:]):
                    stored, symbols, payload = pickle.loads(content[64:])
                    if stored == signature:
                        _provide(symbols, context)
                        return CompileResult._rebuild(context, *payload)
        return None

    def _save(self, signature: Any, result: Any) -> None:
        # Such code holds addresses of this process.
        if result.lifted or result.library.has_dynamic_globals:
            return
        for file in self._files(signature, result.codegen):
            draft = file.with_name(uuid.uuid4().hex)
            with suppress(OSError):
                content = dumps((signature, _symbols_needed(result.library), result._reduce()))
                file.parent.mkdir(parents=True, exist_ok=True)
                try:
                    draft.write_bytes(checksum(content).encode() + content)
                    draft.replace(file)
                    return
                finally:
                    draft.unlink(missing_ok=True)

    def _files(self, signature: Any, codegen: Any) -> list[Path]:
        # A function among the arguments is named by its address.
        if " at 0x" in str(signature):
            return []
        settings = sorted(item for item in os.environ.items() if item[0].startswith(_SETTINGS))
        tools = sys.version, numba.__version__, llvmlite.__version__, codegen.magic_tuple(), settings
        return [folder / f"{self._name}.{checksum(str(signature), str(tools))[:16]}.nbc" for folder in self._folders]


def _symbols_needed(library: Any) -> list[str]:
    """What the machine code takes from the process."""
    module = library._final_module
    declared = (each.name for each in (*module.functions, *module.global_variables) if each.is_declaration)
    return [name for name in declared if not name.startswith("llvm.")]


def _provide(symbols: list[str], context: Any) -> None:
    """A refresh imports all of Numba's compiler, for 0.4 s. Most kernels need only its runtime."""
    rtsys.initialize(context)
    if not all(map(address_of_symbol, symbols)):
        context.refresh()


# Those of Numba's variables that change the code it makes.
_SETTINGS = tuple(
    f"NUMBA_{name}" for name in ("BOUNDSCHECK", "OPT", "LOOP_VEC", "SLP_VEC", "DISABLE_INTEL", "DEBUGINFO")
)
