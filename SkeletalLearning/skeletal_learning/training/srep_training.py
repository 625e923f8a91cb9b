"""What the s-rep network is trained on, and towards."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from ..geometry.arrays import Cloud
from ..geometry.sampling import Samples
from ..network.srep_net import CLOUD_SIZE, LATTICE_SIZE, SRepNet
from ..srep.grid import OTHER_SIDE_UP, ControlPoints
from ..srep.prediction import NETWORK_GRID
from .dataset import Dataset
from .generator import random_shape
from .loop import Objective, precision
from .options import Schedule
from .srep_loss import SRepLoss

ANCHORED_SHARE = 0.08


def srep_example(rng: np.random.Generator, family: str = "anatomy") -> tuple[Cloud, ControlPoints]:
    """A generated shape's cloud and control points."""
    mesh, control_points = random_shape(rng, NETWORK_GRID, family)
    return Samples.of(mesh, LATTICE_SIZE).cloud(CLOUD_SIZE), control_points


def srep_objective(
    network: SRepNet, data: Dataset, schedule: Schedule, anchored_share: float
) -> Objective:
    """The s-rep loss on batches of `data`."""
    device = network.identity.device
    loss = SRepLoss().to(device)
    other_side_up = NETWORK_GRID.relabelling(OTHER_SIDE_UP)

    def objective(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        clouds, labels, mirrored = data.batch(rng, schedule.batch, device)
        is_mirrored = torch.from_numpy(mirrored).to(device)[:, None, None]
        labels = torch.where(is_mirrored, labels[:, other_side_up], labels)
        with precision(schedule, device):
            stages = network(clouds)
        return loss(stages, clouds, labels, done < anchored_share)  # type: ignore[no-any-return]

    return objective
