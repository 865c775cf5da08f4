"""What a series of budgets says: its exponent, a claim's verdict, and the samples needed for a risk."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from .._store.record import ClaimRecord
from . import bootstrap, fits
from .bootstrap import Estimate
from .cells import MEASURES, Measured
from .formula import Rate


def fit(cells: Sequence[Measured], measure: str, delta: float | None = None) -> Estimate | str:
    """The slope of log risk against log n over all these cells, or why there is none."""
    budgets = [each.cell.n for each in cells]
    if flaw := next((each.flaw for each in cells if each.flaw), None):
        return flaw
    if not fits.can_fit(budgets):
        return f"a fit needs {fits.FEWEST_BUDGETS} budgets that span a factor of {fits.NARROWEST_SPAN}"
    if delta is None:
        if not all(measure in each.estimates for each in cells):
            return f"the {measure} risk is not available"
        risks = [each.estimates[measure] for each in cells]
    elif bootstrap.enough_for_quantile(cells[0].cell.reps, delta):
        risks = bootstrap.resampled_quantiles([each.values(_risk_of(measure)) for each in cells], delta)
    else:
        return f"a quantile at δ = {delta:g} needs {bootstrap.reps_for_quantile(delta):,} repetitions"
    if any(risk.value <= each.zero for risk, each in zip(risks, cells, strict=True)):
        return "the risk is zero at some budget"
    return fits.slope(budgets, risks)


def _risk_of(quantile: str) -> str:
    return "primal" if quantile == "primal-quantile" else "strong"


def upper_cells(series: Sequence[Measured]) -> list[Measured]:
    upper = fits.upper_budgets([each.cell.n for each in series])
    return [each for each in series if each.cell.n in upper] or list(series)


def rates(series: Sequence[Measured]) -> list[dict[str, Any]]:
    cells = upper_cells(series)
    pairing = {"problem": cells[0].cell.problem, "method": cells[0].cell.method}
    return [pairing | {"measure": measure} | _described(fit(cells, measure), cells) for measure in MEASURES]


def _described(slope: Estimate | str, cells: Sequence[Measured]) -> dict[str, Any]:
    return {
        "slope": None if isinstance(slope, str) else slope.value,
        "slope_ci": None if isinstance(slope, str) else slope.interval,
        "budgets": [each.cell.n for each in cells],
        "reps": cells[0].cell.reps,
        "reason": slope if isinstance(slope, str) else None,
    }


def judge(claim: ClaimRecord, cells: Sequence[Measured]) -> dict[str, Any]:
    """`slope` is the plain exponent. `claimed_slope` is the rate's own over these budgets, logarithms included."""
    found = claim.model_dump(exclude={"cells"}) | _described(fit(cells, claim.measure, claim.delta), cells)
    audit, rate = cells[0].survey.get("assumptions", {}), Rate(claim.rate, claim.delta)
    found["assumptions"] = {name: audit.get(name, "unknown") for name in claim.assumptions}
    budgets = found["budgets"]
    claimed = fits.plain_slope(budgets, [rate(n) for n in budgets]) if len(budgets) > 1 else rate.power
    found |= {"claimed_slope": claimed, "verdict": None, "risks": [], "risks_ci": []}
    for each in cells if found["slope"] is not None else ():
        if claim.delta is None:
            risk = each.estimates[claim.measure].value, each.estimates[claim.measure].interval
        else:
            risk = bootstrap.quantile(each.values(_risk_of(claim.measure)), claim.delta)
        found["risks"].append(risk[0])
        found["risks_ci"].append(risk[1])
    if interval := found["slope_ci"]:
        found["verdict"] = fits.verdict(interval[0] - claimed, interval[1] - claimed)
    elif not found["reason"]:
        found["reason"] = "one repetition gives no interval"
    return found


def samples_needed(series: Sequence[Measured], target: float) -> dict[str, Any]:
    """The n at which the mean strong risk reaches the target, and what that figure rests on."""
    n, basis = _samples_needed(series, target)
    cell = series[0].cell
    return {
        "problem": cell.problem,
        "method": cell.method,
        "target": target,
        "n": n and math.ceil(n),
        "basis": basis,
    }


def _samples_needed(series: Sequence[Measured], target: float) -> tuple[float | None, str | None]:
    if any(each.flaw for each in series):
        return None, None
    points = [(each.cell.n, max(each.estimates["strong"].value, each.zero)) for each in series]
    last_n, last_risk = points[-1]
    if all(risk <= target for _, risk in points):
        return points[0][0], "at most"
    if last_risk <= target:
        (n, risk), (next_n, next_risk) = [pair for pair in pairwise(points) if pair[0][1] > target][-1]
        return n * (next_n / n) ** (math.log(risk / target) / math.log(risk / next_risk)), "measured"
    slope = fit(upper_cells(series), "strong")
    if isinstance(slope, str) or slope.value > -fits.TOLERANCE:
        return None, None
    if series[-1].times_limit and abs(slope.value + 1) <= fits.TOLERANCE:
        return last_n * last_risk / target, "limit"
    return last_n * math.exp(min(math.log(target / last_risk) / slope.value, 100)), "fit"
