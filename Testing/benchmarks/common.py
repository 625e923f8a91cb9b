"""What the benchmarks share. Each prints Markdown tables, as they stand in docs/benchmarks.md."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from shapes import DATA


def arguments(description, **more):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=Path,
        default=DATA,
        help="the folder of real anatomy that docs/benchmarks.md describes",
    )
    for name, default in more.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def table(header, rows):
    """Print each row as it arrives."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(
            f"| {' | '.join(f'{cell:.3g}' if isinstance(cell, float) else str(cell) for cell in row)} |",
            flush=True,
        )


def timed(job, repeats=1):
    """The job's last result, and its median wall and CPU seconds."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        result = job()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result, *map(float, np.median(runs, axis=0))
