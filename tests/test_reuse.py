"""A script changes one thing that its method reads, and runs again."""

import importlib
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import saddlebench as sb
from saddlebench._base import libraries
from saddlebench._registry.fingerprints import Fingerprints
from saddlebench._running.dispatch import Observer
from support import ROOT, built_in, method, problem, write

SCRIPT = """
import dataclasses, enum, functools, glob, logging, os, re, subprocess, sys, threading, types
from pathlib import Path
import numpy as np
import saddlebench as sb
import aide

{setup}

class Mine(sb.Method):
    {member}

    def solve(self, task):
        x, y = task.start()
        {before}
        return x + {read}, y

def make():
    return Mine()
"""


def case(read, change="", setup="", member="", before=""):
    return {"read": read, "setup": setup, "member": member, "before": before}, change


REWRITE = "Path('k.txt').write_text('0.5')"
CLOSURE = "def pair():\n    k = 0.25\n    def put(v):\n        nonlocal k\n        k = v\n    return lambda: k, put\n"
INNER = "class Inner(sb.Method):\n    def solve(self, task): return K\nK = 0.25"
CHANGES = {
    "dictionary": case("CFG['k']", "CFG['k'] = 0.5", "CFG = {'k': 0.25}"),
    "private global": case("_K", "_K = 0.5", "_K = 0.25"),
    "array": case("A[0]", "A[0] = 0.5", "A = np.array([0.25])"),
    "object": case("c.k", "c.k = 0.5", "@dataclasses.dataclass\nclass C:\n    k: float\nc = C(0.25)"),
    "namespace": case("c.k[0]", "c.k[0] = 0.5", "c = types.SimpleNamespace(k=[0.25])"),
    "another class": case("C._k", "C._k = 0.5", "class C:\n    _k = 0.25"),
    "class attribute": case("self.__k__[0]", "Mine.__k__[0] = 0.5", member="__k__ = [0.25]"),
    "through a function": case("f()", "K = 0.5", "K = 0.25\ndef f(): return [K for _ in 'a'][0]"),
    "replaced function": case("f()", "f = lambda: 0.5", "f = lambda: 0.25"),
    "function attribute": case("f.k", "f.k = 0.5", "def f(): ...\nf.k = 0.25"),
    "partial": case("f()", "f = functools.partial(abs, 0.5)", "f = functools.partial(abs, 0.25)"),
    "closure": case("get()", "put(0.5)", CLOSURE + "get, put = pair()"),
    "default": case("f()", "D[0] = 0.5", "D = [0.25]\ndef f(*, d=D): return d[0]"),
    "property": case("self.k", "K = 0.5", "K = 0.25", "k = property(lambda self: K)"),
    "remembered": case("f()", "K = 0.5", "K = 0.25\nf = functools.cache(lambda: K)"),
    "helper": case("aide.K", "aide.K = 0.5"),
    "helper's function": case("aide.get()", "aide.K = 0.5"),
    "helper by getattr": case("getattr(aide, 'k'.upper())", "aide.K = 0.5"),
    "late import": case("K", "aide.K = 0.5", before="from aide import K"),
    "nested plugin": case("self.inner.solve(task)", "K = 0.5", INNER, "inner: sb.Method = Inner()"),
    "instance": case("self._k", "def make():\n    m = Mine(); m._k = 0.5; return m", member="_k: float = 0.25"),
    "kernel": case("f()", "K = 0.5", "K = 0.25\n@sb.kernel()\ndef f(): return K"),
    "variable": case("float(os.getenv('K' + 'K'.lower(), 0.25))", "os.environ['Kk'] = '0.5'"),
    "file": case("np.loadtxt('k.txt')", REWRITE),
    "file read once": case("f()", REWRITE, "f = functools.cache(lambda: float(Path('k.txt').read_text()))"),
    "file read as it is made": case(
        "self._k", REWRITE, member="_k: float\n    def model_post_init(self, _): self._k = float(np.loadtxt('k.txt'))"
    ),
    "file read in the run's process": case(
        "self.k",
        REWRITE,
        member="@functools.cached_property\n    def k(self): return float(np.loadtxt('k.txt'))\n"
        "    def settings(self, brief): return {'k': self.k}",
    ),
    "folder": case("0.25 * len(glob.glob('data/*'))", "Path('data/b').touch()"),
    "file opened in C": case(
        "pyarrow.csv.read_csv('data/a')['k'][0].as_py()",
        "Path('data/a').write_text('k\\n0.5\\n')",
        before="import pyarrow.csv",
    ),
}


