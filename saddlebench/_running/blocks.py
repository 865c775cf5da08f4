"""How many repetitions run together, and whether they fit in memory."""

from itertools import pairwise

from .._base.errors import InputError
from .._contracts.method import Method
from .._contracts.problem import Problem
from .._store.repetitions import LARGE_POINT

BLOCK_BYTES = 256_000_000
LARGEST_BLOCK = 256
# Without lockstep a block saves no time, and small ones lose less to an interruption.
SINGLES_BLOCK = 32
# The iterates, gradients, random buffers and streamed chunk that any repetition has.
VECTORS, OVERHEAD_BYTES = 16, 100_000
# The copies of a point that meet while its risks are measured. Only large points make them matter.
SCORING_VECTORS = 32


def scoring_bytes(dim: int, points: int) -> int:
    return 8 * SCORING_VECTORS * dim * points


def repetition_bytes(problem: Problem, method: Method, n: int, draw_bytes: int) -> int:
    folds = type(problem).empirical is not Problem.empirical
    # A held sample comes with orders of indices; a generic empirical problem is built from a copy.
    held = (0 if method.one_pass else draw_bytes + 16) + (0 if folds else 2 * draw_bytes)
    # The draws of the steps under way are at hand together.
    batch = getattr(method, "batch", 1)
    held_anyway = (
        8 * draw_bytes * (min(batch, n) - 1) if method.one_pass and isinstance(batch, int) and batch > 1 else 0
    )
    dealt = held_anyway + 2 * draw_bytes * (problem.max_draws() or 1)
    vectors = SCORING_VECTORS if (dim := problem.X.dim + problem.Y.dim) > LARGE_POINT else VECTORS
    return n * held + dealt + problem.workspace() + 8 * vectors * dim + OVERHEAD_BYTES


def blocks(reps: int, size_each: int, lockstep: bool) -> list[range]:
    """Even blocks that depend on neither the number of workers nor the other methods."""
    largest = max(1, min(LARGEST_BLOCK if lockstep else SINGLES_BLOCK, BLOCK_BYTES // size_each))
    count = -(-reps // largest)
    return [range(*ends) for ends in pairwise(reps * i // count for i in range(count + 1))]


def require_job_fits(label: str, n: int, needed: int, available: float) -> None:
    if needed > available:
        raise InputError(
            f"{label} at n = {n:,} needs {needed / 1e9:,.1f} GB of memory for one repetition, and a worker has "
            f"{available / 1e9:,.1f} GB. Reduce n (-n), the problem's size or the workers (-j), or take a "
            "method that reads its draws once (one_pass = True)."
        )


def require_points_fit(needed: int, available: float) -> None:
    if needed > available:
        raise InputError(
            f"The study's points need {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB are free. "
            "Reduce the repetitions (-r), the budgets (-n) or the grid."
        )
