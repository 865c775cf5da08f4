"""LIBSVM files: a label, then index:value pairs."""

import io
import re
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError
from . import files

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_START = re.compile(rf"(?m)(?:^|\r|\ufeff)[ \t]*{_NUMBER}[ \t]+(?:qid:\d+[ \t]+)?\d+:[^\s,;]+(?:\s|$)")
_PAIR = re.compile(rf"(\d+):({_NUMBER})")


def is_libsvm(content: bytes) -> bool:
    return _START.search(content[:20_000].decode(errors="replace")) is not None


def read_libsvm(content: bytes) -> tuple[Any, Array]:
    """A sparse matrix whose column j is index j, and the labels."""
    from sklearn.datasets import load_svmlight_file

    text = files.decode(content)
    try:
        matrix, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
        if matrix.shape[1] > files.MAX_FEATURES + 1 or not np.isfinite([matrix.sum(), labels.sum()]).all():
            raise ValueError("a value or an index is too large")
    except (ValueError, OverflowError) as error:
        # scikit-learn does not say where.
        for number, line in enumerate(text.split("\n"), 1):
            if fault := _fault(line.partition("#")[0].split()):
                raise InputError(f"line {number} {fault}.") from None
        raise InputError(f"this is not valid LIBSVM data ({error}).") from None
    return matrix, labels


def _fault(words: list[str]) -> str | None:
    if words and not re.fullmatch(_NUMBER, words[0]):
        return f"starts with '{words[0]}' where LIBSVM has a numeric label"
    previous = -1
    for word in words[1:]:
        if word.startswith("qid:"):
            continue
        if not (pair := _PAIR.fullmatch(word)):
            return f"has '{word}' where LIBSVM has index:value with a finite value"
        if (index := float(pair[1])) > files.MAX_FEATURES:
            return f"has feature {pair[1]}, over the limit of {files.MAX_FEATURES:,} features"
        if index <= previous:
            return f"has index {pair[1]} after {previous}, but indices must rise"
        previous = int(index)
    return None


def aligned(matrices: list[Any]) -> list[Array]:
    """Dense and of one width. Indices count from 1 unless some file uses 0."""
    first = 0 if any((matrix.indices == 0).any() for matrix in matrices) else 1
    width = max(matrix.shape[1] for matrix in matrices)
    files.require_cells(sum(matrix.shape[0] for matrix in matrices), width - first)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)
    return [matrix[:, first:].toarray() for matrix in matrices]
