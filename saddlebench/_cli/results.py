"""The commands that make and show results: run, report and merge."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from .._registry.configure import find_format
from .._reporting import formats, terminal
from .._reporting.data import as_json
from .._reporting.destination import Destination
from .._reporting.document import Number, Table
from .._reporting.results import Results, show
from .._running.session import Order, execute
from .._store.reading import choose_run
from .._store.store import Store
from .messages import Progress, load_registry, say


def _format(name: str | None, output: Path | None) -> str:
    suffix = output.suffix[1:].lower() if output else ""
    return name or (suffix if suffix in formats.BUILT_IN else "table")


def _emit(results: Results, name: str, output: Path | None) -> bool:
    """True if a repetition failed."""
    if output is not None:
        results.report(name, output)
        say(f"Wrote {output}.")
    elif name == "table" and sys.stdout.isatty():
        show(results)
    else:
        sys.stdout.write(results.report(name))
        sys.stdout.flush()
        if name in ("md", "tex"):
            say("The figures are left out. Give -o FILE to have them written beside it.")
    if results.failed:
        cause = next(row["failure"] for row in results.summary()["rows"] if row["failed"])
        say(f"{results.failed:,} repetitions failed. The first cause: {cause}")
    return bool(results.failed)


def run(plugins: Sequence[Path], format_: str | None, output: Path | None, options: dict[str, Any]) -> bool:
    registry, name = load_registry(plugins), _format(format_, output)
    if name not in formats.BUILT_IN:
        find_format(registry, name)
    chosen: dict[str, Any] = {key: list(options[key]) or None for key in ("problems", "methods")}
    with closing(Progress()) as progress, redirect_stdout(sys.stderr):
        order = Order(**(options | chosen), metrics=(), plugins=plugins)
        results = execute(order, registry, progress, Destination(output, name) if output else None)
    return _emit(results, name, output)


def report(plugins: Sequence[Path], store: Path, run_: str | None, format_: str | None, output: Path | None) -> bool:
    name = _format(format_, output)
    with Store(store, create=False) as opened:
        chosen = choose_run(opened, run_)
        if output:
            Destination(output, name).protect(chosen, [store, *plugins])
        registry = None if name in formats.BUILT_IN else load_registry(plugins)
        results = Results(opened, chosen, partial(find_format, registry))
    return _emit(results, name, output)


def list_runs(store: Path, format_: str | None) -> None:
    with Store(store, create=False) as opened:
        runs = opened.runs()
    if format_ == "json":
        keys = {"id", "started", "command", "finished"}
        sys.stdout.write(as_json([{"number": i, **run.model_dump(include=keys)} for i, run in enumerate(runs, 1)]))
        return
    rows = [
        [
            Number(i),
            run.id[:8],
            run.started[:16].replace("T", " "),
            "finished" if run.finished else "partial",
            run.command,
        ]
        for i, run in enumerate(runs, 1)
    ]
    terminal.show([Table(["run", "id", "started (UTC)", "state", "command"], rows)])


def merge(sources: Sequence[Path], target: Path) -> None:
    with ExitStack() as stack:
        others = [stack.enter_context(Store(source, create=False)) for source in sources]
        store = stack.enter_context(Store(target, create=True))
        runs, entries = store.absorb([other for other in others if other.path and not other.path.samefile(target)])
    say(f"Added {runs:,} runs and the results of {entries:,} jobs to {target}.")
