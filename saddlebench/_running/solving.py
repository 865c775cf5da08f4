"""Running a method on a block of repetitions, and timing it."""

import time
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .._base.arrays import Array
from .._contracts.method import Method
from .._contracts.problem import Problem
from .._contracts.seeds import Seeds
from .._contracts.task import Task, Unbatched, account_of

# A repetition alone is timed this often, while that takes no longer in all. The best time counts.
TIMINGS, TIMING_SECONDS = 5, 0.02
# Beside this, what a process does only once no longer shows.
LONG_SECONDS = 2.0


@dataclass(frozen=True)
class Solved:
    x: Array
    y: Array
    # For each repetition.
    gradients: float
    # For the whole block, without drawing and compiling.
    seconds: float
    # compiled, lockstep or solve; and why Python took the steps, if it did.
    way: tuple[str, str | None]


def solve(problem: Problem, method: Method, n: int, seeds: Seeds) -> Solved:
    task = Task(problem, n, seeds, method.one_pass, method.lockstep)
    account = account_of(task)
    started = account.clock()
    try:
        answer = method.solve(task if method.lockstep else cast(Task, Unbatched(task)))
        seconds = account.clock() - started
    finally:
        account.sample.close()
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise TypeError(f"solve must return the pair (x, y), not {type(answer).__name__}")
    x, y = (np.array(part if method.lockstep else [part], np.float64) for part in answer)
    if (x.shape, y.shape) != (shapes := ((task.reps, task.X.dim), (task.reps, task.Y.dim))):
        raise ValueError(f"solve must return x and y shaped {shapes}, not {x.shape, y.shape}")
    way, why = account.way, account.why_interpreted
    if way == "solve" and account.took_single_draws:
        why = "it takes its steps in a solve of its own"
    return Solved(x, y, account.gradients, max(seconds, 0.0), (way, why))


def seconds_alone(problem: Problem, method: Method, n: int, seeds: Seeds, block: Solved) -> float:
    """The time of the block's first repetition by itself. Its share of the block would depend on the block's size."""
    times = [block.seconds] if len(seeds.reps) == 1 else []
    if times and times[0] > LONG_SECONDS:
        return times[0]
    deadline = time.perf_counter() + TIMING_SECONDS
    for _ in range(TIMINGS):
        times.append(solve(problem, method, n, replace(seeds, reps=seeds.reps[:1])).seconds)
        if time.perf_counter() > deadline:
            break
    return min(times)
