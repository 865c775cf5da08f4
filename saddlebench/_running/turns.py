"""Having each problem's methods take turns under the clock, for as many rounds as the run can afford."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import cast

import numpy as np

from .._base.grouping import grouped
from .._base.progress import activity
from .._base.values import checksum
from .._jobs.timing import Entrant, turns_job
from .._store.store import Shelf
from .._store.timing import TURNS_SLOT, Timing
from .._studies.study import FEWEST_TIMINGS
from .._workers.shipping import Job
from .dispatch import Dispatcher
from .work import Work

MOST_TURNS = 10
# Timing is planned to take this share of the time that the repetitions took, within these bounds.
SHARE = 0.05
LEAST_SECONDS, MOST_SECONDS = 1.0, 600.0
# It may always take so long to give each work the fewest turns.
SECONDS_FOR_FEWEST = 2.0
# Besides, quick works share so much for further turns.
SECONDS_FOR_THE_QUICK = 0.5
# Recording an update and the like, which a repetition alone does not share with others.
SET_UP_SECONDS = 0.002
# Beside a longer turn, what a process does only once no longer shows.
WARM_UP_SECONDS = 0.1


def take_turns(dispatcher: Dispatcher, works: Sequence[Work], spent: float, wanted: int | None) -> None:
    """`spent` is what the repetitions took, in seconds. Each work gets the turns that are `wanted`, at any cost."""
    by_problem = grouped((work for work in works if work.repetitions.ok.any()), lambda work: work.problem_key)
    keys = {problem: _key(own, wanted) for problem, own in by_problem.items()}
    untimed = [work for problem, key in keys.items() if not any(dispatcher.stored(key)) for work in by_problem[problem]]
    turns = dict.fromkeys(untimed, wanted) if wanted else _affordable_turns(untimed, spent)
    # The longest job is queued last, since each goes to the front.
    for problem, own in sorted(by_problem.items(), key=lambda item: sum(map(_turn_seconds, item[1]))):
        entrants = list(_entrants([work for work in own if work in turns], turns))
        # If it fails, each cell keeps the times that its blocks took.
        job = Job(own[0].problem, turns_job, (entrants,), done=lambda outcome: None)
        dispatcher.obtain(Shelf(keys[problem], TURNS_SLOT), job, check=None)
    with activity("Timing"):
        dispatcher.drain()


def _key(works: Sequence[Work], wanted: int | None) -> str:
    """The blocks' own times tell a recomputed result from a reused one. After any, all the rivals are timed again."""
    rivals = sorted(checksum(work.key, work.repetitions.arrays["seconds"].tobytes()) for work in works)
    return checksum("turns", str(wanted), *rivals)


def _affordable_turns(works: Sequence[Work], spent: float) -> dict[Work, int]:
    """For the quickest works, as many as can have the fewest."""
    allowance = min(max(SHARE * spent, LEAST_SECONDS), MOST_SECONDS)
    longest_round = max(allowance, SECONDS_FOR_FEWEST) / FEWEST_TIMINGS
    ordered = sorted(works, key=_turn_seconds)
    totals = [total for total in accumulate(map(_turn_seconds, ordered)) if total <= longest_round]
    turns = {}
    for work in ordered[: len(totals)]:
        for_all = allowance / totals[-1]
        for_the_quick = SECONDS_FOR_THE_QUICK / len(totals) / _turn_seconds(work)
        turns[work] = int(min(max(FEWEST_TIMINGS, for_all, for_the_quick), MOST_TURNS))
    return turns


def _turn_seconds(work: Work) -> float:
    """Any block with a success has a timing."""
    return cast(Timing, work.repetitions.timing).elapsed + SET_UP_SECONDS


def _entrants(works: Sequence[Work], turns: Mapping[Work, int]) -> Iterator[Entrant]:
    for series in grouped(works, lambda work: work.series_key).values():
        quickest = min(series, key=_turn_seconds)
        for work in series:
            reps = np.resize(np.flatnonzero(work.repetitions.ok), turns[work]).tolist()
            warms_up = work is quickest and _turn_seconds(work) <= WARM_UP_SECONDS
            yield Entrant(work.key, work.method, work.n, work.seeds_of(reps), warms_up)
