"""What the benchmarks share. Each prints Markdown tables, as they stand in docs/benchmarks.md."""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from shapes import DATA, write_mesh
from skeletal_learning.geometry.mesh import Mesh
from studies import write_table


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


def watched(*words):
    """A command's CPU seconds, with its workers', and its largest process in MB."""
    start, peak = os.times().children_user + os.times().children_system, 0
    command = [sys.executable, "-m", "skeletal_learning", *map(str, words)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(own.memory_info().rss for own in (process, *process.children())))
        time.sleep(0.1)
    assert process.returncode == 0
    return os.times().children_user + os.times().children_system - start, round(peak / 1e6)


def epilepsy_table(data, folder, rows=slice(None), inward=0.0):
    """Some of the hippocampi, as meshes that are moved so many mm inward, with a column of noise."""
    shapes = np.load(data / "epilepsy/hippocampi.npz")
    vertices, faces, diseased = (shapes[name] for name in ("vertices", "faces", "diseased"))
    noise = np.random.default_rng(0).normal(size=len(diseased))
    folder.mkdir(exist_ok=True)
    lines = []
    for row in np.arange(len(diseased))[rows]:
        mesh = Mesh(vertices[row], faces.astype(int))
        moved = mesh.vertices - inward * np.sign(mesh.volume) * mesh.vertex_normals
        path = write_mesh(folder / f"c{row:03}.vtk", Mesh(moved, mesh.faces))
        lines.append([path, ("control", "epilepsy")[int(diseased[row])], noise[row]])
    return write_table(folder / "cases.csv", ["path", "group", "noise"], *lines)
