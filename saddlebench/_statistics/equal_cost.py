"""Methods at equal cost, each on the number of draws that suits it and stopping where that suits it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from . import times
from .cells import CellStatistics
from .estimates import FEWEST_REPS, Estimate, ratio
from .records import CostComparison, CostUnit, Interval, Measurement, Reason
from .series import budget_series
from .standings import NEGLIGIBLE_RATIO, all_above_bounds, placed_by_bounds, with_winner
from .times import TimeRange
from .within_cost import Choice, Stops

UNITS: tuple[CostUnit, ...] = ("gradients", "seconds")
# By default: the largest cost that every method's budgets reach, and so many in all, each this share of the next.
LEVELS = 4
SHARE = 0.25
# Starting and stopping the clock leaves some 40 µs in each time. So a lower level is not compared below this.
SHORTEST_SECONDS = 2e-4
# The cost of a run that is set aside, which is never read.
_NO_COST = TimeRange(0.0, 0.0, 0.0)

# By method: its cells on one problem, by rising budget.
Rivals = Mapping[str, Sequence[CellStatistics]]


@dataclass(frozen=True)
class Outlook:
    """A method's choice at its measured times, and at the two ends of their intervals. Gradients have no interval."""

    expected: Choice
    best_case: Choice
    worst_case: Choice

    @property
    def is_affordable(self) -> bool:
        return self.expected.basis != "too dear"

    @property
    def is_surely_affordable(self) -> bool:
        return self.worst_case.basis != "too dear"


def equal_cost(cells: Sequence[CellStatistics], wanted: Mapping[str, Sequence[float]]) -> list[CostComparison]:
    """`wanted` has the costs that the study asks for, by their unit."""
    problems: dict[str, dict[str, list[CellStatistics]]] = defaultdict(dict)
    for (problem, method), series in budget_series(cells).items():
        counted = [cell for cell in series if not cell.set_aside]
        if counted and not any(cell.flaw for cell in counted):
            problems[problem][method] = series
    found: list[CostComparison] = []
    for problem, rivals in problems.items():
        if len(rivals) > 1:
            for unit in UNITS:
                found += _in_unit(problem, rivals, unit, wanted.get(unit, []))
    return found


def _in_unit(problem: str, rivals: Rivals, unit: CostUnit, wanted: Sequence[float]) -> Iterator[CostComparison]:
    counted = [cell for series in rivals.values() for cell in series if not cell.set_aside]
    timings = [cell.timing for cell in counted]
    if unit == "seconds":
        ranges = times.ranges(timings)
    else:
        ranges = [TimeRange(cell.gradients, cell.gradients, cell.gradients) for cell in counted]
    by_cell = dict(zip(map(id, counted), ranges, strict=True))
    run_costs = {method: [by_cell.get(id(cell), _NO_COST) for cell in series] for method, series in rivals.items()}
    costs = wanted or _default_costs(run_costs, SHORTEST_SECONDS if unit == "seconds" else 0.0)
    if costs and unit == "seconds" and not times.are_of_one_machine(timings):
        yield from _compared(problem, unit, costs[-1], dict.fromkeys(rivals, times.OTHER_MACHINES))
        return
    stops = {method: Stops(series, unit) for method, series in rivals.items()}
    for cost in costs:
        outlooks = {method: _outlook(stops[method], run_costs[method], cost) for method in rivals}
        known = {method: outlook for method, outlook in outlooks.items() if outlook}
        # At the edge of the smallest budget, chance would decide who can afford it.
        is_within_reach = any(isinstance(each, Outlook) and each.is_surely_affordable for each in known.values())
        is_top = cost == costs[-1] and any(isinstance(each, Outlook) for each in known.values())
        if wanted or is_within_reach or is_top:
            yield from _compared(problem, unit, cost, known)


def _default_costs(run_costs: Mapping[str, Sequence[TimeRange]], least: float) -> list[float]:
    # A method whose largest budget is set aside does not hold the others to its smaller ones.
    whole = [own for own in run_costs.values() if own[-1] is not _NO_COST] or list(run_costs.values())
    # Above the low end of a time, its method might afford more than its largest budget.
    top = min(max(cost.low for cost in own) for own in whole)
    if not top:
        return []
    lower = [top * SHARE**level for level in reversed(range(1, LEVELS))]
    return [*(cost for cost in lower if cost >= least), top]


