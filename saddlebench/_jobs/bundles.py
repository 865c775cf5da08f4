"""Several blocks of the same repetitions in one job, which draws once and takes the same steps once."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from .._base.arrays import Array
from .._base.grouping import grouped
from .._contracts.problem import Problem
from .._contracts.streams import Stream
from .._contracts.task import Brief
from .._stepping.gradient_method import GradientMethod, is_one_loop
from .._store.entry import Entry
from .blocks import BLOCK_BYTES
from .jobs import BlockOrder, block_job, entry_of_solved
from .solving import Shared, solve


def steps_key(problem: Problem, order: BlockOrder) -> Hashable:
    """Orders that differ only in their average have the same. Sparse steps keep no second average."""
    gradient = problem.row_gradient()
    if not is_one_loop(order.method) or gradient is None or gradient.sparse_rows:
        return id(order.method), order.n
    return type(order.method), repr(order.method.model_dump(exclude={"averaging"})), order.n


def bundle_job(problem: Problem, orders: Sequence[BlockOrder], draws_once: bool) -> Entry:
    """What `block_job` gives for each order, joined. None of them has curves."""
    drawn = None
    if draws_once:
        largest = max(order.n for order in orders)
        drawn = Stream(problem, largest, orders[0].seeds, may_hold=True, room=_room()).whole()
    entries: dict[int, Entry] = {}
    for alike in grouped(orders, lambda order: steps_key(problem, order)).values():
        with suppress(Exception):
            entries |= zip(map(id, alike), _with_the_same_steps(problem, alike, drawn), strict=True)
    # A block that raised finds its guilty repetitions by itself.
    return Entry.joined([entries.get(id(order)) or block_job(problem, order) for order in orders])


@cache
def _room() -> Array:
    """For one bundle's sample after another, as a worker runs them. Fresh pages can cost as much as the draws."""
    return np.empty(BLOCK_BYTES, np.uint8)


def _with_the_same_steps(problem: Problem, orders: Sequence[BlockOrder], drawn: Array | None) -> Iterator[Entry]:
    first, *others = orders
    brief = Brief(problem, first.n, first.seeds.finite_sum)
    averagings = [cast(GradientMethod, order.method).settings(brief)["averaging"] for order in others]
    solved = solve(problem, first.method, first.n, first.seeds, shared=Shared(drawn, averagings))
    yield entry_of_solved(problem, first, solved)
    for order, z in zip(others, solved.further, strict=True):
        x, y = map(np.ascontiguousarray, np.hsplit(z, [problem.X.dim]))
        yield entry_of_solved(problem, order, replace(solved, x=x, y=y))
