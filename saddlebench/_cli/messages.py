"""Progress and messages, on standard error."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._registry.registry import Registry
from .._reporting.document import printable
from .._reporting.layout import wrap
from .._running.dispatch import Observer


def say(message: str) -> None:
    """A terminal would break a long message within a word. In a log it stays one line."""
    text = printable(message)
    lines = wrap(text, shutil.get_terminal_size().columns) if sys.stderr.isatty() else [text]
    print(*lines, sep="\n", file=sys.stderr)


def load_registry(plugins: Sequence[Path]) -> Registry:
    registry = Registry(plugins)
    for warning in registry.warnings:
        say(f"Warning: {warning}")
    return registry


class Progress(Observer):
    """A bar for each stage, if standard error is a terminal."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._warned: set[str] = set()

    def stage(self, name: str, repetitions: int) -> None:
        self.close()
        if repetitions and sys.stderr.isatty():
            from rich import console, progress

            # No refreshing thread: workers can only be forked from a process that has none.
            self._bar = progress.Progress(
                "{task.description}",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                "repetitions",
                progress.TimeElapsedColumn(),
                console=console.Console(file=sys.stderr),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(name, total=repetitions)
            self._bar.start()

    def advance(self, repetitions: int) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], advance=repetitions, refresh=True)

    def say(self, message: str) -> None:
        if self._bar and not self._bar.finished:
            self._bar.console.print(printable(message), markup=False, highlight=False, emoji=False)
        else:
            self.close()
            say(message)

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.say(f"Warning: {message}")

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
