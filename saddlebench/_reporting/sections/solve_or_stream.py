"""Whether to solve or to stream, over all of a run's comparisons at equal time."""

from collections.abc import Sequence
from itertools import dropwhile, groupby

from ..._base.grouping import grouped
from ..._statistics.records import CostComparison, Row
from .. import numbers
from ..charts.captions import is_closed_form
from ..lookup import ExperimentLookup, RunLookup
from ..wording import from_to
from .answers import LEADING

SOLVE, STREAM, TIE, UNDECIDED = "solve", "stream", "a tie", "undecided"
OTHER = "take another method"
# A solve in NumPy, with its certificate, takes a millisecond or two however small it is. A compiled loop does not.
SHORTEST_SOLVE = 0.01
SHORT_SOLVES = "Under 10 ms, much of a solver's time may be Python's overhead, which a compiled loop does not pay."
TOO_SHORT = "the times are too short to tell, so add larger budgets"


def answer(run: RunLookup) -> str | None:
    """Only where methods that solve the sample's problem meet methods of one pass."""
    problems_by_advice: dict[str, list[str]] = {}
    for experiment in run.experiments:
        for problem in experiment.summary.problems if experiment.shows("cost") else ():
            if advice := _advice(experiment, problem):
                problems_by_advice.setdefault(advice, []).append(run.problem_names[problem])
    if not problems_by_advice:
        return None
    sentences = [f"On {' and '.join(problems)}: {advice}." for advice, problems in problems_by_advice.items()]
    return f"Solve or stream, by the CPU time that you have? {' '.join(sentences)}"


def _advice(experiment: ExperimentLookup, problem: str) -> str:
    kinds = {row.method: _kind(row) for row in experiment.last_rows(problem)}
    if not {SOLVE, STREAM} <= set(kinds.values()):
        return ""
    levels = grouped(experiment.equal_cost(problem, "seconds"), lambda each: each.cost)
    choices = {cost: _choice(level, kinds) for cost, level in levels.items() if cost >= SHORTEST_SOLVE}
    if levels and not choices:
        return TOO_SHORT
    clauses = []
    for choice, group in groupby(choices, choices.get):
        costs = list(group)
        clauses.append(f"{choice} at {from_to(numbers.seconds(costs[0]), numbers.seconds(costs[-1]))}")
    # Times so short that nobody is placed would only bury the rest.
    return ", ".join(list(dropwhile(lambda clause: clause.startswith(UNDECIDED), clauses)) or clauses)


def is_solver(row: Row) -> bool:
    """Whether the method solves the sample's problem, with no steps of its own."""
    return is_closed_form(row) and not row.way_reason and not row.one_pass


def _kind(row: Row) -> str:
    if row.one_pass:
        return STREAM
    return SOLVE if is_solver(row) else OTHER


def _choice(level: Sequence[CostComparison], kinds: dict[str, str]) -> str:
    """From the kinds of the methods that are not clearly behind."""
    contenders = [each for each in level if each.standing != "behind"]
    contending_kinds = {kinds[each.method] for each in contenders}
    if len(contending_kinds) == 1 and any(each.n for each in contenders):
        return contending_kinds.pop()
    return TIE if all(each.standing in LEADING for each in contenders) else UNDECIDED
