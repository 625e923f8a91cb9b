"""Table 2 of the skeletal points paper, before and after fine-tuning. The truth is model-labelled: our refined s-reps."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, table, timed
from paper_metrics import scores

import skeletal_learning as sl
from shapes import polydata, write_mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.sampling import random_points
from skeletal_learning.srep.grid import Grid
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.selection import Selection
from skeletal_learning.training.generator import random_shape

data = arguments(__doc__).data


def leaflet(seed):
    mesh = random_shape(np.random.default_rng([2, seed]), Grid(), "leaflet")[0]
    return Mesh(20 * mesh.vertices, mesh.faces)


def score(meshes, **options):
    rng, rows = np.random.default_rng(0), []
    for mesh in meshes:
        srep, result = (
            sl.fit_srep(polydata(mesh)),
            sl.fit_skeletal_points(polydata(mesh), **options),
        )
        cloud = random_points(mesh, 1000, rng)
        truths = (
            srep.bases[:, : srep.grid.steps + 2].reshape(-1, 3),
            cloud,
            rng.choice(srep.tips.reshape(-1, 3), 100),
        )
        rows.append(scores(cloud, truths, (result.points, result.tips, result.tips)))
    return np.mean(rows, axis=0)[[0, 1, 3, 4, 6, 7]]


def rows(scratch):
    labels = sorted((data / "hippocampus-labels").glob("*.nii.gz"))
    (scratch / "hippocampi").mkdir()
    for index, path in enumerate(labels[:100]):
        shutil.copy(path, scratch / "hippocampi")
        write_mesh(scratch / "leaflets" / f"{index}.vtk", leaflet(index))
    tests = {
        "hippocampi": {
            "held-out hippocampi": [
                load_surface(path, Selection((1, 2))).mesh for path in labels[100:]
            ]
        },
        "leaflets": {
            "generated leaflets": [leaflet(100 + index) for index in range(30)],
            "the real leaflet": [load_surface(data / "slab-meshes" / "leaflet_anterior.vtk").mesh],
        },
    }
    for folder, groups in tests.items():
        tuned = tune(scratch, folder, "points")
        for name, meshes in groups.items():
            yield name, "before", *score(meshes, refine=False)
            yield "", "after", *score(meshes, refine=False, model=tuned)
            yield "", "refined, not tuned", *score(meshes)
    tune(scratch, "hippocampi", "srep")


def tune(scratch, folder, network):
    label = (1, 2) if folder == "hippocampi" else None
    result, seconds, _ = timed(
        lambda: sl.finetune(
            scratch / folder, scratch / f"{folder}-tuned", network=network, label=label
        )
    )
    runs.append((network, folder, result.error_before_mm, result.error_after_mm, round(seconds)))
    return result.weights


runs = []
with tempfile.TemporaryDirectory() as name:
    table(
        ["Shapes", "Weights", "Skeleton CD", "HD", "Surface CD", "HD", "S-rep CD", "HD"],
        rows(Path(name)),
    )
table(["Network", "100 shapes", "Validation error before, mm", "After", "Seconds"], runs)
