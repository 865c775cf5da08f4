"""Blocks as GitHub's Markdown."""

import html
import re

from .document import Block, Figure, Heading, Number, Paragraph, Table, printable


def _escape(text: str) -> str:
    if isinstance(text, Number):
        return text.replace(" ", "\N{NO-BREAK SPACE}").replace("~", r"\~").replace("*", r"\*")
    # Inside a word an underscore is no emphasis. At the start of a line, more characters have a meaning.
    text = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\w):(?=//)", r"\\\g<0>", printable(text).strip())
    return re.sub(r"^(\d+)([.)]) ", r"\1\\\2 ", html.escape(text, quote=False))


def markdown(blocks: list[Block], figures: dict[int, str]) -> str:
    parts = []
    for place, block in enumerate(blocks):
        match block:
            case Heading(text, level):
                parts.append(f"{'#' * level} {_escape(text)}")
            case Paragraph(text, "command"):
                parts.append(f"    {printable(text)}")
            case Paragraph(text, tone):
                parts.append({"finding": "**{}**", "warning": "> {}"}.get(tone, "{}").format(_escape(text)))
            case Table():
                parts += [f"*{_escape(block.caption)}*"] if block.caption else []
                rule = ["--:" if block.is_numeric(column) else ":--" for column in range(len(block.header))]
                rows = [map(_escape, block.header), rule, *(map(_escape, row) for row in block.rows)]
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
            case Figure(caption) if place in figures:
                parts += [f"![]({figures[place]})", f"*{_escape(caption)}*"]
    return "\n\n".join(parts) + "\n"
