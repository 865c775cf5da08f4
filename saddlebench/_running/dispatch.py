"""A run's queue of jobs, whose entries come from the store where they are and still hold."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._reuse.witnesses import SKETCHES
from .._store.entry import RETRY, Entry
from .._store.sketches import Sketches, agree
from .._store.store import Shelf, Store, StoredEntry
from .._workers.pools import Pool
from .._workers.shipping import DOUBT, Job, Outcome, Shipper
from .observer import Observer


class Check(NamedTuple):
    """A small job, whose sketches a stored entry must have too. `subject` is whose results it vouches for."""

    function: Callable[..., Entry]
    arguments: tuple[object, ...]
    subject: str


def sketches_of(outcome: Outcome) -> Sketches | None:
    return outcome.facts[SKETCHES] if isinstance(outcome, Entry) else None


@dataclass
class Dispatcher:
    store: Store
    pool: Pool
    shipper: Shipper
    observer: Observer
    run: str
    # Whether to pass over what is stored.
    fresh: bool
    _queue: deque[Job] = field(default_factory=deque)
    # The slot and id of each reused entry that the store does not yet know to be this run's.
    _links: list[tuple[str, str]] = field(default_factory=list)
    _said: set[str] = field(default_factory=set)

    def stored(self, key: str) -> Iterator[StoredEntry]:
        """Those that may be reused, newest first."""
        if not self.fresh:
            yield from (each for each in self.store.find(key) if not each.entry.facts.get(RETRY))

    def reuse(self, slot: str, stored: StoredEntry) -> None:
        self._links.append((slot, stored.id))

    def keep(self, entries: Sequence[tuple[Shelf, Entry]]) -> None:
        self.store.add(self.run, entries)
        for _, entry in entries:
            if DOUBT in entry.facts:
                self._say_once(entry.facts[DOUBT])

    def queue(self, job: Job) -> None:
        self._queue.append(job)

    def obtain(self, shelf: Shelf, job: Job, check: Check | None, otherwise: Callable[[], None] | None = None) -> None:
        """Give the job a stored entry that passes the check. Failing that, compute it, or do `otherwise`."""
        candidates = list(self.stored(shelf.key))

        def take_first(of: list[StoredEntry]) -> None:
            if of:
                self.reuse(shelf.slot, of[0])
                job.done(of[0].entry)
            elif otherwise:
                otherwise()
            else:
                self._compute(shelf, job)

        if not (candidates and check):
            take_first(candidates)
            return

        def compare(outcome: Outcome) -> None:
            now = sketches_of(outcome)
            matching = [each for each in candidates if now is not None and agree(each.entry.facts[SKETCHES], now)]
            if not matching:
                self.say_outdated(check.subject)
            take_first(matching)

        self._queue.appendleft(Job(job.problem, check.function, check.arguments, compare))

    def _compute(self, shelf: Shelf, job: Job) -> None:
        """Ahead of the blocks."""

        def done(outcome: Outcome) -> None:
            if isinstance(outcome, Entry):
                self.keep([(shelf, outcome)])
            job.done(outcome)

        self._queue.appendleft(replace(job, done=done))

    def drain(self) -> None:
        """Run every job, also those that are queued as others finish."""
        # Also before the work, so that an interrupted run shows what it reused.
        self._store_links()
        self.pool.drain(self._queue, self.shipper.pack)
        self._store_links()

    def _store_links(self) -> None:
        if self._links:
            self.store.link(self.run, self._links)
            self._links.clear()

    def say_outdated(self, subject: str) -> None:
        self._say_once(
            f"A stored result of {subject} did not come out the same again, so it is recomputed. "
            "Something that it reads has changed, or it has randomness of its own."
        )

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.observer.say(message)
