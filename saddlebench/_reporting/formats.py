"""Choosing a format, and writing the report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from .._base.errors import InputError, explain, unknown
from .._registry.configure import configure
from .._registry.registry import Registry
from .data import as_csv, as_json
from .latex import latex
from .markdown import markdown
from .page import page
from .report import report_blocks
from .terminal import as_text

if TYPE_CHECKING:
    from .results import Results

BUILT_IN = ("table", "json", "csv", "md", "tex", "html")


def require_known(name: str, registry: Registry) -> None:
    if name not in (known := {*BUILT_IN, *registry.names("format")}):
        raise unknown("format", name, known)


def render(results: Results, name: str, path: Path | None) -> str:
    try:
        if path is not None:
            path = path / f"report.{'txt' if name == 'table' else name}" if path.is_dir() else path
            if path.is_file() and _is_database(path):
                raise InputError(f"{path} is a store, which a report will not overwrite. Choose another name.")
            path.parent.mkdir(parents=True, exist_ok=True)
        text = _built_in(results, name, path) if name in BUILT_IN else _from_plugin(results, name)
        if path is not None:
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or path}: {error.strerror}.") from None
    return text


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def _built_in(results: Results, name: str, path: Path | None) -> str:
    summary = results._summary
    if name in ("json", "csv"):
        return as_json(summary) if name == "json" else as_csv(summary)
    blocks = report_blocks(summary)
    if name in ("md", "tex"):
        return markdown(blocks, path) if name == "md" else latex(blocks, path)
    return page(blocks, summary) if name == "html" else as_text(blocks)


def _from_plugin(results: Results, name: str) -> str:
    registry = results._registry or Registry()
    require_known(name, registry)
    renderer = configure(registry, "format", name)[0].plugin
    try:
        return str(renderer.render(results))
    except Exception as error:
        raise InputError(f"The format {name} failed: {explain(error)}") from None
