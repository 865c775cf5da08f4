import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import cloudpickle
import numba
import numpy as np
import pytest

import internals
import saddlebench as sb
from support import ROOT, importing_from, write

CLOSURES = """
    import sys
    import numpy as np
    import saddlebench as sb
    import settings
    from internals import kernel_with_options, loads_from_disk

    GLOBAL, settings.attribute, entry, cell, default = map(float, sys.argv[1:])
    TABLE = np.array([entry])

    @sb.kernel()
    def inner(a):
        sb.prefetch(a, 0)
        return GLOBAL + settings.attribute + TABLE[0]

    def make(helper, value):
        inlined = kernel_with_options(lambda a: helper(a) + value, inline="always")
        bare = kernel_with_options(lambda x: 2 * x, forceinline=True, _nrt=False)

        def outer(a, extra=default):
            return bare(inlined(a) + extra)

        return sb.kernel()(outer)

    made = make(inner, cell)
    print(made(np.zeros((1, 1))), loads_from_disk(made))
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    # Numba reads it again whenever it compiles.
    monkeypatch.setenv("NUMBA_CACHE_DIR", numba.config.CACHE_DIR)


@pytest.mark.slow
def test_a_closure_is_loaded_in_a_new_process_unless_a_value_that_it_reaches_differs():
    write("settings.py", "attribute = 0.0")
    script = write("closures.py", CLOSURES)

    def run(*values):
        environment = os.environ | importing_from(ROOT / "tests")
        return subprocess.check_output([sys.executable, script, *map(str, values)], text=True, env=environment).split()

    assert [run(1, 1, 1, 1, 1), run(1, 1, 1, 1, 1), run(1, 2, 1, 1, 1)] == [["10.0", "0"], ["10.0", "1"], ["12.0", "0"]]


ONE_AFTER_ANOTHER = """
    import sys
    import numpy as np
    import saddlebench as sb

    domains = {"box": sb.Box([0, 0], [1, 1]), "simplex": sb.Simplex(2)}
    for name in sys.argv[1:]:
        domains[name].step(np.full((1, 2), 0.5), np.ones((1, 2)), 0.1, "euclidean")
"""


@pytest.mark.slow
def test_a_kernel_is_compiled_once_whatever_ran_before_it(tmp_path):
    command = [sys.executable, write("steps.py", ONE_AFTER_ANOTHER)]

    def files_after(*names):
        subprocess.run([*command, *names], check=True, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
        return set(tmp_path.rglob("*.nbc"))

    compiled = files_after("box", "simplex")
    assert compiled and files_after("simplex", "box") == compiled


def test_a_value_that_changes_between_two_calls_is_seen():
    names = {"__name__": "notebook", "sb": sb, "SCALE": 1.0, "TABLE": np.ones(2)}
    exec("@sb.kernel()\ndef helper():\n    return SCALE * TABLE[1]", names)
    helper, shift = names["helper"], 0.0

    @sb.kernel()
    def total():
        return helper() + shift

    seen = [total()]
    names["SCALE"] = 2.0
    seen.append(total())
    names["TABLE"][1] = 5.0
    seen.append(total())
    shift = 0.5
    assert [*seen, total()] == [1.0, 2.0, 10.0, 10.5]


def test_two_equal_large_arrays_stay_apart():
    def reader(array):
        return sb.kernel()(lambda: array[0])

    arrays = np.zeros(200_000), np.zeros(200_000)
    readers = [reader(array) for array in arrays]
    assert [each() for each in readers] == [0, 0]
    arrays[1][0] = 1
    assert [each() for each in readers] == [0, 1]


def test_defaults_keywords_and_recursion_survive_pickling():
    @sb.kernel()
    def power(x, times=2):
        return 1.0 if times == 0 else x * power(x, times - 1)

    for each in (power, pickle.loads(cloudpickle.dumps(power))):
        assert (each(x=3.0), each(2.0, times=3)) == (9.0, 8.0)


@pytest.mark.slow
def test_a_kernel_that_recurses_into_another_signature_runs_in_a_second_process():
    source = """
        import saddlebench as sb

        @sb.kernel()
        def power(x, times=2):
            return 1.0 if times == 0 else x * power(x, times - 1)

        print(power(3.0))
    """
    command = [sys.executable, write("power.py", source)]
    assert [float(subprocess.check_output(command, env=os.environ)) for _ in range(2)] == [9.0, 9.0]


@pytest.mark.slow
@pytest.mark.parametrize("expression", ["hash(str(n)) != 0", "np.random.rand() < 1", "np.linalg.det(np.eye(n)) == 1"])
def test_a_loaded_kernel_finds_what_it_takes_from_numba(expression):
    source = f"""
        import numpy as np
        import saddlebench as sb
        from internals import loads_from_disk

        @sb.kernel()
        def holds(n):
            return {expression}

        print(holds(3), loads_from_disk(holds))
    """
    command, environment = [sys.executable, write("holds.py", source)], os.environ | importing_from(ROOT / "tests")
    printed = [subprocess.check_output(command, text=True, env=environment).split() for _ in range(2)]
    assert printed == [["True", "0"], ["True", "1"]]


def test_a_kernel_that_lacks_a_symbol_has_numba_provide_it(monkeypatch):
    @sb.kernel()
    def doubled(values):
        return 2 * values

    doubled(np.ones(1))
    assert internals.refreshes_on_loading(monkeypatch, doubled, has_symbols=True) == 0
    assert internals.refreshes_on_loading(monkeypatch, doubled, has_symbols=False) == 1


def test_compiling_a_later_signature_is_start_up_and_running_is_not():
    double = sb.kernel()(lambda x: x + x)
    double(1)
    before, started = internals.start_up_seconds(), time.perf_counter()
    double(1.5)
    elapsed, after = time.perf_counter() - started, internals.start_up_seconds()
    assert elapsed / 2 < after - before <= elapsed
    assert double(2.5) == 5.0 and internals.start_up_seconds() == after


@pytest.mark.slow
def test_a_cache_that_is_damaged_or_cannot_be_written_costs_only_a_compilation():
    script = write("own/one.py", "import saddlebench as sb\nprint(sb.kernel()(lambda x: x + 1)(1))")
    blocked = str(write("own/__pycache__", "").resolve())

    def run(home):
        environment = {**os.environ, "XDG_CACHE_HOME": home, "HOME": home, "NUMBA_CACHE_DIR": ""}
        return subprocess.check_output([sys.executable, script], text=True, env=environment).strip()

    assert run(blocked) == run(str(Path("home").resolve())) == "2"
    (file,) = Path("home").rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:-100])
    assert run(str(Path("home").resolve())) == "2"


def test_a_kernel_that_does_not_compile_is_named_without_the_compilers_noise(cli):
    source = """
        import saddlebench as sb

        @sb.kernel()
        def one_row(x, y, draw, in_x, in_y):
            in_x[0] = misspelt

        class Broken(sb.Method):
            name = "broken"

            def solve(self, task):
                x, y = task.start()
                return sb.RowGradient(one_row)(x, y, x)
    """
    outcome = cli("--plugin", write("mine.py", source), "run", "-p", "quadratic", "-m", "broken", "-n", 8, "-r", 2)
    wanted = "TypingError: in the kernel one_row, NameError: name 'misspelt' is not defined (mine.py, line 13)"
    assert wanted in " ".join(outcome.out.split())
