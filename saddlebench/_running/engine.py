"""The stages of a run: find each problem's facts, tune what is to be tuned, fill every cell, then time the methods."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from .._base.errors import explain
from .._base.progress import activity
from .._base.values import checksum, plain
from .._contracts.method import Method
from .._contracts.metric import Metric
from .._contracts.seeds import Purpose, Seeds
from .._contracts.task import Brief
from .._jobs.blocks import require_job_fits, require_points_fit
from .._jobs.curves import CurveOptions
from .._reuse import witnesses
from .._reuse.keys import Keys
from .._reuse.witnesses import SKETCHES
from .._store.entry import RETRY
from .._store.record import Cell
from .._store.store import Shelf
from .._studies.study import Tuning
from .._workers.resources import free_memory
from .._workers.shipping import DOUBT, Job, Outcome
from . import tuning
from .dispatch import Check, Dispatcher
from .filling import Filler
from .plan import Plan
from .turns import take_turns
from .work import Work

# What a repetition keeps besides x and y: the risks, the cost and the status.
NUMBERS_A_REPETITION = 8
# So many copies of a cell meet while it is scored and reported.
CELL_COPIES = 3
# A problem's facts that no report shows.
INTERNAL_FACTS = (SKETCHES, RETRY, DOUBT)


class Pairing(NamedTuple):
    """The labels of a problem and of a method."""

    problem: str
    method: str


class Engine:
    def __init__(self, plan: Plan, dispatcher: Dispatcher, keys: Keys, metrics: Sequence[Metric]) -> None:
        self._plan = plan
        self._run = plan.run
        self._dispatcher = dispatcher
        self._keys = keys
        self._metrics = metrics
        self._filler = Filler(dispatcher, keys, metrics)
        # By label: each problem's key, with what it was found to compute.
        self._problem_keys: dict[str, str] = {}
        # Those of the stage at hand, by key. Cells with one key share their work.
        self._works: dict[str, Work] = {}
        self._series: dict[Pairing, list[Cell]] = defaultdict(list)
        for cell in plan.run.cells:
            self._series[Pairing(cell.problem, cell.method)].append(cell)

    def execute(self, retune: bool) -> None:
        store = self._dispatcher.store
        self._find_facts()
        self._require_memory()
        store.save_run(self._run)
        self._assign_works(self._tune(retune))
        store.save_run(self._run)
        works, started = list(self._works.values()), time.monotonic()
        self._filler.fill("Running", works)
        take_turns(self._dispatcher, works, time.monotonic() - started, self._plan.request.study.timings)
        self._run.finished = True
        store.save_run(self._run)
        reused, computed = self._filler.reused, self._filler.computed
        self._dispatcher.observer.say(f"Reused {reused:,} of {reused + computed:,} repetitions; computed {computed:,}.")

    def _find_facts(self) -> None:
        with activity("Solving the population's problem"):
            for label, configured in list(self._plan.problems.items()):
                problem = configured.plugin
                key = checksum("survey", self._keys.of(problem))
                job = Job(problem, witnesses.facts_job, (), partial(self._take_facts, label, key))
                check = Check(witnesses.problem_job, (), problem.name) if self._keys.has_third_party(problem) else None
                self._dispatcher.obtain(Shelf(key, key), job, check)
            self._dispatcher.drain()
        summaries = [each.survey.get("summary") for each in self._run.problems.values() if each.survey]
        for summary in dict.fromkeys(filter(None, summaries)):
            self._dispatcher.observer.say(str(summary))

    def _take_facts(self, label: str, key: str, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            for cell in self._run.cells:
                if cell.problem == label:
                    cell.failure = f"the problem could not be solved: {outcome}"
            return
        instance = self._run.problems[label]
        instance.survey = {name: fact for name, fact in outcome.facts.items() if name not in INTERNAL_FACTS}
        instance.sketches = outcome.facts[SKETCHES]
        # A problem that computes something else is another problem, whose results have keys of their own.
        is_checked = self._keys.has_third_party(self._plan.problems[label].plugin)
        self._problem_keys[label] = checksum(key, repr(instance.sketches) if is_checked else "")
        if chosen := outcome.facts.get("chosen_parameters"):
            # So no later job, and no later run, has to choose them again.
            configured = self._plan.problems[label]
            self._plan.problems[label] = replace(configured, plugin=configured.plugin.model_copy(update=chosen))

    def _require_memory(self) -> None:
        per_job, cell_bytes = self._dispatcher.pool.memory_per_job(), []
        for planned in self._run.cells:
            # A copy, since a method that is yet to be tuned has other settings.
            cell, method = planned.model_copy(), self._plan.methods[planned.method].plugin
            if self._admit(cell, method):
                work = self._work(cell, method, Purpose.REPORT, cell.n)
                require_job_fits(
                    f"{cell.method} on {cell.problem}", cell.n, work.bytes_each, per_job, method.keeps_table
                )
                numbers = NUMBERS_A_REPETITION + (work.dim if work.stores_points else 0)
                cell_bytes.append(8 * cell.reps * numbers)
        require_points_fit(sum(cell_bytes) + CELL_COPIES * max(cell_bytes, default=0), free_memory())

    def _assign_works(self, tuned: dict[Pairing, Method]) -> None:
        self._works.clear()
        for pairing, cells in self._series.items():
            method = tuned.get(pairing) or self._plan.methods[pairing.method].plugin
            largest = max(cell.n for cell in cells)
            for cell in cells:
                if self._admit(cell, method):
                    cell.key = self._work(cell, method, Purpose.REPORT, largest).key

    def _admit(self, cell: Cell, method: Method) -> bool:
        """Ask the method whether it fits the cell's problem, and note its answer in the cell."""
        if cell.failure is None:
            brief = Brief(self._plan.problems[cell.problem].plugin, cell.n, self._run.problems[cell.problem].finite_sum)
            try:
                missing = method.needs(brief)
                cell.skipped = f"it needs {missing}" if missing else None
                cell.settings = {} if missing else plain(dict(method.settings(brief)))
            except Exception as error:
                cell.failure = explain(error)
        return cell.failure is None and cell.skipped is None

    def _work(self, cell: Cell, method: Method, purpose: Purpose, largest: int) -> Work:
        """`largest` is the greatest budget of the cell's series."""
        problem, problem_key = self._plan.problems[cell.problem].plugin, self._problem_keys[cell.problem]
        seed = tuning.TUNING_SEED if purpose == Purpose.TUNE else self._run.seed
        finite_sum = self._run.problems[cell.problem].finite_sum
        seeds = Seeds(seed, [], purpose, finite_sum=finite_sum, random_start=self._run.start == "random")
        curves = CurveOptions(self._plan.request.study.checkpoints, cell.stability) if cell.curves else None
        # Points along a run are not kept, so its curves have the metrics that were loaded then.
        metrics = self._metrics if curves and purpose == Purpose.REPORT else ()
        series_key = checksum(problem_key, *map(self._keys.of, (method, *metrics)), f"{seeds} {curves}")
        # A curve's weak risk is against a whole block, and the blocks follow from the number of repetitions.
        key = checksum(series_key, f"{cell.n} {cell.settings} {cell.reps if curves else None}")
        if key not in self._works:
            self._works[key] = Work(
                key=key,
                series_key=series_key,
                problem_key=problem_key,
                problem=problem,
                facts=self._run.problems[cell.problem].survey or {},
                method=method,
                n=cell.n,
                seeds=seeds,
                curves=curves,
                metrics=metrics,
                is_checked=self._keys.has_third_party(problem, method, *metrics),
            )
        work = self._works[key]
        work.counts.add(cell.reps)
        work.urgency = max(work.urgency, cell.n / largest)
        return work

    def _tune(self, retune: bool) -> dict[Pairing, Method]:
        """Each method that has parameters to tune, at its best values on each problem."""
        study = self._plan.request.study
        options = study.tuning or Tuning()
        searches = self._searches(options)
        uses_shipped = not retune and self._plan.request.keeps_the_measure
        shipped = tuning.shipped(study.tuned, self._run) if uses_shipped else {}
        self._search({pairing: search for pairing, search in searches.items() if pairing not in shipped}, options.reps)
        methods = {}
        for pairing, search in searches.items():
            values = search.read(shipped[pairing]) if pairing in shipped else search.best_values()
            if values is not None:
                methods[pairing] = self._plan.methods[pairing.method].at(values)
                self._run.tunings += search.records(pairing.problem, values, pairing in shipped)
            elif cause := search.first_failure():
                for cell in self._series[pairing]:
                    cell.failure = f"every value on the tuning grid failed, the first with: {cause}"
        return methods

    def _searches(self, options: Tuning) -> dict[Pairing, tuning.Search]:
        methods = {pairing: self._plan.methods[pairing.method] for pairing in self._series}
        to_tune = {
            pairing: method
            for pairing, method in methods.items()
            if method.tuned and self._series[pairing][0].failure is None
        }
        trials = options.trials or tuning.fair_trials(list(to_tune.values()), options)
        return {
            pairing: tuning.Search(method, tuning.aim(self._run, *pairing), options, trials)
            for pairing, method in to_tune.items()
        }

    def _search(self, searches: dict[Pairing, tuning.Search], reps: int) -> None:
        """All in step, a round at a time, so that the workers stay busy."""
        while True:
            rounds = {pairing: search.next_round() for pairing, search in searches.items()}
            if not any(rounds.values()):
                return
            self._works.clear()
            for pairing, search in searches.items():
                for setting in rounds[pairing]:
                    search.trials[setting] = self._trial(pairing, search, setting, reps)
            self._filler.fill("Tuning", list(self._works.values()))

    def _trial(self, pairing: Pairing, search: tuning.Search, setting: tuning.Setting, reps: int) -> list[Work]:
        """No work where the method does not fit."""
        method = search.method_at(setting)
        curves = self._run.problems[pairing.problem].finite_sum
        cells = [Cell(**pairing._asdict(), n=n, reps=reps, curves=curves) for n in search.budgets]
        if not all(self._admit(cell, method) for cell in cells):
            return []
        return [self._work(cell, method, Purpose.TUNE, cells[-1].n) for cell in cells]
