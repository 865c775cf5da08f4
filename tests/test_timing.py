"""Times and their intervals, on planted clocks."""

import subprocess
import sys
import time

import numpy as np
import pytest

import internals
import saddlebench as sb
from support import write

pytestmark = pytest.mark.usefixtures("inline")


class Clock:
    def __init__(self):
        self.now = 0.0
        self.calls = []
        self.noise = np.random.default_rng(0)


CLOCK = Clock()


@pytest.fixture
def clock(monkeypatch):
    CLOCK.__init__()
    internals.plant_clock(monkeypatch, lambda: CLOCK.now)
    return CLOCK


def spend(method, task, seconds):
    clock = sys.modules[__name__].__dict__["CLOCK"]
    clock.calls.append((method.tag, task.n, task.reps))
    clock.now += seconds * np.exp(method.spread * clock.noise.standard_normal())


class Priced(sb.Method):
    """SAA, at a planted price."""

    fixed: float = 0
    each: float = 1e-6
    spread: float = 0
    tag: str = ""
    one_pass = True

    def solve(self, task):
        spend(self, task, self.fixed + self.each * task.n)
        return task.empirical().saddle()


def run(methods, options="", reps=50, store=None):
    study = write("s.toml", f'problem = "quadratic"\nbudgets = [4, 16, 64, 256, 1024]\n{options}')
    return sb.run(study, methods=methods, reps=reps, store=store)


def at_equal_time(results):
    return [each for each in results.summary()["experiments"][0]["equal_cost"] if each["unit"] == "seconds"]


def test_the_crossover_in_equal_time(clock):
    """One costs 100 + n, the other 4n, so they cross at n = 33."""
    results = run([Priced(fixed=100, each=1), Priced(fixed=0, each=4)], "equal_seconds = [105, 1024]\ntimings = 3")
    found = at_equal_time(results)
    assert [each["standing"] for each in found] == ["behind", "wins", "wins", "behind"]
    assert [each["n"] for each in found] == pytest.approx([4.5, 26, 924, 256], rel=0.02, abs=0.5)
    assert "in equal time, Priced[fixed=0.0,each=4.0] wins at 105 s" in " ".join(results.report().split())


def test_noisy_twins_tie_and_a_method_twice_as_slow_loses(clock):
    twins = [Priced(spread=0.1, tag="a"), Priced(spread=0.1, tag="b")]
    results = run([*twins, Priced(spread=0.1, each=2e-6)], "equal_seconds = [1e-4, 5e-4]", reps=200)
    found = at_equal_time(results)
    assert [each["standing"] for each in found] == ["tie", "tie", "behind"] * 2
    assert all(each["ratio_ci"][0] < 1.9 and each["ratio_ci"][1] > 2.1 for each in found[2::3])
    for row in results.summary()["rows"]:
        low, high = row["seconds_ci"]
        assert low < row["seconds"] < high < 1.4 * low


def test_what_only_the_quick_end_of_a_time_could_afford_is_too_dear(clock):
    """Neither took turns, so each time counts as anything from its half to its double."""
    dear, cheap = at_equal_time(run([Priced(fixed=150, each=0.01), Priced(each=1)], "equal_seconds = 100"))
    assert (dear["basis"], dear["strong"], dear["standing"], cheap["standing"]) == ("too dear", None, None, None)


def test_methods_take_turns_in_an_order_that_favours_none(clock):
    run([Priced(tag="a"), Priced(tag="b")])
    timed = clock.calls[-2 * 5 * 10 :]
    assert [(n, reps) for _, n, reps in timed] == [(n, 1) for n in (4, 16, 64, 256, 1024) for _ in "ab"] * 10
    pairs = [first[0] + second[0] for first, second in zip(timed[::2], timed[1::2], strict=True)]
    assert set(pairs) == {"ab", "ba"} and 15 <= pairs.count("ab") <= 35


def test_the_interval_covers_the_typical_time_and_withstands_a_cold_start():
    rng = np.random.default_rng(0)
    for count in (3, 5, 7, 10):
        intervals = [internals.seconds_with_interval(times).interval for times in rng.lognormal(0, 0.2, (1000, count))]
        assert 0.92 < np.mean([low < 1 < high for low, high in intervals]) < 0.98
    assert internals.seconds_with_interval([500, *rng.lognormal(0, 0.02, 9)]).interval[1] < 1.05
    assert internals.seconds_with_interval([0.0, 0.0, 0.015]) == (0.005, None)


def test_a_long_run_is_not_timed_again_and_a_small_lead_then_names_no_winner(clock):
    results = run([Priced(each=1), Priced(each=1.5), Priced(each=20)], "equal_seconds = 200")
    # The block, and one repetition that confirms its cost.
    assert [reps for _, n, reps in clock.calls if n == 1024] == [50, 1] * 3
    assert {row["seconds_ci"] for row in results.summary()["rows"]} == {None}
    assert [each["standing"] for each in at_equal_time(results)] == ["tie", "tie", "behind"]
    assert "from half to twice its time" in " ".join(results.report().split())


