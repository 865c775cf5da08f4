"""Comparisons at equal cost, and the search for parameters."""

import pytest

import saddlebench as sb
from support import write


def standings(cli, methods, gradients, budgets="[64, 256, 1024]", options='show = "risks"'):
    study = f'problem = "quadratic"\nmethods = {methods}\nbudgets = {budgets}\nreps = 100\n'
    study += f"equal_gradients = {gradients}\n{options}"
    found = cli("run", write("s.toml", study), "--format", "json").json["experiments"][0]["equal_cost"]
    return [each for each in found if each["unit"] == "gradients"]


def test_at_equal_gradients_each_method_takes_its_own_n(cli):
    saa, twice = standings(cli, ["saa", "sgda[passes=2]"], 512)
    assert [(each["n"], each["basis"]) for each in (saa, twice)] == [(512, "interpolated"), (256, "measured")]
    assert saa["strong"] == pytest.approx(5 / 512, rel=0.1) and saa["standing"] == "wins"
    assert twice["standing"] == "behind" and 1 < twice["ratio_ci"][0] < 2 < twice["ratio_ci"][1]
    assert "At equal gradients" in cli("report", "--details").out


def test_nobody_wins_by_the_choice_of_budgets(cli):
    once, often = standings(cli, ["sgda", "sgda[passes=16]"], 16384)
    assert once["basis"] == "largest budget" and "more than the largest" in once["reason"] and not often["standing"]
    fresh, same = standings(cli, ["mirror-prox", "mirror-prox[draws=same]"], 64)
    assert same["basis"] == "too dear" and same["strong"] is None is fresh["standing"]
    assert [each["standing"] for each in standings(cli, ["saa", "sgda[passes=16]"], 512)] == ["wins", "behind"]


def test_a_method_may_stop_early_along_its_run(cli):
    """At one budget, n draws are too dear for 16 passes, and the first pass is SGDA's whole run."""
    once, often = standings(cli, ["sgda", "sgda[passes=16]"], 1024, budgets="[1024]", options='show = "cost"')
    assert (once["stopped_after"], often["stopped_after"], often["n"]) == (None, pytest.approx(1), 1024)
    assert often["strong"] == pytest.approx(once["strong"]) and once["standing"] == often["standing"] == "tie"
    assert "1.00 passes" in cli("report", "--details").out


def test_a_method_that_stops_early_may_take_an_n_between_two_budgets(cli):
    """The first of 16 passes is SGDA's whole run, so at every n it can do as well as SGDA."""
    options = 'show = "cost"\ncheckpoints = [1, 4]'
    once, often = standings(cli, ["sgda", "sgda[passes=16]"], 1024, budgets="[256, 4096]", options=options)
    assert (often["n"], often["stopped_after"], often["basis"]) == (1024, pytest.approx(1), "interpolated")
    assert often["strong"] == pytest.approx(once["strong"]) and once["standing"] == often["standing"] == "tie"
    assert "about 1024" in cli("report", "--details").out


def test_no_point_of_a_curve_is_better_than_the_table_at_its_cost(cli):
    study = 'problem = "auc"\nmethods = ["saa", "sgda[passes=16]"]\nbudgets = [64, 512]\nreps = 20\nshow = "cost"'
    found = cli("run", write("s.toml", study), "--format", "json").json
    compared = [each for each in found["experiments"][0]["equal_cost"] if each["strong"]]
    assert {each["unit"] for each in compared if each["stopped_after"]} == {"gradients", "seconds"}
    for each in compared:
        own = [point for point in found["curves"] if point["method"] == each["method"] and point["gradients"]]
        within = [point["strong"] for point in own if point[each["unit"]] <= each["cost"]]
        assert each["strong"] <= min(within, default=1) * (1 + 1e-12)


def test_an_n_between_two_budgets_takes_its_risk_from_the_nearer(cli):
    """SAA's risk on this problem is 5/n, so a quarter of the way from 64 to 1024 it is 5/128."""
    saa, _ = standings(cli, ["saa", "sgda"], 128, budgets="[64, 1024]")
    assert (saa["n"], saa["basis"]) == (128, "interpolated") and saa["strong"] == pytest.approx(5 / 128, rel=0.1)


BOWL = '''
import math
from typing import Literal

from pydantic import Field

import saddlebench as sb
from support import quadratic_solution

class Bowl(sb.Method):
    """Cheats: its risk is least at a = 8, k = 3 and side = "b"."""

    name = "bowl"
    a: float = Field(8, gt=0, le=1000)
    k: int = 3
    side: Literal["a", "b"] = "b"

    def solve(self, task):
        x, y = quadratic_solution(task.X.dim)
        miss = 1 + abs(math.log(self.a / 8)) + abs(self.k - 3) + (self.side == "a")
        return 0 * task.start()[0] + x + miss / 100, 0 * task.start()[1] + y
'''


def tuned(cli, *methods, options=""):
    study = f'problem = "quadratic"\nmethods = {list(methods)}\nbudgets = 4\nreps = 1\n[tuning]\nreps = 1\n{options}'
    return cli("--plugin", write("bowl.py", BOWL), "run", write("s.toml", study), "--format", "json")


