"""Digests of source code, so that neither results nor machine code outlive an edit."""

import ast
import hashlib
import sys
import time
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

# For each source file: the import (by its spec) that is in memory, and when it was first seen there.
_imports: dict[str, tuple[object, int]] = {}


def note_imports() -> None:
    """Remember which files are imported by now, to tell later whether one was edited since."""
    now = time.time_ns()
    for module in list(sys.modules.values()):
        names = vars(module) if type(module) is ModuleType else {}
        file, spec = names.get("__file__"), names.get("__spec__")
        if isinstance(file, str) and (file not in _imports or _imports[file][0] is not spec):
            _imports[file] = (spec, now)


def digest_files(files: Iterable[Path]) -> str:
    """A digest of the files' names and contents, wherever they lie."""
    parts = sorted(f"{file.name} {digest_file(file)}" for file in files)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def digest_file(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest_module(name: str) -> str | None:
    """A digest of a module with what it imports from its own package or folder.

    None if there is no source, or if the code in memory is older than the files.
    """
    files = module_files(name)
    if not files or any(map(edited_since_import, files)):
        return None
    return digest_files(files)


def edited_since_import(file: Path) -> bool:
    seen = _imports.get(str(file))
    return seen is not None and seen[1] < file.stat().st_mtime_ns <= time.time_ns()


def module_files(name: str) -> set[Path]:
    """The module's file and, transitively, the neighbouring files that it imports."""
    module = sys.modules.get(name)
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix != ".py" or not file.is_file():
        return set()
    package = getattr(module, "__package__", None) or ""
    root = file.parents[len(package.split(".")) if package else 0]
    found, waiting = {file}, [file]
    while waiting:
        for imported in _neighbours(waiting.pop(), root, package.partition(".")[0]):
            if imported not in found:
                found.add(imported)
                waiting.append(imported)
    return found


def _neighbours(file: Path, root: Path, own_package: str) -> Iterator[Path]:
    shared_folder = root.name in ("site-packages", "dist-packages")
    for level, module, member in _import_statements(file.read_bytes()):
        parts = module.split(".") if module else []
        if level == 0 and parts[0] != own_package:
            foreign = shared_folder and (root / parts[0]).is_dir()
            if foreign or parts[0] == "saddlebench":
                continue
        place = (file.parents[level - 1] if level else root).joinpath(*parts)
        target = (_source_of(place / member) if member else None) or _source_of(place)
        if target:
            yield target


def _source_of(place: Path) -> Path | None:
    return next((p for p in (place / "__init__.py", place.with_suffix(".py")) if p.is_file()), None)


@cache
def _import_statements(source: bytes) -> list[tuple[int, str, str]]:
    """(leading dots, module, member) for each import, those inside functions too."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return []
    statements = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                # `import a.b` binds `a`, so both are within reach.
                statements += [(0, alias.name, ""), (0, alias.name.partition(".")[0], "")]
        elif isinstance(node, ast.ImportFrom):
            statements += [(node.level, node.module or "", alias.name) for alias in node.names]
    return statements