def _outlook(stops: Stops, run_costs: Sequence[TimeRange], cost: float) -> Outlook | str | None:
    """Or why it is unknown. None if the cheap budgets are set aside."""
    best_case, expected, worst_case = (stops.choice(own, cost) for own in zip(*run_costs, strict=True))
    if not isinstance(expected, Choice):
        return expected
    if not isinstance(best_case, Choice):
        return best_case
    if not isinstance(worst_case, Choice):
        worst_case = replace(expected, basis="too dear")
    return Outlook(expected, best_case, worst_case)


def _compared(problem: str, unit: CostUnit, cost: float, outlooks: Mapping[str, Outlook | str]) -> list[CostComparison]:
    bounded = {}
    other_risks: list[Estimate | None] = []
    for method, outlook in outlooks.items():
        if isinstance(outlook, str):
            other_risks.append(None)
        elif outlook.expected.unmeasurable:
            bounded[method] = outlook
        else:
            other_risks.append(outlook.best_case.risk)
    bounds = {method: outlook.expected.risk.value for method, outlook in bounded.items()}
    some_bound_is_sure = any(outlook.worst_case.unmeasurable for outlook in bounded.values())
    bounds_lead = some_bound_is_sure and all_above_bounds(other_risks, bounds)
    if not bounds_lead:
        # A bound then places nothing, and its method gets the reason instead.
        outlooks = {**outlooks, **{method: str(each.expected.unmeasurable) for method, each in bounded.items()}}
    affordable = {method: each for method, each in outlooks.items() if isinstance(each, Outlook) and each.is_affordable}
    best = min(affordable, key=lambda method: (affordable[method].expected.risk.value, method), default=None)

    records = []
    for method, outlook in outlooks.items():
        blank = CostComparison(
            problem=problem, unit=unit, cost=cost, method=method, best=best, at_most=bounds.get(method)
        )
        if isinstance(outlook, str):
            records.append(replace(blank, reason=Reason(outlook)))
        elif bounds_lead:
            records.append(placed_by_bounds(_with_choice(blank, outlook), bounds))
        elif best:
            records.append(_placed_against(_with_choice(blank, outlook), outlook, affordable[best]))
        else:
            records.append(replace(blank, reason=Reason("no budget is that cheap, so add a smaller one")))
    return with_winner(records)


def _with_choice(blank: CostComparison, outlook: Outlook) -> CostComparison:
    choice = outlook.expected
    if not outlook.is_affordable:
        return replace(blank, basis=choice.basis)
    record = replace(blank, basis=choice.basis, n=round(choice.n), stopped_after=choice.stopped_after)
    if choice.unmeasurable:
        return record
    interval = _spanning(choice.risk, outlook.best_case.risk, outlook.worst_case.risk)
    return replace(record, strong=Measurement(choice.risk.value, interval))


def _spanning(expected: Estimate, *cases: Estimate) -> Interval | None:
    """The expected figure's interval, widened to hold those of the other cases."""
    if not expected.interval:
        return None
    ends = list(expected.interval)
    for case in cases:
        if case.value != expected.value:
            ends += case.interval or [case.value]
    return [min(ends), max(ends)]


def _placed_against(record: CostComparison, own: Outlook, best: Outlook) -> CostComparison:
    paired = ratio(own.expected.risk, best.expected.risk)
    cases = [ratio(own.best_case.risk, best.worst_case.risk), ratio(own.worst_case.risk, best.best_case.risk)]
    interval = paired.interval if own is best else _spanning(paired, *cases)
    if interval and not best.is_surely_affordable:
        # The best may itself be unable to afford its answer.
        interval = [min(interval[0], 1.0), interval[1]]
    if own.is_affordable:
        record = replace(record, ratio=Measurement(paired.value, interval))
    if not interval:
        return replace(record, reason=Reason(f"a winner needs an interval, and so at least {FEWEST_REPS} repetitions"))
    behind = interval[0] > 1 and paired.value > 1 + NEGLIGIBLE_RATIO
    # In these two cases the budget that was not run could change the standing.
    if behind and own.best_case.basis == "largest budget":
        return replace(record, reason=Reason("it could afford more than the largest budget"))
    if not behind and not own.is_affordable:
        return replace(record, reason=Reason("it cannot afford the smallest budget"))
    return replace(record, standing="behind" if behind else "tie")