@pytest.fixture
def script(inline, monkeypatch, capsys):
    """Imports a script, and gives its variables and a function that runs it: (x, repetitions computed)."""
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(Observer, "say", lambda self, message: print(message))
    write("aide.py", "K = 0.25\ndef get(): return K")
    write("k.txt", "0.25")
    write("data/a", "k\n0.25\n")

    def load(parts):
        write("own_script.py", SCRIPT.format(**parts))
        names = vars(importlib.import_module("own_script"))

        def run(budgets=(4,)):
            results = sb.run(problems=["quadratic"], methods=[names["make"]()], budgets=budgets, reps=2)
            run.said = capsys.readouterr().out
            return results.points("quadratic", "Mine", budgets[-1])[0][0, 0], int(
                re.search(r"computed (\d+)", run.said)[1]
            )

        return names, run

    yield load
    for name in ("own_script", "aide", "shelf"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("kind", CHANGES)
def test_a_result_is_reused_until_something_that_it_reads_changes(script, kind):
    parts, change = CHANGES[kind]
    names, run = script(parts)
    assert [run(), run()] == [(0.25, 2), (0.25, 0)]
    exec(change, names)
    assert run() == (0.5, 2)


def test_a_file_that_one_job_read_for_all_counts_for_all(script):
    names, run = script(CHANGES["file read once"][0])
    run((4, 8))
    exec(REWRITE, names)
    assert run((4, 8)) == (0.5, 4)


def test_what_cannot_matter_does_not_stop_reuse(script):
    setup = "log, lock, unread = logging.getLogger('a'), threading.Lock(), [1]\n"
    setup += "E = enum.Enum('E', 'a')\nP = re.compile('a')"
    before = "log.debug((lock, E.a, P)); print(1, file=open('log.txt', 'a')); import scipy.linalg; np.random.seed(0)"
    names, run = script(case("0.25 + 0 * np.random.rand()", setup=setup, before=before)[0])
    run()
    exec("unread.append(2); aide.K = 3; os.environ['OTHER'] = '1'", names)
    assert run() == (0.25, 0)


@pytest.mark.parametrize(
    "parts",
    [
        case("0.25 * bool(G)", setup="G = (each for each in 'a')"),
        case("globals()['K']", setup="K = 0.25"),
        case("0.25 + 0 * np.random.rand()"),
        case("0.25 * bool(dict(os.environ))"),
        case("float(subprocess.check_output([sys.executable, '-Sc', 'print(0.25)']))"),
    ],
)
def test_what_cannot_be_known_is_not_reused_and_the_run_says_so(script, parts):
    _, run = script(parts[0])
    assert [run(), run()] == [(0.25, 2), (0.25, 2)] and re.search("Mine.* (never|not) reused", run.said)


def test_another_release_of_a_library_or_of_one_that_it_requires_is_recomputed(script, monkeypatch):
    def install(name, version, requires=""):
        write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n{requires}")
        write(f"site/{name}-1.dist-info/RECORD", f"{name}/__init__.py,sha256=0,0\n")
        libraries.library_at.cache_clear()

    write("site/shelf/__init__.py", "def get(): return 0.25")
    install("shelf", 1, "Requires-Dist: board>=1")
    install("board", 1)
    monkeypatch.syspath_prepend("site")
    _, run = script(case("shelf.get()", before="import shelf")[0])
    counts = [run()[1], run()[1]]
    install("board", 2)
    counts.append(run()[1])
    install("shelf", 2, "Requires-Dist: board>=1")
    assert [*counts, run()[1]] == [2, 0, 2, 2]


def test_every_built_in_plugin_keeps_its_fingerprint_as_it_is_used():
    plugins = [*map(problem, built_in("problem")), *map(method, built_in("method"))]
    before = list(map(Fingerprints().of, plugins))
    for each in plugins:
        if isinstance(each, sb.Problem):
            each.constants("euclidean")
    assert list(map(Fingerprints().of, plugins)) == before


@pytest.mark.parametrize("start", ["forked", "fresh"][sys.platform != "linux" :])
def test_a_scripts_kernel_runs_in_a_worker_with_the_values_of_the_moment(start):
    subprocess.run([sys.executable, shutil.copy(ROOT / ".ci" / "user_kernel.py", "."), start], check=True)


def test_a_result_from_a_worker_that_lacks_a_scripts_change_to_a_package_is_not_reused(monkeypatch, capsys):
    monkeypatch.setattr(Observer, "say", lambda self, message: print(message))
    monkeypatch.setattr(type(method("saa")), "marker", [1], raising=False)
    # With a thread alive, workers start as new interpreters.
    threading.Thread(target=(stop := threading.Event()).wait).start()
    try:
        sb.run(problems=["quadratic"], methods=["saa"], budgets=[4], reps=2, jobs=1)
    finally:
        stop.set()
    assert re.search("saa.* (never|not) reused", capsys.readouterr().out)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN"])
def test_a_run_says_that_it_waits_for_a_lock_and_ctrl_c_stops_it(cli, lock):
    arguments = ["run", "-pquadratic", "-msaa", "-n4", "-r2", "-j1"]
    cli(*arguments)
    with closing(sqlite3.connect("saddlebench.db", isolation_level=None)) as holder:
        holder.execute(lock)
        holder.execute("SELECT * FROM runs").fetchall()
        with subprocess.Popen(
            [sys.executable, "-m", "saddlebench", *arguments],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run:
            assert "Waiting for another program to unlock the store saddlebench.db" in run.stderr.readline()
            run.send_signal(signal.SIGINT)
            assert run.wait(timeout=10) == 130 and "Traceback" not in run.stderr.read()
    assert "computed 0" in cli(*arguments).err
