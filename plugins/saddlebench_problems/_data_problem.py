"""What the problems on labelled rows share: the options that name the data, and a draw as a row's number."""

import difflib
import json
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from saddlebench import Array, Dataset, InputError, Problem, read_dataset

from . import _auc_data
from ._auc_data import Rows
from ._file_problem import FileProblem
from ._scaling import MAX_CENTRED_CELLS, Matrix, is_sparse

# Up to this many features, a matrix with a row and a column for each is quickly decomposed. A LIBSVM file that
# counts from 0 to 2,000 has one more than that.
NARROW = 2_001
# A larger file is not kept in memory for the next split.
SHARED_BYTES = 10_000_000


def is_wide(features: Matrix) -> bool:
    """The reader keeps data sparse only if it is wide or very long."""
    return is_sparse(features) or features.shape[1] > NARROW


def _trains_wide(data: Dataset) -> bool:
    """A test file's further columns must not change how the training rows are scaled."""
    if not (is_wide(data.features) and data.is_test.any()):
        return is_wide(data.features)
    used = np.flatnonzero(abs(data.features[~data.is_test]).sum(axis=0))
    return bool((width := used.max(initial=0) + 1) > NARROW or width * len(data.is_test) > MAX_CENTRED_CELLS)


@lru_cache(1)
def _shared(path: Path, content: bytes, options: str) -> Dataset:
    """One reading for a grid of splits. With the content in the key, it is never stale."""
    return read_dataset(path, sparse="auto", **json.loads(options))


@dataclass(frozen=True)
class Prepared:
    train: Rows
    test: Rows | None
    facts: dict[str, Any]


class _DataOptions(Problem):
    """A base of their own lists these before the rarer options of any file."""

    data: Literal["breast_cancer", "digits", "iris", "wine", "gaussian"] | Path = Field(
        "breast_cancer", description="a file, a scikit-learn data set, or gaussian"
    )
    scale: Literal["standard", "unit", "none"] = Field(
        "standard", description="standard: z-scores over the largest row norm; unit (for wide data): rows of length 1"
    )
    test: float | Path | None = Field(None, union_mode="left_to_right", description="a fraction or a file")
    split: int = Field(0, ge=0, description="seed of the stratified test fraction")
    draw: Literal["replace", "rows"] = Field("replace", description="rows: each training row once; no risks")
    label: str | None = Field(None, description="the label column, by name or number")
    positive: str | None = Field(None, description="the positive class, or several as in 1+2")
    drop: list[str] = Field([], description="columns to leave out")
    categorical: list[str] = Field([], description="columns to one-hot encode even if they hold numbers")
    numeric: list[str] = Field([], description="columns of numbers, in which any text is a missing cell")
    header: bool | None = Field(None, description="whether the first row holds names, if that is misjudged")

    @field_validator("data", mode="before")
    @classmethod
    def _suggest_data_set(cls, value: Any, info: ValidationInfo) -> Any:
        names = (*_auc_data.BUNDLED, "gaussian")
        if value not in names and not Path((info.context or {}).get("folder", ""), str(value)).exists():
            for nearest in difflib.get_close_matches(str(value), names, n=1, cutoff=0.7):
                raise ValueError(f"there is no such file or data set; did you mean '{nearest}'?")
        return value


class DataProblem(FileProblem, _DataOptions):
    """A problem whose population is uniform on `_rows.train`."""

    @cached_property
    def _rows(self) -> Prepared:
        if isinstance(self.test, float) and not 0 < self.test < 1:
            raise InputError(f"test={self.test:g} must be a fraction between 0 and 1, or a file.")
        if self.draw == "rows" and self.test is None:
            raise InputError("draw=rows reports only figures on test rows, so it needs test=FRACTION or test=FILE.")
        if "split" in self.model_fields_set and not isinstance(self.test, float):
            raise InputError("split seeds the choice of test rows, so it needs test=FRACTION.")
        data = self._dataset()
        is_test = (
            _auc_data.stratified(data.positive, self.test, self.split) if isinstance(self.test, float) else data.is_test
        )
        if by_width := self.scale == "standard" and "scale" not in self.model_fields_set and _trains_wide(data):
            # In the parameter itself, so that reports and fingerprints have the scaling that was used.
            vars(self)["scale"] = "unit"
        facts = _auc_data.facts(data, is_test, "unit" if by_width else None)
        return Prepared(*_auc_data.prepare(data, is_test, self.scale), facts)

    def _group_column(self) -> str | None:
        """The column, by name or number, that is kept out of the features and comes back as `Rows.groups`."""
        return None

    def _dataset(self) -> Dataset:
        reading: dict[str, Any] = self._reading("label", "drop", "categorical", "numeric", "header")
        reading |= {"test": self.test if isinstance(self.test, Path) else None, "groups": self._group_column()}
        if isinstance(self.data, Path):
            if "split" in self.model_fields_set and self.data.is_file() and self.data.stat().st_size <= SHARED_BYTES:
                options = json.dumps(reading | {"positive": self.positive})
                return deepcopy(_shared(self.data, self.data.read_bytes(), options))
            return read_dataset(self.data, positive=self.positive, sparse="auto", **reading)
        self._require_no_file_options(reading, f"{self.data} is no file")
        return _auc_data.built_in(self.data, self.positive)

    def sample(self, rng: np.random.Generator, size: int) -> Array:
        rows = len(self._rows.train.positive)
        return rng.permutation(rows)[:size] if self.draw == "rows" else rng.integers(rows, size=size)

    def max_draws(self) -> int | None:
        return len(self._rows.train.positive) if self.draw == "rows" else None

    def support(self) -> tuple[Array, Array]:
        rows = len(self._rows.train.positive)
        return np.arange(rows), np.full(rows, 1 / rows)

    def observe(self, draws: Array) -> Array:
        """Rows of features, each followed by its label, +1 or −1."""
        train = self._rows.train
        features = train.features[draws].toarray() if is_sparse(train.features) else train.features[draws]
        return np.column_stack([features, np.where(train.positive[draws], 1.0, -1.0)])

    def facts(self) -> dict[str, Any]:
        return self._rows.facts
