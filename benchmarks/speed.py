"""saddlebench against a researcher's own loop, JAX, hand-fused Numba and benchopt. Linux only.

    pip install ".[peers]" && python benchmarks/speed.py [--a9a FILE] [--before COMMAND] [--rounds N] [PART...]

The parts are workers, scaling, benchopt, curves and steps. Every figure is a ratio within this one run.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import saddlebench as sb
from peers import plain
from peers.cases import Auc, Game, Schedule
from product import ALL_CORES, saddlebench, timed

HERE = Path(__file__).resolve().parent
REPS = 256
# Two means agree if they differ by less than this many standard errors.
STANDARD_ERRORS = 4


def random_game(d):
    return Game(np.random.default_rng(0).uniform(-0.5, 0.5, (d, d)))


def workloads(a9a):
    """Name, spec, the peers' case, n and passes. The small ones take n² steps, as row 2 of Table 1 does."""
    from sklearn.datasets import load_breast_cancer, load_svmlight_file

    features, labels = load_breast_cancer(return_X_y=True)
    yield "game 10 × 10", "matrix-game", random_game(10), 512, 512
    yield "AUC breast_cancer", "auc", Auc.standardised(features, labels == 1), 512, 512
    yield "game 100 × 100", "matrix-game[d=100]", random_game(100), 32, 64
    if a9a:
        features, labels = load_svmlight_file(a9a)
        yield "AUC a9a", f"auc[data={a9a.resolve()}]", Auc.standardised(features.toarray(), labels == 1), 512, 512


def strong_risks(spec, points):
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "points.npy"), points)
        return np.array(json.loads(saddlebench("score", "-p", spec, file, "--format", "json").output)["strong"])


def require_same_risk(name, row, risks):
    """The product draws its own samples, so its mean agrees with a peer's statistically."""
    error = np.sqrt(2) * risks.std() / np.sqrt(len(risks))
    if abs(row["strong"] - risks.mean()) > STANDARD_ERRORS * error:
        sys.exit(f"{name} reaches a risk of {risks.mean():.3e}, but saddlebench {row['strong']:.3e}")


def peers(spec, case, n, passes):
    """Seconds a step and repetition for each peer, without drawing or compiling; and the risks they reach."""
    from peers import with_jax, with_numba

    constants = json.loads(saddlebench("describe", spec, "--format", "json").output)["constants"]
    sigma = min(constants["sigma_x"], constants["sigma_y"])
    schedule = Schedule(n * passes, 2 / sigma, 2 * constants["smoothness"] / sigma)
    rng, loop = np.random.default_rng(0), "sgda_game" if isinstance(case, Game) else "sgda_auc"
    draws, order = case.sample(rng, REPS, n), rng.integers(n, size=(schedule.steps, REPS), dtype=np.int32)
    started = time.perf_counter()
    first = getattr(plain, loop)(case, draws[0], order[:, 0].tolist(), schedule)
    costs = {"plain loop": (time.perf_counter() - started) / schedule.steps}
    for name, module in (("JAX", with_jax), ("fused Numba", with_numba)):
        run = getattr(module, loop)(case, draws, order, schedule)
        started = time.perf_counter()
        points = np.asarray(run())
        costs[name] = (time.perf_counter() - started) / (schedule.steps * REPS)
        # On the same draws, the peers must reach the very same point.
        np.testing.assert_allclose(points[0], first, atol=1e-9, err_msg=name)
    return costs, strong_risks(spec, points)


def one_round(arguments, name, spec, case, n, passes):
    """Seconds a gradient and repetition for each contender."""
    costs, risks = peers(spec, case, n, passes)
    sgda, numpy_sgda = f"sgda[sampling=replace,passes={passes}]", f"numpy-sgda[passes={passes}]"
    contenders = {"saddlebench": (sgda, None), "third party's solve": (numpy_sgda, None)}
    contenders["third party's update"] = f"momentum[sampling=replace,passes={passes}]", None
    if arguments.before:
        contenders |= {
            "before": (sgda, arguments.before),
            "third party's solve, before": (numpy_sgda, arguments.before),
        }
    for label, (method, command) in contenders.items():
        plugin = HERE / ("momentum.py" if "update" in label else "numpy_method.py")
        run = ["--plugin", plugin, "run", "-p", spec, "-m", method, "-n", n, "--format", "json"]
        with tempfile.TemporaryDirectory() as folder:
            timing = saddlebench(*run, "-r", REPS, folder=folder, command=command)
            in_loop = sb.load(Path(folder, "saddlebench.db")).repetitions().seconds.mean()
        (row,) = timing.rows
        require_same_risk(f"On {name}, each peer", row, risks)
        costs[f"{label}, whole command"] = timing.seconds / (row["gradients"] * REPS)
        costs[f"{label}, loop"] = in_loop / row["gradients"]
        if label == "saddlebench":
            costs[f"{label}, loop with -r 1"] = saddlebench(*run, "-r", 1).rows[0]["seconds"] / row["gradients"]
    return costs


def steps(arguments):
    for name, spec, case, n, passes in workloads(arguments.a9a):
        # Other load on the host can double a time for minutes, so everyone takes turns and keeps their best.
        costs = [one_round(arguments, name, spec, case, n, passes) for _ in range(arguments.rounds)]
        best = {label: min(each[label] for each in costs) for label in costs[0]}
        print(f"\n{name}, n = {n}, {n * passes} gradients, {REPS} repetitions, best of {arguments.rounds}")
        print(f"{'':46}{'ns a gradient':>14}{'worst':>8}{'× plain':>9}{'× JAX':>7}{'÷ fused':>9}")
        for label, cost in best.items():
            times = f"{1e9 * cost:14.0f}{1e9 * max(each[label] for each in costs):8.0f}"
            ratios = f"{best['plain loop'] / cost:9.1f}{best['JAX'] / cost:7.2f}{cost / best['fused Numba']:9.2f}"
            print(f"{label:46}{times}{ratios}", flush=True)


