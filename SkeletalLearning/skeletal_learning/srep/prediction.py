"""The network's grid for a shape, made independent of the arbitrary signs of its pose."""

from __future__ import annotations

import numpy as np
import torch

from ..geometry.arrays import norm
from ..geometry.sampling import Samples
from ..io.storage import PathLike
from ..network.srep_net import CLOUD_SIZE, SRepNet
from ..network.weights_file import load_network
from .grid import AXIS_SIGNS, OTHER_SIDE_UP, ControlPoints, Grid

NETWORK_GRID = Grid()
AGREEMENT = 0.06  # predictions further apart than this are rivals, whose mean would fit nothing


def new_srep_network() -> SRepNet:
    """An untrained network."""
    return SRepNet(NETWORK_GRID.base_index)


def srep_network(model: PathLike | None, device: str) -> SRepNet:
    """The shipped network or the user's, ready to predict."""
    return load_network("srep", new_srep_network, model, device)


def predict_control_points(network: SRepNet, samples: Samples) -> ControlPoints:
    """The default grid on a posed surface: a consensus over the eight choices of axes' signs."""
    cloud = samples.thinned(2).cloud(CLOUD_SIZE)
    clouds = cloud * np.tile(AXIS_SIGNS, 2)[:, None].astype(np.float32)
    with torch.inference_mode():
        stages = network(torch.from_numpy(clouds).to(network.identity.device))
    views = stages[-1].cpu().numpy() * AXIS_SIGNS[:, None]
    mirrored = AXIS_SIGNS.prod(1) < 0
    views[mirrored] = views[mirrored][:, NETWORK_GRID.relabelling(OTHER_SIDE_UP)]
    relabelled = views[:, NETWORK_GRID.symmetries]
    gaps = norm(views[:, None, None] - relabelled).mean(-1)
    closeness = np.exp(-((gaps.min(2) / AGREEMENT) ** 2) / 2)
    leader = closeness.sum(1).argmax()
    like_leader = relabelled[np.arange(len(views)), gaps[leader].argmin(1)]
    return np.average(like_leader, axis=0, weights=closeness[leader])
