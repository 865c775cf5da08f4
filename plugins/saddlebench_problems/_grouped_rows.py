"""Labelled rows in groups, as the products and sums that a linear classifier needs. Points come in rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from saddlebench import Array

from ._trust_region import dot

# Dense rows are made sparse if no more than this share of the cells differ from their column's usual value.
SPARSE_SHARE = 0.15
# Points are taken together while an array with an entry for each point and row stays in the cache.
SLAB_CELLS = 1 << 16


@dataclass(frozen=True)
class GroupedRows:
    """Row i is `usual` plus row i of `cells`, a dense or a CSR array. `usual` ends in the appended 1, which
    `cells` lacks, and keeps one-hot data sparse after standardising has moved its zeros."""

    cells: Any
    usual: Array
    labels: Array
    groups: Array
    sizes: Array

    @classmethod
    def of(cls, features: Any, positive: Array, codes: Array) -> GroupedRows:
        """The groups are the codes that occur, in order."""
        usual = np.zeros(features.shape[1])
        if isinstance(features, np.ndarray):
            some = features[:: len(features) // 1000 + 1]
            if np.mean(some != (middle := np.quantile(some, 0.5, axis=0, method="lower"))) <= SPARSE_SHARE:
                from scipy.sparse import csr_array

                features, usual = csr_array(features - middle), middle
        _, groups, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        return cls(features, np.append(usual, 1.0), np.where(positive, 1.0, -1.0), groups, sizes)

    @property
    def dim(self) -> int:
        return len(self.usual)

    @property
    def is_dense(self) -> bool:
        return isinstance(self.cells, np.ndarray)

    @cached_property
    def shares(self) -> Array:
        return np.asarray(self.sizes / self.sizes.sum())

    def only(self, rows: Array) -> GroupedRows:
        """These rows, under the groups and sizes of all."""
        return replace(self, cells=self.cells[rows], labels=self.labels[rows], groups=self.groups[rows])

    def dense(self, rows: Array) -> Array:
        cells = self.cells[rows] if self.is_dense else self.cells[rows].toarray()
        return np.asarray(np.pad(cells, [(0, 0), (0, 1)]) + self.usual)

    def slabs(self, points: int) -> Iterator[slice]:
        stride = max(1, SLAB_CELLS // max(len(self.labels), self.dim))
        return (slice(first, first + stride) for first in range(0, points, stride))

    def margins(self, w: Array) -> Array:
        """b·aᵀw for each point and row."""
        scores = w[:, :-1] @ self.cells.T if self.is_dense else np.stack([self.cells @ one[:-1] for one in w])
        scores += (w @ self.usual)[:, None]
        scores *= self.labels
        return np.asarray(scores)

    def combine(self, weights: Array) -> Array:
        """Σ weight·b·a over the rows: the transpose of `margins`."""
        signed = weights * self.labels
        total = signed.sum(axis=1)[:, None] * self.usual
        total[:, :-1] += signed @ self.cells if self.is_dense else [self._transposed @ one for one in signed]
        return np.asarray(total)

    def by_group(self, values: Array) -> Array:
        """Each group's sum. It is taken pairwise, since the risks are small differences of such sums."""
        order, present, starts = self._runs
        sums = values if order is None else values.take(order, axis=1)
        if len(present) < len(self.groups):
            sums = np.add.reduceat(sums, starts, axis=1)
        if len(present) == len(self.sizes):
            return sums
        padded = np.zeros((len(values), len(self.sizes)))
        padded[:, present] = sums
        return padded

    def lengths(self) -> Array:
        squares = self._squares(1) + 2 * (self.cells @ self.usual[:-1]) + self.usual @ self.usual
        return np.asarray(np.sqrt(squares))

    @cached_property
    def column_squares(self) -> Array:
        """The mean square of each column."""
        own = (self._squares(0) + 2 * self.usual[:-1] * self.cells.sum(axis=0)) / len(self.labels)
        return np.asarray(np.maximum(np.append(own, 0.0) + self.usual**2, 0.0))

    def scores(self, w: Array) -> dict[str, Array]:
        """The worst loss and the worst accuracy may be two groups'. A row on the boundary counts half."""
        found = np.empty((3, len(w)))
        for slab in self.slabs(len(w)):
            margins = self.margins(w[slab])
            right = (1 + np.sign(margins)) / 2
            losses, accuracies = (self.by_group(each) / self.sizes for each in (logistic(margins)[0], right))
            found[:, slab] = accuracies.min(axis=1), losses.max(axis=1), right.mean(axis=1)
        named = dict(zip(("worst_group_accuracy", "worst_group_loss", "accuracy"), found, strict=True))
        # A report opens with the first, and the worst single row is nearly always misclassified.
        return named if len(self.sizes) < len(self.labels) else {"accuracy": found[2]} | named

    def _squares(self, axis: int) -> Array:
        if not self.is_dense:
            return np.asarray(self.cells.power(2).sum(axis=axis))
        return dot(self.cells, self.cells) if axis else np.einsum("ij,ij->j", self.cells, self.cells)

    @cached_property
    def _transposed(self) -> Any:
        return self.cells.T

    @cached_property
    def _runs(self) -> tuple[Array | None, Array, Array]:
        """The order that sorts the rows by group, if one is needed; the groups that occur; where each starts."""
        order = None if (np.diff(self.groups) >= 0).all() else np.argsort(self.groups, kind="stable")
        return order, *np.unique(self.groups if order is None else self.groups[order], return_index=True)


def logistic(margins: Array) -> tuple[Array, Array]:
    """log(1 + e⁻ᵐ), and how fast it falls: 1/(1 + eᵐ)."""
    small = np.exp(-abs(margins))
    return np.log1p(small) - np.minimum(margins, 0.0), np.maximum(small, margins < 0) / (1 + small)
