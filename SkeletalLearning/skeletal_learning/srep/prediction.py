"""The network's grid for a shape, made independent of the arbitrary signs of its pose."""

from __future__ import annotations

import numpy as np
import torch

from ..geometry.arrays import Array, norm
from ..network.srep_net import GRID, SRepNet
from .grid import AXIS_SIGNS

AGREEMENT = (
    0.06  # predictions further apart than this are rival layouts, whose mean would fit nothing
)
_MIRRORED = GRID.relabelling(np.array([1, 1, -1]))


def predict_control_points(network: SRepNet, cloud: Array) -> Array:
    """The default grid's nodes for a canonically posed cloud: a consensus over all eight choices of the axes' signs."""
    clouds = cloud * np.tile(AXIS_SIGNS, 2)[:, None].astype(np.float32)
    with torch.inference_mode():
        views = (
            network(torch.from_numpy(clouds).to(network.identity.device))[-1].cpu().numpy()
            * AXIS_SIGNS[:, None]
        )
    mirrored = AXIS_SIGNS.prod(1) < 0
    views[mirrored] = views[mirrored][:, _MIRRORED]
    turned = views[:, GRID.symmetries]
    gaps = norm(views[:, None, None] - turned).mean(-1)
    closeness = np.exp(-((gaps.min(2) / AGREEMENT) ** 2) / 2)
    leader = closeness.sum(1).argmax()
    return np.average(
        turned[np.arange(len(views)), gaps[leader].argmin(1)], axis=0, weights=closeness[leader]
    )
