"""What a report says: its answers, its names, its rates, and its reasons for what it withholds."""

import json
import math
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

import internals
import saddlebench as sb
from support import Quadratic, quadratic_solution, write

pytestmark = pytest.mark.usefixtures("inline")


class Scaled(sb.Method):
    """SAA's error times a factor, so that on the quadratic its risk is SAA's times the square."""

    name = "scaled"
    factor: float

    def solve(self, task):
        exact = quadratic_solution(task.X.dim)
        return tuple(z + self.factor * (own - z) for own, z in zip(task.empirical().saddle(), exact, strict=True))


def run(study="seed = 0", **choices):
    choices = {"problems": ["quadratic"], "methods": ["saa"], "budgets": [8, 32, 128], "reps": 12} | choices
    return sb.run(write("study.toml", study), store=None, **choices)


def prose(text):
    return " ".join(text.split())


def test_a_comparison_opens_with_the_winner_the_margin_and_the_metric():
    results = run(problems=["auc[test=0.3]"], methods=["sgda[step_scale=0.05]", "saa"], reps=20)
    experiment = results.summary()["experiments"][0]
    paired = next(c for c in experiment["comparisons"] if (c["n"], c["measure"]) == (128, "strong"))
    gap = next(each for each in experiment["metric_differences"] if each["metric"] == "test_auc")
    opening = prose(results.report().split("\n\n")[1])
    assert opening.startswith("On auc[test=0.3], use ")
    pattern = r"On auc\[test=0.3\] at n = 128, saa wins: sgda\S+ has (\S+) \[(\S+),(\S+)\] times its strong risk\. "
    found = re.search(pattern + r"In test_auc, saa scores \S+ and sgda\S+ differs by (\S+) \[(\S+),(\S+)\]\.", opening)
    wanted = [paired["ratio"], *paired["ratio_ci"], gap["difference"], *gap["difference_ci"]]
    assert list(map(float, found.groups())) == pytest.approx(wanted, rel=0.01, abs=0.05 * max(map(abs, wanted[3:])))
    assert "test_auc on auc[test=0.3] at n = 128" in results.report()
    assert "own solver is not counted in gradients" in prose(results.report())
    assert {"test_auc_low", "times_limit_high"} < set(results.table().columns)


def test_a_comparison_on_many_problems_opens_with_a_tally_and_the_margin():
    results = run(problems=["quadratic[d=[1..7]]"], methods=[Scaled(factor=2), "saa"], budgets=[8])
    assert prose(results.report().split("\n\n")[1]) == (
        "saa has the lowest strong risk, or a tie for it, on all 7 problems. "
        "Where it wins, the next method has 4.00 [4.00,4.00] times its risk."
    )


def test_the_tally_leaves_out_problems_where_a_method_ran_alone():
    def report(contested):
        return prose(
            run(problems=[contested, "quadratic[sigma_x=0]"], methods=["saa", "root-gda"], budgets=[8]).report()
        )

    assert "or a tie for it, on both problems where methods could be compared." in report("quadratic[d=[1,2]]")
    assert "or a tie for it" not in report("quadratic")


def test_too_few_repetitions_name_no_winner_or_verdict_and_say_why():
    claim = 'claims = [{method = "saa", rate = "sigma^5/n"}]'
    results = run(claim, methods=["saa", Scaled(factor=2)], reps=2)
    for text in map(prose, (results.report(), results.report(details=True))):
        assert "no winner can be named: a winner needs 10 repetitions, not 2" in text and "wins" not in text
        assert "No verdict on claim 1, on quadratic: an interval needs 10 repetitions" in text
        assert "No interval" in text and "Only n is tested, not σ." in text


def test_a_risk_below_the_numerical_error_is_shown_as_such():
    results = run(methods=["saa", Scaled(factor=0)])
    assert re.search(r"scaled\[factor=0.0\] +below what can", results.report())
    assert "No figure for scaled[factor=0.0]: the strong risk is below what can be measured" in prose(results.report())
    assert "below what can be measured" in results.report("csv")
    assert "scaled[factor=0.0] wins: its strong risk is at most" in prose(results.report())


