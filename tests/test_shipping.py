"""What reaches a worker: a problem's large arrays, whole and where possible without a copy; code with its file."""

import json
import os
import subprocess
import sys

import pytest

import saddlebench as sb
from support import ROOT, command_line, importing_from, plugin_file, write

SCRIPT = """
    import json, os, sys
    from functools import cached_property

    import numpy as np
    from scipy.sparse import csr_array

    from internals import call_on_one_worker
    from support import Quadratic

    class Heavy(Quadratic):
        shift: int

        @cached_property
        def table(self):
            return np.asfortranarray(np.arange(300_000.0).reshape(3, -1)) + self.shift

    def look(problem, address):
        table = vars(problem)["table"]
        facts = {"entry": table[1, 2], "shared": table.ctypes.data == address, "pid": os.getpid()}
        row = csr_array((table.T.ravel(), np.arange(table.size), [0, table.size]))
        assert np.shares_memory(row.T.data, table)
        table += 1
        return facts

    one, other = Heavy(shift=0), Heavy(shift=10)
    calls = [(problem, problem.table.ctypes.data) for problem in (one, other, one)]
    print(json.dumps(call_on_one_worker(look, calls, sent_bytes=int(sys.argv[1]))))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux alone")
@pytest.mark.parametrize(("sent_bytes", "workers"), [(10**9, 1), (10**6, 3)])
def test_a_large_problem_is_inherited_and_a_smaller_one_is_sent(sent_bytes, workers):
    # A process with threads does not fork.
    environment = os.environ | importing_from(ROOT / "tests") | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, write("run.py", SCRIPT), str(sent_bytes)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    # What a worker writes stays with it.
    assert [each["entry"] for each in found] == [100_002, 100_012, 100_002]
    assert [each["shared"] for each in found] == [True, workers == 3, workers == 3]
    assert len({each["pid"] for each in found}) == workers


def test_an_error_on_a_worker_names_the_plugins_file_and_line(capsys):
    plugin = plugin_file("broken", "1 / 0")
    line = plugin.read_text().splitlines().index("        1 / 0") + 1
    command_line("--plugin", str(plugin), "run", "-p", "matrix-game", "-m", "broken", "-n", "8", "-r", "2")
    assert f"(broken_method.py, line {line})" in " ".join(capsys.readouterr().out.split())


EXTENDED = """
    import numba
    import saddlebench as sb

    @numba.extending.overload_method(numba.types.Array, "share")
    def _share(array):
        return lambda array: {share}

    @sb.kernel()
    def share_of(array):
        return array.share()

    class Tilted(sb.Method):
        name = "tilted"

        def solve(self, task):
            x, y = task.start()
            x[:, 0], x[:, 1] = share_of(x), 1 - share_of(x)
            return x, y
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker knows what a plugin has taught Numba")
def test_an_edited_extension_of_numba_is_compiled_anew_on_a_worker():
    command = [sys.executable, "-m", "saddlebench", "--plugin", "tilted.py", "run", "-p", "matrix-game[d=2]"]
    for share in (0.25, 0.625):
        write("tilted.py", EXTENDED.format(share=share))
        subprocess.run([*command, "-m", "tilted", "-n", "8", "-r", "2"], check=True, capture_output=True)
        assert sb.load("saddlebench.db").weights("matrix-game[d=2]", "tilted", 8).iloc[0] == share
