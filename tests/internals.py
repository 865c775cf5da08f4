"""The only module of the tests that knows private names. Each helper says why the public API will not do."""

import cProfile
import dataclasses
import functools
import os
from collections import deque
from types import SimpleNamespace

import numpy as np

from saddlebench._base import progress
from saddlebench._checking import trial_points
from saddlebench._cli import status
from saddlebench._compile import libraries
from saddlebench._compile.kernel import Kernel, start_up
from saddlebench._contracts import checkpoints, usage
from saddlebench._contracts.problem import population_of
from saddlebench._contracts.seeds import Purpose, Seeds
from saddlebench._contracts.streams import Stream
from saddlebench._contracts.task import Task
from saddlebench._geometry.penalised import Penalised
from saddlebench._jobs import blocks, jobs, solving, timing
from saddlebench._jobs.curves import CurveOptions
from saddlebench._measuring import limit, risks
from saddlebench._measuring.scores import scores
from saddlebench._reading import files, limits
from saddlebench._reading.formats import libsvm
from saddlebench._registry.configure import configure
from saddlebench._registry.registry import Registry
from saddlebench._reporting import chart, document, formulas, names, numbers
from saddlebench._reporting.formats import latex, layout, terminal, transliteration
from saddlebench._reporting.formats.destination import Destination
from saddlebench._reporting.results import Results
from saddlebench._reuse import keys, witnesses
from saddlebench._running import filling, observer, session, tuning, tuning_grid
from saddlebench._running.plan import Plan
from saddlebench._specs import Spec, parse_spec
from saddlebench._statistics import (
    chi_square,
    claims,
    estimates,
    fits,
    metric_differences,
    quantiles,
    ranking,
    rates,
    rows,
    standings,
    tails,
    times,
)
from saddlebench._statistics import samples_needed as needed
from saddlebench._statistics.cells import CellStatistics
from saddlebench._statistics.records import ProblemFacts
from saddlebench._statistics.serialise import to_json
from saddlebench._stepping import compiled, gradient_method, loop, machine
from saddlebench._store import repetitions, store
from saddlebench._store.entry import Entry
from saddlebench._store.reading import choose_runs
from saddlebench._store.record import Cell, ClaimRecord
from saddlebench._store.timing import Timing
from saddlebench._studies import budgets
from saddlebench._studies import rates as claimed_rates
from saddlebench._studies.loading import request
from saddlebench._studies.study import Tuning
from saddlebench._workers import pools, resources, serving, shipping, worker
from saddlebench_methods import _limits as method_limits
from saddlebench_problems._labelled_data import validation
from saddlebench_problems._linear_algebra import krylov
from saddlebench_problems._linear_algebra.trust_region import BallQuadratic
from saddlebench_problems.auc.metric import areas
from saddlebench_problems.robust_logistic.grouped_rows import GroupedRows

# Thresholds. Reaching the real ones would take gigabytes or minutes.

_THRESHOLDS = {
    "bytes of a file": (limits, "MAX_BYTES"),
    "cells of a file": (limits, "MAX_CELLS"),
    "features of a file": (limits, "MAX_FEATURES"),
    "nonzeros of a file": (limits, "MAX_NONZEROS"),
    "piece of a file": (files, "PIECE"),
    "numbers that check probes": (trial_points, "NUMBERS"),
    "fewest points that check probes": (trial_points, "FEWEST_POINTS"),
    "coordinates of a limit": (limit, "MAX_DIMENSION"),
    "bytes of held checkpoints": (checkpoints, "HELD_BYTES"),
    "bytes of stored points": (repetitions, "STORED_BYTES"),
    "bytes of an array that travels apart": (shipping, "LARGE_ARRAY_BYTES"),
    "seconds of a cheap recomputation": (witnesses, "CHEAP_SECONDS"),
    "seconds of silent waiting for a lock": (store, "SILENT_SECONDS"),
    "seconds of waiting for a lock": (store, "LOCK_SECONDS"),
    "seconds between status lines": (status, "TICK_SECONDS"),
    "seconds before a terminal's status line": (status, "TERMINAL_AFTER"),
    "values that a search scans": (tuning_grid, "SCANNED_VALUES"),
    "numbers of a kept Krylov basis": (krylov, "KEPT"),
    "Krylov steps": (krylov, "MOST_STEPS"),
}


def threshold(name):
    return getattr(*_THRESHOLDS[name])


def set_threshold(monkeypatch, name, value):
    monkeypatch.setattr(*_THRESHOLDS[name], value)


