"""Running a method on a block of repetitions, and timing it."""

import math
import time
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .._base.arrays import Array
from .._contracts.method import Method
from .._contracts.problem import Problem
from .._contracts.seeds import Seeds
from .._contracts.task import Task, Unbatched, account_of
from .._contracts.trail import Trail

# A repetition alone is timed once for each of these, if no more seconds have passed. The best time counts.
TIMINGS = (math.inf, 0.2, 0.1, 0.02, 0.02)
# Beside this, what a process does only once no longer shows.
LONG_SECONDS = 0.25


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
    # Rows of gradients and seconds, from the start to the end.
    timeline: Array
    trail: Trail | None


def solve(problem: Problem, method: Method, n: int, seeds: Seeds, trail: Trail | None = None) -> Solved:
    task = Task(problem, n, seeds, method.one_pass, method.lockstep)
    account = account_of(task)
    account.trail = trail
    account.note_time()
    try:
        answer = method.solve(task if method.lockstep else cast(Task, Unbatched(task)))
        account.note_time()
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
    timeline = np.maximum(np.array(account.timeline) - account.timeline[0], 0.0)
    return Solved(x, y, account.gradients, float(timeline[-1, 1]), (way, why), timeline, trail)


def timed_alone(problem: Problem, method: Method, n: int, seeds: Seeds, block: Solved) -> Solved:
    """The block's first repetition by itself, and without checkpoints. Its share of the block's time would depend
    on the block's size."""
    if len(seeds.reps) == 1 and block.seconds > LONG_SECONDS:
        return block
    started, runs = time.perf_counter(), list[Solved]()
    for allowed in TIMINGS:
        if time.perf_counter() - started <= allowed:
            runs.append(solve(problem, method, n, replace(seeds, reps=seeds.reps[:1])))
    return min(runs, key=lambda run: run.seconds)