@pytest.mark.slow
def test_several_parameters_are_tuned_jointly_with_as_many_trials_for_each_method(cli):
    found = tuned(cli, "bowl[a=tune(2..16),k=tune(1..8),side=tune(a,b)]", "bowl[a=tune]", options="trials = 128")
    a, k, side, alone = found.json["tuning"]
    assert (a["value"], side["value"], k["value"]) == (pytest.approx(8, rel=0.15), "b", 3) and type(k["value"]) is int
    assert alone["trials"] == 128 and alone["value"] == pytest.approx(8, rel=0.04)
    assert a["trials"] == 128 and min(a["risks"]) == min(k["risks"]) == a["risks"][a["grid"].index(a["value"])]
    assert "Risk against each tuned parameter" in sb.load().charts() and " 128" in cli("report").out


@pytest.mark.parametrize(
    ("spec", "options", "value", "extensions", "on_edge"),
    [
        ("a=tune(0.5..2)", "", 8, 3, False),
        ("a=tune(32..128)", "", 8, 3, False),
        ("a=tune(0.5..2)", "extend = 1", 4, 1, True),
        ("a=tune(0.5,1,2)", "", 2, 0, True),
        ("a=tune", "grid = [1, 2, 4]", 8, 2, False),
    ],
)
def test_a_best_value_on_the_edge_extends_the_grid_within_a_limit(cli, spec, options, value, extensions, on_edge):
    (found,) = tuned(cli, f"bowl[{spec}]", options=options).json["tuning"]
    assert (found["value"], found["extensions"], found["on_edge"], found["trials"]) == (value, extensions, on_edge, 3)


def test_joint_values_can_be_shipped(cli):
    spec = "bowl[a=tune,k=tune(1,2)]"
    entry = f'[[tuned]]\nproblem = "quadratic"\nmethod = "{spec}"\n'
    found = tuned(cli, spec, options=entry + "values = {a = 3, k = 2}").json["tuning"]
    assert [(each["value"], each["shipped"]) for each in found] == [(3, True), (2, True)]
    assert "must give `values` for a, k" in tuned(cli, spec, options=entry + "value = 3").err


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("a=tune(0..1)", "above zero"),
        ("a=tune(3..1)", "rising"),
        ("a=tune(1,,2)", "List values"),
        ("side=tune(a,c)", "'c'"),
    ],
)
def test_a_faulty_search_gets_its_cause(cli, spec, message):
    outcome = tuned(cli, f"bowl[{spec}]")
    assert outcome.status == 2 and message in outcome.err


def test_an_integers_whole_grid_is_tried_and_its_least_value_is_no_edge(cli):
    (found,) = tuned(cli, "sgda[batch=tune(1..4),passes=2]", "bowl[k=tune]").json["tuning"][1:]
    assert found["value"] == 3 and len(found["grid"]) == found["trials"] == 13
    (found,) = tuned(cli, "sgda[batch=tune(1..4)]").json["tuning"]
    assert (found["value"], found["on_edge"]) == (1, False)


def test_the_default_is_one_of_the_trials_and_can_be_shipped(cli):
    (found,) = tuned(cli, "bowl[a=tune(1,2,3)]", options="with_default = true").json["tuning"]
    assert (found["value"], found["is_default"], found["trials"], found["on_edge"]) == (8, True, 4, False)
    assert "the defaults" in cli("report").out
    entry = 'with_default = true\n[[tuned]]\nproblem = "quadratic"\nmethod = "sgda[step_scale=tune]"'
    shipped = tuned(cli, "sgda[step_scale=tune]", options=entry).json
    assert shipped["tuning"][0]["value"] is None and shipped["rows"][0]["settings"]["step_scale"] == 2


LUCKY = '''
import saddlebench as sb
from support import quadratic_solution

class Lucky(sb.Method):
    """Each k has noise of its own, so that some k looks better than the default."""

    name = "lucky"
    k: int = 0
    gain: float = 0

    def solve(self, task):
        x, y = quadratic_solution(task.X.dim)
        noise = task.random.normal(9, task.X.dim)[:, self.k] / 100
        return x + noise * (1 - self.gain * (self.k > 0)), 0 * task.start()[1] + y
'''


@pytest.mark.parametrize(("gain", "keeps_default"), [(0, True), (0.5, False)])
def test_the_default_gives_way_only_to_a_setting_that_is_clearly_better(cli, gain, keeps_default):
    study = f"""
        problem = "quadratic"
        method = "lucky[gain={gain},k=tune(1,2,3,4,5,6,7,8)]"
        budgets = [2, 4]
        reps = 1
        tuning = {{with_default = true, aim = "largest"}}
    """
    outcome = cli("--plugin", write("lucky.py", LUCKY), "run", write("s.toml", study), "--format", "json")
    (found,) = outcome.json["tuning"]
    assert (found["is_default"], found["budgets"]) == (keeps_default, [4])