def limits_on_methods():
    """The framework's and the built-in methods' own, which are declared apart."""
    framework = gradient_method.LIMITS | {"draws": blocks.MAX_DRAWS_READ}
    own = {"passes": method_limits.MAX_PASSES, "batch": method_limits.MAX_BATCH, "draws": method_limits.MAX_DRAWS_READ}
    return framework, own


# Where jobs run. A run always starts workers, which costs more than most tests and hides their planted objects.


class _InlinePool:
    def drain(self, queue, pack):
        while queue:
            job = queue.popleft()
            with np.errstate(all="ignore"):
                job.done(job.function(job.problem, *job.arguments))

    def memory_per_job(self):
        return 8e9

    def close(self):
        pass


class _ClosedPool(_InlinePool):
    def drain(self, queue, pack):
        assert not queue, "a job was started"


def run_jobs_inline(monkeypatch):
    """In the test's own process. An exception that would end a job reaches the test."""
    monkeypatch.setattr(session, "_pool", lambda *arguments: _InlinePool())


def forbid_jobs(monkeypatch):
    """A run does not say whether it checked a stored result by running it again."""
    monkeypatch.setattr(session, "_pool", lambda *arguments: _ClosedPool())


def note_jobs(monkeypatch, note, crashes=None):
    """Runs jobs inline, and calls `note(name)` for each. The kind of job that `crashes` ends as a dead worker does."""

    class Noting(_InlinePool):
        def drain(self, queue, pack):
            while queue:
                job = queue.popleft()
                name = getattr(job.function, "__name__", "")
                note(name)
                job.done("it crashed" if name == crashes else job.function(job.problem, *job.arguments))

    monkeypatch.setattr(session, "_pool", lambda *arguments: Noting())


def forbid_blocks(monkeypatch):
    """`sb.run` does not say whether it computed a repetition."""
    monkeypatch.setattr(jobs, "block_job", None)
    monkeypatch.setattr(filling, "bundle_job", None)


def allocate_as_a_worker_does():
    """Most jobs run in the tests' own processes, which would otherwise return every freed array to the system."""
    serving.keep_freed_memory()


def remember_imports_within(folders):
    """Each run follows the imports of its plugins' files anew. No test edits those in these folders."""
    follow = keys.with_imports
    remembered = functools.cache(follow)

    def with_imports(module, file):
        if any(file.is_relative_to(folder) for folder in folders):
            return set(remembered(module, file))
        return follow(module, file)

    keys.with_imports = with_imports


def print_messages(monkeypatch):
    """What the command line says of reuse, `sb.run` keeps to itself."""
    monkeypatch.setattr(observer.Observer, "say", lambda self, message: print(message))


def plant_clock(monkeypatch, read, wall=None):
    """Methods are timed by `read()`, since real times are not reproducible."""
    monkeypatch.setattr(usage, "cpu_seconds", read)
    monkeypatch.setattr(usage, "children_seconds", lambda: 0.0)
    monkeypatch.setattr(solving, "wall_seconds", wall or read)


def plant_machine(monkeypatch, name):
    """A test has only one."""
    monkeypatch.setattr(timing, "_machine", lambda: name)


def plant_scoring_memory(monkeypatch, size):
    """No test can afford points that do not fit in memory."""
    monkeypatch.setattr(filling, "scoring_bytes", lambda dim, points: size)


# One block by itself. A run chooses its blocks, always starts at repetition 0, and solves again to time the method.
# It also costs several times as much, which tells in a test of many generated cases.


@dataclasses.dataclass
class Solution:
    x: np.ndarray
    y: np.ndarray
    gradients: np.ndarray
    # As a row's "way" and "way_reason".
    way: tuple


def solve(problem, method, n, reps, seed=0, checkpoint_count=None):
    """One call of the method on the repetitions numbered `reps`, with nothing scored."""
    marks = checkpoints.Checkpoints(n, checkpoint_count) if checkpoint_count else None
    solved = solving.solve(problem, method, n, Seeds(seed, reps), marks)
    return Solution(solved.x, solved.y, solved.gradients, solved.way)


def task_of(problem, n, reps, seed=0, one_pass=False, tuning=False):
    """The task of the repetitions numbered `reps`, of a report or of a search for parameters."""
    return Task(problem, n, Seeds(seed, reps, Purpose.TUNE if tuning else Purpose.REPORT), one_pass)


def neighbouring_samples(problem, n, reps, seed):
    """A method is not told which of the two it is given."""
    return [Stream(problem, n, Seeds(seed, range(reps), neighbour=own), True).whole() for own in (False, True)]


