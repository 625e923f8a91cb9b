"""What the skeletal points network is trained on, and towards."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Cloud, Points
from ..geometry.mesh import Mesh
from ..geometry.sampling import Samples, farthest_points, random_points
from ..network.backend import Tensor
from ..network.points_net import CLOUD_SIZE, PointsNet
from ..network.torch_backend import TorchBackend
from ..srep.grid import ControlPoints, Grid
from ..surface.model import SAMPLE_COUNT
from .dataset import Dataset
from .generator import random_shape
from .loop import Objective
from .options import Schedule
from .points_loss import LossWeights, points_loss

WARM_UP_SHARE = 0.1
SHEET_GRID = Grid(48, 4)
SHEET_SIZE = 600


def sheet_points(control_points: ControlPoints, rng: np.random.Generator) -> Points:
    """Points spread by area over a sheet with the control points of `SHEET_GRID`."""
    sheet = Mesh(control_points[: SHEET_GRID.sheet_size], SHEET_GRID.sheet_faces)
    return random_points(sheet, SHEET_SIZE, rng)


def paper_cloud(mesh: Mesh, rng: np.random.Generator) -> Cloud:
    """The paper's random points, in farthest-point order, with zeros for normals and weights."""
    points = random_points(mesh, CLOUD_SIZE, rng)
    return np.pad(points[farthest_points(points, CLOUD_SIZE)], ((0, 0), (0, 4))).astype(np.float32)


def points_example(rng: np.random.Generator, family: str = "anatomy") -> tuple[Cloud, Points]:
    """A generated shape's cloud, and points of its sheet."""
    mesh, control_points = random_shape(rng, SHEET_GRID, family)
    if family == "paper":
        cloud = paper_cloud(mesh, rng)
    else:
        cloud = Samples.of(mesh, SAMPLE_COUNT // 4).farthest_cloud(CLOUD_SIZE)
    return cloud, sheet_points(control_points, rng)


def points_objective(
    network: PointsNet,
    backend: TorchBackend,
    data: Dataset,
    schedule: Schedule,
    warm_up_share: float,
    weights: LossWeights = LossWeights(),
) -> Objective:
    """The skeletal points loss on batches of `data`."""

    def objective(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        clouds, sheets, _ = data.batch(rng, schedule.batch, backend)
        with backend.precision(schedule.bfloat16):
            spheres = network(clouds)
        return points_loss(spheres, clouds[..., :3], sheets, weights, done < warm_up_share)

    return objective
