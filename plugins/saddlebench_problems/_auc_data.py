"""A data problem's rows: where they come from, and how they are split and scaled."""

from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np

from saddlebench import Array, Dataset, InputError

from ._auc_metric import areas
from ._scaling import Matrix, is_sparse, scaled

BUNDLED = {
    "breast_cancer": ("breast_cancer.csv", ["malignant", "benign"]),
    "digits": ("digits.csv.gz", list("0123456789")),
    "iris": ("iris.csv", ["setosa", "versicolor", "virginica"]),
    "wine": ("wine_data.csv", ["class_0", "class_1", "class_2"]),
}


@dataclass(frozen=True)
class Rows:
    features: Matrix
    positive: Array
    groups: Array | None = None
    """Each row's index in `group_names`, if the problem names a group column. A group may lack training rows."""
    group_names: tuple[str, ...] = ()

    def scores(self, weights: Array, rows: Array) -> Array:
        """The inner product of each row of `weights` with the row of features that has that number."""
        own = self.features[rows]
        return np.asarray((own.multiply(weights) if is_sparse(own) else weights * own).sum(axis=-1))

    def auc(self, weights: Array) -> Array:
        """For each row of `weights`: the chance that a positive outscores a negative, ties counting half."""
        return areas(self.features, self.positive, weights)


def built_in(name: str, positive: str | None) -> Dataset:
    if name == "gaussian" and positive not in (None, "1"):
        raise InputError("gaussian has the positive class 1; leave out positive.")
    return gaussian() if name == "gaussian" else bundled(name, positive)


def bundled(name: str, positive: str | None) -> Dataset:
    """One of scikit-learn's small data sets, read from its file: importing the loader takes over a second."""
    file, classes = BUNDLED[name]
    path = Path(str(distribution("scikit-learn").locate_file(f"sklearn/datasets/data/{file}")))
    table = np.loadtxt(path, delimiter=",", skiprows=int(name != "digits"))
    numbers = {str(i): i for i in range(len(classes))} | {each: i for i, each in enumerate(classes)}
    wanted = positive.casefold().split("+") if positive is not None else ["1" if len(classes) == 2 else ""]
    chosen = sorted({numbers.get(each.strip(), -1) for each in wanted})
    if -1 in chosen or len(chosen) == len(classes):
        raise InputError(f"{name} has the classes {', '.join(classes)}. Give one of them as positive=CLASS.")
    return _from_arrays(table[:, :-1], np.isin(table[:, -1], chosen), "+".join(classes[i] for i in chosen))


def gaussian() -> Dataset:
    """2,000 fixed rows of 20 features; 30% are positive, with a mean 1.5 standard deviations away."""
    rng = np.random.default_rng(0)
    positive = np.arange(2000) < 600
    return _from_arrays(rng.standard_normal((2000, 20)) + positive[:, None] * 1.5 / np.sqrt(20), positive, "1")


def _from_arrays(features: Array, positive: Array, name: str) -> Dataset:
    no_test = np.zeros(len(positive), bool)
    return Dataset(
        features=features, positive=positive, is_test=no_test, columns=features.shape[1], positive_class=name
    )


def stratified(positive: Array, fraction: float, seed: int) -> Array:
    """Marks that fraction of each class as test rows, and at least one of each."""
    rng, is_test = np.random.default_rng(seed), np.zeros(len(positive), bool)
    for members in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        if len(members) < 2:
            raise InputError("A class with a single row cannot be split. Leave out test, or give more rows.")
        is_test[rng.permutation(members)[: min(max(round(fraction * len(members)), 1), len(members) - 1)]] = True
    return is_test


def prepare(data: Dataset, is_test: Array, scale: str) -> tuple[Rows, Rows | None]:
    """The training and test rows."""
    if is_test.any() and len(set(data.positive[is_test])) < 2:
        raise InputError("The test rows have one class only, but both are needed.")
    train, test = scaled(data.features, is_test, scale, bool(data.missing_cells))
    names, codes = ((), None) if data.groups is None else np.unique(data.groups, return_inverse=True)

    def rows(features: Matrix, own: Array) -> Rows:
        return Rows(features, data.positive[own], None if codes is None else codes[own], tuple(map(str, names)))

    return rows(train, ~is_test), rows(test, is_test) if is_test.any() else None


def facts(data: Dataset, is_test: Array, default_scale: str | None) -> dict[str, Any]:
    """What was read, for people to check against what they meant."""
    own = data.positive[~data.is_test]
    encoded = data.features.shape[1]
    mark, nonzeros = "," * (encoded > 2001), data.features.nnz if is_sparse(data.features) else None
    summary = f"Read {len(own):,} rows and {data.columns:{mark}} features"
    summary += f" ({encoded:{mark}} after one-hot encoding)." if encoded != data.columns else "."
    summary += f" The label column is '{data.label}'." if data.label else ""
    summary += f" The positive class is '{data.positive_class}' ({own.mean():.1%})."
    summary += f" Test rows: {is_test.sum():,}." if is_test.any() else ""
    summary += f" It has {nonzeros:,} nonzeros." if nonzeros is not None else ""
    summary += f" The scaling is scale={default_scale}, the default at this size." if default_scale else ""
    if data.missing_cells:
        summary += f" Missing cells: {data.missing_cells:,} (a number takes the training mean, a text no level)."
    summary += f" Rows left out for want of a label: {data.unlabelled_rows:,}." if data.unlabelled_rows else ""
    summary += "".join(f" Warning: {warning}" for warning in data.warnings)
    header = ["column", "part", "row 1", "row 2", "row 3"][: max(map(len, data.preview), default=0)]
    return {
        **({"format": data.format, "as_read": [header, *data.preview]} if data.format else {}),
        "warnings": data.warnings,
        "rows": len(own),
        "features": data.columns,
        "encoded_features": encoded,
        **({} if nonzeros is None else {"nonzeros": nonzeros}),
        "label": data.label,
        "positive_class": data.positive_class,
        "positive_rate": float(own.mean()),
        "test_rows": int(is_test.sum()),
        "missing_cells": data.missing_cells,
        "unlabelled_rows": data.unlabelled_rows,
        "summary": summary,
    }