def test_a_transient_gets_no_power_and_no_extrapolation():
    problems = ["quadratic[coupling=[1,3,10,30]]"]
    text = prose(run(problems=problems, methods=["sgda"], budgets=[64, 256, 1024], reps=32).report())
    assert "no power of coupling fits" in text and "no power fits" in text and "over 1024" in text
    assert "estimate of n for sgda" in text


def test_a_problem_without_a_limit_says_why_and_is_left_out_of_the_ranks():
    results = run('show = ["ranking", "risks"]', problems=["quadratic", "matrix-game[d=2,lam=0]"], budgets=[8])
    reason = results.summary()["problems"][1]["limit_reason"]
    assert f"matrix-game[d=2,lam=0] is left out of the ranks, as it has no limit ({reason})" in prose(results.report())
    assert f"No statistical limit: {reason}." in prose(results.report(details=True))


def test_an_interpreted_method_is_marked_wherever_its_time_is_shown():
    class WithoutKernel(Quadratic):
        def row_gradient(self):
            return None

    results = run('show = ["ranking", "risks"]', problems=[WithoutKernel], methods=["saa", "sgda"])
    text = results.report() + results.report(details=True)
    timed_rows = re.findall(r"(?m)^ *(saa|sgda)  .*[\d\]] [nµm]?s\b( interpreted)?", text)
    assert timed_rows == [("saa", ""), ("sgda", " interpreted")] * 5
    assert "No compiled loop for sgda: the problem has no row_gradient." in results.report()
    page = BeautifulSoup(results.report("html"), "html.parser")
    charts = [chart for figure in json.loads(page.find(id="charts").string) for chart in figure]
    timed = [chart for chart in charts if any("seconds" in panel["x"]["label"] for panel in chart["panels"])]
    assert len(timed) == 4 and all("sgda ran interpreted" in chart["caption"] for chart in timed)


def test_a_brief_report_shows_the_headline_and_hides_no_refuted_claim():
    claims = 'headline = "study.1"\nclaims = [{method = "saa", rate = "1/n"}, {method = "saa", rate = "1/n^2"}]'
    results = run(claims, reps=50)
    assert "of order 1/n\n" in results.report() and "1/n²" not in results.report()
    assert "more slowly than claimed in claim 2" in prose(results.report()) and "1/n²" in results.report(details=True)


def test_the_leaderboard_marks_winners_and_its_profile_steps_at_the_planted_ratios():
    methods = ["saa", Scaled(factor=1), Scaled(factor=2)]
    results = run('show = "ranking"\nnames = {saa = "SAA"}', problems=["quadratic[d=[2,3]]"], methods=methods)
    assert "SAA and scaled[factor=1.0] tie for the lowest strong risk" in prose(results.report())
    assert len(re.findall(r"(?m)^quadratic\S+ +tie \S+ +tie \S+ +[\d.]+$", results.report())) == 2
    assert results.report("tex").count(r"\boldmath") == 4
    figure = results.figure("Performance profile in strong risk", "column")
    line = next(line for line in figure.axes[0].lines if line.get_label() == "scaled[factor=2.0]")
    assert line.get_ydata()[0] == 0 and min(x for x, y in line.get_xydata() if y == 1) == pytest.approx(4)


