"""Training the s-rep network on generated shapes."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..geometry.arrays import Array
from ..geometry.sampling import Samples
from ..io.storage import PathLike
from ..network.devices import choose_device
from ..network.srep_net import CLOUD_SIZE, GRID, LATTICE_SIZE, SRepNet
from ..progress import Progress, silent
from .dataset import Dataset
from .generator import random_shape
from .loop import Objective, Schedule, train_to_file
from .srep_loss import SRepLoss

ANCHORED_SHARE = 0.08


def srep_example(rng: np.random.Generator, family: str = "anatomy") -> tuple[Array, Array]:
    """A generated shape's cloud and nodes."""
    mesh, control_points = random_shape(rng, GRID, family)
    return Samples.of(mesh, LATTICE_SIZE).cloud(CLOUD_SIZE), control_points


def srep_objective(
    network: SRepNet, data: Dataset, schedule: Schedule, anchored_share: float
) -> Objective:
    """The s-rep loss on batches of `data`."""
    device = network.identity.device
    loss = SRepLoss().to(device)
    other_side_up = GRID.relabelling(np.array([1, 1, -1]))

    def objective(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        clouds, labels, mirrored = data.batch(rng, schedule.batch, device)
        labels = torch.where(
            torch.from_numpy(mirrored).to(device)[:, None, None], labels[:, other_side_up], labels
        )
        with schedule.precision(device):
            stages = network(clouds)
        return loss(stages, clouds, labels, anchored=done < anchored_share)  # type: ignore[no-any-return]

    return objective


def train_srep(
    folder: PathLike,
    schedule: Schedule,
    shapes: int,
    device: str = "auto",
    progress: Progress = silent,
    *,
    family: str = "anatomy",
) -> Path:
    """Train from scratch, or go on from the folder's checkpoint. Returns the weights file."""
    torch.manual_seed(schedule.seed)
    network = SRepNet().to(choose_device(device))
    data = Dataset.generate(partial(srep_example, family=family), shapes, schedule.seed, progress)
    objective = srep_objective(network, data, schedule, ANCHORED_SHARE)
    return train_to_file(
        network, objective, schedule, Path(folder), {"shapes": shapes, "family": family}, progress
    )
