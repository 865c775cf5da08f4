"""Timing saddlebench as a user runs it: a command, an empty store, and everything included."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    seconds: float
    # The largest resident set among the command and its workers.
    megabytes: float
    output: str

    @property
    def rows(self):
        return json.loads(self.output)["rows"]


def timed(command, cores, folder=None, **variables):
    """Run a command on that many cores."""
    own_cores = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
        # The command inherits this.
        os.sched_setaffinity(0, sorted(ALL_CORES)[:cores])
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder or scratch,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
        os.sched_setaffinity(0, own_cores)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{output[-2000:]}{errors.read()[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / 1000, output)


def saddlebench(*arguments, cores=1, folder=None, command=None, **variables):
    command = command or Path(sys.executable).with_name("saddlebench")
    return timed([command, *map(str, arguments)], cores, folder, **variables)


ALL_CORES = os.sched_getaffinity(0)
