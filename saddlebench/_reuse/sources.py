"""Source files, as far as they can change what their code does."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

from .._base.values import checksum


@dataclass(frozen=True)
class ParsedSource:
    # Without comments, docstrings and layout.
    digest: str
    # The leading dots and the dotted name of all that it may import, inside functions too.
    imports: list[tuple[int, str]]


def digest_sources(files: Iterable[Path]) -> str:
    """Wherever the files lie, and whatever their names."""
    return _digest(file.read_bytes() for file in files)


def digest_sources_once(files: Iterable[Path]) -> str:
    """The same, remembered beside Python's bytecode. Parsing the framework would cost each command 0.4 s."""
    texts = sorted(file.read_bytes() for file in files)
    name = checksum(sys.version, Path(__file__).read_bytes(), *texts)
    folder = Path(cache_from_source(__file__)).parent
    # The digest is the ending of an empty file's name, so it is never half written.
    if remembered := next(folder.glob(f"{name}.*"), None):
        return remembered.suffix.removeprefix(".")
    digest = _digest(texts)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.{digest}").touch()
    return digest


def _digest(texts: Iterable[bytes]) -> str:
    return checksum(*sorted(_parsed(text).digest for text in texts))


def with_imports(module: str, file: Path) -> set[Path]:
    """A module's file and, transitively, those that it imports from its own package or folder."""
    depth = module.count(".")
    if file.name == "__init__.py":
        depth += 1
    root, package = file.parents[depth], module.partition(".")[0]
    found, waiting = {file}, [file]
    while waiting:
        new = set(_neighbours(waiting.pop(), root, package)) - found
        found |= new
        waiting += new
    return found


def _neighbours(file: Path, root: Path, package: str) -> Iterator[Path]:
    among_libraries = root.name in ("site-packages", "dist-packages")
    for dots, name in _parsed(file.read_bytes()).imports:
        top = name.partition(".")[0]
        is_foreign = top == "saddlebench" or (among_libraries and (root / top).is_dir())
        if is_foreign and not dots and top != package:
            continue
        place = (file.parents[dots - 1] if dots else root).joinpath(*name.split("."))
        yield from (each for each in (place / "__init__.py", place.with_suffix(".py")) if each.is_file())


@cache
def _parsed(text: bytes) -> ParsedSource:
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return ParsedSource(checksum(text), [])
    imports = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            # `import a.b` binds `a`, so both are within reach.
            imports += [(0, name) for alias in node.names for name in (alias.name, alias.name.partition(".")[0])]
        elif isinstance(node, ast.ImportFrom):
            if node.module:
                imports.append((node.level, node.module))
            # A name that is imported may itself be a module.
            imports += [(node.level, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names]
    return ParsedSource(checksum(ast.dump(tree, annotate_fields=False)), imports)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """All within the node. Docstrings are cut out on the way."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, field, [])
        block[:] = [each for each in block if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))]
        for statement in block:
            yield statement
            yield from _statements(statement)
