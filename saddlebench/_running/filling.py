"""Giving each `Work` of work.py its repetitions, and then the figures that need all its points."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .._base.arrays import Array
from .._base.progress import activity
from .._base.values import checksum
from .._contracts.metric import Metric, sees_sample
from .._contracts.seeds import Purpose, Seeds
from .._jobs import jobs
from .._jobs.blocks import scoring_bytes
from .._jobs.bundles import bundle_job
from .._reuse import witnesses
from .._reuse.cohorts import Cohorts, ReplayRequest, StoredBlock
from .._reuse.keys import Keys
from .._store.entry import Entry
from .._store.record import joint_slot
from .._store.repetitions import LARGE_POINT, POINTS, Repetitions, failed, with_digests, without_points
from .._store.store import Shelf, StoredEntry
from .._workers.shipping import Job, Outcome
from .bundling import Block, Bundle, bundles
from .dispatch import Check, Dispatcher, sketches_of
from .work import Work


class Filler:
    def __init__(self, dispatcher: Dispatcher, keys: Keys, metrics: Sequence[Metric]) -> None:
        self._dispatcher = dispatcher
        self._observer = dispatcher.observer
        self._keys = keys
        self._metrics = metrics
        self._cohorts = Cohorts(dispatcher.run)
        # Counts of repetitions.
        self.reused = 0
        self.computed = 0

    def fill(self, stage: str, works: Sequence[Work]) -> None:
        self._replay({work.key: work for work in works if work.is_checked})
        works = sorted(works, key=lambda work: -work.urgency)
        for work in works:
            fits = work.stores_points or _scoring_bytes(work) <= self._dispatcher.pool.memory_per_job()
            work.is_scored_jointly = work.purpose == Purpose.REPORT and fits
            recalled = self._recall(work, need_points=False)
            if work.is_scored_jointly and work.repetitions.lacks_points and not self._has_joint_figures(work):
                recalled = self._recall(work, need_points=True)
            for stored in recalled:
                self._dispatcher.reuse(work.key, stored)
            self.reused += int(work.repetitions.ok.sum())
            if work.repetitions.ok.all():
                self._finish(work)
        self._queue_blocks(works)
        self._observer.stage(stage, sum(int((~work.repetitions.ok).sum()) for work in works))
        self._dispatcher.drain()

    def _replay(self, works: dict[str, Work]) -> None:
        """Run one repetition again for each cohort that these works could reuse."""
        stored = [
            StoredBlock(work.key, work.series_key, without_points(each.entry))
            for work in works.values()
            for each in self._dispatcher.stored(work.key)
            if _is_reusable(work, each.entry)
        ]
        for request in self._cohorts.requests(stored):
            work = works[request.key]
            arguments = work.order([request.rep]), request.n, request.rep
            self._dispatcher.queue(Job(work.problem, witnesses.replay_job, arguments, partial(self._replayed, request)))
        with activity("Checking stored results"):
            self._dispatcher.drain()

    def _replayed(self, request: ReplayRequest, outcome: Outcome) -> None:
        self._cohorts.compare(request, sketches_of(outcome))

    def _recall(self, work: Work, need_points: bool) -> list[StoredEntry]:
        """Give the work its stored repetitions, and return the entries that they came from."""
        work.repetitions = Repetitions(max(work.counts))
        recalled, any_outdated = [], False
        for stored in self._dispatcher.stored(work.key):
            entry = stored.entry
            if not _is_reusable(work, entry):
                continue
            if work.is_checked and not self._cohorts.still_holds(work.series_key, entry):
                any_outdated = True
            elif ("x" in entry.arrays or not need_points) and work.repetitions.take(entry):
                recalled.append(stored)
            if work.repetitions.ok.all():
                return recalled
        if any_outdated:
            self._dispatcher.say_outdated(f"{work.method.name} on {work.problem.name}")
        return recalled

    def _queue_blocks(self, works: Sequence[Work]) -> None:
        for bundle in bundles(works):
            for block in bundle.blocks:
                block.work.jobs_left += 1
            if len(bundle.blocks) == 1:
                self._queue_block(bundle.blocks[0])
                continue
            orders = [work.order(reps) for work, reps in bundle.blocks]
            problem, done = bundle.blocks[0].work.problem, partial(self._bundle_done, bundle)
            self._dispatcher.queue(Job(problem, bundle_job, (orders, bundle.draws_once), done))

    def _queue_block(self, block: Block) -> None:
        work, reps = block
        function = partial(witnesses.block_job, run=self._dispatcher.run) if work.is_checked else jobs.block_job
        self._dispatcher.queue(Job(work.problem, function, (work.order(reps),), partial(self._block_done, block)))

    def _bundle_done(self, bundle: Bundle, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            # A crash or the time limit should cost only the block that is to blame.
            for block in bundle.blocks:
                self._queue_block(block)
            return
        self._keep(bundle.blocks, [with_digests(part) for part in outcome.parts()])

    def _block_done(self, block: Block, outcome: Outcome) -> None:
        entry = failed(block.reps, outcome) if isinstance(outcome, str) else with_digests(outcome)
        self._keep([block], [entry])

    def _keep(self, blocks: Sequence[Block], entries: Sequence[Entry]) -> None:
        done = list(zip(blocks, entries, strict=True))
        self._dispatcher.keep([_as_stored(block.work, entry) for block, entry in done])
        for block, entry in done:
            self._take(block, entry)

    def _take(self, block: Block, entry: Entry) -> None:
        work, reps = block
        work.repetitions.take(entry if work.is_scored_jointly else without_points(entry))
        self.computed += len(reps)
        self._observer.advance(len(reps))
        work.jobs_left -= 1
        if not work.jobs_left:
            self._finish(work)

    def _finish(self, work: Work) -> None:
        if work.is_scored_jointly:
            for count in sorted(work.counts):
                self._obtain_joint_figures(work, count)
        elif work.purpose == Purpose.REPORT:
            self._observer.warn(
                f"The weak risk and plugins' metrics on {work.problem.name} are left out: scoring a cell's "
                f"{max(work.counts):,} points together needs {_scoring_bytes(work) / 1e9:,.1f} GB "
                "of a worker's memory. Reduce the repetitions (-r) or the workers (-j)."
            )
        work.repetitions.forget_points()

    def _obtain_joint_figures(self, work: Work, count: int) -> None:
        """The weak risk and plugins' metrics of the first `count` repetitions."""
        head = work.repetitions.head(count)
        if not head.ok.any():
            return
        shelf, seeds = Shelf(self._joint_key(work, head), joint_slot(work.key, count)), _seeds(work, head)
        if head.lacks_points:
            # The work comes here only because the job's entry is stored. Should that fail its check, the points
            # must be computed again.
            points: list[Array | None] = [None, None]
            otherwise = partial(self._start_over, work)
        else:
            points, otherwise = [_successes(head, name) for name in POINTS], None
        first_point = [None if side is None else side[:1] for side in points]
        arguments = self._metrics, *points, work.n, seeds
        job = Job(work.problem, witnesses.cell_job, arguments, partial(self._warn_of_failures, work))
        check = None
        if checked := [f"the metric {each.name}" for each in self._metrics if self._keys.has_third_party(each)]:
            subject = f"{' or '.join(checked)} on {work.problem.name}"
            check = Check(witnesses.metrics_job, (self._metrics, *first_point, work.n, seeds), subject)
        self._dispatcher.obtain(shelf, job, check, otherwise)

    def _start_over(self, work: Work) -> None:
        if not work.jobs_left:
            self.reused -= int(work.repetitions.ok.sum())
            work.repetitions = Repetitions(max(work.counts))
            self._queue_blocks([work])

    def _has_joint_figures(self, work: Work) -> bool:
        """Whether the store has all that the work's points would be needed for."""
        keys = (self._joint_key(work, work.repetitions.head(count)) for count in work.counts)
        return bool(work.repetitions.ok.all()) and all(any(self._dispatcher.stored(key)) for key in keys)

    def _joint_key(self, work: Work, head: Repetitions) -> str:
        metrics = map(self._keys.of, self._metrics)
        points = (_successes(head, name).tobytes() for name in (["digest"] if work.dim > LARGE_POINT else POINTS))
        sample = f"{work.n} {_seeds(work, head)}" if any(map(sees_sample, self._metrics)) else ""
        return checksum("joint figures", work.problem_key, *metrics, *points, sample)

    def _warn_of_failures(self, work: Work, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            pair = f"{work.method.name} on {work.problem.name}"
            self._observer.warn(f"The weak risk and metrics of {pair} failed: {outcome}")
            return
        for warning in outcome.facts["warnings"]:
            self._observer.warn(warning)


def _as_stored(work: Work, entry: Entry) -> tuple[Shelf, Entry]:
    return Shelf(work.key, work.key), entry if work.stores_points else without_points(entry)


def _is_reusable(work: Work, entry: Entry) -> bool:
    """A curve is of its whole block, so a block of curves with a failure is run again as a whole."""
    return len(entry.arrays["reps"]) > 0 and not (work.curves and entry.facts["failures"])


def _scoring_bytes(work: Work) -> int:
    return scoring_bytes(work.dim, max(work.counts))


def _successes(head: Repetitions, name: str) -> Array:
    """Not a copy, if it need not be."""
    return head.arrays[name] if head.ok.all() else head.arrays[name][head.ok]


def _seeds(work: Work, head: Repetitions) -> Seeds:
    return work.seeds_of(np.flatnonzero(head.ok).tolist())
