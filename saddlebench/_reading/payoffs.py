"""Payoff tables of two-player games."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError
from . import files
from .nfg import read_nfg
from .tables import Table, read_table

_SUMMARY_NAMES = {"total", "totals", "grand total", "sum", "average", "mean"}


@dataclass(frozen=True, kw_only=True)
class Payoff:
    """A game as its file gives it."""

    matrices: Array
    """Shaped (observations, rows, columns). A plain table is one observation."""
    row_names: list[str]
    column_names: list[str]
    row_maximises: bool = False
    """True if the format itself says so, as .nfg does."""
    note: str = ""
    """For the user: which lines of a table with names were taken as names."""


def read_payoff(path: str | Path) -> Payoff:
    """Read delimited text or xlsx (with or without names), npy or Gambit's .nfg. Raises InputError."""
    with files.naming(Path(path)):
        content = files.read_bytes(Path(path))
        is_nfg = re.match(rb"(\xef\xbb\xbf)?\s*NFG\s", content, re.IGNORECASE) is not None
        names: list[list[str]] = [[], []]
        if is_nfg:
            matrices, names = read_nfg(files.decode(content))
        elif (arrays := files.numpy_arrays(content)) is not None:
            matrices = _only_array(arrays)
        else:
            matrices, names = _named_matrix(read_table(content))
        shape = matrices.shape[-2:]
        files.require_strategies(*shape)
    rows, columns = (own or [str(i + 1) for i in range(size)] for own, size in zip(names, shape, strict=True))
    note = "" if is_nfg else _names_note(*names)
    stack = np.ascontiguousarray(matrices.reshape(-1, *shape))
    return Payoff(matrices=stack, row_names=rows, column_names=columns, row_maximises=is_nfg, note=note)


def _names_note(row_names: list[str], column_names: list[str]) -> str:
    """Names may be numbers, which nothing tells from payoffs for certain, so the choice is stated."""
    if row_names and column_names:
        return "The first row and column are read as names."
    if not row_names and not column_names:
        return ""
    side, name = ("row", row_names[0]) if row_names else ("column", column_names[0])
    return f"The {side} '{name}' is read as payoffs; if it holds names, empty the corner cell."


def _only_array(arrays: dict[str, Array]) -> Array:
    (array, *others) = arrays.values()
    if others or array.ndim not in (2, 3) or not array.size:
        found = ", ".join(str(each.shape) for each in arrays.values())
        raise InputError(f"one matrix, or one stack of matrices, is needed. Found: {found}.")
    files.require_cells(len(array), array[0].size)
    return files.finite_numbers(array, "the array")


def _named_matrix(table: Table) -> tuple[Array, list[list[str]]]:
    codes = table.codes
    # Names that are numbers show by the corner cell, which then is none.
    corner = bool(np.isnan(table.values[codes[0, 0]])) and min(codes.shape) > 1
    top = table.named or bool(np.isnan(table.values[codes[0, 1:] if corner else codes[0]]).all())
    left = bool(np.isnan(table.values[codes[1:, 0] if corner else codes[:, 0]]).all())
    if corner and not top and not left:
        _require_numeric_names(table)
        top = left = True
    elif corner and table.missing[codes[0, 0]]:
        top = left = True
    body = table[int(top) :, int(left) :]
    if not body.codes.size:
        raise InputError("there are names but no payoffs.")
    names = [
        table.words(codes[int(top) :, 0]) if left else [],
        table.words(codes[0, int(left) :]) if top else [],
    ]
    for own in names:
        if own and own[-1].casefold() in _SUMMARY_NAMES:
            raise InputError(f"'{own[-1]}' looks like a summary, not a strategy. Remove or rename it.")
    matrix = body.numbers()
    for side, lines, named, other_named in (("row", matrix, top, left), ("column", matrix.T, left, top)):
        if not named and _may_be_names(lines, other_named):
            raise InputError(
                f"the first {side} counts up, so it may be payoffs or the strategies' names. Name the strategies "
                "in a first row and a first column, with the corner cell empty."
            )
    return matrix, names


def _require_numeric_names(table: Table) -> None:
    """A corner that is no number heads numeric names, unless it is only a damaged payoff."""
    (corner,) = table.words(table.codes[0, :1])
    edges = table.values[table.codes[0, 1:]], table.values[table.codes[1:, 0]]
    is_label = corner[:1].isalpha() and not table.missing[table.codes[0, 0]]
    rising = all((np.diff(edge) > 0).all() for edge in edges)
    if not rising or (corner and not (is_label and all(edge[0] >= 0 for edge in edges))):
        found = f"'{corner}'" if corner else "an empty cell"
        remedy = "empty that cell" if rising else "write them as words, or as rising numbers with the corner empty"
        raise InputError(
            f"line {table.lines[0]} has {found} where a number is needed. If the first row and column are the "
            f"strategies' names, {remedy}."
        )


def _may_be_names(lines: Array, other_side_named: bool) -> bool:
    """Whether the first line of numbers could as well name strategies, as bids or prices do."""
    first = lines[0]
    leaves_square = len(lines) == len(first) + 1
    if not other_side_named:
        numbered = any(np.array_equal(first, start + np.arange(len(first))) for start in (0, 1))
        return numbered and leaves_square and len(first) > 2
    rising = len(first) > 1 and first[0] >= 0 and bool((np.diff(first) > 0).all())
    return rising and len(lines) > 2 and (len(first) > 2 or leaves_square)
