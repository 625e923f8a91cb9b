"""False alarms of the corrected p at 0.05, on simulated maps and on real hippocampi."""

import tempfile
from pathlib import Path

import numpy as np
from common import arguments, table

import skeletal_learning as sl
from designs import fitted
from shapes import write_mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.parallel.threads import one_thread

args = arguments(__doc__, runs=1000)
rng = np.random.default_rng(0)
GROUPS = [(10, 100, 1), (10, 100, 2), (4, 100, 1), (4, 100, 2), (20, 20, 1), (20, 20, 2)]


def false_alarms(draw):
    """In percent, for each pair of sizes and each spread of the first group. `draw` has mean 0."""
    for few, many, spread in GROUPS:
        group = np.arange(few + many) < few
        alarms = 0
        for seed in range(args.runs):
            values = draw(few + many) * np.where(group, spread, 1)[:, None]
            alarms += fitted(values, group, groups=group, count=99, seed=seed).p.min() <= 0.05
        yield 100 * alarms / args.runs


def lognormal(sigma):
    return lambda count: rng.lognormal(0, sigma, (count, 50)) - np.exp(sigma**2 / 2)


def real_thickness():
    data = np.load(args.data / "epilepsy/hippocampi.npz")
    with tempfile.TemporaryDirectory() as folder:
        paths = [
            write_mesh(Path(folder, f"{index}.vtk"), Mesh(vertices, data["faces"].astype(int)))
            for index, vertices in enumerate(data["vertices"])
        ]
        values = sl.fit_cohort(paths, Path(folder, "study")).data.boundary_thickness.values
    values = values - values.mean(0)
    return lambda count: values[rng.integers(len(values), size=count)]


draws = {
    "Normal": lambda count: rng.normal(size=(count, 50)),
    "Lognormal, skew 1.75": lognormal(0.5),
    "Lognormal, skew 6": lognormal(1),
    "Real thickness": real_thickness(),
}
with one_thread():
    table(
        ["Data", *(f"{few} against {many}, spread {spread}" for few, many, spread in GROUPS)],
        ([name, *false_alarms(draw)] for name, draw in draws.items()),
    )
