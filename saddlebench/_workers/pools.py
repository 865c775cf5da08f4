"""Running jobs on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Protocol

import psutil

from .shipping import Job, Parcel
from .worker import POLL_SECONDS, Worker


class Pool(Protocol):
    def drain(self, queue: deque[Job], pack: Callable[[Job], Parcel]) -> None:
        """Run every job, also those that are queued as others finish."""

    def memory_per_job(self) -> float:
        """The bytes that each job may take while all the workers are busy."""

    def close(self) -> None: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    # A container's limit does not show in the machine's figures.
    with suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free


class LocalPool:
    def __init__(self, size: int, timeout: float) -> None:
        self._size, self._timeout = size, timeout
        self._workers: list[Worker] = []

    def memory_per_job(self) -> float:
        return free_memory() / self._size

    def drain(self, queue: deque[Job], pack: Callable[[Job], Parcel]) -> None:
        busy: dict[Worker, Job] = {}
        while queue or busy:
            finished = [(worker, outcome) for worker in busy if (outcome := worker.outcome()) is not None]
            results = [(busy.pop(worker), outcome) for worker, outcome in finished]
            # Feed the workers first, so that they do not wait for the store.
            while queue and len(busy) < self._size:
                worker = self._idle_worker(busy, parcel := pack(queue[0]))
                busy[worker] = queue.popleft()
                worker.submit(parcel, self._timeout)
            for job, outcome in results:
                job.done(outcome)
            if not results:
                wait([worker.connection for worker in busy], POLL_SECONDS)

    def _idle_worker(self, busy: dict[Worker, Job], parcel: Parcel) -> Worker:
        for worker in self._workers:
            if worker not in busy and not worker.suits(parcel):
                worker.kill()
        self._workers = [worker for worker in self._workers if worker.alive]
        if len(self._workers) == len(busy):
            self._workers.append(Worker(parcel))
        return next(worker for worker in self._workers if worker not in busy)

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
