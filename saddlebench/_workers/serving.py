"""What a worker's process does.

It receives a problem, if that is new, with a call; or None when a run is over. It answers with an entry or the cause of
a failure. Before that it may send numbers: seconds to add to the job's deadline; and its progress.
"""

import ctypes
import gc
import os
import platform
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import psutil

from .._base.errors import explain
from .._base.progress import activities
from .._compile.kernel import start_up
from .._contracts.problem import Problem
from .shipping import Outcome, Packed, forget_loose_modules, unpack_call
from .threads import limit_threads

# How long starting, loading or compiling may take on top of a job's time limit.
START_UP_SECONDS = 300.0
POLL_SECONDS = 0.2
# What a job is busy with is shown once that has taken so long.
LONG_SECONDS = 1.0
# A worker that is kept for a later run exits if none comes for so long.
IDLE_SECONDS = 60.0
# The largest array that comes from the heap; glibc allows no more.
REUSED_BYTES = 32 * 2**20
# Fewer than a fork inherits from the command, since a job's garbage may hold large arrays.
JOB_OBJECTS_BETWEEN_COLLECTIONS = 700


class Progress(NamedTuple):
    text: str


class _SharedConnection:
    """A job and the thread that reports on it both send."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self.recv, self.poll = connection.recv, connection.poll

    def send(self, message: object) -> None:
        with self._lock:
            self._connection.send(message)


def serve(connection: Any, parent: int, inherited: Packed | None) -> None:
    """`inherited` is the first job's problem, if this process was forked with it."""
    connection = _SharedConnection(connection)
    # A fork has those of the run.
    activities.clear()
    threading.Thread(target=_watch, args=(parent, connection), daemon=True).start()
    _prepare()
    start_up.listener = lambda spent: connection.send(START_UP_SECONDS if spent is None else spent - START_UP_SECONDS)
    server = _Server(connection, inherited)
    with suppress(EOFError, OSError):
        while True:
            server.take_message()
    os._exit(0)


class _Server:
    def __init__(self, connection: Any, inherited: Packed | None) -> None:
        self._connection = connection
        self._inherited = inherited
        self._problem: Problem | None = None
        # The first job's start-up includes that of the process.
        self._born: float | None = psutil.Process().create_time()

    def take_message(self) -> None:
        """Raises EOFError when it is time to exit."""
        message = self._connection.recv()
        if message is None:
            self._problem = None
            forget_loose_modules()
            if not self._connection.poll(IDLE_SECONDS):
                raise EOFError
            return
        outcome = self._run(*message)
        sys.stdout.flush()
        self._connection.send(outcome)

    def _run(self, packed: Packed | None, call: bytes) -> Outcome:
        started = self._born or time.time()
        packed = packed or self._inherited
        self._born = self._inherited = None
        try:
            if packed:
                self._problem = packed.unpack()
            function, arguments = unpack_call(call)
            # The job keeps only as much of its allowance as loading took.
            self._connection.send(max(time.time() - started, 0.0) - START_UP_SECONDS)
            return function(self._problem, *arguments)
        except (Exception, SystemExit) as error:
            return explain(error)


def _prepare() -> None:
    # Only here, since importing it sets an environment variable.
    from threadpoolctl import threadpool_limits

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a plugin prints must not mix with the results.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    limit_threads()
    threadpool_limits(1)
    keep_freed_memory()
    # A collection would copy each page of objects that a fork shares with the run.
    gc.freeze()
    gc.set_threshold(JOB_OBJECTS_BETWEEN_COLLECTIONS)
    # Overflow shows as a failed repetition; a warning for each step would bury that.
    np.seterr(all="ignore")


def keep_freed_memory() -> None:
    """Have glibc reuse what NumPy frees. Faulting fresh pages in for every large array costs more than
    filling them."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, REUSED_BYTES)
        ctypes.CDLL(None).mallopt(trim_threshold, 2 * REUSED_BYTES)


def _watch(parent: int, connection: _SharedConnection) -> None:
    """Reports what takes long. And a run that is killed outright cannot stop its workers, so they watch it."""
    reported = ""
    while os.getppid() == parent and psutil.pid_exists(parent):
        time.sleep(POLL_SECONDS)
        long = [each.text for each in activities[-1:] if time.monotonic() - each.started > LONG_SECONDS]
        text = long[0] if long else ""
        if text != reported:
            reported = text
            with suppress(OSError):
                connection.send(Progress(text))
    os._exit(1)
