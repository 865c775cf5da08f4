"""A comparison's answer in a sentence or two: which method, by how much, and what that buys."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from ..._base.grouping import grouped
from ..._statistics.estimates import FEWEST_REPS
from ..._statistics.records import RiskComparison, Row
from .. import numbers
from ..document import Block, Paragraph
from ..lookup import ExperimentLookup, RunLookup
from ..wording import from_to, listed

LEADING = ("wins", "tie")
# A tie with a ratio above this says more of the repetitions than of the method.
VAGUE = 1.5


def findings(sentences: Iterable[str | None]) -> list[Block]:
    """A paragraph for each answer that there is."""
    return [Paragraph(sentence, "finding") for sentence in sentences if sentence]


def overall(experiment: ExperimentLookup) -> str | None:
    """Who leads across several problems, and the range of its margins."""
    problems = experiment.summary.problems
    by_problem = [_comparisons(experiment, problem, "strong") for problem in problems]
    # Nobody has lost where a method ran alone, or where nothing could be decided.
    by_problem = [comparisons for comparisons in by_problem if _leaders(comparisons)]
    if len(by_problem) < 2:
        return None
    leads = Counter(each.method for comparisons in by_problem for each in _leaders(comparisons))
    most = max(leads.values())
    leaders = [method for method, count in leads.items() if count == most]
    names = listed(experiment.method_names[method] for method in leaders)
    verb = "has" if len(leaders) == 1 else "each have"
    which = "problems" if len(by_problem) == len(problems) else "problems where methods could be compared"
    text = f"{names} {verb} the lowest strong risk, or a tie for it, on {_share(most, len(by_problem))} {which}."
    if len(leaders) > 1:
        return text

    margins = []
    for comparisons in by_problem:
        has_won = any(each.method == leaders[0] and each.standing == "wins" for each in comparisons)
        rival = _nearest_rival(comparisons)
        if has_won and rival and rival.ratio.value:
            margins.append(rival.ratio)
    if not margins:
        return text
    margins.sort(key=lambda ratio: ratio.value or 0)
    span = from_to(numbers.figure(*margins[0]), numbers.figure(*margins[-1]))
    return f"{text} Where it wins, the next method has {span} times its risk."


def _share(count: int, total: int) -> str:
    if count < total:
        return f"{count} of {total}"
    return "both" if total == 2 else f"all {total}"


def on_problems(experiment: ExperimentLookup, problems: Sequence[str]) -> list[str | None]:
    """Problems with the same answer share it."""
    alike = grouped(problems, lambda problem: on_problem(experiment, problem, called="it"))
    names = experiment.problem_names
    return [on_problem(experiment, own[0], called=listed(names[each] for each in own)) for own in alike.values()]


def on_problem(experiment: ExperimentLookup, problem: str, called: str | None = None) -> str | None:
    run = experiment.run
    rows = experiment.last_rows(problem)
    if not rows:
        return None
    place = f"On {called or run.problem_names[problem]} at n = {rows[0].n}"
    sentences = []
    if outcome := _winner(experiment, problem, "strong") or _without_rivals(run, rows):
        sentences.append(f"{place}, {outcome}.")
    if metric := _main_metric(rows):
        scores = _scores(experiment, problem, metric)
        sentences.append(f"In {metric}, {scores}." if sentences else f"{place}, in {metric}, {scores}.")
    for why, left_out in grouped((row for row in rows if not row.is_sound), _why_left_out).items():
        if sentences:
            sentences.append(f"That leaves out {run.list_methods(left_out)}, {why}.")
        elif left_out[0].set_aside:
            sentences.append(f"{place}, there is no result from {run.list_methods(left_out)}, {why}.")
    return " ".join(sentences) or None


def _why_left_out(row: Row) -> str:
    if row.diverged_reps:
        return "which diverged"
    if row.set_aside:
        return "which ended worse than the start"
    return "with failed or unfinished repetitions"


def in_weak_risk(experiment: ExperimentLookup, problem: str) -> str | None:
    """Only where weak risk has other leaders than strong risk."""
    strong = [each.method for each in _leaders(_comparisons(experiment, problem, "strong"))]
    weak = [each.method for each in _leaders(_comparisons(experiment, problem, "weak"))]
    if not weak or weak == strong:
        return None
    n = experiment.last_rows(problem)[0].n
    return f"On {experiment.problem_names[problem]} at n = {n}, {_winner(experiment, problem, 'weak')}."


def _comparisons(experiment: ExperimentLookup, problem: str, measure: str) -> list[RiskComparison]:
    """At the largest budget."""
    found = [experiment.comparison(row, measure) for row in experiment.last_rows(problem)]
    return [comparison for comparison in found if comparison]


def _leaders(comparisons: Sequence[RiskComparison]) -> list[RiskComparison]:
    return [each for each in comparisons if each.standing in LEADING]


def _nearest_rival(comparisons: Sequence[RiskComparison]) -> RiskComparison | None:
    """The closest of those that are behind; if all tie, the next after the best."""
    behind = [each for each in comparisons if each.standing == "behind"]
    others = behind or [each for each in comparisons if each.method != each.best]
    return min(others, key=lambda each: each.ratio.value or 0, default=None)


def _winner(experiment: ExperimentLookup, problem: str, measure: str) -> str | None:
    run = experiment.run
    comparisons = _comparisons(experiment, problem, measure)
    if not comparisons:
        return None
    leaders = _leaders(comparisons)
    if not leaders:
        reason = next(each.reason for each in comparisons if each.reason)
        return f"no winner can be named: {run.worded(reason)}"
    is_tie = len(leaders) > 1
    outcome = f"{run.list_methods(leaders)} {'tie' if is_tie else 'wins'}"
    if measure == "weak":
        outcome += " in weak risk"

    bounds = [each.at_most for each in leaders if each.at_most]
    if bounds:
        behind = [experiment.last_row(problem, each.method) for each in comparisons if each.standing == "behind"]
        nearest = min(behind, key=lambda row: row.risk(measure).value or 0)
        return (
            f"{outcome}: {'their' if is_tie else 'its'} {measure} risk is at most {numbers.risk(max(bounds))}, "
            f"and {run.method_names[nearest.method]} has {numbers.risk(nearest.risk(measure).value)}"
        )
    # A tie may only mean that the repetitions cannot tell, and a rival that is clearly behind may then be nearer.
    vague = [each for each in leaders if each.method != each.best and (each.ratio.value or math.inf) > VAGUE]
    if vague:
        return f"{outcome}, though for {run.list_methods(vague)} that may only mean too few repetitions"

    rival = _nearest_rival(comparisons)
    if not rival or not rival.best or rival.ratio.value is None:
        return outcome
    margin = f"{run.method_names[rival.method]} has {numbers.figure(*rival.ratio)} times"
    if not is_tie:
        return f"{outcome}: {margin} its {measure} risk"
    link = "; next," if rival.standing == "behind" else ":"
    return f"{outcome}{link} {margin} the {measure} risk of {run.method_names[rival.best]}"


def _without_rivals(run: RunLookup, rows: Sequence[Row]) -> str | None:
    row = next((row for row in rows if row.is_sound), None)
    if not row:
        return None
    name = run.method_names[row.method]
    if row.strong.value is None:
        reason = row.why_unmeasurable("strong")
        is_about_the_method = reason and reason != run.facts[row.problem].gap_reason
        return f"for {name}, {reason}" if is_about_the_method else reason
    text = f"{name} has a mean strong risk of {numbers.risk(*row.strong)}"
    if row.times_limit:
        text += f", which is {numbers.figure(row.times_limit, row.times_limit_ci)} times the statistical limit"
    return text


def _main_metric(rows: Sequence[Row]) -> str | None:
    """One on test data if there is any, or else the first."""
    names = []
    for row in rows:
        if row.is_sound:
            names += [name for name, mean in row.metric_means.items() if mean.value is not None]
    on_test_data = [name for name in names if name.startswith("test")]
    return next(iter(on_test_data or names), None)


def _scores(experiment: ExperimentLookup, problem: str, metric: str) -> str:
    """What the choice of method buys in this metric."""
    names = experiment.method_names
    differences = experiment.metric_differences(problem, metric)
    others = {method: each for method, each in differences.items() if method != each.best}
    if not others:
        row = next(
            row for row in experiment.last_rows(problem) if row.is_sound and row.metric(metric).value is not None
        )
        return f"{names[row.method]} scores {numbers.metric(*row.metric(metric))}"
    rival = _nearest_rival(_comparisons(experiment, problem, "strong"))
    if rival and rival.method in others:
        other = others[rival.method]
    else:
        other = min(others.values(), key=lambda each: abs(each.difference))
    score = numbers.metric(experiment.last_row(problem, other.best).metric(metric).value)
    gap = numbers.difference(other.difference, other.difference_ci)
    text = f"{names[other.best]} scores {score} and {names[other.method]} differs by {gap}"
    # Too few repetitions are noted once, under the tables.
    return f"{text} ({other.reason})" if other.reason and experiment.summary.reps >= FEWEST_REPS else text
