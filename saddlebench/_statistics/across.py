"""Statistics across the cells of an experiment: comparisons, tails, sweeps, pooling and ranks."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.specs import Spec, parse_spec
from .._store.record import Instance, Run
from . import bootstrap, fits
from .cells import MEASURES, Measured, by_pairing
from .chi_square import weighted_quantile

Record = dict[str, Any]


def comparisons(cells: Sequence[Measured]) -> Iterator[Record]:
    """At each problem and budget: every method's paired ratio to the one with the lowest mean."""
    groups = defaultdict(list)
    for each in cells:
        if not each.flaw:
            groups[each.cell.problem, each.cell.n].append(each)
    for (problem, n), group in groups.items():
        for measure in ("strong", "weak"):
            rivals = [each for each in group if measure in each.estimates]
            if len(rivals) < 2:
                continue
            best = min(rivals, key=lambda each: (each.estimates[measure].value, each.cell.method))
            ratios = [fits.ratio(each.estimates[measure], best.estimates[measure], best.zero) for each in rivals]
            ties = [fits.is_tie(ratio) for ratio in ratios]
            for each, ratio, tie in zip(rivals, ratios, ties, strict=True):
                # A ratio to a risk of zero has no size.
                sized = tie or best.estimates[measure].value > best.zero
                yield {
                    "problem": problem,
                    "method": each.cell.method,
                    "n": n,
                    "measure": measure,
                    "best": best.cell.method,
                    "ratio": ratio.value if sized else None,
                    "ratio_ci": ratio.interval if sized else None,
                    "standing": "behind" if not tie else "tie" if sum(ties) > 1 else "wins",
                }


def tails(cells: Sequence[Measured], deltas: Sequence[float]) -> Iterator[Record]:
    """Quantiles of the strong risk at the largest budget, beside SAA's limiting law and Markov's bound."""
    laws: dict[tuple[str, float], float] = {}
    for (problem, method), series in by_pairing(cells).items():
        last = series[-1]
        for delta in deltas if not last.flaw else ():
            enough = bootstrap.enough_for_quantile(last.cell.reps, delta)
            value, interval = bootstrap.quantile(last.values("strong"), delta) if enough else (None, None)
            weights = last.survey.get("limit_weights")
            if weights is not None and (problem, delta) not in laws:
                laws[problem, delta] = weighted_quantile(weights, delta)
            yield {
                "problem": problem,
                "method": method,
                "n": last.cell.n,
                "delta": delta,
                "quantile": value,
                "quantile_ci": interval,
                "law": None if weights is None else laws[problem, delta] / last.cell.n,
                "markov": last.estimates["strong"].value / delta,
                "reason": None if enough else f"needs {bootstrap.reps_for_quantile(delta):,} repetitions",
            }


def without(label: str, instance: Instance, parameter: str) -> str:
    """A label with one parameter left out."""
    spec = parse_spec(label, [label.partition("[")[0], instance.name])
    return str(Spec(spec.name, {key: value for key, value in spec.parameters.items() if key != parameter}))


def _families(
    run: Run, cells: Sequence[Measured], parameter: str, by_name: bool
) -> dict[tuple[str, str], list[tuple[Any, list[Measured]]]]:
    """Series that differ in one parameter of their problem or method, each with its value of it."""
    families = defaultdict(list)
    for (problem, method), series in by_pairing(cells).items():
        labels, instances = [problem, method], (run.problems[problem], run.methods[method])
        if (side := next((i for i in (0, 1) if parameter in instances[i].parameters), None)) is not None:
            labels[side] = instances[side].name if by_name else without(labels[side], instances[side], parameter)
            families[labels[0], labels[1]].append((instances[side].parameters[parameter], series))
    return families