def stability_at_checkpoints(problem, method, n, reps, seed, checkpoint_count):
    """An array with each repetition's, for each checkpoint. A report has only their means."""
    block = jobs.BlockOrder(method, n, Seeds(seed, range(reps)), 0.0, CurveOptions(checkpoint_count, True))
    return [values for name, values in jobs.block_job(problem, block).arrays.items() if name.endswith(":stability")]


def checkpoints_kept(n, gradients, wanted):
    """The gradients and the point at each, for a run too long to make, whose point is its count of gradients."""
    marks = checkpoints.Checkpoints(n, wanted)
    while (due := np.ceil(marks.due)) <= gradients:
        marks.take(due, np.array([[due]]))
    return [(each.gradients, marks.point(each)[0, 0]) for each in marks.saved_points().values()]


def expected_bytes(problem, method, n, draw_bytes):
    """Of one repetition. The estimate shows only in the size of a block."""
    return blocks.repetition_bytes(problem, method, n, draw_bytes)


# The ways of stepping. No option chooses among them, since they mean the same.


def force_lockstep(monkeypatch, reason):
    monkeypatch.setattr(loop, "obstacle", lambda rules: reason)


def break_compiled_loop(monkeypatch, error):
    """As a new release of Numba might."""

    def advance(*arguments):
        raise error

    monkeypatch.setattr(machine, "advance", advance)


def record_sparse_tapes(monkeypatch):
    """A list that grows with each update that is rewritten for sparse rows. A row does not count them."""
    made, make = [], compiled.SparseTape

    def recorded(*arguments):
        made.append(make(*arguments))
        return made[-1]

    monkeypatch.setattr(compiled, "SparseTape", recorded)
    return made


def proximal_step(domain, term, point, gradient, size):
    """Users meet it only inside a method's loop, on a problem's own domain and gradients."""
    return Penalised(domain, term).step(point, gradient, size, "euclidean")


# Kernels.


def kernel_with_options(function, **options):
    """The framework's own kernels pass options to Numba, which `sb.kernel` does not."""
    return Kernel(function, False, **options)


def loads_from_disk(kernel):
    """A loaded kernel differs from a compiled one only in time."""
    return sum(kernel._dispatcher.stats.cache_hits.values())


def refreshes_on_loading(monkeypatch, kernel, has_symbols):
    """How often loading its code refreshes Numba's context. Only an extension's symbol can be missing before that."""
    dispatcher, refreshes = kernel._dispatcher, []
    with monkeypatch.context() as patch:
        patch.setattr(dispatcher.targetctx, "refresh", lambda: refreshes.append(None))
        if not has_symbols:
            patch.setattr("saddlebench._compile.cache.address_of_symbol", lambda name: None)
        assert dispatcher._cache.load_overload(dispatcher.signatures[0], dispatcher.targetctx)
    return len(refreshes)


def start_up_seconds():
    """They are left out of every time that is reported."""
    return start_up.seconds


# Risks with their bounds. `score` takes only a spec, and a run reports only the mean of the bounds.


def score_object(problem, x, y):
    """What `score --format json` would print."""
    return scores(problem, x, y)


def whole_population(problem):
    """`problem.population()` with the proximal terms."""
    return population_of(problem)


def risks_on(objective, value, x, y):
    """`strong`, `primal` and their bound `numerical`, on a planted objective whose min max is `value`."""
    return risks.measure(objective, value, x, y)


def weak_risk_on(objective, x, y):
    return risks.weak_risk_by_row(objective, x, y).mean()


# What the built-in problems are made of, for their definitions in exact arithmetic and for their solvers.


def quadratic_instance(problem):
    """B, x₀ and y₀."""
    return problem._instance


def regression_instance(problem):
    """A, E and the solution's x and y."""
    return problem._instance


def mean_payoff(game):
    return game._mean


def held_out_rows(problem):
    """The prepared `features` and `positive` of the test rows. Only the training rows can be observed."""
    return problem._rows.test


def auc_has_sparse_kernel(problem):
    """Dense and sparse rows give the same numbers, so a test must ask which it has exercised."""
    return problem.row_gradient().kernel.py_func.__name__ == "_compressed_gradient"


def robust_logistic_is_dense(problem):
    return problem._train.is_dense


# These are held to dense linear algebra on inputs that no data file leads to.
areas_under_curve = areas
grouped_rows = GroupedRows.of
krylov_solver = krylov.Krylov
dense_ball_solver = BallQuadratic
# It is given the pieces of a text, whose ends `read_dataset` chooses by itself.
read_libsvm = libsvm.read_libsvm

