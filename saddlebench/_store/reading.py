"""A stored run, put together again."""

from .._base.errors import InputError
from .record import Cell, Run
from .repetitions import Repetitions, failed
from .store import Store


def choose_run(store: Store, wanted: str | int | None) -> Run:
    """The latest run, or the one with this number (from 1, oldest first) or this start of an id."""
    runs = store.runs()
    if not runs:
        raise InputError(f"The store {store.path} holds no run yet.")
    if wanted is None:
        return runs[-1]
    numbered = {str(number): run for number, run in enumerate(runs, 1)}
    by_id = [run for run in runs if len(str(wanted)) > 3 and run.id.startswith(str(wanted))]
    if str(wanted) not in numbered and len(by_id) != 1:
        raise InputError(
            f"There is no run '{wanted}' in {store.path}. `saddlebench report --list` shows its {len(runs)}."
        )
    return numbered.get(str(wanted)) or by_id[0]


def repetitions_of(store: Store, run: Run, cell: Cell) -> Repetitions:
    if cell.failure is not None:
        return Repetitions(cell.reps, [failed(range(cell.reps), cell.failure)])
    if cell.key is None:
        return Repetitions(0 if cell.skipped else cell.reps)
    # The terms first: they are written last, so a run that is still going cannot make the two disagree.
    terms = list(store.used(run.id, cell.terms_slot))
    repetitions = Repetitions(cell.reps, store.used(run.id, cell.key)).head(cell.reps)
    for entry in terms:
        repetitions.with_terms(entry)
    return repetitions
