"""LIBSVM files: a label, then index:value pairs."""

import io
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError
from . import files

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_ENTRY = r"\s+(qid|\d+):[^\s,;]+"
_LINE = re.compile(rf"\s*({_NUMBER}((, ?-?\d+)*|( \d+)+{_ENTRY})|[A-Za-z]+)({_ENTRY})+\s*")
_PAIR = re.compile(rf"(\d+):({_NUMBER}|(?i:nan))")


def is_libsvm(start: str) -> bool:
    """Whether most lines with a colon hold only a label and pairs, unlike those of a table with times of day."""
    lines = [line.partition("#")[0] for line in start.splitlines()]
    fits = [_LINE.fullmatch(line) is not None for line in lines if ":" in line]
    return 2 * sum(fits) >= len(fits) > 0


def read_libsvm(pieces: Iterable[str]) -> tuple[Any, Array]:
    """A sparse matrix whose column j is index j, and the labels. Each piece has whole lines."""
    from scipy.sparse import csr_array

    # These grow in place, where joining the pieces would hold them twice.
    values, columns, labels, lengths, lines = bytearray(), bytearray(), [], [np.zeros(1, np.int32)], 0
    for text in pieces:
        matrix, own = _parse(text, lines + 1)
        files.require_nonzeros(len(values) // 8 + matrix.nnz)
        values += matrix.data.tobytes()
        columns += matrix.indices.astype(np.int32).tobytes()
        labels.append(own)
        lengths.append(np.diff(matrix.indptr))
        files.require_cells(lines := lines + text.count("\n"), 1)
    indices, starts = np.frombuffer(columns, np.int32), np.cumsum(np.concatenate(lengths), dtype=np.int32)
    shape = len(starts) - 1, int(indices.max(initial=0)) + 1
    return csr_array((np.frombuffer(values), indices, starts), shape), np.concatenate(labels)


def _parse(text: str, first_line: int) -> tuple[Any, Array]:
    from sklearn.datasets import load_svmlight_file

    try:
        matrix, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
        if matrix.shape[1] > files.MAX_MATRIX_FEATURES + 1 or np.isinf(matrix.data).any() or np.isinf(labels).any():
            raise ValueError("a value or an index is too large")
    except (ValueError, OverflowError) as error:
        # scikit-learn does not say where.
        for number, line in enumerate(text.split("\n"), first_line):
            if fault := _fault(line.partition("#")[0].split()):
                raise InputError(f"line {number} {fault}.") from None
        raise InputError(f"this is not valid LIBSVM data ({error}).") from None
    return matrix, labels


def _fault(words: list[str]) -> str | None:
    if several := re.match(r"-?\d+((, ?| )-?\d+)+(?= |$)", " ".join(words)):
        return f"has several labels, '{several[0][:80]}'. Keep one a row, or for a table give separator=space"
    if words and not re.fullmatch(_NUMBER, words[0]):
        return f"starts with '{words[0]}' where LIBSVM has a numeric label"
    previous = -1
    for word in words[1:]:
        if word.startswith("qid:"):
            continue
        if not (pair := _PAIR.fullmatch(word)):
            return f"has '{word}' where LIBSVM has index:value with a finite value"
        if (index := float(pair[1])) > files.MAX_MATRIX_FEATURES:
            return f"has feature {pair[1]}, over the limit of {files.MAX_MATRIX_FEATURES:,} features"
        if index <= previous:
            return f"has index {pair[1]} after {previous}, but indices must rise"
        previous = int(index)
    return None


def aligned(matrices: list[Any]) -> tuple[list[Any], int]:
    """Of one width, and the first column's index: 1 unless some file uses 0."""
    first = 0 if any((matrix.indices == 0).any() for matrix in matrices) else 1
    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.indices -= first
    return [type(own)((own.data, own.indices, own.indptr), (own.shape[0], width - first)) for own in matrices], first
