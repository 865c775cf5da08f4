"""The part of a report that compares methods at equal cost."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import TypeAlias

from ..._base.grouping import grouped
from ..._statistics.records import CostComparison, CostUnit
from ..._statistics.times import OTHER_MACHINES
from .. import numbers
from ..charts import captions
from ..charts.equal_cost import equal_cost_chart
from ..document import Block, Heading, Number, Paragraph, figure, key, tabulate
from ..lookup import ExperimentLookup, RunLookup
from ..wording import AND_BELOW, from_to
from .answers import LEADING, findings
from .solve_or_stream import SHORT_SOLVES, SHORTEST_SOLVE, is_solver

# All the methods at one cost.
CostLevel: TypeAlias = list[CostComparison]

UNIT_NAMES: dict[CostUnit, str] = {"seconds": "time", "gradients": "gradients"}
KEY = (
    "Each method takes its best n within the cost, and may stop early where its run has a curve; about marks what "
    "lies between two budgets or checkpoints. At equal time the intervals cover the timing too."
)


def answer(experiment: ExperimentLookup, problem: str) -> str | None:
    """Who wins at which cost, and the risk that it reaches there."""
    parts = []
    has_uncounted_solve = any(map(captions.has_uncounted_solve, experiment.last_rows(problem)))
    for unit, name in UNIT_NAMES.items():
        if unit == "gradients" and has_uncounted_solve:
            name += ", which leave out a problem's own solver"
        if levels := _levels(experiment, problem, unit):
            parts.append(f"{name}, {_winners(experiment.run, levels)}")
    if not parts:
        return None
    return f"On {experiment.problem_names[problem]} in equal {'. In equal '.join(parts)}."


def _levels(experiment: ExperimentLookup, problem: str, unit: CostUnit) -> list[CostLevel]:
    return list(grouped(experiment.equal_cost(problem, unit), lambda each: each.cost).values())


def _winners(run: RunLookup, levels: Sequence[CostLevel]) -> str:
    """Neighbouring levels with the same outcome share a clause."""
    clauses = []
    for outcome, group in groupby(levels, lambda level: _outcome(run, level)):
        if outcome:
            bests = [_best(level) for level in group]
            costs = from_to(_cost(bests[0]), _cost(bests[-1]))
            risks = from_to(_risk(bests[0], with_interval=False), _risk(bests[-1], with_interval=False))
            clauses.append(f"{outcome} at {costs} (risk {risks})")
    if clauses:
        return "; ".join(clauses)
    reasons = [each.reason for each in levels[-1] if each.reason]
    # A reason that names its method says more.
    reasons.sort(key=lambda reason: not reason.method)
    return f"no winner can be named: {run.worded(reasons[0] if reasons else None)}"


def _outcome(run: RunLookup, level: CostLevel) -> str | None:
    leaders = [each for each in level if each.standing in LEADING]
    if not leaders:
        return None
    return f"{run.list_methods(leaders)} {'tie' if len(leaders) > 1 else 'wins'}"


def _best(level: CostLevel) -> CostComparison:
    return next(each for each in level if each.method == each.best)


def brief_blocks(experiment: ExperimentLookup) -> list[Block]:
    problems = experiment.summary.problems
    found = findings(answer(experiment, problem) for problem in problems)
    if not found:
        return []
    notes = []
    if caution := _on_rough_times(experiment, problems):
        notes.append(Paragraph(caution.strip(), "note"))
    if any(_times_a_short_solve(experiment, each, _levels(experiment, each, "seconds")) for each in problems):
        notes.append(key(SHORT_SOLVES))
    return [*found, *notes]


def _on_rough_times(experiment: ExperimentLookup, problems: Sequence[str]) -> str:
    """A sentence to append, after a space."""
    rough = [row for row in experiment.last_rows(*problems) if row.seconds and not row.seconds_ci]
    if not rough:
        return ""
    return (
        f" The longest runs of {experiment.run.list_methods(rough)} were not timed in turns, so each counts as "
        "anything from half to twice its time; `timings = 5` in a study narrows that."
    )


def _times_a_short_solve(experiment: ExperimentLookup, problem: str, at_equal_time: Sequence[CostLevel]) -> bool:
    is_short = any(level[0].cost < SHORTEST_SOLVE for level in at_equal_time)
    return is_short and any(map(is_solver, experiment.last_rows(problem)))


def blocks(experiment: ExperimentLookup, problem: str) -> Iterator[Block]:
    """Where the study did not ask for it, the comparison is only the highest cost, under the problem's own heading."""
    run = experiment.run
    levels = {unit: _levels(experiment, problem, unit) for unit in UNIT_NAMES}
    if not any(levels.values()):
        return
    if experiment.shows("cost"):
        yield Heading(f"Equal cost on {run.problem_names[problem]}", 3)
        yield from findings([answer(experiment, problem)])
        yield from figure(equal_cost_chart(experiment, problem))
        shown = [*levels["gradients"], *levels["seconds"]]
    else:
        levels = {unit: own[-1:] for unit, own in levels.items()}
        shown = [*levels["seconds"], *levels["gradients"]]
    for unit, name in UNIT_NAMES.items():
        groups = {}
        for level in levels[unit]:
            groups[f"within {_cost(level[0])}"] = [_columns(experiment, each) for each in level]
        yield from tabulate(groups, f"At equal {name}")
    yield key(KEY)
    yield from map(key, captions.cost_cautions(run, experiment.last_rows(problem)))
    if _times_a_short_solve(experiment, problem, levels["seconds"]):
        yield key(SHORT_SOLVES)
    if cautions := _on_rough_times(experiment, [problem]) + _undecided(run, shown):
        yield Paragraph(cautions.strip(), "note", when_repeated=AND_BELOW)


def _undecided(run: RunLookup, levels: Sequence[CostLevel]) -> str:
    """A sentence to append, after a space."""
    clauses = []
    for each in chain.from_iterable(levels):
        # A reason about another method only repeats that one's.
        if each.reason and not each.reason.method and each.reason.text != OTHER_MACHINES:
            clauses.append(f"for {run.method_names[each.method]}, {each.reason}")
    if not clauses:
        return ""
    return f" Why some are undecided: {'; '.join(dict.fromkeys(clauses))}."


def _columns(experiment: ExperimentLookup, record: CostComparison) -> dict[str, str]:
    about = "about " if record.basis == "interpolated" else ""
    n = numbers.count(record.n)
    budgets = [row.n for row in experiment.series(record.problem, record.method)]
    return {
        "method": experiment.run.method_names[record.method],
        "n": n if record.stopped_after and record.n in budgets else Number(about + n),
        "stops after": Number(f"{about}{numbers.figure(record.stopped_after)} passes") if record.stopped_after else "",
        "strong risk": _risk(record, with_interval=True),
        "times the best": Number(_times_best(record)),
    }


def _cost(record: CostComparison) -> str:
    return numbers.seconds(record.cost) if record.unit == "seconds" else numbers.count(record.cost)


def _risk(record: CostComparison, with_interval: bool) -> str:
    if record.at_most:
        return Number(f"at most {numbers.risk(record.at_most)}")
    return numbers.risk(record.strong.value, record.strong.interval if with_interval else None)


def _times_best(record: CostComparison) -> str:
    if record.basis == "too dear":
        return "too dear"
    if not record.standing:
        return "undecided"
    if record.standing == "wins":
        return "best"
    if not record.ratio.value or record.best == record.method:
        return record.standing
    ratio = numbers.figure(*record.ratio)
    return f"tie {ratio}" if record.standing == "tie" else ratio
