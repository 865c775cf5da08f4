"""How often the 95% intervals cover the truth, on `quadratic`, where the truth is known.

    python benchmarks/intervals.py [--seeds 1000]

It scores SAA with the product's own jobs and statistics, without the store and the workers between them.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from saddlebench._contracts.seeds import Seeds
from saddlebench._running.jobs import block_job, terms_job
from saddlebench._statistics import bootstrap, rates
from saddlebench._statistics.cells import Measured, estimate_means
from saddlebench._store.record import Cell
from saddlebench._store.repetitions import Repetitions
from saddlebench_methods.saa import Saa
from saddlebench_problems.quadratic import Quadratic

BUDGETS, COUPLINGS, D = (64, 256, 1024), (1, 3, 10), 5
# For each number of repetitions, the smallest δ that a report gives a quantile for.
DELTAS = {50: 0.2, 200: 0.05}


def true_quantile(delta):
    """SAA's strong risk is half the squared norm of the mean noise. A million draws of that, at the first budget."""
    rng, n = np.random.default_rng(0), BUDGETS[0]
    means = [rng.uniform(-(3**0.5), 3**0.5, (10_000, 2 * D, n)).mean(axis=2) for _ in range(100)]
    return np.quantile(np.sum(np.concatenate(means) ** 2, axis=1) / 2, 1 - delta)


def measured(problem, n, entry, reps):
    repetitions = Repetitions(reps, [entry])
    repetitions.with_terms(terms_job(problem, [], repetitions.arrays["x"], repetitions.arrays["y"]))
    return Measured(Cell(problem="", method="", n=n, reps=reps), repetitions, {}, True)


def covered(seed, quantiles):
    threadpool_limits(1)
    hits = Counter()
    for coupling in COUPLINGS:
        problem, budgets = Quadratic(coupling=coupling), BUDGETS if coupling == 1 else BUDGETS[:1]
        entries = [block_job(problem, Saa(), n, Seeds(seed, range(max(DELTAS))), 0.0) for n in budgets]
        for reps, delta in DELTAS.items():
            cells = [measured(problem, n, entry, reps) for n, entry in zip(budgets, entries, strict=True)]
            estimate_means(cells)
            first, mean = cells[0], D / BUDGETS[0]
            cases = {
                f"weak risk, coupling/σ = {coupling}": (first.estimates["weak"].interval, mean / (1 + coupling**2))
            }
            if coupling == 1:
                cases["mean"] = first.estimates["strong"].interval, mean
                cases["slope"] = rates.fit(cells, "strong").interval, -1
                cases["quantile"] = bootstrap.quantile(first.values("strong"), delta)[1], quantiles[delta]
            hits.update((name, reps) for name, ((low, high), truth) in cases.items() if low <= truth <= high)
    return hits


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=1000)
    seeds = parser.parse_args().seeds
    quantiles = {delta: true_quantile(delta) for delta in DELTAS.values()}
    with ProcessPoolExecutor() as pool:
        hits = sum(pool.map(covered, range(seeds), [quantiles] * seeds, chunksize=10), Counter())
    print(f"{'':28}" + "".join(f"{reps:>6} reps" for reps in DELTAS))
    for name in ["mean", "slope", "quantile", *(f"weak risk, coupling/σ = {c}" for c in COUPLINGS)]:
        print(f"{name:28}" + "".join(f"{hits[name, reps] / seeds:11.1%}" for reps in DELTAS))


if __name__ == "__main__":
    main()