# A line for a method's `solve`. Everything public hands out copies.
OVERWRITE_A_HELD_DRAW = "task._usage.sample.at(1)[:] = 9"


# Plans and searches, which would take hours to run.

_registry = functools.cache(Registry)


@dataclasses.dataclass
class Planned:
    problem_names: set
    method_names: set
    # Each pair of labels in which the method has a parameter to tune, with the problem and the method.
    tuned: dict
    # The pairs whose values the study ships.
    shipped: set


def planned(study):
    plan = Plan(_registry(), request(_registry(), study, []))
    tuned = {}
    for cell in plan.run.cells:
        if plan.methods[cell.method].tuned:
            tuned[cell.problem, cell.method] = plan.problems[cell.problem].plugin, plan.methods[cell.method].plugin
    return Planned(
        problem_names={each.name for each in plan.run.problems.values()},
        method_names={each.name for each in plan.run.methods.values()},
        tuned=tuned,
        shipped={(each.problem, each.method) for each in plan.request.study.tuned},
    )


class Search:
    """The layout of a search for a method's parameters, with no trial run."""

    def __init__(self, spec, trials):
        (method,) = configure(_registry(), "method", spec)
        self._search = tuning.Search(method, tuning.TuningAim([8], -1.0), Tuning(), trials)

    def first_settings(self):
        return self._search.next_round()

    def grid(self):
        """The values of each parameter."""
        return self._search._grid.axes

    def grid_at(self, fineness):
        return self._search._grid._axes_for(fineness)


def count_values_made(monkeypatch, note):
    """Calls `note(count)` whenever a search spreads values. A time would depend on the machine."""
    between = tuning_grid._between

    def counted(knots, count):
        note(count)
        return between(knots, count)

    monkeypatch.setattr(tuning_grid, "_between", counted)


def label_reads_back(parameters):
    """No plugin has parameters that take any text."""
    spec = Spec("name", parameters)
    return parse_spec(str(spec)) == spec


# Workers and machines that a test cannot have.


def workers_started(monkeypatch, wanted, job_count):
    """How many a pool starts, of workers that cost nothing."""
    started = []

    class Instant:
        alive = True
        connection = None
        progress = ""

        def __init__(self, parcel):
            started.append(self)
            self.suits = self.submit = self.outcome = lambda *arguments: "done"

    monkeypatch.setattr(pools, "Worker", Instant)
    monkeypatch.setattr(pools, "wait", lambda *arguments: None)
    queue = deque([SimpleNamespace(done=lambda outcome: None)] * job_count)
    pools.LocalPool(wanted, 60).drain(queue, lambda job: None)
    return len(started)


def plant_control_groups(monkeypatch, folder, own_file):
    monkeypatch.setattr(resources, "CGROUPS", folder)
    monkeypatch.setattr(resources, "OWN_CGROUPS", own_file)


cores = resources.cores
free_memory = resources.free_memory


def cluster_memory_per_job(client):
    from saddlebench._workers.cluster import ClusterPool

    return ClusterPool(client, 60, print).memory_per_job()


def call_on_one_worker(function, calls, sent_bytes):
    """The dictionary `function(problem, argument)` for each pair in `calls`. No plugin sees how its problem came."""
    worker.SENT_BYTES = sent_bytes
    found = []

    def job(problem, argument):
        return Entry(function(problem, argument))

    def done(entry):
        found.append(entry.facts)

    queue = deque(shipping.Job(problem, job, (argument,), done) for problem, argument in calls)
    problems = {id(problem): problem for problem, _ in calls}
    pool = pools.LocalPool(1, 60)
    pool.drain(queue, shipping.Shipper(list(problems.values()), keys.Keys()).pack)
    pool.close()
    return found


def precede_lock_probe(monkeypatch, source):
    """Run `source` first in the process that tries whether the disk has locks."""
    monkeypatch.setattr(store, "_LOCK_PROBE", source + store._LOCK_PROBE)


# Reuse. A test cannot install another library or edit the framework that it runs on.


def key_of(plugin):
    return keys.Keys().of(plugin)


def plant_version(monkeypatch, library, version):
    monkeypatch.setitem(keys.versions(), library, version)


def forget_installed_releases():
    libraries._release_at.cache_clear()


_FRAMEWORK_FILES = {"reader": "nfg.py", "domain": "simplex.py", "report": "markdown.py"}


