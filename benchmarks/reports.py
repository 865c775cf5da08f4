"""How long the page takes to write, as a multiple of the JSON's time.

    python benchmarks/reports.py [--store FILE]

It runs table1 and a comparison on 30 problems, or reuses them from the store. It then takes the CPU time of the whole
`saddlebench report` command, and of loading and writing in a process that has its imports behind it.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import saddlebench as sb

ALLOWED, ROUNDS = 3, 3
RUNS = {
    "table1": {},
    "30 problems": {"problems": ["quadratic[d=[1..30]]"], "methods": ["saa", "sgda", "mirror-prox"], "reps": 50},
}


def as_command(store, run, path):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "saddlebench", "report", "--store", store, "--run", run, "-o", path]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def in_process(store, run, path):
    start = time.process_time()
    sb.load(store, run).report(path.suffix[1:], path)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--store", type=Path)
    given, ratios = parser.parse_args().store, []
    with tempfile.TemporaryDirectory() as folder:
        store = given or Path(folder, "store.db")
        print(f"{'run':12} {'timed':11} {'JSON, s':>8} {'page, s':>8} {'ratio':>6}")
        for name, choices in RUNS.items():
            run = sb.run(store=store, jobs=1, **choices).summary()["run"]["id"]
            for timer in (as_command, in_process):
                paths = Path(folder, "report.json"), Path(folder, "report.html")
                rounds = [[timer(store, run, path) for path in paths] for _ in range(ROUNDS)]
                json, page = map(min, zip(*rounds, strict=True))
                ratios.append(page / json)
                print(f"{name:12} {timer.__name__.replace('_', ' '):11} {json:8.2f} {page:8.2f} {page / json:6.2f}")
    return max(ratios) > ALLOWED


if __name__ == "__main__":
    sys.exit(main())
