"""Labelled rows for binary classification, from any file that we read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._base.arrays import Array
from .._base.errors import InputError
from . import columns, files, labels, libsvm
from .tables import read_table


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """The rows of a file, followed by those of its test file if there is one."""

    features: Array
    """Text is one-hot encoded. A missing number is NaN, to be filled in from the training rows."""
    positive: Array
    """True for the rows of the positive class."""
    is_test: Array
    """True for the rows of the test file."""
    columns: int
    """The number of features as read, before encoding."""
    positive_class: str
    label: str | None = None
    """The label column's name, if the file has columns."""
    missing_cells: int = 0
    unlabelled_rows: int = 0
    """Rows that were left out for want of a label."""


@dataclass(frozen=True)
class _Rows:
    features: list[Array]
    labels: list[Array]
    columns: int
    label: str | None = None
    missing_cells: int = 0
    unlabelled_rows: int = 0


def read_dataset(
    path: str | Path,
    *,
    test: str | Path | None = None,
    label: str | None = None,
    positive: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    header: bool | None = None,
) -> Dataset:
    """Read LIBSVM, delimited text, xlsx, Parquet or npz. The content decides, not the suffix.

    `label`, `drop` and `categorical` name columns or number them from 1. Raises InputError.
    """
    paths = [Path(path)] if test is None else [Path(path), Path(test)]
    contents = []
    for each in paths:
        with files.naming(each):
            contents.append(files.read_bytes(each))
    with files.naming(paths[0]):
        arrays = files.numpy_arrays(contents[0]) is not None
        is_matrix = arrays or libsvm.is_libsvm(contents[0])
        if is_matrix and (label is not None or categorical or header is not None):
            raise InputError("label, categorical and header apply to tables, not to LIBSVM or npz files.")
    if is_matrix:
        rows = _matrix_rows(paths, contents, arrays, drop)
    else:
        rows = _table_rows(paths, contents, label, drop, categorical, header)
    with files.naming(paths[0]):
        chosen = labels.positive_class(rows.labels[0], positive, rows.label)
    with files.naming(paths[-1]):
        if strangers := sorted(set(rows.labels[-1]) - set(rows.labels[0])):
            raise InputError(f"the label '{strangers[0]}' does not occur in the training file.")
    all_labels = np.concatenate(rows.labels)
    return Dataset(
        features=rows.features[0] if test is None else np.vstack(rows.features),
        positive=all_labels == chosen,
        is_test=np.arange(len(all_labels)) >= len(rows.labels[0]),
        columns=rows.columns,
        positive_class=chosen,
        label=rows.label,
        missing_cells=rows.missing_cells,
        unlabelled_rows=rows.unlabelled_rows,
    )


def _matrix_rows(paths: list[Path], contents: list[bytes], arrays: bool, drop: Sequence[str]) -> _Rows:
    matrices, classes = [], []
    for path, content in zip(paths, contents, strict=True):
        with files.naming(path):
            matrix, found = _read_npz(content) if arrays else libsvm.read_libsvm(content)
            matrices.append(matrix)
            classes.append(labels.as_text(found))
            if arrays and matrix.shape[1] != matrices[0].shape[1]:
                raise InputError(f"there are {matrix.shape[1]} features, not {matrices[0].shape[1]} as in training.")
    with files.naming(paths[0]):
        matrices = matrices if arrays else libsvm.aligned(matrices)
        width = matrices[0].shape[1]
        if wrong := [name for name in drop if not (name.isdecimal() and 1 <= int(name) <= width)]:
            raise InputError(f"drop={wrong[0]} is no feature number from 1 to {width}.")
    if drop:
        matrices = [np.delete(matrix, [int(name) - 1 for name in drop], axis=1) for matrix in matrices]
    return _Rows(matrices, classes, matrices[0].shape[1])


def _read_npz(content: bytes) -> tuple[Array, Array]:
    arrays = files.numpy_arrays(content) or {}
    named = {name.casefold(): array for name, array in arrays.items()}
    pair = [named["x"], named["y"]] if {"x", "y"} <= set(named) else sorted(arrays.values(), key=lambda a: -a.size)
    if len(pair) != 2 or pair[0].ndim != 2 or pair[1].shape not in [(len(pair[0]),), (len(pair[0]), 1)]:
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"a matrix X and a vector y with a label for each row are needed. Found: {found}.")
    files.require_features(pair[0].shape[1])
    files.require_cells(*pair[0].shape)
    if pair[1].dtype.kind == "f":
        files.finite_numbers(pair[1], "y")
    return files.finite_numbers(pair[0], "X"), pair[1].ravel()


def _table_rows(
    paths: list[Path],
    contents: list[bytes],
    label: str | None,
    drop: Sequence[str],
    categorical: Sequence[str],
    header: bool | None,
) -> _Rows:
    layout, features, classes, missing, unlabelled = None, [], [], 0, 0
    for path, content in zip(paths, contents, strict=True):
        with files.naming(path):
            names, body = columns.split_header(read_table(content), header)
            if layout is None:
                layout = columns.plan_layout(names, body, label, drop, categorical)
            else:
                body = columns.reorder(layout, names, body)
            labelled = ~body.missing[body.codes[:, layout.label]]
            if not labelled.any():
                raise InputError(f"the label column '{layout.names[layout.label]}' is empty. Give label=COLUMN.")
            body = body[labelled, :]
            encoded, gaps = columns.encode(layout, body)
            features.append(encoded)
            classes.append(columns.spellings(body, body.codes[:, layout.label]))
            missing, unlabelled = missing + gaps, unlabelled + int((~labelled).sum())
    assert layout is not None
    return _Rows(features, classes, len(layout.levels), layout.names[layout.label], missing, unlabelled)
