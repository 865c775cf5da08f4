import gc
import json
import os
import subprocess
import sys
from dataclasses import dataclass

# Before NumPy loads: the test processes already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

from saddlebench._cli.main import main
from saddlebench._running import session
from saddlebench._workers import worker

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# Most jobs run in the tests' own processes, which are large and long-lived.
worker._keep_freed_memory()
gc.set_threshold(50_000)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def prose(self):
        """The output without its line breaks."""
        return " ".join(self.out.split())


class InlinePool:
    """Runs jobs in the test's own process, which spares the start of a worker."""

    def drain(self, queue, pack):
        while queue:
            job = queue.popleft()
            with np.errstate(all="ignore"):
                job.done(job.function(job.problem, *job.arguments))

    def memory_per_job(self):
        return 8e9

    def close(self):
        pass


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(os, "environ", os.environ.copy())


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr(session, "_pool", lambda order, observer: InlinePool())


@pytest.fixture
def cli(inline, monkeypatch, capsys):
    """The command line, in this process."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["saddlebench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def shell():
    """The command line in a process of its own, with real workers."""

    def call(*arguments, env=None, **options):
        command = [sys.executable, "-m", "saddlebench", *map(str, arguments)]
        environment = {**os.environ, **(env or {})}
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=150, env=environment, **options)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return call
