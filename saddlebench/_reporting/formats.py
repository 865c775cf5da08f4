"""Choosing a format, and writing the report."""

from collections.abc import Callable
from pathlib import Path

from .._base.errors import InputError
from .data import as_csv, as_json
from .latex import latex
from .markdown import markdown
from .page import page
from .report import report_blocks
from .terminal import as_text
from .view import Record

BUILT_IN = ("table", "json", "csv", "md", "tex", "html")


def render(summary: Record, name: str, path: Path | None, by_plugin: Callable[[], str]) -> str:
    try:
        if path is not None:
            path = path / f"report.{'txt' if name == 'table' else name}" if path.is_dir() else path
            if path.is_file() and _is_database(path):
                raise InputError(f"{path} is a store, which a report will not overwrite. Choose another name.")
            path.parent.mkdir(parents=True, exist_ok=True)
        text = _built_in(summary, name, path) if name in BUILT_IN else by_plugin()
        if path is not None:
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or path}: {error.strerror}.") from None
    return text


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def _built_in(summary: Record, name: str, path: Path | None) -> str:
    if name in ("json", "csv"):
        return as_json(summary) if name == "json" else as_csv(summary)
    blocks = report_blocks(summary)
    if name in ("md", "tex"):
        return markdown(blocks, path) if name == "md" else latex(blocks, path)
    return page(blocks, summary) if name == "html" else as_text(blocks)
