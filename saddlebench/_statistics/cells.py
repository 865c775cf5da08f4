"""Each cell's means and intervals: the rows of every report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._store.record import Cell, Run
from .._store.repetitions import FAILED, METRIC, PENDING, Repetitions
from . import bootstrap
from .bootstrap import Estimate

MEASURES = ("strong", "weak", "primal")
ROW_KEYS = [
    "problem",
    "method",
    "n",
    "reps",
    "failed",
    "pending",
    "strong",
    "strong_ci",
    "weak",
    "weak_ci",
    "primal",
    "primal_ci",
    "times_limit",
    "gradients",
    "seconds",
    "estimated",
    "error",
    "flagged",
    "failure",
    "settings",
]
# Beyond this share of the M draws that stand in for a population, its own error shows in the risks.
TRUSTED_SHARE = 0.1


@dataclass
class Measured:
    """A cell with its repetitions. Estimates are over the successful ones."""

    cell: Cell
    repetitions: Repetitions
    survey: dict[str, Any]
    reports_risks: bool
    estimates: dict[str, Estimate] = field(default_factory=dict)

    def values(self, name: str) -> Array:
        return np.asarray(self.repetitions.arrays[name][self.repetitions.ok])

    def count(self, status: int) -> int:
        return int((self.repetitions.status == status).sum())

    @property
    def flaw(self) -> str | None:
        """Why the cell cannot carry a slope, a verdict or a comparison."""
        if self.cell.skipped:
            return f"skipped: {self.cell.skipped}"
        if self.count(FAILED):
            return "some repetitions failed"
        if self.count(PENDING):
            return "the run is unfinished"
        return None if self.reports_risks else "the problem reports no risks"

    @property
    def zero(self) -> float:
        """Risks below this are rounding."""
        return 2e-15 * max(abs(self.survey.get("value", 0.0)), 1e-3)

    @property
    def metrics(self) -> dict[str, Array]:
        names = {key: key.removeprefix(METRIC) for key in self.repetitions.arrays if key.startswith(METRIC)}
        return {f"metric_{name}" if name in ROW_KEYS else name: self.values(key) for key, name in names.items()}

    @property
    def times_limit(self) -> Estimate | None:
        limit, strong = self.survey.get("limit"), self.estimates.get("strong")
        if not limit or strong is None:
            return None
        factor = self.cell.n / limit
        return Estimate(strong.value * factor, None if strong.resampled is None else strong.resampled * factor)

    def terms(self) -> dict[str, Array]:
        """For each measure, the values whose mean estimates it."""
        if not self.reports_risks or not self.repetitions.ok.any():
            return {}
        terms = {name: self.values(name) for name in ("strong", "primal")}
        if "weak" in self.repetitions.arrays and (reps := len(terms["strong"])) > 1:
            # The best responses saw these same repetitions, which inflates the plain mean by (strong − weak)/R.
            terms["weak"] = (reps * self.values("weak") - terms["strong"]) / (reps - 1)
        return terms

    def row(self) -> dict[str, Any]:
        cell, any_ok = self.cell, self.repetitions.ok.any()
        stand_in, times_limit = self.survey.get("estimated_from"), self.times_limit
        row: dict[str, Any] = dict.fromkeys(ROW_KEYS)
        row |= {"problem": cell.problem, "method": cell.method, "n": cell.n, "settings": cell.settings}
        row |= {
            "reps": cell.reps - self.count(PENDING),
            "failed": self.count(FAILED),
            "pending": self.count(PENDING),
        }
        for name, estimate in self.estimates.items():
            row |= {name: estimate.value, f"{name}_ci": estimate.interval}
        row |= {name: self.values(name).mean() for name in ("gradients", "seconds", "error") if any_ok}
        row |= {"estimated": bool(stand_in), "flagged": bool(stand_in and cell.n > TRUSTED_SHARE * stand_in)}
        row["times_limit"] = times_limit and times_limit.value
        row["failure"] = next((why for why, _ in Counter(self.repetitions.failures.values()).most_common(1)), None)
        return row | {name: values.mean() for name, values in self.metrics.items() if any_ok}


def measure_cells(run: Run, repetitions: Sequence[Repetitions]) -> list[Measured]:
    cells = []
    for cell, own in zip(run.cells, repetitions, strict=True):
        problem = run.problems[cell.problem]
        cells.append(Measured(cell, own, problem.survey or {}, problem.reports_risks))
    estimate_means(cells)
    return cells


def estimate_means(cells: Sequence[Measured]) -> None:
    terms = [(cell, name, values) for cell in cells for name, values in cell.terms().items()]
    for (each, name, _), estimate in zip(terms, bootstrap.means([values for *_, values in terms]), strict=True):
        each.estimates[name] = estimate.at_least_zero()


def by_pairing(cells: Iterable[Measured]) -> dict[tuple[str, str], list[Measured]]:
    """The cells of each problem and method that ran, by rising budget."""
    series = defaultdict(list)
    for each in cells:
        if not each.cell.skipped:
            series[each.cell.problem, each.cell.method].append(each)
    return {pairing: sorted(own, key=lambda each: each.cell.n) for pairing, own in series.items()}
