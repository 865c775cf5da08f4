"""A table of cells, each known as text and, where it is one, as a number."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError
from . import files, rows

MISSING = ["", "?", "na", "n/a", "#n/a", "null"]

_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_FRACTION = r"[-+]?\d+/0*[1-9]\d*"
_NOT_FINITE = r"(?i)[-+]?(nan|inf|infinity)"
_SPACE = "[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'’]"
_SPACED_THOUSANDS = rf"[-+]?\d{{1,3}}({_SPACE}\d{{3}})+([.,]\d+)?"
# For each decimal mark: a number written with it, and a whole number that uses the same mark for thousands.
_DECIMAL = {
    ".": r"[-+]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE][-+]?\d+)?",
    ",": r"[-+]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?",
}
_GROUPED = {".": r"[-+]?[1-9]\d{0,2}(\.\d{3})+", ",": r"[-+]?[1-9]\d{0,2}(,\d{3})+"}


@dataclass(frozen=True)
class Table:
    """Each distinct cell is parsed once: `codes` indexes `texts`, `values` and `missing`."""

    codes: Array
    lines: Array
    texts: Any
    values: Array
    missing: Array
    named: bool = False

    def __getitem__(self, where: tuple[Any, Any]) -> Table:
        return replace(self, codes=self.codes[where[0]][:, where[1]], lines=self.lines[where[0]])

    def words(self, codes: Array) -> list[str]:
        return list(self.texts.iloc[codes])

    def is_text(self, codes: Array) -> Array:
        """Neither a number nor missing."""
        return np.asarray(np.isnan(self.values[codes]) & ~self.missing[codes])

    def require_finite(self) -> None:
        if np.isinf(self.values[self.codes]).any():
            advice = ". NaN and infinity are not allowed; a missing data cell is empty, ? or NA."
            self._refuse(np.isinf(self.values), advice)

    def numbers(self) -> Array:
        """Every cell as a number, or an error that points at the first that is none."""
        self.require_finite()
        values = self.values[self.codes]
        if np.isnan(values).any():
            row, column = np.argwhere(np.isnan(values))[0]
            (word,) = self.words(self.codes[row, column][None])
            found = f"'{word}'" if word else "an empty cell"
            raise InputError(f"line {self.lines[row]} has {found} where a number is needed.")
        return np.asarray(values)

    def _refuse(self, wrong: Array, complaint: str) -> None:
        """Raise for the first cell whose text is marked as wrong."""
        if wrong[self.codes].any():
            row, column = np.argwhere(wrong[self.codes])[0]
            raise InputError(f"line {self.lines[row]} has '{self.texts.iloc[self.codes[row, column]]}'{complaint}")


def read_table(content: bytes) -> Table:
    """Delimited text, xlsx or Parquet, told apart by content."""
    if content.startswith(b"PAR1"):
        return _parquet_table(content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old .xls workbook. Save it as xlsx or CSV.")
    if files.zip_members(content):
        return _text_table(rows.workbook_rows(content), ",")
    return _text_table(*rows.delimited_rows(files.decode(content)))


def _text_table(found: Iterator[rows.Row], separator: str) -> Table:
    import pyarrow

    body, pieces, lines = rows.rectangular(found), [], []
    while batch := list(islice(body, 2000)):
        lines += [line for line, _ in batch]
        files.require_cells(len(lines), len(batch[0][1]))
        pieces.append(pyarrow.array(list(chain.from_iterable(cells for _, cells in batch)), pyarrow.large_string()))
    codes, texts = _encode(pieces)
    table = _parse(codes.reshape(len(lines), -1), np.array(lines), texts, separator)
    return table[:, ~(table.texts == "").to_numpy(bool)[table.codes].all(axis=0)]


def _parquet_table(content: bytes) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        files.require_cells(file.metadata.num_rows, file.metadata.num_columns)
        stored = file.read()
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
        pieces = []
        for name, column in zip(stored.column_names, stored.columns, strict=True):
            if name not in index:
                pieces += [pyarrow.array([name], pyarrow.large_string())]
                pieces += column.cast(pyarrow.large_string()).fill_null("").chunks
    except pyarrow.ArrowException as error:
        raise InputError(f"this Parquet file is damaged or has nested columns ({error}).") from None
    codes, texts = _encode(pieces)
    height = stored.num_rows + 1
    return replace(_parse(codes.reshape(-1, height).T, np.arange(height), texts, ","), named=True)


def _encode(pieces: list[Any]) -> tuple[Array, Any]:
    import pandas
    import pyarrow

    encoded = pyarrow.chunked_array(pieces).dictionary_encode().combine_chunks()
    texts = pandas.Series(encoded.dictionary, dtype="string[pyarrow]")
    return encoded.indices.to_numpy(), texts.str.strip().str.replace("−", "-")


def _parse(codes: Array, lines: Array, texts: Any, separator: str) -> Table:
    def matching(pattern: str, cells: Any) -> Array:
        # To some regex engines the digits of any script are \d; to the parser of numbers they are not.
        return np.asarray(cells.str.fullmatch(pattern.replace(r"\d", "[0-9]")).to_numpy(bool))

    def rewrite(chosen: Array, old: str, new: str = "") -> None:
        if chosen.any():
            plain[chosen] = plain[chosen].str.replace(old, new, regex=True)

    # Numbers that are not finite are all marked as infinite, until a reader meets one in a cell that it needs.
    values, plain = np.where(matching(_NOT_FINITE, texts), np.inf, np.nan), texts.copy()
    table = Table(codes, lines, texts, values, texts.str.lower().isin(MISSING).to_numpy(bool))
    rewrite(matching(_SPACED_THOUSANDS, texts), _SPACE)
    decimal = {mark: matching(pattern, plain) for mark, pattern in _DECIMAL.items()}
    grouped = {mark: matching(pattern, plain) for mark, pattern in _GROUPED.items()}
    certain = {mark: decimal[mark] & ~grouped[mark] for mark in ".,"}
    advice = ". Save the numbers with decimal points, no thousands separators, and commas between cells."
    if certain[","].any():
        table._refuse(certain["."], " among numbers with decimal commas" + advice)
        rewrite(decimal[","] | grouped["."], r"\.")
        rewrite(decimal[","], ",", ".")
    else:
        if not certain["."].any():
            # Between semicolons a point may part thousands, if the hundreds go without one.
            doubtful = grouped["."] & (separator == ";") & matching(r"[-+]?\d{3}", plain).any()
            table._refuse(grouped[","] | doubtful, ", which may be a decimal or thousands" + advice)
        rewrite(decimal["."] | grouped[","], ",")
    numeric, fractions = matching(_PLAIN, plain), matching(_FRACTION, plain)
    values[numeric] = plain[numeric].str.removeprefix("+").astype("float64[pyarrow]").to_numpy(float)
    values[fractions] = [float(a) / float(b) for a, b in plain[fractions].str.split("/")]
    return table