def edit_framework(monkeypatch, copy, part, line):
    """Append a line to one file in a copy of the package, and key results on that copy."""
    (file,) = copy.rglob(_FRAMEWORK_FILES[part])
    file.write_text(file.read_text(encoding="utf-8") + line, encoding="utf-8")
    # A file that is younger than the process is not trusted.
    os.utime(file, (0, 0))
    monkeypatch.setattr(keys, "_PACKAGE", copy)
    monkeypatch.setattr(keys, "framework_digest", functools.cache(keys.framework_digest.__wrapped__))


def load_without_inputs(path):
    """The latest run as the first release stored it, with no list of the files that it read."""
    with store.Store(path, create=False) as opened:
        (run,) = choose_runs(opened, None)
        return Results(opened, [run.model_copy(update={"inputs": None})], None)


# Statistics on planted samples, whose truth is known. Records come back as they stand in the JSON.

mean = estimates.mean
ratio = estimates.ratio
slope = fits.slope
verdict = fits.verdict
quantile = quantiles.quantile
resampled_quantiles = quantiles.resampled
chi_square_quantile = chi_square.weighted_quantile
upper_budgets = budgets.upper_budgets
Rate = claimed_rates.Rate


def verdict_at_the_tolerance(fitted_slope):
    """On a slope of truly zero, against the steepest claim that still counts as tight."""
    return fits.verdict_on(fitted_slope, -fits.TOLERANCE)


def planted_cell(strong, n=64, method="a", limit=1.0, reports_risks=True, auc=None, **arrays):
    """Repetitions with these strong risks. `arrays` replace their other figures."""
    given = {"strong": strong, "primal": strong / 2, "weak": strong, "error": 0, "gradients": n, "seconds": 1} | arrays
    if auc is not None:
        given[repetitions.METRIC + "auc"] = auc
    own = repetitions.Repetitions(len(strong))
    own.status[:] = repetitions.OK
    own.timing = Timing([given["seconds"]], [], 0.0, "machine")
    own.arrays = {name: np.broadcast_to(values, len(strong)).astype(float) for name, values in given.items()}
    return CellStatistics(
        Cell(problem="p", method=method, n=n, reps=len(strong)), own, ProblemFacts(limit=limit), reports_risks
    )


def seconds_with_interval(seconds):
    return times.seconds_of(Timing(seconds, [], 0.0, "machine"))


def row_of(cell):
    return to_json(rows.row_of(cell))


def claim_on(cells, rate="1/n"):
    texts = dict.fromkeys(["id", "problem", "method", "algorithm", "reference", "note"], "")
    claim = ClaimRecord(**texts, measure="strong", delta=None, rate=rate, assumptions=[], cells=[])
    return to_json(claims.judge(claim, cells))


def rates_of(cells):
    return [to_json(each) for each in rates.exponents(cells)]


def tails_of(cells, deltas):
    return [to_json(each) for each in tails.tails(cells, deltas)]


def samples_needed(cells, target):
    return to_json(needed.samples_needed(cells, target))


def comparisons_of(cells):
    return [to_json(each) for each in standings.comparisons(cells)]


def ranking_of(cells):
    return [to_json(each) for each in ranking.ranking(cells)]


def metric_differences_of(cells):
    return [to_json(each) for each in metric_differences.metric_differences(cells)]


# Typesetting, on generated texts and numbers that no run could be made to give.

Table = document.Table
Number = document.Number
Best = document.Best
as_text = terminal.as_text
spelled_for = transliteration.spelled_for
wrap = layout.wrap
typeset = formulas.typeset
display_names = names.display_names
printed_risk = numbers.risk
printed_figure = numbers.figure


def as_latex(table):
    return latex.latex([table], {})


def series_style(index):
    """Its colour, and all that tells it apart without colour."""
    style = chart.style(index)
    return style.colour, style[2:]


def figure_path(report, format, number):
    """Drawing the figures of every awkward name would be slow, and not every name can be written."""
    return Destination(report, format).figure(number)


# The status line, which shows only after seconds of real work.

activity = progress.activity
ticking = status.ticking
StatusLine = status.Status


def validations(work):
    """How often `work()` divides rows into folds. Patching that function would change the problem's key."""
    from saddlebench_problems._labelled_data.validation import folds_of

    with cProfile.Profile() as profile:
        work()
    return sum(entry.callcount for entry in profile.getstats() if entry.code is folds_of.__code__)


def interval_of_a_test_auc(area, scores, positive):
    """As a row's `test_set_intervals` has it, without a run."""
    from saddlebench._statistics.held_out import wilson_interval
    from saddlebench_problems.auc.metric import effective_size

    return wilson_interval(area, effective_size(scores, positive))


def caption_of(results, title):
    return results._charts[title].caption


def betas_tried(features):
    return validation.betas_for(features)
