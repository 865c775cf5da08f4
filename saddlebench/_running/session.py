"""One run from start to end, for the command line and for Python alike."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._base.errors import InputError
from .._base.sources import digest_file, module_files
from .._contracts.plugin import Plugin, file_digests
from .._registry.configure import configure, find_format
from .._registry.registry import Registry
from .._reporting.destination import Destination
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
    curves: bool
    stability: bool
    retune: bool
    plugins: Sequence[str | Path]
    jobs: int | None
    client: Any
    timeout: float
    store: str | Path | None
    fresh: bool


def execute(order: Order, registry: Registry, observer: Observer, destination: Destination | None = None) -> Results:
    """A `destination` that the report could not be written to is refused before the work starts."""
    if (order.jobs is not None and order.jobs < 1) or not order.timeout > 0:
        raise InputError("The number of workers and the time limit must be positive.")
    keys = "problems", "methods", "budgets", "reps", "seed", "target", "pool", "curves", "stability"
    choices = {key: getattr(order, key) for key in keys}
    plan = Plan(registry, request(registry, order.study, list(order.add), **choices))
    plan.run.command = _command(order, plan, registry)
    wanted = [*(offer.name for offer in registry.of_kind("metric")), *order.metrics]
    metrics = {c.plugin.name: c.plugin for each in wanted for c in configure(registry, "metric", each)}
    plan.run.inputs = _inputs(order, plan, registry, list(metrics.values()))
    if destination:
        destination.protect(plan.run, [order.store])
    with Store(order.store, create=True) as store, closing(_pool(order, observer)) as pool:
        Engine(plan, store, pool, list(metrics.values()), observer, order.fresh).execute(order.retune)
        return Results(store, plan.run, partial(find_format, registry))


def _inputs(order: Order, plan: Plan, registry: Registry, metrics: list[Plugin]) -> dict[str, str]:
    """The study, the plugins' source and the files among their parameters."""
    plugins = list(_within([*(c.plugin for c in (*plan.problems.values(), *plan.methods.values())), *metrics]))
    classes = [*map(type, plugins), *(offer.target for offer in registry.offers if offer.origin != "saddlebench")]
    modules = {base.__module__ for cls in classes for base in getattr(cls, "__mro__", ()) if issubclass(base, Plugin)}
    sources = {file for name in modules if not name.startswith("saddlebench.") for file in module_files(name)}
    listed = {each for plugin in plugins for _, value in plugin for each in _items(value) if isinstance(each, Path)}
    digests = {file: digest for plugin in plugins for file, digest in file_digests(plugin).items()}
    others = {plan.request.path, *map(Path, order.plugins), *sources, *listed} - digests.keys()
    digests |= {file: digest_file(file) for file in others if file.is_file()}
    return {str(file.resolve()): digest for file, digest in sorted(digests.items())}


def _items(value: Any) -> list[Any]:
    return list(value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value])


def _within(values: list[Any]) -> Iterator[Plugin]:
    """The plugins among these values, and those that they hold as parameters."""
    for plugin in (value for value in values if isinstance(value, Plugin)):
        yield plugin
        yield from _within([each for _, value in plugin for each in _items(value)])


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
    words += [f"--{flag}" for flag in ("curves", "stability", "retune") if getattr(order, flag)]
    return shlex.join([*words, "--seed", str(plan.run.seed)])
