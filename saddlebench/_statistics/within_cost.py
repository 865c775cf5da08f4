"""The lowest strong risk that one method reaches within a cost: by the choice of n, or by stopping early."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from .._store.repetitions import END, START
from .cells import CellStatistics, why_any_unusable
from .curves import CheckpointStatistics, checkpoints
from .estimates import Estimate, combined
from .records import CostBasis, CostUnit


@dataclass(frozen=True)
class Choice:
    n: float
    # If even the cheapest stop is too dear, this is the least that a cheaper run could have.
    risk: Estimate
    basis: CostBasis
    # The passes, if it stops before the end of its run.
    stopped_after: float | None = None
    # If the risk is too small to measure: why. Its value is then a bound.
    unmeasurable: str | None = None


@dataclass(frozen=True)
class Stop:
    """Where a method may give its answer: at the end of a run, or at a checkpoint."""

    cell: CellStatistics
    # Which of the series's runs it is in, and its cost as a share of that run's.
    run: int
    share: float
    passes: float
    is_early: bool = False

    def chosen(self, risk: Estimate, basis: CostBasis = "measured", unmeasurable: str | None = None) -> Choice:
        return Choice(self.cell.n, risk, basis, self.passes if self.is_early else None, unmeasurable)


class Stops:
    """All those of one method on one problem. `series` has its cells by rising budget."""

    def __init__(self, series: Sequence[CellStatistics], unit: CostUnit) -> None:
        self._series = series
        self._ends = [Stop(cell, run, 1.0, _passes(cell)) for run, cell in enumerate(series)]
        # Risks are interpolated along each path: through the budgets' ends, through the checkpoints of each run, and
        # through the budgets at each checkpoint.
        self._paths = [self._ends]
        self._all = list(self._ends)
        at_mark: dict[int, list[Stop]] = defaultdict(list)
        for end in self._ends:
            early = {} if end.cell.set_aside else _early_stops(end, unit)
            self._all += early.values()
            self._paths.append([*early.values(), end])
            for mark, stop in early.items():
                at_mark[mark].append(stop)
        self._paths += at_mark.values()

    def choice(self, run_costs: Sequence[float], cost: float) -> Choice | str | None:
        """Or why it is unknown. None if the cheap budgets are set aside. `run_costs` has one for each budget."""

        def cost_of(stop: Stop) -> float:
            return stop.share * run_costs[stop.run]

        counted = [stop for stop in self._all if not stop.cell.set_aside]
        affordable = [stop for stop in counted if cost_of(stop) <= cost]
        if not affordable:
            if self._series[0].set_aside:
                return None
            cheapest = min(counted, key=cost_of)
            return cheapest.cell.why_unusable("strong") or cheapest.chosen(cheapest.cell.risks["strong"], "too dear")
        for stop in affordable:
            if bound := stop.cell.at_most("strong"):
                return stop.chosen(Estimate(bound, None), unmeasurable=stop.cell.why_unusable("strong"))
        if reason := why_any_unusable((stop.cell for stop in affordable), "strong"):
            return reason

        choices = [stop.chosen(stop.cell.risks["strong"]) for stop in affordable]
        # Stops lie far apart, and one that just misses the cost would otherwise lose by that whole factor.
        for low, high in chain.from_iterable(map(pairwise, self._paths)):
            if _can_interpolate(low, high) and 0 < cost_of(low) < cost < cost_of(high):
                share = math.log(cost / cost_of(low)) / math.log(cost_of(high) / cost_of(low))
                choices.append(_between(low, high, share))
        best = min(choices, key=lambda choice: choice.risk.value)
        could_afford_more = best.n == self._series[-1].n and cost_of(self._ends[-1]) < cost
        return replace(best, basis="largest budget") if could_afford_more else best


def _passes(cell: CellStatistics) -> float:
    return 0.0 if cell.set_aside else cell.gradients / cell.n


def _early_stops(end: Stop, unit: CostUnit) -> dict[int, Stop]:
    """By their mark, which stands for the same passes at every budget."""

    def share_of(checkpoint: CheckpointStatistics) -> float | None:
        return checkpoint.share_of_time if unit == "seconds" else checkpoint.gradients / end.cell.gradients

    stops = {}
    for checkpoint in checkpoints(end.cell):
        if checkpoint.mark not in (START, END) and not checkpoint.cell.flaw and (share := share_of(checkpoint)):
            passes = checkpoint.gradients / end.cell.n
            stops[checkpoint.mark] = Stop(checkpoint.cell, end.run, share, passes, is_early=True)
    return stops


def _can_interpolate(low: Stop, high: Stop) -> bool:
    return not (low.cell.set_aside or high.cell.set_aside or high.cell.why_unusable("strong"))


def _between(low: Stop, high: Stop, share: float) -> Choice:
    """Along straight lines on logarithmic axes."""
    ends = [low.cell.risks["strong"], high.cell.risks["strong"]]
    risk = combined(lambda pair: pair[0] ** (1 - share) * pair[1] ** share, ends, logarithmic=True)
    n = low.cell.n * (high.cell.n / low.cell.n) ** share
    passes = low.passes * (high.passes / low.passes) ** share if low.is_early else None
    return Choice(n, risk, "interpolated", stopped_after=passes)
