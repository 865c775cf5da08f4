"""Choosing a method's constant: the same grid and repetitions for every method, on seeds of their own."""

import math
from collections.abc import Mapping, Sequence

from .._statistics.fits import upper_budgets
from .._statistics.formula import Rate
from .._store.record import Run
from .dispatch import Work

# The search ignores --seed, so that its outcome can be shipped with a study and reused for every seed.
TUNING_SEED = 0


def aim(run: Run, problem: str, method: str) -> tuple[list[int], float]:
    """The budgets to tune on, and the power of n that the risk should follow there."""
    for claim in run.claims:
        if (claim.problem, claim.method) == (problem, method):
            return [run.cells[cell].n for cell in claim.cells], Rate(claim.rate, claim.delta).power
    budgets = sorted({cell.n for cell in run.cells if (cell.problem, cell.method) == (problem, method)})
    constants = (run.problems[problem].survey or {})["constants"]
    return upper_budgets(budgets) or budgets, -1.0 if min(constants["sigma_x"], constants["sigma_y"]) > 0 else -0.5


def best(trials: Mapping[float, Sequence[Work]], power: float) -> float | None:
    """The value with the smallest worst case of risk / n^power. None if every value had a failure.

    Tuning at the largest n alone would pick steps that are unstable at the smaller ones, and fake a steep slope.
    """

    def score(work: Work) -> float:
        if not work.repetitions.ok.all():
            return math.inf
        # A run on every row once is judged by its x alone; the test rows play no part.
        measure = "primal" if work.problem.max_draws() else "strong"
        return float(work.repetitions.arrays[measure].mean() / work.n**power)

    scores = {value: max(map(score, works)) for value, works in trials.items()}
    return min((value for value in scores if scores[value] < math.inf), key=scores.__getitem__, default=None)
