"""From a table to features: the header, the label column, and one-hot codes for text."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError, unknown
from . import files
from .tables import Table

LABEL_NAMES = ("label", "class", "target", "outcome", "y")
MAX_LEVELS = 250

_DRESSED_NUMBER = re.compile(r"[-+(]?[$€£¥]?\s*[-+]?\d[\d.,'’_\s]*[%$€£¥)]?|\d+[-/.]\d+[-/.]\d+.*")


@dataclass(frozen=True)
class Layout:
    """How the training file's columns become features. A test file follows the same layout."""

    names: list[str]
    label: int
    # For each feature column: its levels if it is text, else None.
    levels: dict[int, list[str] | None]

    @property
    def width(self) -> int:
        return sum(1 if levels is None else len(levels) for levels in self.levels.values())


def split_header(table: Table, header: bool | None) -> tuple[list[str] | None, Table]:
    """The column names, if the first row holds them, and the rows of data."""
    first, below = table.codes[0], table.codes[1:1000]
    if header is None:
        text_above, numeric = table.is_text(first), ~table.is_text(below).any(axis=0)
        counts_columns = len(first) > 2 and np.array_equal(table.values[first], np.arange(len(first)))
        # One text among numbers is a mistyped cell, which must not pass for a header.
        names_numbers = 2 * (text_above & numeric).sum() > (~table.missing[first] & numeric).sum()
        all_names = text_above.all() and not ((below == first).any() and table.is_text(below).all())
        header = bool(table.named or counts_columns or names_numbers or all_names)
    if not header:
        return None, table
    if len(table.codes) < 2:
        raise InputError("there is a header but no data.")
    names, body = table.words(first), table[1:, :]
    # An unnamed first column is the row names that pandas and R write.
    return (names[1:], body[:, 1:]) if names[0] in ("", "Unnamed: 0") else (names, body)


def plan_layout(
    names: list[str] | None, body: Table, label: str | None, drop: Sequence[str], categorical: Sequence[str]
) -> Layout:
    names = names or [str(number) for number in range(1, body.codes.shape[1] + 1)]
    dropped = {_find(names, name) for name in drop}
    forced = {_find(names, name) for name in categorical}
    kept = [column for column in range(len(names)) if column not in dropped]
    if len(kept) < 2:
        raise InputError("a label column and at least one feature are needed. Is the separator a comma, ; or tab?")
    by_name = [column for wanted in LABEL_NAMES for column in kept if names[column].casefold() == wanted]
    target = _find(names, label) if label is not None else (by_name or kept[::-1])[0]
    files.require_features(len(kept) - 1)
    body[:, [target]].require_finite()
    levels = {c: _levels(body, c, names[c], c in forced) for c in kept if c != target}
    layout = Layout(names, target, levels)
    files.require_features(layout.width)
    return layout


def _find(names: list[str], wanted: str) -> int:
    """A column by name, by number from 1 (or from −1 at the end), or as `first` or `last`."""
    found = [column for column, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named '{wanted}'. Give the column's number.")
    if found:
        return found[0]
    number = {"first": "1", "last": "-1"}.get(wanted, wanted)
    if re.fullmatch(r"-?[1-9]\d{0,5}", number) and abs(int(number)) <= len(names):
        return int(number) - 1 if int(number) > 0 else len(names) + int(number)
    raise unknown("column", wanted, names)


def _levels(body: Table, column: int, name: str, forced: bool) -> list[str] | None:
    codes = body.codes[:, column]
    text, present = body.is_text(codes), ~body.missing[codes]
    if not forced and not text.any():
        return None
    distinct = np.unique(codes[present])
    if not forced:
        mend = f"Mend it, or give drop={name} or categorical={name}."
        mend += " If that line holds the names, give header=true." if text[0] and not text[1:].any() else ""
        if text.sum() <= present.sum() / 2:
            row = text.argmax()
            raise InputError(
                f"line {body.lines[row]} has '{body.words(codes[row, None])[0]}' in the numeric column '{name}'. {mend}"
            )
        if all(_DRESSED_NUMBER.fullmatch(word) for word in body.words(distinct[:100])):
            example = body.words(codes[text][:1])[0]
            raise InputError(f"column '{name}' has values such as '{example}', which are no plain numbers. {mend}")
        if len(distinct) > MAX_LEVELS or len(distinct) == present.sum() > 10:
            raise InputError(f"column '{name}' has {len(distinct)} different texts, like an identifier. {mend}")
    return sorted(set(spellings(body, distinct)))


def spellings(table: Table, codes: Array) -> Array:
    """One spelling for each value: 1 and 1.0 are the same, and so are Yes and yes."""
    distinct, inverse = np.unique(codes, return_inverse=True)
    pairs = zip(table.words(distinct), table.values[distinct], strict=True)
    return np.array([_folded(word) if not np.isfinite(value) else f"{value:.15g}" for word, value in pairs])[inverse]


def _folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def reorder(layout: Layout, names: list[str] | None, body: Table) -> Table:
    """A test file's columns, in the training file's order."""
    if body.codes.shape[1] != len(layout.names):
        raise InputError(f"there are {body.codes.shape[1]} columns, but the training file has {len(layout.names)}.")
    return body if names in (None, layout.names) else body[:, [_find(names or [], name) for name in layout.names]]


def encode(layout: Layout, body: Table) -> tuple[Array, int]:
    """The features, and the number of missing cells. A missing number is NaN; missing text has no level."""
    files.require_cells(len(body.codes), layout.width)
    features, start = np.zeros((len(body.codes), layout.width)), 0
    for column, levels in layout.levels.items():
        codes = body.codes[:, column]
        if levels is None:
            present = ~body.missing[codes]
            features[:, start] = np.nan
            features[present, start] = body[:, [column]][present, :].numbers()[:, 0]
        else:
            features[:, start : start + len(levels)] = spellings(body, codes)[:, None] == np.array(levels, str)
        start += 1 if levels is None else len(levels)
    return features, int(body.missing[body.codes[:, list(layout.levels)]].sum())
