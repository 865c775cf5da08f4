"""Keeping with each entry what its job read from outside, to see later whether it still holds."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from .._base.outside import Recorder
from .._contracts.plugin import Plugin
from .._store.entry import Entry

READS = "outside_reads"


def watched_job(run: str, codes: frozenset[str], function: Callable[..., Entry], *arguments: Any) -> Entry:
    """`function(*arguments)`. `codes` names the functions of the plugins that take part."""
    with _recorder(run).job(codes) as reads:
        entry = function(*arguments)
    return with_reads(entry, reads)


def reads_of(entry: Entry) -> dict[str, str | None]:
    return dict(entry.facts.get(READS, {}))


def with_reads(entry: Entry, reads: dict[str, str | None]) -> Entry:
    return Entry({**entry.facts, READS: reads_of(entry) | reads}, entry.arrays) if reads else entry


def without_reads(entry: Entry) -> Entry:
    return Entry({name: fact for name, fact in entry.facts.items() if name != READS}, entry.arrays)


@lru_cache(maxsize=1)
def _recorder(run: str) -> Recorder:
    return Recorder(_is_parameter)


def _is_parameter(owner: Any, path: str) -> bool:
    """Such a file is in the fingerprint, by its content alone, so that it may move."""
    return isinstance(owner, Plugin) and Path(path) in (each for each in vars(owner).values() if isinstance(each, Path))
