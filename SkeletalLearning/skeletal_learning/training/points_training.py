"""Training the skeletal points network on generated shapes."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..geometry.sampling import Samples, farthest_points, random_points
from ..network.points_net import CLOUD_SIZE, PointsNet
from ..network.srep_net import LATTICE_SIZE
from ..srep.grid import Grid
from .dataset import Dataset
from .generator import random_shape
from .loop import Objective, precision
from .options import Schedule
from .points_loss import LossWeights, points_loss

WARM_UP_SHARE = 0.1
SHEET_GRID = Grid(48, 4)
SHEET_SIZE = 600


def sheet_points(control_points: Array, rng: np.random.Generator) -> Array:
    """Points spread by area over a sheet with the control points of `SHEET_GRID`."""
    return random_points(
        Mesh(control_points[: SHEET_GRID.sheet_size], SHEET_GRID.sheet_faces), SHEET_SIZE, rng
    )


def paper_cloud(mesh: Mesh, rng: np.random.Generator) -> Array:
    """The paper's random points, in farthest-point order and with zeros for normals."""
    points = random_points(mesh, CLOUD_SIZE, rng)
    return np.pad(points[farthest_points(points, CLOUD_SIZE)], ((0, 0), (0, 3))).astype(np.float32)


def points_example(rng: np.random.Generator, family: str = "anatomy") -> tuple[Array, Array]:
    """A generated shape's cloud, and points of its sheet."""
    mesh, control_points = random_shape(rng, SHEET_GRID, family)
    cloud = (
        paper_cloud(mesh, rng)
        if family == "paper"
        else Samples.of(mesh, LATTICE_SIZE).cloud(CLOUD_SIZE)
    )
    return cloud, sheet_points(control_points, rng)


def points_objective(
    network: PointsNet,
    data: Dataset,
    schedule: Schedule,
    warm_up_share: float,
    weights: LossWeights = LossWeights(),
) -> Objective:
    """The skeletal points loss on batches of `data`."""
    device = next(network.parameters()).device

    def objective(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        clouds, sheets, _ = data.batch(rng, schedule.batch, device)
        with precision(schedule, device):
            spheres = network(clouds)
        return points_loss(
            spheres, clouds[..., :3], sheets, weights, warming_up=done < warm_up_share
        )

    return objective