def test_times_are_reused_with_their_results_and_taken_anew_beside_a_new_rival(clock):
    def seconds(*tags):
        rows = run([Priced(spread=0.1, tag=tag) for tag in tags], store="s.db").summary()["rows"]
        return [row["seconds"] for row in rows[:5]]

    assert seconds("a") == seconds("a") != seconds("a", "b") == seconds("a", "b")


def test_times_from_different_machines_are_not_ranked(monkeypatch):
    study = write("s.toml", 'problem = "quadratic"\nbudgets = [16, 64, 256]\nshow = ["cost", "ranking", "risks"]')
    for machine, method in (("here", "saa"), ("here", "sgda"), ("there", "mirror-prox")):
        internals.plant_machine(monkeypatch, machine)
        sb.run(study, methods=[method], reps=20)
    one_machine, two = sb.load(run="1,2"), sb.load(run="all")
    assert all(each["cost_rank"] for each in one_machine.summary()["experiments"][0]["ranking"])
    assert {each["cost_rank"] for each in two.summary()["experiments"][0]["ranking"]} == {None}
    assert {(each["standing"], each["reason"]) for each in at_equal_time(two)} == {
        (None, "the times are from different machines")
    }
    text = " ".join(two.report().split())
    assert "different machines" in text and "quickest" not in text and "different" not in one_machine.report()
    # Timed again here, they can be ranked.
    together = sb.run(study, methods=["saa", "sgda", "mirror-prox"], reps=20)
    assert len({row["timed_on"] for row in together.summary()["rows"]}) == 1


def test_a_checkpoints_seconds_are_those_of_its_gradients(clock):
    class Steady(sb.Method):
        def solve(self, task):
            for t in range(task.n):
                task.gradient(*task.start(), t)
                clock.now += 3
                task.checkpoint(*task.start())
            return task.start()

    curve = sb.run(problems=["quadratic"], methods=[Steady], budgets=[100], reps=2, curves=True, store=None).curves()
    assert len(curve) > 10 and curve["seconds"].tolist() == pytest.approx((3 * curve["gradients"]).tolist())


def test_set_up_is_left_out_and_the_methods_own_start_is_not(clock):
    class Stepping(sb.GradientMethod):
        lockstep = False

        def step_sizes(self, brief):
            clock.now += 1000
            return super().step_sizes(brief)

        def start(self, task, z):
            clock.now += 7
            return z

        def update(self, run, z, eta):
            clock.now += 1
            z = run.step(z, run.field(z), eta)
            return z, z

    (row,) = sb.run(problems=["quadratic"], methods=[Stepping], budgets=[20], reps=3, store=None).summary()["rows"]
    assert row["seconds"] == pytest.approx(27)


@pytest.mark.slow
def test_waiting_is_not_counted_and_a_child_process_is():
    class Waiting(sb.Method):
        in_child: bool

        def solve(self, task):
            if self.in_child:
                subprocess.run([sys.executable, "-c", "import time\nwhile time.process_time() < 0.3: pass"], check=True)
            else:
                time.sleep(0.3)
            return task.start()

    methods = [Waiting(in_child=False), Waiting(in_child=True)]
    asleep, busy = sb.run(problems=["quadratic"], methods=methods, budgets=[4], reps=1, store=None).table()["seconds"]
    assert asleep < 0.15 < 0.25 < busy


class Streaming(Priced):
    def solve(self, task):
        spend(self, task, self.each * task.n)
        x, y = task.start()
        for t in range(task.n):
            in_x, in_y = task.gradient(x, y, t)
            x, y = task.X.step(x, in_x, 1 / (t + 2)), task.Y.step(y, in_y, -1 / (t + 2))
        return x, y


def test_the_report_opens_with_when_to_solve_and_when_to_stream(clock):
    results = run(
        [Priced(fixed=300, each=0.1), Streaming(each=4)], "equal_seconds = [1, 256, 400, 9000]\ntimings = 3", reps=20
    )
    advice = "On quadratic: stream at 256 s, solve at 400 s, undecided at 9000 s."
    assert advice in " ".join(results.report().split()) and advice in results.report("md").split("\n\n")[1]
    assert "overhead" not in results.report()


@pytest.mark.parametrize(
    ("times", "advice"), [("[0.002, 0.02]", "solve at 20.0 ms."), ("0.002", "the times are too short to tell")]
)
def test_no_advice_rests_on_times_that_overhead_would_decide(clock, times, advice):
    methods = [Priced(fixed=0.003, each=3e-5), Streaming(each=2e-4)]
    text = " ".join(run(methods, f"equal_seconds = {times}\ntimings = 3", reps=20).report().split())
    assert f"On quadratic: {advice}" in text and "Python's overhead" in text
