"""Table 1 of the skeletal points paper: six trainings on its ellipsoids, and our default output on the same test shapes.

Runs are checkpointed in --runs, so the command can be stopped and repeated. With --model, it scores those weights alone.
"""

from pathlib import Path

import numpy as np
from common import arguments, table
from paper_metrics import scores

import skeletal_learning as sl
from shapes import polydata
from skeletal_learning.network.points_net import PointsNet
from skeletal_learning.network.weights_file import load_network
from skeletal_learning.srep.grid import Grid
from skeletal_learning.training.from_scratch import train
from skeletal_learning.training.generator import random_shape
from skeletal_learning.training.options import Schedule, ScratchOptions
from skeletal_learning.training.points_loss import LossWeights
from skeletal_learning.training.points_training import paper_cloud

args = arguments(
    __doc__, runs=Path("runs/table1"), steps=2400, training=4500, testing=500, model=""
)
TRUTH = Grid(192, 65)
SETTINGS = {
    "both, and our tip term": LossWeights(),
    "both": LossWeights(tips=0),
    "neither": LossWeights(tips=0, spread=0, contacts=1),
    "spread": LossWeights(tips=0, contacts=1),
    "medial": LossWeights(tips=0, spread=0),
    "unsupervised": LossWeights(tips=0, spread=0, contacts=1, skeleton=0),
}


def held_out(index):
    rng = np.random.default_rng([0, 0, args.training + index])
    mesh, control_points = random_shape(rng, TRUTH, "paper")
    return (
        mesh,
        paper_cloud(mesh, rng)[:, :3],
        rng.choice(control_points[TRUTH.sheet_index].reshape(-1, 3), 2000),
    )


def rows():
    shapes = [held_out(index) for index in range(args.testing)]

    def score(predict):
        return np.mean(
            [scores(cloud, (sheet, cloud), predict(mesh, cloud)) for mesh, cloud, sheet in shapes],
            axis=0,
        )

    def raw(mesh, cloud):
        spheres = network(cloud[None])
        return spheres.centres[0], (spheres.centres + spheres.spokes)[0]

    def default(mesh, cloud):
        result = sl.fit_skeletal_points(polydata(mesh))
        return result.points, result.tips

    if args.model:
        network = load_network("points", PointsNet, args.model, "cpu")
        yield args.model, *score(raw)
        return
    options = ScratchOptions(
        "points", steps=args.steps, rate=3e-3, shapes=args.training, family="paper"
    )
    for name, weights in SETTINGS.items():
        path = train(args.runs / name, options, Schedule(batch=6, bfloat16=True), losses=weights)
        network = load_network("points", PointsNet, path, "cpu")
        yield name, *score(raw)
    yield "shipped weights, refined", *score(default)


if __name__ == "__main__":  # training makes its shapes in processes that import this file
    table(["Model", "Skeleton CD", "HD", "two-way", "Surface CD", "HD", "two-way"], rows())