def curves(arguments):
    if not arguments.a9a:
        return
    problem = f"auc[data={arguments.a9a.resolve()}]"
    run = ["run", "-p", problem, "-m", "sgda[passes=64,sampling=shuffle]", "-n", 32561, "-r", 20]
    rounds = [[saddlebench(*run, *flag) for flag in ([], ["--curves"])] for _ in range(arguments.rounds)]
    without, watched = (min(own, key=lambda timing: timing.seconds) for own in zip(*rounds, strict=True))
    print(f"\nSGDA for 64 passes on a9a, 20 repetitions: {without.seconds:.1f} s, {without.megabytes:.0f} MB")
    print(f"  with curves {watched.seconds / without.seconds:.2f} times as long, {watched.megabytes:.0f} MB")


def benchopt(arguments):
    import pandas

    budgets = ",".join(str(2**k) for k in range(6, 13))
    study = ["run", "-p", "matrix-game", "-m", "saa", "-m", "sgda", "-n", budgets, "-r", 200, "--format", "json"]
    ours = saddlebench(*study)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(HERE / "benchopt_study", copy := Path(folder, "study"))
        command = [Path(sys.executable).with_name("benchopt"), "run", copy, "-r", "200", "--no-plot", "--seed", "0"]
        theirs = timed(command, 1, PYTHONPATH=str(HERE))
        results = pandas.read_parquet(next((copy / "outputs").glob("*.parquet")))
    for row in ours.rows:
        own = (results.solver_name == f"plain[method={row['method']}]") & (
            results.dataset_name == f"game[n={row['n']}]"
        )
        assert own.sum() == 200
        require_same_risk("benchopt", row, results.objective_value[own].to_numpy())
    print(f"\nSAA against one-pass SGDA: benchopt {theirs.seconds:.1f} s, saddlebench {ours.seconds:.2f} s")
    print(f"  {theirs.seconds / ours.seconds:.1f} times as fast")


def workers(arguments):
    commands = {"table1": None} | ({"table1, before": arguments.before} if arguments.before else {})
    timings = {name: defaultdict(list) for name in commands}
    for _, (name, command) in product(range(arguments.rounds), commands.items()):
        with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as folder:
            run = partial(saddlebench, "run", cores=2, command=command, NUMBA_CACHE_DIR=cache, XDG_CACHE_HOME=cache)
            timings[name]["cold"].append(run())
            timings[name]["two"].append(run(folder=folder))
            timings[name]["again"].append(run(folder=folder))
            timings[name]["one"].append(run("-j", 1))
    for name, kinds in timings.items():
        cold, two, again, one = (min(own, key=lambda timing: timing.seconds) for own in kinds.values())
        print(f"\n{name}, best of {arguments.rounds}: cold {cold.seconds:.1f} s, warm {two.seconds:.1f} s")
        print(
            f"  one worker takes {one.seconds / two.seconds:.2f} times as long; largest process {two.megabytes:.0f} MB"
        )
        print(f"  from the store {again.seconds:.2f} s; --help {saddlebench('--help').seconds:.2f} s", flush=True)


def scaling(arguments):
    print("\nSAA and one-pass SGDA on the game, one worker")
    base = None
    for d, n, reps in ((10, 10_000, 256), (10, 100_000, 256), (100, 10_000, 256), (10, 10_000, 2560)):
        timing = saddlebench("run", "-p", f"matrix-game[d={d}]", "-m", "saa", "-m", "sgda", "-n", n, "-r", reps)
        base = base or timing
        time_, memory = timing.seconds / base.seconds, timing.megabytes / base.megabytes
        print(
            f"  d = {d:3}, n = {n:6}, {reps:4} repetitions: {timing.seconds:6.1f} s ({time_:.1f} ×), "
            f"{timing.megabytes:.0f} MB ({memory:.2f} ×)",
            flush=True,
        )


def main():
    # Memory is measured first: a command's peak starts at the size of this process, which the peers raise.
    parts = {part.__name__: part for part in (workers, scaling, benchopt, curves, steps)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--a9a", type=Path, help="LIBSVM's a9a file; without it that workload is left out")
    parser.add_argument("--before", type=Path, help="the saddlebench command of an earlier release, to time as well")
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3, help="of workers, curves and steps")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    os.sched_setaffinity(0, sorted(ALL_CORES)[:1])
    threadpool_limits(1)
    # Compile the kernels once, as the peers do before they are timed.
    problems = [
        f"-p{spec}"
        for spec in (
            "matrix-game",
            "auc",
            *[f"auc[data={arguments.a9a and arguments.a9a.resolve()}]"] * bool(arguments.a9a),
        )
    ]
    for command in {None, arguments.before}:
        for plugin, method in (("numpy_method", "numpy-sgda"), *[("momentum", "momentum")] * (command is None)):
            run = ["run", *problems, "-msgda[sampling=replace]", "-m", method, "-n", 8, "-r", 2]
            saddlebench("--plugin", HERE / f"{plugin}.py", *run, command=command)
    for name in sorted(arguments.parts or parts, key=list(parts).index):
        parts[name](arguments)


if __name__ == "__main__":
    main()
