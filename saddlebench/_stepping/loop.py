"""The loop: the order of draws, the step sizes and the average, around a method's update."""

from typing import Any

import numpy as np

from .._base.arrays import Array, Geometry, Pair
from .._base.errors import explain
from .._contracts.plans import Averaging, Order, Schedule, Visit
from .._contracts.task import Task, account_of
from .compiled import Compiled
from .lockstep import Lockstep
from .oracle import Rules, Update
from .recording import obstacle
from .symbols import Untraceable

# The indices that are made at a time, for a whole block and for one repetition.
BLOCK_INDICES, LONGEST_STRETCH = 1 << 19, 1 << 14


class Loop:
    """Drives updates on a task. One run after another goes on through the same order of draws.

    Each draw that an update asks for is the mean of `batch`. y's steps are `y_factor` times as long as x's.
    """

    def __init__(
        self,
        task: Task,
        order: Order = Order(),
        *,
        geometry: Geometry | None = None,
        batch: int = 1,
        y_factor: float = 1.0,
    ) -> None:
        if batch < 1:
            raise ValueError(f"a batch has at least one draw, not {batch}")
        self._rules, self._account = Rules(task, geometry, int(batch), float(y_factor)), account_of(task)
        self._visit = Visit(order, task)

    def start(self) -> Array:
        """z at the centres of the domains."""
        return np.concatenate(self._rules.task.start(), axis=-1)

    def split(self, z: Array) -> Pair:
        """x and y."""
        return z[..., : self._rules.task.X.dim], z[..., self._rules.task.X.dim :]

    def run(
        self, update: Update, state: Any, draws: int, schedule: Schedule, averaging: Averaging = Averaging()
    ) -> tuple[Any, Array]:
        """Repeat `update(oracle, state, eta)` as often as `draws` allow. Returns the last state and the average."""
        with self._account.paused():
            runner = self._runner(update, state)
        if not (stride := runner.draws_a_step * self._rules.batch):
            raise ValueError("an update must take a draw, as `field` does")
        steps, weight = draws // stride, 0.0
        stretch = max(1, min(BLOCK_INDICES // self._account.sample.reps, LONGEST_STRETCH) // stride)
        for first in range(0, steps, stretch):
            t = np.arange(first + 1.0, min(first + stretch, steps) + 1)
            sizes = np.ascontiguousarray(np.broadcast_to(schedule.sizes(t, steps), t.shape), float)
            shares, weight = _shares(averaging.weights(t, sizes), weight, len(t))
            runner.advance(self._visit, t, sizes, shares)
        return runner.state(), runner.mean()

    def _runner(self, update: Update, state: Any) -> Compiled | Lockstep:
        account, start = self._account, self.start()
        if not (why := obstacle(self._rules)):
            try:
                runner = Compiled(self._rules, update, state, start)
            except Untraceable as error:
                why = f"its update {error}"
            except Exception as error:
                why = f"its update raised, when it was recorded, {explain(error)}"
            else:
                account.way = "lockstep" if account.why_interpreted else "compiled"
                return runner
        account.way, account.why_interpreted = "lockstep", why
        return Lockstep(self._rules, update, state, start)


def _shares(weights: Array | None, before: float, count: int) -> tuple[Array, float]:
    """How far the average moves towards each iterate, and the weight in it afterwards."""
    if weights is None:
        return np.ones(count), before
    # Summed on from the total, so that the rounding does not depend on how the run is cut into stretches.
    totals = np.cumsum(np.concatenate([[before], weights]))[1:]
    return np.divide(weights, totals, out=np.zeros(count), where=totals != 0), float(totals[-1])
