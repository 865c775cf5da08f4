"""AUC on planted data of real-sim's size: a whole command, and a step beside SciPy's and scikit-learn's. Linux only.

    python benchmarks/sparse.py [--rounds N] [command] [steps]

Steps are timed in CPU seconds, on one core and for one repetition. The least of the rounds counts.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import SGDClassifier
from threadpoolctl import threadpool_limits

import planted
from product import saddlebench
from saddlebench._contracts.seeds import Seeds
from saddlebench._contracts.task import Task
from saddlebench._running.solving import solve
from saddlebench_methods import Sgda, Solam, Spam, Spauc
from saddlebench_problems.auc import Auc

BETA, RADIUS, MU = 1e-4, 100, 1e-4
METHODS = {"sgda": Sgda, "solam": Solam, "spam": Spam, "spauc": Spauc}
# The SciPy loop takes this many steps.
PLAIN_STEPS = 3000
SEEDS = Seeds(0, [0])


def command(path):
    spec = f"auc[data={path},beta={BETA},radius={RADIUS}]"
    methods = [f"-m{name}" for name in ("saa", *METHODS)]
    arguments, together = ("-p", spec, *methods, "-n", planted.ROWS, "-r", 5, "--format", "json"), 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(saddlebench, "run", *arguments, cores=2)
        while not wait([running], 0.05).done:
            with suppress(psutil.Error):
                together = max(together, sum(each.memory_info().rss for each in psutil.Process().children(True)))
    timing, used = running.result(), os.times()
    print(
        f"The command, on two cores: {timing.seconds:.1f} s, {used.children_user + used.children_system:.1f} CPU s, "
        f"{together / 1e6:.0f} MB in all processes and {timing.megabytes:.0f} MB in the largest\n"
    )
    print("| Method | Strong risk | AUC |\n|---|--:|--:|")
    for row in timing.rows:
        print(f"| {row['method']} | {row['strong']:.2e} | {row['auc']:.4f} |")
    print()


def plain_spam(rows, positive):
    """As a researcher writes it: a row of the sparse matrix at a time, and dense vectors."""
    p, u, v = positive.mean(), rows[positive].mean(axis=0), rows[~positive].mean(axis=0)
    w = np.zeros(rows.shape[1])
    for t in range(len(positive)):
        x, eta = rows[t : t + 1], 1 / (MU * (t + 1) + 1)
        score, a, b = (x @ w)[0], w @ u, w @ v
        slope = 2 * (1 - p) * (score - 1 - b) if positive[t] else 2 * p * (score + 1 - a)
        w[x.indices] -= eta * slope * x.data
        w /= max(1 + 2 * BETA * eta, np.linalg.norm(w) / RADIUS)
    return w


def least(rounds, work):
    seconds = []
    for _ in range(rounds):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return min(seconds)


def steps(path, rounds):
    problem, (features, labels, _) = Auc(data=path, beta=BETA, radius=RADIUS), planted.planted()
    task = Task(problem, PLAIN_STEPS, SEEDS, one_pass=False)
    drawn = vstack([csr_array(task.draw(t)) for t in range(PLAIN_STEPS)], format="csr")
    plain = partial(plain_spam, drawn[:, :-1], drawn[:, [-1]].toarray()[:, 0] > 0)
    np.testing.assert_allclose(plain(), solve(problem, Spam(mu=MU), PLAIN_STEPS, SEEDS).x[0, :-2], atol=1e-10)
    in_scipy = least(rounds, plain) / PLAIN_STEPS

    def fit(passes):
        SGDClassifier("squared_error", alpha=2 * BETA, max_iter=passes, tol=None, learning_rate="invscaling").fit(
            features, labels
        )

    def ours(method, passes):
        solve(problem, method(passes=passes), planted.ROWS, SEEDS)

    costs = {}
    for name, work in {"SGDClassifier": fit, **{name: partial(ours, each) for name, each in METHODS.items()}}.items():
        work(1)
        one, three = (least(rounds, partial(work, passes)) / planted.ROWS for passes in (1, 3))
        costs[name] = one, (three - one) / 2
    print("Microseconds a step in a run of one pass, with all that it prepares, and in each further pass\n")
    print("| | One pass | Further | SciPy loop over this | This over SGDClassifier |\n|---|--:|--:|--:|--:|")
    print(f"| SPAM as a SciPy loop | {1e6 * in_scipy:.1f} | | | |")
    for name, own in costs.items():
        behind = " and ".join(f"{ratio:.1f}" for ratio in np.divide(own, costs["SGDClassifier"]))
        print(f"| {name} | {1e6 * own[0]:.2f} | {1e6 * own[1]:.2f} | {in_scipy / own[0]:.1f} | {behind} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["command", "steps"])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.parts) - {"command", "steps"}:
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        file = planted.write(Path(folder, "planted.svm"))
        if "command" in options.parts:
            command(file)
        if "steps" in options.parts:
            with threadpool_limits(1):
                steps(file, options.rounds)
