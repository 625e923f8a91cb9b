"""What the s-rep network is trained on, and towards."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.arrays import Cloud
from ..geometry.sampling import Samples
from ..network.backend import Tensor
from ..network.srep_net import SLICES_THINNING, SRepNet
from ..network.torch_backend import TorchBackend
from ..srep.grid import OTHER_SIDE_UP, ControlPoints
from ..srep.prediction import NETWORK_GRID
from ..surface.model import SAMPLE_COUNT
from .dataset import Dataset
from .generator import random_shape
from .loop import Objective
from .options import Schedule
from .srep_loss import SRepLoss

ANCHORED_SHARE = 0.05
LARGEST_CLOUD = 640
ROUGH_SHARE = 0.3


def srep_example(rng: np.random.Generator, family: str = "anatomy") -> tuple[Cloud, ControlPoints]:
    """A generated shape's cloud and control points."""
    mesh, control_points = random_shape(rng, NETWORK_GRID, family)
    cloud = Samples.of(mesh, SAMPLE_COUNT // SLICES_THINNING**2).cloud()
    return cloud[np.argsort(-cloud[:, 6])[:LARGEST_CLOUD]], control_points


def srep_objective(
    network: SRepNet,
    backend: TorchBackend,
    data: Dataset,
    schedule: Schedule,
    anchored_share: float,
) -> Objective:
    """The s-rep loss on batches of `data`."""
    loss = SRepLoss(backend)
    other_side_up = backend.tensor(NETWORK_GRID.relabelling(OTHER_SIDE_UP))

    def objective(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        clouds, labels, mirrored = data.batch(rng, schedule.batch, backend)
        is_mirrored = backend.tensor(mirrored)[:, None, None]
        labels = backend.xp.where(is_mirrored, labels[:, other_side_up], labels)
        seen = _with_rough_normals(clouds, rng, backend)
        with backend.precision(schedule.bfloat16):
            stages = network(seen)
        return loss(stages, clouds, labels, anchored=done < anchored_share)

    return objective


def _with_rough_normals(clouds: Tensor, rng: np.random.Generator, backend: TorchBackend) -> Tensor:
    """For some shapes, normals that lean towards a grid's axes, as an unsmoothed mask's do."""
    count = len(clouds)
    axes = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix().astype(np.float32)
    leaning = rng.random(count) * (rng.random(count) < ROUGH_SHARE)
    to_grid = backend.tensor(axes)
    normals = clouds[..., 3:6] @ to_grid
    # A voxel's face is met as often as the normal has of its axis.
    chances = normals.abs() / backend.xp.empty_like(normals).exponential_()
    faces = normals.sign() * (chances == chances.amax(-1, keepdim=True))
    normals = normals.lerp(faces, backend.tensor(leaning.astype(np.float32))[:, None, None])
    normals = backend.unit(normals) @ to_grid.mT
    return backend.xp.concatenate([clouds[..., :3], normals, clouds[..., 6:]], -1)
