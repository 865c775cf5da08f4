"""Rows of text cells, without what people put around a table."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeAlias

from .._base.errors import InputError
from .files import require_cells

Row: TypeAlias = tuple[int, list[str]]

LOOK_AHEAD = 200
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_NUMERIC = re.compile(r"\s*[-+−]?([\d.,]*\d|\d+\.)([eE][-+]?\d+|/\d+)?\s*%?\s*")


def delimited_rows(text: str, separator: str | None) -> tuple[Iterator[Row], str]:
    """The rows with their line numbers, and the separator that makes most sense of them."""
    # The rules of Markdown and SQL tables, and the mark with which DOS ends a file.
    text = (re.sub(r"(?m)^[ |+:]*+---[-+|: ]*+$", "", text) if "---" in text else text).removesuffix("\x1a")
    separator = separator or max(SEPARATORS.values(), key=lambda candidate: _plausibility(text[:1_000_000], candidate))
    rows = _split(text, separator)
    head = list(islice(rows, LOOK_AHEAD))
    require_cells(text.count("\n") // 2, _width(head))
    return chain(head, rows), separator


def _split(text: str, separator: str) -> Iterator[Row]:
    lines: Iterable[str] = (line.group() for line in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be split into cells ({error}).") from None


def _plausibility(text: str, separator: str) -> float:
    """Rows of one length count for a separator, and so do cells that are numbers."""
    try:
        rows = [cells for _, cells in islice(_split(text, separator), 50)]
    except InputError:
        return 0.0
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if 2 * widths.total() < min(len(rows), 4) or not widths:
        return 0.0
    parted = [",".join(cells) for cells in rows if re.search("[;\t|]", "".join(cells).strip())]
    if separator == "," and len(parted) > 0.8 * len(rows) and not re.search(r"\D,|,\D", "\n".join(parted[1:])):
        # Every row has another separator, and the commas lie within numbers.
        return 0.0
    filled = [cell for cells in rows for cell in cells if cell.strip()]
    return max(widths.values()) / len(rows) + 2 * sum(map(_is_numeric, filled)) / len(filled)


def rectangular(rows: Iterator[Row], skip: int | None) -> tuple[Iterator[Row], tuple[str, ...]]:
    """The table proper, whose rows have one length, and the titles and comments above it."""
    head, titles = list(islice((row for row in rows if row[0] > (skip or 0)), LOOK_AHEAD)), []
    if not head:
        raise InputError("the file has no rows.")
    width = _width(head)
    # Columns that are empty in the table, which fills most rows, are a margin.
    margin = min(next(i for i, cell in enumerate(cells) if cell.strip()) for _, cells in head[len(head) // 2 :])
    while skip is None and len(head) > 1 and _is_title(head[0][1], width, margin) and not _is_gappy(head, width):
        titles.append(" ".join(head.pop(0)[1]))
    line, first = head[0]
    if len(first) == width - 1 and not any(map(_is_numeric, first)):
        # R leaves out the corner above row names.
        head[0] = line, ["", *first]
    return _of_width(chain(head, rows), width), tuple(titles)


def _of_width(rows: Iterable[Row], width: int) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) >= width and not any(map(str.strip, cells[width:])):
            yield line, cells[:width]
        elif not cells[0].startswith(("#", "```")):
            raise InputError(
                f"line {line} has {len(cells)} cells where the other rows have {width}. It starts with "
                f"{cells[0][:40]!r}. Mend or remove it, or give separator= or skip= if the table was misjudged."
            )


def _width(rows: list[Row]) -> int:
    """The usual number of cells, less those at the end that are always empty."""
    lengths = Counter(len(cells) for _, cells in reversed(rows) if _filled(cells) > 1)
    usual = lengths.most_common(1)[0][0] if lengths else 1
    used = [i for _, cells in rows if len(cells) <= usual for i, cell in enumerate(cells) if cell.strip()]
    return max(used, default=0) + 1


def _is_gappy(rows: list[Row], width: int) -> bool:
    """Whether the first row is data with many missing cells: the others are numbers, or recur in their columns."""
    first, *below = (cells for _, cells in rows)
    texts = [i for i, cell in enumerate(first) if cell.strip() and not _is_numeric(cell)]
    recurs = all(sum(cells[i : i + 1] == [first[i]] for cells in below) > 1 for i in texts)
    return len(first) == width and _filled(first) > 1 and recurs


def _is_title(cells: list[str], width: int, margin: int) -> bool:
    if not _filled(cells[: margin + 1]):
        # Names above a table, with an empty corner.
        cells, width = cells[margin:], width - margin
    first = next(cell for cell in cells if cell.strip())
    if _is_numeric(first) or (not cells[0].strip() and _filled(cells) > 1 and len(cells) < width):
        return False
    if first.startswith("#") and len(cells) != width:
        return True
    return _filled(cells) < max(2, width - 1) and (len(cells) < width or _filled(cells) <= 2)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None
