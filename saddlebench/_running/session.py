"""One run from start to end, for the command line and for Python alike."""

import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._base.errors import InputError
from .._registry.configure import configure, find_format
from .._registry.registry import Registry
from .._reporting.results import Results
from .._store.store import Store
from .._studies.loading import request
from .._workers.pools import LocalPool, Pool, cores
from .dispatch import Observer
from .engine import Engine
from .plan import Plan


@dataclass(frozen=True, kw_only=True)
class Order:
    """The arguments of `saddlebench.run`, which documents them."""

    study: str | Path | None
    problems: Sequence[Any] | None
    methods: Sequence[Any] | None
    add: Sequence[Any]
    metrics: Sequence[Any]
    budgets: Sequence[int] | None
    reps: int | None
    seed: int | None
    target: float | None
    pool: str | None
    retune: bool
    plugins: Sequence[str | Path]
    jobs: int | None
    client: Any
    timeout: float
    store: str | Path | None
    fresh: bool


def execute(order: Order, registry: Registry, observer: Observer) -> Results:
    if (order.jobs is not None and order.jobs < 1) or not order.timeout > 0:
        raise InputError("The number of workers and the time limit must be positive.")
    choices = {key: getattr(order, key) for key in ("problems", "methods", "budgets", "reps", "seed", "target", "pool")}
    plan = Plan(registry, request(registry, order.study, list(order.add), **choices))
    plan.run.command = _command(order, plan, registry)
    wanted = [*(offer.name for offer in registry.of_kind("metric")), *order.metrics]
    metrics = {c.plugin.name: c.plugin for each in wanted for c in configure(registry, "metric", each)}
    with Store(order.store, create=True) as store, closing(_pool(order, observer)) as pool:
        Engine(plan, store, pool, list(metrics.values()), observer, order.fresh).execute(order.retune)
        return Results(store, plan.run, partial(find_format, registry))


def _pool(order: Order, observer: Observer) -> Pool:
    if order.client is None:
        return LocalPool(order.jobs or cores(), order.timeout)
    from .._workers.cluster import ClusterPool

    return ClusterPool(order.client, order.timeout, observer.say)


def _command(order: Order, plan: Plan, registry: Registry) -> str:
    """The command that gives the same numbers. How and where it ran is left out."""
    choices = plan.request.choices
    words = ["saddlebench", *(word for file in order.plugins for word in ("--plugin", str(file))), "run"]
    words += [str(order.study)] if order.study else []
    for flag, kind, given in (
        ("-p", "problem", choices.problems),
        ("-m", "method", choices.methods),
        ("--add", "method", order.add),
    ):
        for each in given or ():
            words += [flag, each if isinstance(each, str) else configure(registry, kind, each)[0].label]
    budgets = ",".join(map(str, choices.budgets)) if choices.budgets else None
    for flag, value in (
        ("-n", budgets),
        ("-r", order.reps),
        ("--target", order.target),
        ("--pool", order.pool),
    ):
        words += [] if value is None else [flag, str(value)]
    return shlex.join([*words, *["--retune"] * order.retune, "--seed", str(plan.run.seed)])