def test_twelve_methods_differ_without_colour_and_keep_their_style_in_every_chart():
    colours, shapes = zip(*map(internals.series_style, range(12)), strict=True)
    assert len(set(shapes)) == len(set(colours)) == 12
    results = run('show = ["ranking", "risks"]', methods=[Scaled(factor=1 + i / 8) for i in range(12)], budgets=[8])
    looks = set()
    for title in ("Strong risk on quadratic", "Risk against time"):
        figure = results.figure(title, "column")
        lines = [line for line in figure.axes[0].lines if line.get_label().startswith("scaled")]
        looks |= {(each.get_label(), each.get_marker(), each.get_markerfacecolor() == "none") for each in lines}
        figure.draw_without_rendering()
        box, texts = figure.get_tightbbox(), figure.legends[0].get_texts() + figure.axes[0].get_yticklabels()
        assert figure.get_figwidth() == 3.25 and box.x0 >= 0 and box.x1 <= 3.25
        assert min(text.get_fontsize() for text in texts) >= 7
    assert len(looks) == len({look[1:] for look in looks}) == 12
    with pytest.raises(sb.InputError, match="Did you mean 'Risk against time'"):
        results.figure("risk vs time")
    with pytest.raises(sb.InputError, match="'column', 'page' or"):
        results.figure(results.charts()[0], "wide")


def test_no_caption_or_table_of_results_holds_a_folder(tmp_path):
    files = [write(tmp_path / folder / "game.csv", f"{i},-1\n-1,1") for i, folder in enumerate(["one", "two"], 1)]
    results = run(problems=[f"matrix-game[payoff=[{files[0]},{files[1]}]]"], methods=["saa", "sgda"], budgets=[8])
    text = results.report("md").partition("## Terms and names")[0] + " ".join(results.charts())
    assert "one/game.csv" in text and "two/game.csv" in text and tmp_path.name not in text


def test_names_keep_what_tells_specs_apart():
    long = "sgda[geometry=euclidean,sampling=replace,averaging=uniform,passes={}]"
    labels = [long.format(1), long.format(2), "svrg[step_scale=tune]", "auc[data=/a/b/c.csv]", "q[b=2,a=1]", "q[a=3]"]
    names = internals.display_names(labels, [], {"q[a=1, b=2]": "first", "q": "Q"})
    assert list(names.values()) == [
        "sgda[passes=1,…]",
        "sgda[passes=2,…]",
        "svrg",
        "auc[data=c.csv]",
        "first",
        "Q[a=3]",
    ]


values = st.sampled_from(["1", "tune", "a-rather-long-value", "/x/data.csv", "/y/data.csv"])


@given(st.lists(st.dictionaries(st.sampled_from(["alpha", "beta", "gamma"]), values), max_size=8))
def test_distinct_labels_get_distinct_names(specs):
    labels = {f"m[{','.join(f'{k}={v}' for k, v in spec.items())}]" for spec in specs}
    assert len(set(internals.display_names(labels, [], {}).values())) == len(labels)


@given(st.lists(st.text("abc,=[]", min_size=1, max_size=12), max_size=30), st.integers(12, 60))
def test_lines_break_between_words(words, width):
    words = [f"w{word}w" for word in words if len(word) + 2 <= width]
    lines = internals.wrap(" ".join(words), width)
    assert [word for line in lines for word in line.split()] == words and max(map(len, lines)) <= width


def test_a_long_spec_breaks_after_a_comma_and_a_number_is_never_cut():
    assert internals.wrap("sgda[sampling=replace,passes=n] ran", 24) == ["sgda[sampling=replace,", "passes=n] ran"]
    cells = [internals.Number(f"1.2{i}e-4 [1.18,1.29]") for i in range(9)]
    text = internals.as_text([internals.Table(["name", *"abcdefghi"], [["word " * 30, *cells]])])
    assert all(cell in text for cell in cells) and max(map(len, text.splitlines())) <= 80


def test_a_rate_is_typeset():
    rate = internals.typeset("sqrt(log(n) * log(1/δ)^2) / (sqrt(n)*sigma)")
    assert rate.text == "√(log n·log²(1/δ))/(√n·σ)" and rate.mathml.startswith("<mfrac><msqrt>")
    assert rate.latex == r"\frac{\sqrt{\log n\cdot \log^{2}\left(1/\delta \right)}}{\sqrt{n}\,\sigma }"