def sweeps(run: Run, cells: Sequence[Measured], parameter: str) -> Iterator[Record]:
    """The risks at the largest budget against a parameter, and the power of it that they grow with."""
    families = _families(run, cells, parameter, by_name=False)
    if all(len(members) == 1 for members in families.values()):
        # Other parameters move along with this one, as a variance of 1/d does with d.
        families = _families(run, cells, parameter, by_name=True)
    for (problem, method), members in families.items():
        if len(members) < 2:
            continue
        values, lasts = [value for value, _ in members], [series[-1] for _, series in members]
        numeric = all(isinstance(value, int | float) and value > 0 for value in values) and len(set(values)) > 2
        sound = all(not last.flaw and last.estimates["strong"].value > last.zero for last in lasts)
        growth = fits.slope(values, [last.estimates["strong"] for last in lasts]) if numeric and sound else None
        yield {
            "problem": problem,
            "method": method,
            "parameter": parameter,
            "growth": growth and growth.value,
            "growth_ci": growth and growth.interval,
            "points": [
                {
                    "value": value,
                    "problem": last.cell.problem,
                    "method": last.cell.method,
                    "n": last.cell.n,
                    "reps": last.cell.reps,
                }
                for value, last in zip(values, lasts, strict=True)
            ],
        }


def pooled(run: Run, cells: Sequence[Measured], parameter: str) -> Iterator[Record]:
    """The mean and standard deviation, across a parameter's values, of each mean at the largest budget."""
    for (problem, method), members in _families(run, cells, parameter, by_name=False).items():
        rows = [series[-1].row() for _, series in members]
        for measure in (*MEASURES, *members[0][1][-1].metrics):
            values: list[Any] = [row.get(measure) for row in rows]
            if None not in values:
                yield {
                    "problem": problem,
                    "method": method,
                    "parameter": parameter,
                    "measure": measure,
                    "problems": list(dict.fromkeys(row["problem"] for row in rows)),
                    "count": len(values),
                    "mean": np.mean(values),
                    "sd": np.std(values, ddof=1) if len(values) > 1 else None,
                    "incomplete": any(row["failed"] or row["pending"] for row in rows),
                }


def ranking(cells: Sequence[Measured]) -> list[Record]:
    """Methods by their geometric means over the problems that have a limit, at the largest budget.

    A method that lacks one of those problems is listed without a rank.
    """
    lasts = {pairing: series[-1] for pairing, series in by_pairing(cells).items()}
    problems = list(dict.fromkeys(problem for (problem, _), last in lasts.items() if last.survey.get("limit")))
    records, overall = [], {}
    for method in dict.fromkeys(method for _, method in lasts):
        own = {p: last for p in problems if (last := lasts.get((p, method))) and not last.flaw}
        multiples = {problem: multiple for problem, last in own.items() if (multiple := last.times_limit)}
        record: Record = {
            "method": method,
            "problems": {p: multiples[p].value if p in multiples else None for p in problems},
        }
        record |= dict.fromkeys(["times_limit", "times_limit_ci", "gradients", "seconds", "rank", "cost_rank"])
        if problems and len(multiples) == len(problems):
            resampled = [each.resampled for each in multiples.values() if each.resampled is not None]
            overall[method] = bootstrap.Estimate(
                float(_geometric_mean([each.value for each in multiples.values()])),
                _geometric_mean(resampled) if resampled else None,
            )
            record |= {"times_limit": overall[method].value, "times_limit_ci": overall[method].interval}
            record |= {
                name: _geometric_mean([last.values(name).mean() for last in own.values()])
                for name in ("gradients", "seconds")
            }
        records.append(record)
    ranked = [record for record in records if record["method"] in overall]
    for record in ranked:
        ratios = [fits.ratio(overall[record["method"]], other, 1e-300) for other in overall.values()]
        record["rank"] = 1 + sum(ratio.value > 1 and not fits.is_tie(ratio) for ratio in ratios)
        record["cost_rank"] = 1 + sum(other["seconds"] < record["seconds"] for other in ranked)
    return sorted(records, key=lambda record: record["times_limit"] or math.inf)


def _geometric_mean(values: Sequence[Any]) -> Any:
    return np.exp(np.log(np.maximum(values, 1e-300)).mean(axis=0))
