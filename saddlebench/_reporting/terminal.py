"""Blocks in a terminal. All text goes in as rich Text, so brackets are never read as markup."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from .document import Best, Block, Heading, Number, Paragraph, Table, printable
from .layout import GAP, pages, wrap

PIPED_WIDTH, WIDEST = 80, 110
_TONES = {"plain": "", "note": "dim", "finding": "bold", "warning": "yellow", "command": "cyan"}
_WORDS = dict.fromkeys(["tight", "best", "pass", "holds"], "green") | dict.fromkeys(["faster", "consistent"], "cyan")
_WORDS |= {"slower": "red", "fails": "red", "FAIL": "bold red", "inconclusive": "yellow", "tie": "yellow"}


def show(blocks: Iterable[Block], console: Console | None = None) -> None:
    console = console or Console()
    width = min(console.width, WIDEST) if console.is_terminal else PIPED_WIDTH
    console.print(Text("\n").join(_lines(blocks, width)), soft_wrap=True)


def as_text(blocks: Iterable[Block]) -> str:
    return "".join(f"{line.plain}\n" for line in _lines(blocks, PIPED_WIDTH))


def _lines(blocks: Iterable[Block], width: int) -> Iterator[Text]:
    previous: Block | None = None
    for block in blocks:
        if not isinstance(block, Heading | Paragraph | Table):
            continue
        runs_on = (
            isinstance(previous, Paragraph) and isinstance(block, Paragraph) and previous.tone == block.tone != "plain"
        )
        if previous and not runs_on and not (isinstance(previous, Heading) and previous.level > 1):
            yield Text()
        if isinstance(block, Heading):
            yield from _wrapped(block.text, width, "bold underline" if block.level < 3 else "bold cyan")
        elif isinstance(block, Paragraph) and block.tone == "command":
            yield Text(_continued(printable(block.text), width), _TONES["command"])
        elif isinstance(block, Paragraph):
            yield from _wrapped(block.text, width, _TONES[block.tone])
        else:
            yield from _table(block, width)
        previous = block


def _wrapped(text: str, width: int, style: str) -> list[Text]:
    return [Text(line, style) for line in wrap(printable(text), width)]


def _continued(command: str, width: int) -> str:
    """A long command over several lines, so that it can still be pasted into a shell."""
    try:
        words = [shlex.quote(word) for word in shlex.split(command)]
    except ValueError:
        return command
    lines = [""]
    for word in words:
        if lines[-1] and len(lines[-1]) + len(word) + 4 > width:
            lines.append(" ")
        lines[-1] += f" {word}" if lines[-1] else word
    return " \\\n".join(lines)


def _table(table: Table, width: int) -> Iterator[Text]:
    """Set by hand, since rich's tables have no title across their columns and fold a spec within a word."""
    rows = [[Number(f"{c.word} {c}") if isinstance(c, Best) else c for c in row] for row in table.rows]
    table, indent = replace(table, rows=rows), GAP * bool(table.groups)
    numeric = table.numeric
    yield from _wrapped(table.caption, width, "italic") if table.caption else ()
    for index, widths in enumerate(pages(table, width - indent)):
        yield from [Text()] * bool(index)
        yield from _row(table.header, widths, numeric, indent, "bold")
        yield Text("─" * (indent + sum(widths.values()) + GAP * (len(widths) - 1)))
        for number, row in enumerate(rows):
            yield from _wrapped(table.groups[number], width, "bold") if number in table.groups else ()
            # A name that repeats the row above is left out.
            repeats = not numeric[0] and number > 0 and number not in table.groups and row[0] == rows[number - 1][0]
            yield from _row(["", *row[1:]] if repeats else row, widths, numeric, indent)


def _row(cells: Sequence[str], widths: dict[int, int], numeric: list[bool], indent: int, style: str = "") -> list[Text]:
    lines = []
    for parts in zip_longest(*(wrap(printable(cells[column]), widths[column]) for column in widths), fillvalue=""):
        line = Text(" " * indent, style)
        for column, part in zip(widths, parts, strict=True):
            padding = " " * (widths[column] - cell_len(part))
            line.append(padding + part if numeric[column] else part + padding, _WORDS.get(cells[column]))
            line.append(" " * GAP)
        line.rstrip()
        lines.append(line)
    return lines