formulas = st.recursive(
    st.sampled_from(["n", "2", "3"]),
    lambda inner: st.one_of(
        st.builds("({}){}({})".format, inner, st.sampled_from("+*/"), inner),
        st.builds(str.format, st.sampled_from(["sqrt({})", "log(2+{})", "({})^2", "({})^-0.5", "log(n)*({})"]), inner),
    ),
    max_leaves=6,
)


@given(formulas)
def test_a_rates_text_has_the_value_of_its_formula(formula):
    text = re.sub(r"√(\w+)", r"√(\1)", internals.typeset(formula).text.replace("log n", "log(n)"))
    text = re.sub(r"log²(\(n\))", r"log\1^2", text)
    if "log²" not in text:
        spelled = text.replace("√", "sqrt").replace("·", "*").replace("²", "^2")
        assert math.isclose(internals.Rate(spelled)(7), internals.Rate(formula)(7)), text


class Unlucky(Scaled):
    name = "unlucky"

    def solve(self, task):
        x, y = super().solve(task)
        x[task.draw(0)[:, 0, 0] > 0] = math.nan
        return x, y


def test_a_method_that_failed_is_left_out_of_the_answer_and_says_so_in_its_cell():
    results = run(methods=["saa", Scaled(factor=2), Unlucky(factor=0.5)], budgets=[8])
    assert "saa wins" in results.report() and "That leaves out unlucky[factor=0.5]" in prose(results.report())
    assert f"({results.failed} of 12 diverged)" in results.report("md")


class Failing(sb.Method):
    def solve(self, task):
        raise ValueError("planted")


def test_a_note_comes_once_and_a_fault_on_many_problems_is_one_line():
    results = run(problems=["quadratic", "auc", "matrix-game"], methods=["saa", "sgda", Failing], budgets=[32], reps=3)
    for details in (False, True):
        text = prose(results.report(details=details))
        assert text.count("Failed: Failing on") == 1 and "9 of 9 at n = 32" in text
        assert text.count("own solver is not counted") == text.count("an interval needs 10 repetitions") == 1


def test_a_note_comes_only_where_it_applies():
    text = prose(run(methods=["sgda", "mirror-prox"], budgets=[64, 256, 1024], reps=30).report())
    assert "not counted" not in text and "No interval" not in text and "No standing" not in text


def test_a_pooled_run_has_its_table_of_problems_and_methods_in_every_format():
    problems = ["auc[test=0.3,split=[0..2]]", "auc[data=wine,positive=1,test=0.3,split=[0..2]]"]
    results = run(problems=problems, methods=["saa", "sgda"], budgets=[64], reps=2, pool="split")
    frame = results.table()
    own = frame[(frame.method == "sgda") & frame.problem.str.contains("wine")]
    mean, sd = own.test_auc.mean(), own.test_auc.std()
    assert own.test_auc_pooled_mean.tolist() == pytest.approx([mean] * 3)
    for name in ("table", "md", "tex", "html"):
        assert re.search(rf"{mean:.4f}\D{{1,25}}{sd:.4f}", results.report(name)), name
    assert "test_auc_pooled_sd" in results.report("csv")


def test_a_zero_has_a_level_of_its_own_in_print():
    results = run(methods=["saa", "sgda"], budgets=[64], curves=True)
    axes = results.figure("Empirical gap along a run on quadratic").axes[0]
    level, label = axes.get_yticks()[0], axes.get_yticklabels()[0].get_text()
    (saa,) = [line for line in axes.lines if line.get_label() == "saa"]
    assert label == "0" and saa.get_ydata()[-1] == level and axes.get_yscale() == "log"


def test_a_comparison_of_many_methods_opens_its_figures_with_their_order():
    results = run(methods=["sgda[step_scale=[1..9]]", "saa"], budgets=[64])
    axes = results.figure(results.charts()[0]).axes[0]
    in_order = results.table().sort_values("strong").method.tolist()
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert (labels[0], labels[-1], len(labels)) == (in_order[0], in_order[-1], 10)
