"""Choosing a format."""

from .data import as_csv, as_json
from .destination import Destination
from .latex import latex
from .markdown import markdown
from .page import page
from .pictures import draw_figures
from .report import report_blocks
from .terminal import as_text
from .view import Record

BUILT_IN = ("table", "json", "csv", "md", "tex", "html")


def render(summary: Record, name: str, destination: Destination | None) -> tuple[str, dict[str, bytes]]:
    """The text of a built-in format, and its figures by their relative paths."""
    if name in ("json", "csv"):
        return as_json(summary) if name == "json" else as_csv(summary), {}
    blocks = report_blocks(summary)
    if name in ("md", "tex"):
        paths, figures = draw_figures(blocks, destination) if destination else ({}, {})
        return (markdown if name == "md" else latex)(blocks, paths), figures
    return page(blocks, summary) if name == "html" else as_text(blocks), {}
